#pragma once

#include <cstdint>

// 128-bit vectors, with the compiler's own operators.
namespace saccade::lanes {

using U8 = uint8_t __attribute__((vector_size(16)));
using I16 = int16_t __attribute__((vector_size(16)));
using I32 = int32_t __attribute__((vector_size(16)));
using U32 = uint32_t __attribute__((vector_size(16)));
using U64 = uint64_t __attribute__((vector_size(16)));
using Floats = float __attribute__((vector_size(16)));

}  // namespace saccade::lanes
