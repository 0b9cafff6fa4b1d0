#include "decode/masks.h"

#include <cmath>
#include <random>

#include "support/mask_pixels.h"
#include "support/model_fixtures.h"

namespace saccade::fixtures {
namespace {

constexpr int kChannels = 3;
constexpr int kCells = 19;

using Weights = std::vector<double>;

// What each of `cells` adds to one of `pixels`: bilinear, between their centres.
Weights weightsOf(int pixel, int pixels, int cells) {
  const double position = std::clamp((pixel + 0.5) * cells / pixels - 0.5, 0.0, cells - 1.0);
  Weights weights(cells);
  for (int cell = 0; cell < cells; ++cell) weights[cell] = std::max(1 - std::abs(cell - position), 0.0);
  return weights;
}

// The prototypes are enlarged until the picture's edges lie between cells, cut to the picture, and resized.
double plainLogit(const Output& planes, const std::vector<float>& coefficients, const Placement& placement,
                  int x, int y) {
  const Rect content = placement.content;
  int step = 4;
  while (content.x % step + content.y % step + content.width % step + content.height % step > 0) step /= 2;
  const auto throughBoth = [&](int pixel, int pixels, int start, int length) {
    Weights total(kCells);
    const Weights second = weightsOf(pixel, pixels, length / step);
    for (int i = 0; i < length / step; ++i) {
      if (second[i] == 0) continue;
      const Weights first = weightsOf(start / step + i, 4 * kCells / step, kCells);
      for (int cell = 0; cell < kCells; ++cell) total[cell] += second[i] * first[cell];
    }
    return total;
  };
  const Weights across = throughBoth(x, placement.image.width, content.x, content.width);
  const Weights down = throughBoth(y, placement.image.height, content.y, content.height);
  double logit = 0;
  for (int row = 0; row < kCells; ++row) {
    for (int i = 0; down[row] > 0 && i < kChannels * kCells; ++i) {
      const int channel = i / kCells;
      logit += down[row] * across[i % kCells] * coefficients[channel] *
               planes.values[(channel * kCells + row) * kCells + i % kCells];
    }
  }
  return logit;
}

TEST(Masks, EqualThePlainResizeInsideAnyBoxInEitherLayout) {
  std::mt19937 random(6);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  Output planes({1, kChannels, kCells, kCells});
  Output interleaved({1, kCells, kCells, kChannels});
  constexpr size_t kPlane = size_t{kCells} * kCells;
  for (size_t i = 0; i < planes.values.size(); ++i) {
    planes.values[i] = interleaved.values[i % kPlane * kChannels + i / kPlane] =
        static_cast<float>(below(2001) - 1000) / 500;
  }
  for (int round = 0; round < 24; ++round) {
    // From several cells for each pixel to several pixels for each cell.
    const int most = round % 3 == 0 ? 12 : 70;
    const Size image{7 + below(most), 7 + below(most)};
    const ResizeRule rule{.fit = round % 8 == 7 ? Fit::Stretch : Fit::Letterbox, .centered = round % 4 != 1};
    const Placement placement = place(image, {.size = {4 * kCells, 4 * kCells}, .resize = rule});
    std::vector<MaskRecipe> recipes{{{0.7F, -1.1F, 0.4F}, {0, 0, image.width, image.height}},
                                    {{1, 1, 1}, {}}};
    for (int i = 0; i < 3; ++i) {
      Rect area{below(image.width), below(image.height)};
      area.width = 1 + below(std::min(image.width - area.x, 15));
      area.height = 1 + below(std::min(image.height - area.y, 15));
      recipes.push_back({{static_cast<float>(below(5) - 2), 0.3F, -0.6F}, area});
    }
    const std::vector<Mask> masks = paintMasks(planes.view(), {0, kChannels, false}, 0, placement, recipes);
    const std::vector<Mask> turned =
        paintMasks(interleaved.view(), {0, kChannels, true}, 0, placement, recipes);
    for (size_t index = 0; index < recipes.size(); ++index) {
      const auto& [coefficients, area] = recipes[index];
      ASSERT_EQ(masks[index].area, area);
      EXPECT_EQ(turned[index].runs, masks[index].runs);
      const std::vector<uint8_t> pixels = pixelsOf(masks[index]);
      EXPECT_EQ(maskOf(area, pixels).runs, masks[index].runs);
      for (int i = 0; i < area.width * area.height; ++i) {
        const double logit =
            plainLogit(planes, coefficients, placement, area.x + i % area.width, area.y + i / area.width);
        ASSERT_TRUE(std::abs(logit) < 1e-4 || pixels[i] == (logit > 0 ? 1 : 0)) << round << ' ' << i;
      }
    }
  }
}

TEST(Masks, AreStoredAtTheirBoxAndAnEmptyOneDropsItsDetection) {
  const ModelSpec spec =
      specOf(headerWith({1, 3, 64, 64}, {{1, 6, 84}, {1, 1, 16, 16}}, ultralytics("segment", 1)));
  Output head({1, 6, 84});
  head.setColumn(0, {32, 32, 1, 0.5F, 0.9F, 1});
  head.setColumn(1, {10, 32, 8, 8, 0.8F, -1});
  Output prototypes({1, 1, 16, 16});
  std::ranges::fill(prototypes.values, 1.0F);
  const auto found = run(spec, {head, prototypes}, {6400, 3200}).detections;
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].mask.area, (Rect{3150, 1575, 100, 50}));
  EXPECT_EQ(pixelsOf(found[0].mask), std::vector<uint8_t>(5000, 1));
  // A picture thinner than one cell of the prototypes.
  head.setColumn(0, {32, 32, 4, 4, 0.9F, 1});
  EXPECT_EQ(run(spec, {head, prototypes}, {10000, 3}).detections.at(0).mask.area.height, 3);
}

TEST(Masks, TakeRoomByTheirOutlineInAHugeCrowdedPicture) {
  Output prototypes({1, 1, 16, 16});
  std::ranges::fill(prototypes.values, 1.0F);
  const std::vector<MaskRecipe> recipes(30, {{1}, {0, 0, 50000, 3000}});
  for (const Mask& mask :
       paintMasks(prototypes.view(), {0, 1, false}, 0, place({50000, 3000}, {.size = {64, 64}}), recipes)) {
    ASSERT_EQ(mask.runs.size(), 3000);
    EXPECT_EQ(mask.runs.back(), (saccade::Run{2999, 0, 50000}));
  }
}

}  // namespace
}  // namespace saccade::fixtures
