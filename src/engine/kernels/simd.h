#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "base/lanes.h"

#ifdef __wasm_simd128__
#include <wasm_simd128.h>
#endif

#define SACCADE_INLINE inline __attribute__((always_inline))
#define SACCADE_NOINLINE __attribute__((noinline))

// LLVM groups the loads of an unrolled loop, and V8 then runs out of registers.
#ifdef __clang__
#define SACCADE_ROLLED _Pragma("clang loop unroll(disable) vectorize(disable)")
#else
#define SACCADE_ROLLED
#endif

namespace saccade::engine::kernels {

using Vec = lanes::Floats;
using Bits = lanes::U32;
constexpr int kLanes = 4;

SACCADE_INLINE Vec splat(float value) { return Vec{value, value, value, value}; }

SACCADE_INLINE Vec load(const void* from) {
  Vec value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

SACCADE_INLINE void store(float* to, Vec value) { std::memcpy(to, &value, sizeof value); }

// Reads 1 to 3 lanes, and repeats the last.
SACCADE_INLINE Vec loadSome(const float* from, int count) {
  return Vec{from[0], from[count >> 1], from[count - 1], from[count - 1]};
}

SACCADE_INLINE void storeSome(float* to, Vec value, int count) {
  to[0] = value[0];
  if (count > 1) to[1] = value[1];
  if (count > 2) to[2] = value[2];
}

SACCADE_INLINE Vec multiplyAdd(Vec a, Vec b, Vec c) {
#ifdef __wasm_relaxed_simd__
  return __builtin_wasm_relaxed_madd_f32x4(a, b, c);
#else
  return a * b + c;
#endif
}

// One instruction each, unlike wasm's own min and max. They keep a NaN in `a`.
#ifdef __wasm_simd128__
SACCADE_INLINE Vec max(Vec a, Vec b) { return __builtin_wasm_pmax_f32x4(a, b); }
SACCADE_INLINE Vec min(Vec a, Vec b) { return __builtin_wasm_pmin_f32x4(a, b); }
#else
SACCADE_INLINE Vec max(Vec a, Vec b) { return a < b ? b : a; }
SACCADE_INLINE Vec min(Vec a, Vec b) { return b < a ? b : a; }
#endif

// The columns of the four vectors that lie `stride` apart.
SACCADE_INLINE std::array<Vec, kLanes> loadTransposed(const void* start, int stride) {
  const auto row = [&](int i) {
    return load(static_cast<const char*>(start) + i * stride * static_cast<int>(sizeof(float)));
  };
  const auto low = [](Vec a, Vec b) { return __builtin_shufflevector(a, b, 0, 4, 1, 5); };
  const auto high = [](Vec a, Vec b) { return __builtin_shufflevector(a, b, 2, 6, 3, 7); };
  const Vec a = low(row(0), row(2)), b = low(row(1), row(3)), c = high(row(0), row(2)),
            d = high(row(1), row(3));
  return {low(a, b), high(a, b), low(c, d), high(c, d)};
}

// Folds the four lanes into each of them.
SACCADE_INLINE Vec acrossLanes(Vec value, auto fold) {
  value = fold(value, __builtin_shufflevector(value, value, 2, 3, 0, 1));
  return fold(value, __builtin_shufflevector(value, value, 1, 0, 3, 2));
}

// Added to a float of less than 2^22, this leaves it rounded to a whole number in the low bits.
constexpr float kRounder = 0x1.8p23F;

// Hides a pointer's origin from LLVM, which otherwise rewrites a loop's pointers as sums that V8 must redo in
// every round.
template <class T>
SACCADE_INLINE T* opaque(T* pointer) {
  asm("" : "+r"(pointer));
  return pointer;
}

// V8 builds a literal vector anew at each use, with three instructions. A loaded one stays in its register.
SACCADE_INLINE Vec held(float value) {
  const volatile float stored = value;
  return splat(stored);
}

// e^(x * factor) as a fraction, to a relative error of 1e-6: a sigmoid has to divide anyway, and this is
// shorter and closer than a polynomial. Results stay within 2^-80 and 2^80, so that products of them are
// never subnormal, which is slow.
class Exponential {
 public:
  explicit Exponential(float factor) : toBase2_(held(factor * 1.44269504F)) {}

  SACCADE_INLINE Vec operator()(Vec x) const {
    const auto [scale, above, below] = fraction(x);
    return scale * above / below;
  }

  // (e^(x * factor) - 1) / (e^(x * factor) + 1)
  SACCADE_INLINE Vec tangent(Vec x) const {
    const auto [scale, above, below] = fraction(x);
    return (scale * above - below) / (scale * above + below);
  }

  // top / (1 + e^(x * factor))
  SACCADE_INLINE Vec logistic(Vec x, Vec top) const {
    const auto [scale, above, below] = fraction(x);
    return top * below / multiplyAdd(scale, above, below);
  }

 private:
  struct Fraction {
    Vec scale;
    Vec above;
    Vec below;
  };

  SACCADE_INLINE Fraction fraction(Vec x) const {
    const Vec power = min(max(x * toBase2_, lowest_), highest_);
    const Vec shifted = power + rounder_;  // its low bits are the exponent field of 2^round(power)
    const Vec rest = power - (shifted - rounder_);
    const Vec even = multiplyAdd(rest, rest, constant_);
    const Vec odd = rest * linear_;
    return {Vec(Bits(shifted) << 23), even + odd, even - odd};
  }

  Vec toBase2_;
  Vec lowest_ = held(-80);
  Vec highest_ = held(80);
  Vec rounder_ = held(kRounder + 127);
  Vec linear_ = held(8.67784114F);
  Vec constant_ = held(25.0391134F);
};

}  // namespace saccade::engine::kernels
