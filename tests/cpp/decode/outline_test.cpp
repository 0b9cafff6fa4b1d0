#include "decode/outline.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <string_view>

#include "support/mask_pixels.h"

namespace saccade::fixtures {
namespace {

using Outlines = std::vector<Outline>;

enum Cell : uint8_t { kOutside, kInside, kBorder, kBorderWithOutsideToTheRight };

// Marks the border that begins at `start`. Directions count anticlockwise from east.
Outline follow(std::vector<Cell>& grid, int width, int start) {
  constexpr int kEast = 0, kWest = 4;
  const std::array<int, 8> steps{1, 1 - width, -width, -1 - width, -1, width - 1, width, width + 1};
  const auto isSet = [&](int cell, int direction) { return grid[cell + steps[direction]] != kOutside; };

  int back = kWest;
  do {
    back = (back + 7) % 8;
  } while (back != kWest && !isSet(start, back));
  if (back == kWest) {
    grid[start] = kBorderWithOutsideToTheRight;
    return {{start % width, start / width}};
  }

  const int last = start + steps[back];
  Outline outline;
  for (int cell = start;;) {
    if (grid[cell] == kInside) grid[cell] = kBorder;
    int onward = (back + 1) % 8;
    for (; !isSet(cell, onward); onward = (onward + 1) % 8) {
      if (onward == kEast) grid[cell] = kBorderWithOutsideToTheRight;
    }
    if (onward != (back + 4) % 8) outline.push_back({cell % width, cell / width});
    if (cell == last && cell + steps[onward] == start) return outline;
    cell += steps[onward];
    back = (onward + 4) % 8;
  }
}

// Suzuki and Abe's border following (1985), pixel by pixel, for a mask that is away from the picture's edges.
Outlines plainOutlines(const Mask& mask) {
  const int width = mask.area.x + mask.area.width + 1;
  std::vector<Cell> grid(static_cast<size_t>(width) * (mask.area.y + mask.area.height + 1), kOutside);
  for (const auto& [x, y] : placesOf(mask)) grid[y * width + x] = kInside;
  Outlines outlines;
  bool enclosed = false;
  for (int cell = 1; cell < std::ssize(grid); ++cell) {
    if (!enclosed && grid[cell] == kInside && grid[cell - 1] == kOutside)
      outlines.push_back(follow(grid, width, cell));
    if (grid[cell] >= kBorder) enclosed = grid[cell] == kBorder;
  }
  std::ranges::reverse(outlines);
  return outlines;
}

Mask drawn(int width, std::string_view picture) {
  std::vector<uint8_t> pixels;
  for (const char cell : picture) pixels.push_back(cell == '#' ? 1 : 0);
  return maskOf({10, 20, width, static_cast<int>(picture.size()) / width}, pixels);
}

TEST(Outlines, KeepCornersOfOuterBordersOnly) {
  // clang-format off
  const Mask ringAndDot = drawn(7, "#####.#"
                                   "#...#.."
                                   "#.#.#.."
                                   "#...#.."
                                   "#####..");
  // clang-format on
  EXPECT_EQ(traceOutlines(ringAndDot), (Outlines{{{16, 20}}, {{10, 20}, {10, 24}, {14, 24}, {14, 20}}}));
  EXPECT_EQ(traceOutlines(drawn(3, "#...#...#")), (Outlines{{{10, 20}, {12, 22}}}));
  EXPECT_TRUE(traceOutlines(drawn(2, "....")).empty());
  EXPECT_TRUE(traceOutlines({}).empty());
}

TEST(Outlines, EqualThoseFollowedPixelByPixel) {
  std::mt19937 random(7);
  for (int round = 0; round < 1500; ++round) {
    const Mask mask = randomMask(random, round % 10 == 0 ? 30 : 9);
    ASSERT_EQ(traceOutlines(mask), plainOutlines(mask)) << round;
  }
}

}  // namespace
}  // namespace saccade::fixtures
