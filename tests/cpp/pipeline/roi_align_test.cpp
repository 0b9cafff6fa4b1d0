#include "pipeline/roi_align.h"

#include <array>

#include "support/plain_roi_align.h"
#include "support/random.h"

namespace saccade {
namespace {

TEST(RoiAlign, EqualsThePlainDefinition) {
  engine::forSeeds(200, [](engine::Random& random) {
    const Shape shape{1, random.between(1, 6), random.between(1, 40), random.between(1, 40)};
    const RoiAlign rule{{random.between(1, 9), random.between(1, 9)},
                        random.between(0, 1) * random.between(1, 3)};
    // Corners lie inside the picture and around it, in either order.
    std::array<float, 4> region{};
    for (size_t at = 0; at < region.size(); ++at) {
      const auto side = static_cast<float>(shape[3 - at % 2]);
      region[at] = side * ((at < 2 ? 0.25F : 0.75F) + 0.45F * random.real()) + 0.001F * random.real();
    }
    const std::vector<float> picture = random.reals(elementCount(shape));
    const auto expected =
        fixtures::channelsLast(fixtures::plainRoiAlign(rule, picture, shape, region), shape[1]);
    for (const bool isChannelsLast : {false, true}) {
      std::vector<float> crop(expected.size(), NAN);
      rule.run(isChannelsLast ? fixtures::channelsLast(picture, shape[1]) : picture, {shape, isChannelsLast},
               region, crop);
      EXPECT_TRUE(engine::areClose(crop, expected, 2e-5));
    }
  });
}

TEST(RoiAlign, GivesZerosForNoRegionAndRefusesAnEndlessOne) {
  const auto cropOf = [](int samplingRatio, std::array<float, 4> region) {
    std::vector<float> crop(4, NAN);
    RoiAlign{{2, 2}, samplingRatio}.run(std::vector<float>(9, 1), {{1, 1, 3, 3}}, region, crop);
    return crop;
  };
  const std::vector<float> zeros(4);
  EXPECT_EQ(cropOf(0, {0, 0, NAN, 2}), zeros);
  EXPECT_EQ(cropOf(2, {0, NAN, 2, 2}), zeros);
  EXPECT_EQ(cropOf(2, {0, 0, INFINITY, 2}), zeros);
  EXPECT_THROW(cropOf(0, {0, 0, 1e30F, 2}), engine::Unsupported);
}

}  // namespace
}  // namespace saccade
