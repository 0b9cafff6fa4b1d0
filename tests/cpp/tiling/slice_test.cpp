#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "base/error.h"
#include "decode/overlap.h"
#include "support/mask_pixels.h"
#include "tiling/slice_grid.h"
#include "tiling/slice_merger.h"
#include "tiling/slice_shapes.h"

namespace saccade {
namespace {

constexpr Size kPicture{180, 100};
constexpr Rect kLeft{0, 0, 100, 100};
constexpr Rect kRight{80, 0, 100, 100};

std::vector<Detection> mergeSides(std::vector<Detection> left, std::vector<Detection> right,
                                  bool agnostic = false) {
  SliceMerger merger(kPicture);
  merger.add(std::move(left), kLeft);
  merger.add(std::move(right), kRight);
  return merger.merge(agnostic);
}

Detection rotated(RotatedBox box) {
  const float cos = std::abs(std::cos(box.angle)), sin = std::abs(std::sin(box.angle));
  const float x = (box.width * cos + box.height * sin) / 2, y = (box.width * sin + box.height * cos) / 2;
  return {.box = {box.cx - x, box.cy - y, box.cx + x, box.cy + y}, .confidence = 0.5F, .rotated = box};
}

TEST(SliceGrid, MovesTheLastTileBackAndEndsWithTheWholePicture) {
  EXPECT_EQ(sliceViews({250, 80}, {100, 100}, 0.2),
            (std::vector<Rect>{{0, 0, 100, 80}, {80, 0, 100, 80}, {150, 0, 100, 80}, {0, 0, 250, 80}}));
  EXPECT_EQ(sliceViews({100, 1}, {100, 100}, 0.2), (std::vector<Rect>{{0, 0, 100, 1}}));
}

TEST(SliceGrid, RefusesGridsThatWouldNeverEnd) {
  EXPECT_THROW(sliceViews({9000, 9000}, {640, 640}, 0.999), Error);
  EXPECT_THROW(sliceViews({900, 900}, {640, 640}, 1), Error);
  EXPECT_THROW(sliceViews({900, 900}, {0, 0}, 0.2), Error);
}

// A perfect detector reports whatever part of an object a tile shows.
TEST(SliceMerger, ReportsEachObjectOnceAndWholeWhereverTheSeamsFall) {
  std::mt19937 random(3);
  const auto between = [&](int low, int high) { return static_cast<float>(low + random() % (high - low)); };
  const Size picture{1000, 700};
  for (int round = 0; round < 10; ++round) {
    std::vector<Box> objects;
    for (int attempt = 0; attempt < 80; ++attempt) {
      const int largest = attempt < 3 ? 400 : 60;
      const float x = between(0, picture.width - largest), y = between(0, picture.height - largest);
      const Box box{x, y, x + between(8, largest), y + between(8, largest)};
      if (std::ranges::none_of(objects, [&](Box other) { return overlapOf(box, other) > 0; }))
        objects.push_back(box);
    }
    std::vector<Rect> views = sliceViews(picture, {128, 128}, 0.2);
    if (round % 2 == 1) views.pop_back();
    SliceMerger merger(picture);
    for (const Rect view : views) {
      std::vector<Detection> seen;
      for (const Box box : objects) {
        const auto x = [&](float at) { return std::clamp<float>(at - view.x, 0, view.width); };
        const auto y = [&](float at) { return std::clamp<float>(at - view.y, 0, view.height); };
        const Box part{x(box.x1), y(box.y1), x(box.x2), y(box.y2)};
        if (areaOf(part) > 0) seen.push_back({part, between(30, 99) / 100});
      }
      merger.add(seen, view);
    }
    const std::vector<Detection> merged = merger.merge(false);
    ASSERT_EQ(merged.size(), objects.size()) << "round " << round;
    EXPECT_TRUE(std::ranges::is_sorted(merged, std::greater(), &Detection::confidence));
    for (const Box box : objects) {
      EXPECT_EQ(
          std::ranges::count_if(merged, [&](const Detection& found) { return iou(found.box, box) > 0.999F; }),
          1);
    }
  }
}

TEST(SliceMerger, JoinsTilesThatOnlyTouch) {
  SliceMerger merger({200, 100});
  merger.add({{{70, 20, 100, 60}, 0.8F}, {{90, 80, 100, 90}, 0.5F}}, {0, 0, 100, 100});
  merger.add({{{0, 21, 40, 61}, 0.7F}}, {100, 0, 100, 100});
  const auto merged = merger.merge(false);
  ASSERT_EQ(merged.size(), 2);
  EXPECT_EQ(iou(merged[0].box, {70, 20, 140, 61}), 1);
}

TEST(SliceMerger, KeepsAnObjectInFrontOfAnother) {
  EXPECT_EQ(mergeSides({{{10, 10, 60, 90}, 0.9F}, {{20, 50, 40, 90}, 0.8F}}, {}).size(), 2);
}

TEST(SliceMerger, KeepsClassesApartUnlessAgnosticOrCut) {
  const Detection left{{84, 20, 96, 40}, 0.9F, 1}, right{{4, 20, 16, 40}, 0.8F, 2};
  EXPECT_EQ(mergeSides({left}, {right}).size(), 2);
  EXPECT_EQ(mergeSides({left}, {right}, true).size(), 1);
  const auto merged = mergeSides({{{85, 20, 100, 60}, 0.4F, 1}}, {{{5, 20, 50, 60}, 0.9F, 2}});
  ASSERT_EQ(merged.size(), 1);
  EXPECT_EQ(merged[0].classId, 2);
}

TEST(SliceMerger, UnitesMasksAndTakesEachKeypointFromTheViewThatSawIt) {
  const auto merged = mergeSides({{.box = {50, 10, 100, 12},
                                   .confidence = 0.9F,
                                   .keypoints = {{55, 11, 0.9F}, {100, 11, 0.1F}},
                                   .mask = {{50, 10, 50, 2}, {{0, 0, 50}, {1, 0, 50}}}}},
                                 {{.box = {0, 10, 40, 12},
                                   .confidence = 0.6F,
                                   .keypoints = {{0, 11, 0.2F}, {35, 11, 0.8F}},
                                   .mask = {{0, 11, 40, 1}, {{0, 0, 40}}}}});
  ASSERT_EQ(merged.size(), 1);
  EXPECT_EQ(merged[0].keypoints[0].x, 55);
  EXPECT_EQ(merged[0].keypoints[1].x, 115);
  EXPECT_EQ(merged[0].mask.area, (Rect{50, 10, 70, 2}));
  EXPECT_EQ(merged[0].mask.runs, (std::vector<saccade::Run>{{0, 0, 50}, {1, 0, 70}}));
}

TEST(SliceShapes, AUnitedMaskHasThePixelsOfEither) {
  std::mt19937 random(9);
  for (int round = 0; round < 100; ++round) {
    std::array<Detection, 2> pieces;
    std::set<std::pair<int, int>> expected;
    for (Detection& piece : pieces) {
      piece.mask = fixtures::randomMask(random, 8);
      piece.mask.add({piece.mask.area.height++, 0, 1});
      expected.merge(fixtures::placesOf(piece.mask));
    }
    slicing::extend(pieces[0], pieces[1]);
    const Mask& both = pieces[0].mask;
    EXPECT_EQ(fixtures::placesOf(both), expected);
    EXPECT_EQ(fixtures::maskOf(both.area, fixtures::pixelsOf(both)).runs, both.runs);
  }
}

TEST(SliceMerger, JoinsARotatedBoxAlongItsAxisAndKeepsItsNeighbour) {
  // A ship along the direction (0.8, 0.6) through (90, 50), from -50 to 50, and one moored beside it.
  const float angle = std::atan2(0.6F, 0.8F);
  const auto merged =
      mergeSides({rotated({75, 38.75F, 62.5F, 8, angle})},
                 {rotated({25, 61.25F, 62.5F, 8, angle}), rotated({31, 53.25F, 62.5F, 8, angle})});
  ASSERT_EQ(merged.size(), 2);
  const RotatedBox ship = merged[0].rotated;
  EXPECT_NEAR(ship.cx, 90, 0.01);
  EXPECT_NEAR(ship.cy, 50, 0.01);
  EXPECT_NEAR(ship.width, 100, 0.01);
  EXPECT_NEAR(ship.height, 8, 0.01);
}

TEST(SliceMerger, TakesNothingAndEmptyBoxes) {
  EXPECT_TRUE(mergeSides({}, {}).empty());
  EXPECT_EQ(mergeSides({{{90, 5, 90, 5}, 0.5F}}, {{{10, 5, 10, 5}, 0.5F}}).size(), 2);
}

}  // namespace
}  // namespace saccade
