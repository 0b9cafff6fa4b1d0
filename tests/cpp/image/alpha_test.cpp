#include <gtest/gtest.h>

#include <array>

#include "support/plain_resize.h"

namespace saccade {
namespace {

using Pixel = std::array<int, 4>;

Image painted(Size size, auto pixelAt) {
  Image image;
  uint8_t* out = image.reset(size, 4).data();
  for (int i = 0; i < size.width * size.height; ++i)
    std::ranges::copy(pixelAt(i % size.width, i / size.width), out + 4 * i);
  return image;
}

Pixel pixelOf(const Image& image, int x, int y) {
  const uint8_t* bytes = image.view().row(y) + 4 * x;
  return {bytes[0], bytes[1], bytes[2], bytes[3]};
}

TEST(Alpha, EveryLevelAtEveryAlphaIsBlendedToTheNearestByte) {
  Image image = painted({256, 256}, [](int x, int y) { return Pixel{x, 255 - x, x * 7 % 256, y}; });
  image.blendOntoWhite();
  for (int i = 0; i < 256 * 256; ++i) {
    const int x = i % 256;
    const int alpha = i / 256;
    const auto blend = [&](int level) { return (level * alpha + 255 * (255 - alpha) + 127) / 255; };
    ASSERT_EQ(pixelOf(image, x, alpha), (Pixel{blend(x), blend(255 - x), blend(x * 7 % 256), 255}));
  }
}

TEST(Alpha, OneOddPixelIsFoundWhereverItIs) {
  constexpr int kWidth = 135;
  for (int odd = 0; odd <= kWidth; ++odd) {
    Image solid = painted({kWidth, 1}, [&](int x, int) { return Pixel{1, 2, 3, x == odd ? 254 : 255}; });
    ASSERT_EQ(solid.isOpaque(), odd == kWidth);
  }
}

TEST(Alpha, RawPixelsAreOpaqueWhereItIsFullOrEmptyThroughout) {
  constexpr Size kSize{301, 250};
  constexpr int kCount = kSize.width * kSize.height;
  for (const int usual : {0, 255}) {
    for (const int odd : {0, kCount / 2, kCount - 1, kCount}) {
      std::vector<uint8_t> rgba(size_t{4} * kCount, usual);
      if (odd < kCount) rgba[4 * odd + 3] = 255 - usual;
      Image image;
      image.assign(kSize, 4, [&](size_t at, std::span<uint8_t> part) {
        std::copy_n(&rgba[at], part.size(), part.begin());
      });
      EXPECT_TRUE(std::equal(rgba.begin(), rgba.end(), image.view().pixels));
      EXPECT_EQ(image.isOpaque(), odd == kCount);
    }
  }
}

TEST(Alpha, AColourAboveItsAlphaCannotBePremultiplied) {
  const auto mayBe = [](Pixel pixel) {
    return painted({1, 1}, [&](int, int) { return pixel; }).mayBePremultiplied();
  };
  EXPECT_TRUE(mayBe({9, 9, 9, 9}));
  EXPECT_FALSE(mayBe({9, 9, 10, 9}));
  EXPECT_FALSE(mayBe({9, 9, 9, 255}));
}

TEST(Alpha, TurningKeepsIt) {
  Image image = painted({2, 1}, [](int x, int) { return Pixel{1, 2, 3, 10 + x}; });
  image.turnUpright(8);
  ASSERT_FALSE(image.isOpaque());
  EXPECT_EQ(pixelOf(image, 0, 0), (Pixel{1, 2, 3, 11}));
  EXPECT_EQ(pixelOf(image, 0, 1), (Pixel{1, 2, 3, 10}));
}

TEST(Alpha, HiddenPixelsTakeTheColourOfANearestOneThatShows) {
  std::mt19937 random(3);
  for (int round = 0; round < 20; ++round) {
    const Size size{plain::between(random, 2, 20), plain::between(random, 2, 20)};
    std::vector<Pixel> shown;
    // A pixel's colour is its position.
    Image image = painted(size, [&](int x, int y) {
      if ((x != 1 || y != 1) && random() % 30 != 0) return Pixel{99, 99, 99, 0};
      return shown.emplace_back(Pixel{x, y, 0, 1});
    });
    image.bleedColours();
    for (int i = 0; i < size.width * size.height; ++i) {
      const int x = i % size.width;
      const int y = i / size.width;
      const auto distance = [&](const Pixel& from) { return std::abs(from[0] - x) + std::abs(from[1] - y); };
      const int least = distance(std::ranges::min(shown, {}, distance));
      ASSERT_EQ(distance(pixelOf(image, x, y)), least);
      ASSERT_EQ(pixelOf(image, x, y)[3], least == 0 ? 1 : 0);
    }
  }
}

}  // namespace
}  // namespace saccade
