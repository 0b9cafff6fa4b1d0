#include "decode/dense_maps.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "base/error.h"

namespace saccade {
namespace {

ModelSpec specFor(Task task, int classes = 1, AxisOrder layout = AxisOrder::Nchw) {
  ModelSpec spec{.task = task};
  spec.input.layout = layout;
  spec.head.classCount = classes;
  return spec;
}

std::string failureOf(const ModelSpec& spec, const TensorView& output, const Placement& placement) {
  try {
    decodeDenseMap(spec, output, 0, placement);
  } catch (const Error& error) {
    return error.code;
  }
  return "";
}

TEST(DenseMaps, ClassMapIsTheArgmaxOfTheResizedScoresInEitherLayout) {
  constexpr int kClasses = 4;
  constexpr int kSide = 4;  // as many cells as classes, so that the shape does not tell the layout
  std::mt19937 random(2);
  std::vector<float> planar(size_t{kClasses} * kSide * kSide);
  std::vector<float> interleaved(planar.size());
  for (size_t i = 0; i < planar.size(); ++i) {
    planar[i] = interleaved[i % 16 * kClasses + i / 16] = static_cast<float>(random() % 100000) / 1000;
  }
  // Each picture covers four columns and three rows of the cells.
  for (const int width : {4, 8, 64}) {
    const int height = width * 3 / 4;
    const Placement placement{{width, height}, {32, 32}, {0, 0, 32, 24}, 32.0 / width};
    std::vector<uint16_t> expected;
    for (int i = 0; i < width * height; ++i) {
      const int row = i / width;
      const double x = i % width * 3.0 / (width - 1);
      const double y = row * 2.0 / (height - 1);
      std::vector<double> scores(kClasses);
      for (int cell = 0; cell < kClasses * 16; ++cell) {
        const int cellRow = cell / 4 % 4;
        scores[cell / 16] += planar[cell] * std::max(0.0, 1 - std::abs(x - cell % 4)) *
                             std::max(0.0, 1 - std::abs(y - cellRow));
      }
      expected.push_back(std::ranges::max_element(scores) - scores.begin());
    }
    const Shape shape{1, 4, 4, 4};
    EXPECT_EQ(decodeDenseMap(specFor(Task::Semantic, kClasses), {planar, shape}, 0, placement).classMap,
              expected);
    EXPECT_EQ(
        decodeDenseMap(specFor(Task::Semantic, kClasses, AxisOrder::Nhwc), {interleaved, shape}, 0, placement)
            .classMap,
        expected);
  }
}

TEST(DenseMaps, EdgesAreResizedByPixelCentresAndClamped) {
  const std::vector<float> values{0, 2};
  const Prediction edges = decodeDenseMap(specFor(Task::Edge), {values, {1, 1, 1, 2}}, 0, {{4, 1}, {2, 1}});
  EXPECT_EQ(edges.values, (std::vector<float>{0, 0.5F, 1, 1}));
}

TEST(DenseMaps, EdgesEqualThePlainResizeUpAndDown) {
  std::mt19937 random(3);
  const auto upTo = [&](int most) { return 1 + static_cast<int>(random() % most); };
  for (int round = 0; round < 40; ++round) {
    const Size cells{1 + upTo(7), 1 + upTo(7)}, image{upTo(18), upTo(18)};
    std::vector<float> values(static_cast<size_t>(cells.width) * cells.height);
    for (float& value : values) value = static_cast<float>(upTo(140) - 20) / 100;
    const auto weight = [](int cell, int cellCount, int pixel, int pixels) {
      const double position = std::clamp((pixel + 0.5) * cellCount / pixels - 0.5, 0.0, cellCount - 1.0);
      return std::max(0.0, 1 - std::abs(position - cell));
    };
    const TensorView output{values, {1, 1, cells.height, cells.width}};
    const std::vector<float> edges = decodeDenseMap(specFor(Task::Edge), output, 0, {image, cells}).values;
    ASSERT_EQ(std::ssize(edges), image.width * image.height);
    for (int i = 0; i < std::ssize(edges); ++i) {
      double sum = 0;
      for (int cell = 0; cell < std::ssize(values); ++cell) {
        sum += values[cell] * weight(cell % cells.width, cells.width, i % image.width, image.width) *
               weight(cell / cells.width, cells.height, i / image.width, image.height);
      }
      ASSERT_NEAR(edges[i], std::clamp(sum, 0.0, 1.0), 1e-5) << round;
    }
  }
}

TEST(DenseMaps, AnEmbeddingHasLengthOneAndZerosStayZeros) {
  const std::vector<float> values{0, 0, 3, -4};
  EXPECT_EQ(decodeDenseMap(specFor(Task::Embed), {values, {2, 2}}, 0, {}).values, (std::vector<float>{0, 0}));
  EXPECT_EQ(decodeDenseMap(specFor(Task::Embed), {values, {2, 2}}, 1, {}).values,
            (std::vector<float>{0.6F, -0.8F}));
}

TEST(DenseMaps, ARestoredPictureLosesItsPadding) {
  const std::vector<float> values{-1, 9, 0.5F, 9, 2, 9};
  EXPECT_EQ(decodeDenseMap(specFor(Task::Restore), {values, {1, 3, 1, 2}}, 0, {{1, 1}, {2, 1}}).rgba,
            (std::vector<uint8_t>{0, 128, 255, 255}));
}

TEST(DenseMaps, RefusesOtherShapesAndNan) {
  std::vector<float> values(12);
  const Placement placement{{2, 2}, {2, 2}};
  EXPECT_EQ(failureOf(specFor(Task::Semantic, 5), {values, {1, 3, 2, 2}}, placement),
            "output-shape-mismatch");
  EXPECT_EQ(failureOf(specFor(Task::Edge), {values, {1, 12}}, placement), "output-shape-mismatch");
  EXPECT_EQ(failureOf(specFor(Task::Embed), {values, {1, 3, 4}}, placement), "output-shape-mismatch");
  EXPECT_EQ(failureOf(specFor(Task::Restore), {values, {1, 3, 2, 2}}, {{3, 2}, {2, 2}}),
            "output-shape-mismatch");
  EXPECT_EQ(failureOf(specFor(Task::Restore), {values, {1, 3, 2, 2}}, {{1, 1}, {1, 1}}),
            "output-shape-mismatch");
  for (const float odd : {NAN, INFINITY, -INFINITY}) {
    for (size_t at = 0; at < 9; ++at) {
      std::vector<float> spoilt(9);
      spoilt[at] = odd;
      for (const Task task : {Task::Semantic, Task::Edge, Task::Restore})
        EXPECT_EQ(failureOf(specFor(task), {spoilt, {1, 1, 3, 3}}, placement), "output-not-finite");
      EXPECT_EQ(failureOf(specFor(Task::Embed), {spoilt, {1, 9}}, placement), "output-not-finite");
    }
  }
}

}  // namespace
}  // namespace saccade
