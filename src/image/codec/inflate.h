#pragma once

#include <functional>

#include "base/tensor.h"

namespace saccade {

// Decompresses a PNG's zlib stream, which comes in `pieces`, and hands it to `take` a part at a time, until
// it ends or `take` returns false. Unlike stb_image's, it needs no room for the whole of either, which for a
// large 16-bit picture is more than wasm has. Throws an ImageLoad error for a stream that is cut or
// malformed. Its checksum is not read, as the chunks have stronger ones.
void inflate(std::span<const Bytes> pieces, const std::function<bool(Bytes)>& take);

}  // namespace saccade
