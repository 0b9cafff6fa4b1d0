#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "base/lanes.h"

#ifdef __wasm_simd128__
#include <wasm_simd128.h>
#endif

// The few operations on vectors that have no operator. Native builds exist for the tests,
// so they get each operation's definition instead of an instruction.
namespace saccade::lanes {

template <typename Vector>
inline Vector load(const void* from) {
  Vector vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

// Eight bytes, then zeros.
inline U8 loadHalf(const uint8_t* from) { return U8(U64{load<uint64_t>(from), 0}); }

template <typename Vector>
inline void store(void* to, Vector vector) {
  std::memcpy(to, &vector, sizeof vector);
}

// Two 16-bit weights, four times over: the second operand of dot().
inline int32_t weightPair(int first, int second) {
  return static_cast<int32_t>((static_cast<uint32_t>(second) << 16) | (first & 0xffff));
}
inline I16 repeatPair(int32_t pair) { return I16(I32{pair, pair, pair, pair}); }

inline U8 zipLow(U8 a, U8 b) {
  return __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
}
inline U8 zipHigh(U8 a, U8 b) {
  return __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
}
inline I16 zipLow(I16 a, I16 b) { return __builtin_shufflevector(a, b, 0, 8, 1, 9, 2, 10, 3, 11); }
inline I16 zipHigh(I16 a, I16 b) { return __builtin_shufflevector(a, b, 4, 12, 5, 13, 6, 14, 7, 15); }

#ifdef __wasm_simd128__

inline I16 widenLow(U8 a) { return I16(wasm_u16x8_extend_low_u8x16(v128_t(a))); }
inline I16 widenHigh(U8 a) { return I16(wasm_u16x8_extend_high_u8x16(v128_t(a))); }
inline U8 swizzle(U8 a, U8 indices) { return U8(wasm_i8x16_swizzle(v128_t(a), v128_t(indices))); }
inline I32 dot(I16 a, I16 b) { return I32(wasm_i32x4_dot_i16x8(v128_t(a), v128_t(b))); }
inline I16 narrow(I32 a, I32 b) { return I16(wasm_i16x8_narrow_i32x4(v128_t(a), v128_t(b))); }
inline U8 narrow(I16 a, I16 b) { return U8(wasm_u8x16_narrow_i16x8(v128_t(a), v128_t(b))); }

#else

inline I16 widenLow(U8 a) { return I16(zipLow(a, U8{})); }
inline I16 widenHigh(U8 a) { return I16(zipHigh(a, U8{})); }

inline U8 swizzle(U8 a, U8 indices) {
  U8 out{};
  for (int i = 0; i < 16; ++i) out[i] = indices[i] < 16 ? a[indices[i]] : 0;
  return out;
}

inline I32 dot(I16 a, I16 b) {
  I32 out{};
  for (int i = 0; i < 4; ++i) out[i] = a[2 * i] * b[2 * i] + a[2 * i + 1] * b[2 * i + 1];
  return out;
}

inline I16 narrow(I32 a, I32 b) {
  I16 out{};
  for (int i = 0; i < 8; ++i) out[i] = std::clamp<int>(i < 4 ? a[i] : b[i - 4], INT16_MIN, INT16_MAX);
  return out;
}

inline U8 narrow(I16 a, I16 b) {
  U8 out{};
  for (int i = 0; i < 16; ++i) out[i] = std::clamp<int>(i < 8 ? a[i] : b[i - 8], 0, UINT8_MAX);
  return out;
}

#endif

// For swizzle(): turns two neighbouring pixels into the 16-bit lanes R R G G B B 0 0, ready for dot().
inline U8 pixelPairIndices(int channels) {
  const U8 second{0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1};
  return U8{0, 128, 0, 128, 1, 128, 1, 128, 2, 128, 2, 128, 128, 128, 128, 128} +
         second * static_cast<uint8_t>(channels);
}

// For the decoders, which are compiled for size, where no loop is vectorised unasked.
using Flags = I32;  // all bits set where a comparison holds

constexpr size_t kCount = 4;

[[gnu::always_inline]] inline bool any(Flags flags) { return (U64(flags)[0] | U64(flags)[1]) != 0; }

}  // namespace saccade::lanes
