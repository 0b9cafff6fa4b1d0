#pragma once

#include "base/lanes.h"
#include "image/simd.h"

// The decoders are compiled for size, where no loop is vectorised unasked.
namespace saccade::lanes {

using Flags = I32;  // all bits set where a comparison holds

constexpr size_t kCount = 4;

[[gnu::always_inline]] inline bool any(Flags flags) { return (U64(flags)[0] | U64(flags)[1]) != 0; }

}  // namespace saccade::lanes
