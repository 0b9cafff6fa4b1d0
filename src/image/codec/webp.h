#pragma once

#include <vector>

#include "base/tensor.h"

namespace saccade {

// The core has no WebP decoder. The ones that it borrows disagree on colour profiles and on EXIF. So they are
// given this: the first frame as a file of its own, with no metadata. Throws an ImageLoad error if there is
// no frame of the size that the header declares.
std::vector<uint8_t> bareWebp(Bytes file);

}  // namespace saccade
