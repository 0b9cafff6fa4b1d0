#include "base/half.h"

#include <gtest/gtest.h>

#include <cmath>

namespace saccade {
namespace {

double valueOf(int half) {
  const int exponent = (half >> 10) & 31;
  const int fraction = half & 1023;
  return exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
}

TEST(Half, EveryFiniteValueWidensExactlyAndNarrowsBack) {
  for (int half = 0; half < 0x7c00; ++half) {
    ASSERT_EQ(halfToFloat(half), valueOf(half));
    ASSERT_EQ(halfToFloat(half | 0x8000), -valueOf(half));
    ASSERT_EQ(floatToHalf(static_cast<float>(valueOf(half))), half);
  }
}

TEST(Half, TiesRoundToEven) {
  for (int half = 0; half < 0x7c00; ++half) {
    const auto tie = static_cast<float>((valueOf(half) + valueOf(half + 1)) / 2);
    ASSERT_EQ(floatToHalf(tie), half + (half & 1));
    ASSERT_EQ(floatToHalf(std::nextafter(tie, 0.0F)), half);
    ASSERT_EQ(floatToHalf(std::nextafter(tie, INFINITY)), half + 1);
  }
}

TEST(Half, KeepsInfinityAndNan) {
  EXPECT_EQ(halfToFloat(0x7c00), INFINITY);
  EXPECT_TRUE(std::isnan(halfToFloat(floatToHalf(NAN))));
  EXPECT_EQ(floatToHalf(-1e9F), 0xfc00);
}

}  // namespace
}  // namespace saccade
