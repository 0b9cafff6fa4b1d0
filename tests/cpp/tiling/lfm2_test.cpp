#include <gtest/gtest.h>

#include "base/error.h"
#include "support/plain_resize.h"
#include "tiling/lfm2_patches.h"

namespace saccade {
namespace {

TEST(Lfm2, GridsComeInPythonsOrder) {
  std::string order;
  for (const Lfm2Grid grid : lfm2Grids(2, 10)) order += concat({grid.columns, "x", grid.rows, " "});
  EXPECT_EQ(order,
            "1x2 2x1 3x1 1x3 2x2 4x1 1x4 5x1 1x5 1x6 6x1 3x2 2x3 7x1 1x7 4x2 2x4 1x8 8x1 1x9 3x3 9x1 2x5 5x2 "
            "10x1 1x10 ");
}

TEST(Lfm2, LayoutsOfKnownSizes) {
  const Lfm2Planner planner({});
  const std::array<int, 7> rows[] = {
      {400, 600, 1, 1, 384, 608, 230},    {504, 1120, 1, 2, 320, 736, 747},
      {720, 1600, 2, 4, 320, 736, 2289},  {1000, 1200, 3, 3, 448, 544, 2554},
      {560, 960, 2, 3, 384, 640, 1785},   {720, 720, 1, 1, 512, 512, 258},
      {736, 736, 2, 2, 512, 512, 1287},   {1056, 384, 1, 1, 832, 288, 236},
      {480, 336, 1, 1, 480, 320, 152},    {64, 169, 1, 1, 160, 416, 67},
      {1024, 768, 3, 2, 576, 416, 1779},  {420, 1440, 1, 3, 256, 928, 1006},
      {255, 2160, 1, 8, 160, 1472, 2289},
  };
  for (const auto& [width, height, columns, gridRows, previewWidth, previewHeight, tokens] : rows) {
    const Lfm2Layout layout = planner.layout(width, height);
    EXPECT_EQ(layout.grid, (Lfm2Grid{columns, gridRows})) << width << "x" << height;
    EXPECT_EQ(layout.previewWidth, previewWidth);
    EXPECT_EQ(layout.previewHeight, previewHeight);
    EXPECT_EQ(planner.countTokens(layout), tokens);
    EXPECT_EQ(std::ranges::count(planner.promptText(layout), '<'), tokens);
  }
}

TEST(Lfm2, RefusesAViewOverThePatchBudget) {
  const Lfm2Planner planner({});
  EXPECT_EQ(planner.views({1024, 1}).size(), 1U);
  EXPECT_THROW((void)planner.views({1025, 1}), Error);
  EXPECT_THROW((void)planner.views({20000, 20}), Error);
}

TEST(Lfm2, PatchesAreThoseOfThePlainResize) {
  const Lfm2Planner planner({.patchSize = 3, .tileSize = 12, .minTokens = 2, .maxTokens = 6});
  Lfm2Patcher patcher(3, {.kernel = FilterKernel::Bicubic});
  std::mt19937 random(7);
  const plain::Noise source(random, {45, 31});
  const std::vector<Lfm2View> views = planner.views(source.view.size);
  ASSERT_EQ(views.size(), 7U);
  for (const Lfm2View& view : views) {
    const plain::Rgb resized =
        plain::antialiased(source.rgb, view.resized, {FilterKernel::Bicubic, WeightPrecision::Torch});
    patcher.start(source.view, view);
    for (int top = view.window.y; top < view.window.y + view.window.height; top += 3) {
      const std::span<const float> patches = patcher.nextPatchRow();
      ASSERT_EQ(patches.size(), view.window.width * 9U);
      for (int i = 0; i < view.window.width * 9; ++i) {
        const int x = view.window.x + i / 27 * 3 + i / 3 % 3;
        ASSERT_EQ(patches[i], (resized.at(x, top + i / 9 % 3, i % 3) - 127.5F) / 127.5F);
      }
    }
    EXPECT_TRUE(patcher.nextPatchRow().empty());
  }
}

}  // namespace
}  // namespace saccade
