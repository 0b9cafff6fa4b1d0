#include "decode/nms.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "decode/overlap.h"

namespace saccade {
namespace {

std::vector<Candidate> crowd(std::mt19937& random, int count, float side) {
  const auto between = [&](float low, float high) {
    return low + (high - low) * static_cast<float>(random() % 10000) / 10000;
  };
  std::vector<Candidate> candidates;
  for (int index = 0; index < count; ++index) {
    const float x = between(0, side);
    const float y = between(0, side);
    // Ids far apart, and tied scores.
    candidates.push_back({static_cast<float>(random() % 50) / 50,
                          static_cast<int32_t>(random() % 3) * 128,
                          index,
                          {x, y, x + between(2, 40), y + between(2, 40)},
                          between(-1, 3)});
  }
  keepBest(candidates, count);
  return candidates;
}

std::vector<int> indicesOf(const std::vector<Candidate>& candidates) {
  std::vector<int> indices(candidates.size());
  std::ranges::transform(candidates, indices.begin(), &Candidate::index);
  return indices;
}

TEST(Nms, OverlapMeasuresHaveTheirKnownValues) {
  EXPECT_FLOAT_EQ(iou({0, 0, 4, 4}, {2, 0, 6, 4}), 1.0F / 3);
  EXPECT_EQ(iou({0, 0, 4, 4}, {5, 5, 6, 6}), 0);
  EXPECT_EQ(iou({1, 1, 1, 1}, {1, 1, 1, 1}), 0);
  EXPECT_NEAR(probiou({5, 5, 8, 2, 0}, {5, 5, 2, 8, std::numbers::pi_v<float> / 2}), 1, 1e-3);
  // Equal Gaussians of variance 12, with centres 6 apart, are at a Bhattacharyya distance of 36 / (8 * 12).
  EXPECT_NEAR(probiou({0, 0, 12, 12, 0}, {6, 0, 12, 12, 0}), 1 - std::sqrt(1 - std::exp(-0.375)), 1e-5);
}

TEST(Nms, RanksByScoreThenIndex) {
  std::vector<Candidate> candidates{{0.5F, 0, 7}, {0.9F, 0, 8}, {0.5F, 0, 2}, {0.1F, 0, 0}};
  keepBest(candidates, 3);
  EXPECT_EQ(indicesOf(candidates), (std::vector{8, 2, 7}));
}

TEST(Nms, BothKindsEqualTheirPlainLoops) {
  std::mt19937 random(5);
  for (int round = 0; round < 60; ++round) {
    // The large crowds take more than one batch.
    const std::vector<Candidate> all = round % 17 == 5 ? crowd(random, 700, 300) : crowd(random, 90, 60);
    const NmsRule rule{static_cast<float>(round % 11) / 10, round % 2 == 0, round % 3 == 0 ? 12U : 9999U};
    std::vector<Candidate> upright;
    std::vector<Candidate> rotated;
    for (auto next = all.begin(); next != all.end(); ++next) {
      const auto competes = [&](const Candidate& other) {
        return rule.agnostic || other.classId == next->classId;
      };
      const auto covers = [&](const Candidate& other) {
        return competes(other) && iou(other.box, next->box) > rule.iouThreshold;
      };
      const auto coversRotated = [&](const Candidate& other) {
        return competes(other) && probiou(other.rotated(), next->rotated()) >= rule.iouThreshold;
      };
      if (upright.size() < rule.limit && std::ranges::none_of(upright, covers)) upright.push_back(*next);
      if (rotated.size() < rule.limit && std::none_of(all.begin(), next, coversRotated))
        rotated.push_back(*next);
    }
    std::vector<Candidate> actual = all;
    suppress(actual, rule);
    EXPECT_EQ(indicesOf(actual), indicesOf(upright)) << round;
    actual = all;
    suppressRotated(actual, rule);
    EXPECT_EQ(indicesOf(actual), indicesOf(rotated)) << round;
  }
}

}  // namespace
}  // namespace saccade
