#include <gtest/gtest.h>

#include "image/linear_resizer.h"
#include "image/resampler.h"
#include "support/plain_resize.h"

namespace saccade {
namespace {

using plain::between;

Size anySize(std::mt19937& random) {
  const auto side = [&] { return between(random, 1, random() % 4 == 0 ? 4 : 48); };
  return {side(), side()};
}

Rect anyWindow(std::mt19937& random, Size size) {
  if (random() % 2 == 0) return {0, 0, size.width, size.height};
  const int x = between(random, 0, size.width - 1);
  const int y = between(random, 0, size.height - 1);
  return {x, y, between(random, 1, size.width - x), between(random, 1, size.height - y)};
}

int countDifferences(auto& resizer, Rect window, const plain::Rgb& expected) {
  int count = 0;
  for (int y = 0; y < window.height; ++y) {
    const uint8_t* row = resizer.row(y);
    for (int i = 0; i < window.width * 3; ++i) {
      count += row[i / 3 * 4 + i % 3] != expected.at(window.x + i / 3, window.y + y, i % 3);
    }
  }
  return count;
}

TEST(LinearResizer, EqualsThePlainLoop) {
  std::mt19937 random(1);
  LinearResizer resizer;
  for (int round = 0; round < 300; ++round) {
    const plain::Noise source(random, anySize(random));
    const Size size = anySize(random);
    const Rect window = anyWindow(random, size);
    resizer.start(source.view, size, window);
    ASSERT_EQ(countDifferences(resizer, window, plain::openCvLinear(source.rgb, size)), 0) << round;
  }
}

TEST(LinearResizer, FloatRowsStayWithinRoundingOfTheBytes) {
  std::mt19937 random(2);
  std::array<float, 256> values{};
  for (int byte = 0; byte < 256; ++byte) values[byte] = byte / 255.0F;
  LinearResizer resizer;
  for (int round = 0; round < 50; ++round) {
    const plain::Noise source(random, anySize(random));
    const Size size = anySize(random);
    const plain::Rgb expected = plain::openCvLinear(source.rgb, size);
    resizer.start(source.view, size, {0, 0, size.width, size.height});
    std::vector<float> row(size.width * 3);
    for (int y = 0; y < size.height; ++y) {
      resizer.floatRow(y, values, row);
      for (int i = 0; i < size.width * 3; ++i)
        ASSERT_NEAR(row[i] * 255, expected.at(i / 3, y, i % 3), 1) << round;
    }
  }
}

TEST(Resampler, EqualsThePlainLoopForEachKernelAndPrecision) {
  std::mt19937 random(3);
  Resampler resampler;
  for (int round = 0; round < 240; ++round) {
    const Antialiasing filter{static_cast<FilterKernel>(round % 2),
                              static_cast<WeightPrecision>(round / 2 % 2)};
    const plain::Noise source(random, anySize(random));
    const Size size = round % 7 == 0 ? Size{source.rgb.size.width, between(random, 1, 40)} : anySize(random);
    const Rect window = anyWindow(random, size);
    resampler.start(source.view, size, window, filter);
    ASSERT_EQ(countDifferences(resampler, window, plain::antialiased(source.rgb, size, filter)), 0) << round;
  }
}

TEST(Resampler, ShrinksAThousandfold) {
  std::mt19937 random(4);
  Resampler resampler;
  for (const Size from : {Size{3001, 2}, Size{2, 3001}}) {
    for (const auto precision : {WeightPrecision::Pillow, WeightPrecision::Torch}) {
      const plain::Noise source(random, from);
      const Antialiasing filter{FilterKernel::Bicubic, precision};
      resampler.start(source.view, {3, 3}, {0, 0, 3, 3}, filter);
      EXPECT_EQ(countDifferences(resampler, {0, 0, 3, 3}, plain::antialiased(source.rgb, {3, 3}, filter)), 0);
    }
  }
}

}  // namespace
}  // namespace saccade
