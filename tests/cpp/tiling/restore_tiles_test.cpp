#include "tiling/restore_tiles.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <random>

#include "base/error.h"
#include "support/plain_resize.h"

namespace saccade {
namespace {

// Gives the grey level at (x, y) of the whole output, for the tile that covers `area` of it.
using Painter = std::function<int(int x, int y, Rect area, int tileIndex)>;

Prediction restore(Size image, Size canvas, int upscale, const Painter& paint) {
  RestoreTiles tiles(image, canvas, upscale);
  int index = 0;
  for (const Rect source : tiles.areas()) {
    EXPECT_TRUE(source.x >= 0 && source.x + source.width <= image.width && source.width <= canvas.width);
    EXPECT_TRUE(source.y >= 0 && source.y + source.height <= image.height && source.height <= canvas.height);
    const Rect area{source.x * upscale, source.y * upscale, source.width * upscale, source.height * upscale};
    Prediction tile{.mapSize = {area.width, area.height}};
    for (int y = area.y; y < area.y + area.height; ++y) {
      for (int x = area.x; x < area.x + area.width; ++x) {
        const auto grey = static_cast<uint8_t>(paint(x, y, area, index));
        tile.rgba.insert(tile.rgba.end(), {grey, grey, grey, 255});
      }
    }
    tiles.add(tile);
    ++index;
  }
  Prediction whole;
  tiles.finish(whole);
  return whole;
}

int greyAt(const Prediction& picture, int x, int y) {
  return picture.rgba[(y * picture.mapSize.width + x) * 4];
}

TEST(RestoreTiles, TilesThatAgreeGiveThatPictureAtAnySize) {
  std::mt19937 random(1);
  const auto upTo = [&](int most) { return static_cast<int>(random() % most) + 1; };
  const auto pattern = [](int x, int y) { return (x * 37 + y * 101) % 256; };
  for (int round = 0; round < 60; ++round) {
    const Size image{upTo(40), upTo(40)};
    const int upscale = upTo(2);
    const Prediction whole =
        restore(image, {upTo(20), upTo(20)}, upscale, [&](int x, int y, Rect, int) { return pattern(x, y); });
    ASSERT_EQ(whole.mapSize, (Size{image.width * upscale, image.height * upscale}));
    std::vector<uint8_t> expected;
    for (int i = 0; i < whole.mapSize.width * whole.mapSize.height; ++i) {
      const auto grey = static_cast<uint8_t>(pattern(i % whole.mapSize.width, i / whole.mapSize.width));
      expected.insert(expected.end(), {grey, grey, grey, 255});
    }
    ASSERT_EQ(whole.rgba, expected) << "round " << round;
  }
}

TEST(RestoreTiles, APictureThatFitsIsOneTile) {
  EXPECT_EQ(RestoreTiles({64, 20}, {64, 64}, 4).areas(), (std::vector<Rect>{{0, 0, 64, 20}}));
}

TEST(RestoreTiles, FaultsNearATilesInnerBordersNeverShow) {
  const Size image{150, 105};
  const Prediction whole = restore(image, {64, 64}, 1, [&](int x, int y, Rect area, int) {
    const auto nearInnerBorder = [](int at, int start, int length, int side) {
      return (start > 0 && at < start + 8) || (start + length < side && at >= start + length - 8);
    };
    const bool faulty = nearInnerBorder(x, area.x, area.width, image.width) ||
                        nearInnerBorder(y, area.y, area.height, image.height);
    return faulty ? 0 : 200;
  });
  for (int i = 0; i < image.width * image.height; ++i)
    ASSERT_EQ(greyAt(whole, i % image.width, i / image.width), 200);
}

TEST(RestoreTiles, TilesThatDisagreeFadeIntoEachOther) {
  // Neighbours differ by 32 levels, and a fade is 16 pixels long here.
  const Prediction whole =
      restore({130, 90}, {64, 64}, 2, [](int, int, Rect, int index) { return 100 + index % 2 * 32; });
  int steepest = 0;
  for (int y = 1; y < whole.mapSize.height; ++y) {
    for (int x = 1; x < whole.mapSize.width; ++x) {
      const int grey = greyAt(whole, x, y);
      steepest = std::max(
          {steepest, std::abs(grey - greyAt(whole, x - 1, y)), std::abs(grey - greyAt(whole, x, y - 1))});
    }
  }
  EXPECT_GE(steepest, 2);
  EXPECT_LE(steepest, 3);
}

TEST(RestoreTiles, AlphaIsEnlargedAsPillowDoes) {
  std::mt19937 random(2);
  for (int upscale = 1; upscale <= 4; ++upscale) {
    plain::Rgb alpha{{13, 7}};
    Image image;
    const std::span<uint8_t> rgba = image.reset(alpha.size, 4);
    for (size_t i = 0; i < rgba.size() / 4; ++i) rgba[4 * i + 3] = alpha.bytes[3 * i] = random();
    RestoreTiles tiles(alpha.size, {16, 16}, upscale);
    tiles.takeAlphaOf(image.view());
    Prediction whole;
    tiles.finish(whole);
    const plain::Rgb expected = plain::antialiased(alpha, whole.mapSize, {FilterKernel::Bicubic});
    for (size_t i = 0; i < whole.rgba.size() / 4; ++i)
      ASSERT_EQ(whole.rgba[4 * i + 3], expected.bytes[3 * i]);
  }
}

TEST(RestoreTiles, RefusesAnOutputPastTheLimitAndATileOfAnotherSize) {
  EXPECT_THROW(RestoreTiles({4000, 3000}, {64, 64}, 4), Error);
  RestoreTiles tiles({100, 100}, {64, 64}, 2);
  EXPECT_THROW(tiles.add({.mapSize = {64, 64}}), Error);
}

}  // namespace
}  // namespace saccade
