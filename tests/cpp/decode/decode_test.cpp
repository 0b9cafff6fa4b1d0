#include <cmath>
#include <limits>
#include <random>

#include "support/mask_pixels.h"
#include "support/model_fixtures.h"

namespace saccade::fixtures {
namespace {

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
const Shape kImage{1, 3, 64, 64};
constexpr int kAnchors = 84;
// Half the size on the canvas, between bands of 16 pixels above and below.
constexpr Size kWide{128, 64};

ModelSpec gridSpec(int classes) {
  return specOf(headerWith(kImage, {{1, 4 + classes, kAnchors}}, ultralytics("detect", classes)));
}

TEST(Decode, TakesTheBestClassSuppressesAndClipsToThePicture) {
  Output head({1, 6, kAnchors});
  head.setColumn(3, {20, 30, 10, 8, 0.3F, 0.9F});
  head.setColumn(4, {20.5F, 30, 10, 8, 0, 0.8F});
  head.setColumn(5, {20.5F, 30, 10, 8, 0.7F, 0});
  head.setColumn(6, {40, 30, 4, 4, 0.25F, 0});
  head.setColumn(83, {60, 18, 20, 20, 0.5F, 0});
  const ModelSpec spec = gridSpec(2);
  const auto found = run(spec, {head}, kWide).detections;
  ASSERT_EQ(found.size(), 3);
  expectBox(found[0], {30, 20, 50, 36}, 0.9F, 1);
  expectBox(found[1], {31, 20, 51, 36}, 0.7F, 0);
  expectBox(found[2], {100, 0, 128, 24}, 0.5F, 0);
  EXPECT_EQ(run(spec, {head}, kWide, DecodeOptions{.agnostic = true}).detections.size(), 2);
  EXPECT_EQ(run(spec, {head}, kWide, DecodeOptions{.maxDetections = 1, .classes = {{0}}})
                .detections.at(0)
                .confidence,
            0.7F);
}

TEST(Decode, EachToolkitUndoesItsLetterboxByItsOwnRule) {
  // 6000x4000 becomes 64x43 at a gain of 64 / 6000, under 10 rows of padding.
  Output head({1, 5, kAnchors});
  head.setColumn(0, {32, 40, 32, 20, 0.9F});
  ModelSpec spec = gridSpec(1);
  const auto bottom = [&] { return run(spec, {head}, {6000, 4000}).detections.at(0).box.y2; };
  EXPECT_NEAR(bottom(), 40.0 * 4000 / 43, 0.01);
  spec.head.unletterbox = Unletterbox::OneGain;
  EXPECT_NEAR(bottom(), 40.0 * 6000 / 64, 0.01);
  spec.head.unletterbox = Unletterbox::FractionalPad;
  EXPECT_NEAR(bottom(), 2000 + 18.0 * 6000 / 64, 0.01);
}

TEST(Decode, FindsWhatAPlainScanFindsInEitherLayoutAndAnySize) {
  std::mt19937 random(4);
  for (int round = 0; round < 120; ++round) {
    const int classes = 1 + static_cast<int>(random() % 11);
    const int anchors = 1 + static_cast<int>(random() % 23);
    const bool transposed = round % 2 == 0;
    ModelSpec spec = gridSpec(classes);
    spec.head.nms = false;
    spec.head.boxes.transposed = spec.head.scores.transposed = transposed;
    Output head(transposed ? Shape{1, 4 + classes, anchors} : Shape{1, anchors, 4 + classes});
    std::vector<std::pair<float, int>> expected;
    for (int anchor = 0; anchor < anchors; ++anchor) {
      std::vector<float> values{9, 9, 2, 2};
      for (int id = 0; id < classes; ++id)
        values.push_back(static_cast<float>(random() % 1000003) / (random() % 8 == 0 ? 1e6F : 5e6F));
      (head.*(transposed ? &Output::setColumn : &Output::setRow))(anchor, values);
      const auto best = std::max_element(values.begin() + 4, values.end());
      if (*best > 0.25F) expected.emplace_back(*best, static_cast<int>(best - values.begin()) - 4);
    }
    std::ranges::sort(expected, std::greater());
    std::vector<std::pair<float, int>> actual;
    for (const Detection& found : run(spec, {head}, kWide).detections)
      actual.emplace_back(found.confidence, found.classId);
    ASSERT_EQ(actual, expected) << round;
  }
}

TEST(Decode, NanIsAnErrorExceptWhereTheEngineNeedNotWrite) {
  const ModelSpec spec = gridSpec(5);
  const auto failure = [&](const std::vector<float>& anchor) {
    Output head({1, 9, kAnchors});
    head.setColumn(10, anchor);
    return failureOf([&] { run(spec, {head}, kWide); });
  };
  for (size_t id = 0; id < 5; ++id) {
    std::vector<float> anchor(9, 0.1F);
    anchor[4 + id] = kNan;
    EXPECT_TRUE(mentions(failure(anchor), {"output-not-finite"}));
  }
  EXPECT_TRUE(mentions(failure({9, 9, kNan, 2, 0.9F}), {"output-not-finite"}));
  EXPECT_TRUE(mentions(failure({9, 9, 2, 2, 7.5F}), {"output-out-of-range", "7.5"}));
  EXPECT_EQ(failure({kNan, kNan, kNan, kNan, 0.25F}), "");
  EXPECT_TRUE(
      mentions(failureOf([&] { run(spec, {Output({1, 8, kAnchors})}, kWide); }), {"output-shape-mismatch"}));
}

bool isFinite(const Detection& found) {
  const auto [x1, y1, x2, y2] = found.box;
  const auto [cx, cy, width, height, angle] = found.rotated;
  std::vector<float> values{x1, y1, x2, y2, cx, cy, width, height, angle, found.confidence};
  for (const Keypoint& point : found.keypoints)
    values.insert(values.end(), {point.x, point.y, point.confidence});
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

TEST(Decode, AnyOneAbsurdValueGivesFiniteResultsOrANamedError) {
  const std::vector<ModelHeader> headers{
      headerWith(kImage, {{1, 6, kAnchors}}, ultralytics("detect", 2)),
      headerWith(kImage, {{1, 6, kAnchors}}, ultralytics("obb", 1)),
      headerWith(kImage, {{1, 8, kAnchors}}, ultralytics("pose", 1, {{"kpt_shape", "[1, 3]"}})),
      headerWith(kImage, {{1, 7, kAnchors}, {1, 2, 16, 16}}, ultralytics("segment", 1))};
  for (const ModelHeader& header : headers) {
    std::vector<Output> outputs;
    for (const TensorInfo& output : header.outputs)
      std::ranges::fill(outputs.emplace_back(output.shape).values, 0.1F);
    outputs[0].setColumn(0, {20, 30, 10, 8, 0.9F});
    outputs[0].setColumn(1, {21, 30, 10, 8, 0.8F});
    const ModelSpec spec = specOf(header);
    for (int64_t column = 0; column < outputs[0].shape[1]; ++column) {
      for (const float value : {kNan, INFINITY, -INFINITY, 3e38F, -3e38F, 9e8F, -9e8F, -5.0F, 0.0F, 1e-44F}) {
        std::vector<Output> spoilt = outputs;
        spoilt[0].values[column * kAnchors] = value;
        const std::string failure = failureOf([&] {
          EXPECT_TRUE(std::ranges::all_of(run(spec, spoilt, {1280, 64}).detections, isFinite))
              << column << ' ' << value;
        });
        EXPECT_TRUE(failure.starts_with("output-") || (failure.empty() && !std::isnan(value)))
            << column << ' ' << value;
      }
    }
  }
}

TEST(Decode, RefusesExtrasWithFewerRowsThanThereAreScores) {
  ModelSpec spec = specOf(headerWith(kImage, {{1, 6, kAnchors}}, ultralytics("obb", 1)));
  spec.head.extras = {1, 1};
  Output head({1, 6, kAnchors});
  head.setColumn(80, {20, 30, 10, 8, 0.9F});
  EXPECT_TRUE(
      mentions(failureOf([&] { run(spec, {head, Output({1, 2, 1})}, kWide); }), {"output-shape-mismatch"}));
}

TEST(Decode, ConvertedPoseHeadsReadAlikeInPixelsAndNormalised) {
  const ModelSpec spec = specOf(
      asTflite(headerWith({1, 32, 64, 3}, {{1, 7, 42}}, ultralytics("pose", 1, {{"kpt_shape", "[1, 2]"}}))));
  for (const auto& anchor : {std::vector<float>{16, 8, 8, 4, 0.9F, 48, 24},
                             {0.25F, 0.25F, 0.125F, 0.125F, 0.9F, 0.75F, 0.75F},
                             {0.25F, 0.25F, 0.125F, 0.125F, 0.9F, 48, 24}}) {
    Output head({1, 7, 42});
    head.setColumn(0, anchor);
    const Detection found = run(spec, {head}, kWide).detections.at(0);
    expectBox(found, {24, 12, 40, 20}, 0.9F, 0);
    EXPECT_EQ(found.keypoints.at(0).x, 96);
    EXPECT_EQ(found.keypoints.at(0).y, 48);
    EXPECT_EQ(found.keypoints.at(0).confidence, 1);
  }
}

TEST(Decode, UnitsAreNotMisjudgedByAWildAnchorOrABoxInTheCorner) {
  const ModelSpec spec = specOf(asTflite(headerWith({1, 32, 64, 3}, {{1, 5, 42}}, ultralytics("detect", 1))));
  Output normalised({1, 5, 42});
  Output inPixels({1, 5, 42});
  for (int anchor = 0; anchor < 42; ++anchor) {
    normalised.setColumn(anchor, {0.5F, 0.5F});
    inPixels.setColumn(anchor, {32, 16});
  }
  normalised.setColumn(0, {0.25F, 0.25F, 0.125F, 0.125F, 0.9F});
  normalised.setColumn(7, {INFINITY, 900});
  expectBox(run(spec, {normalised}, kWide).detections.at(0), {24, 12, 40, 20}, 0.9F, 0);
  inPixels.setColumn(0, {1, 1, 2, 2, 0.9F});
  expectBox(run(spec, {inPixels}, kWide).detections.at(0), {0, 0, 4, 4}, 0.9F, 0);
}

TEST(Decode, RowsAreOnlyThresholdedAndMustHoldClassIds) {
  const ModelSpec spec =
      specOf(headerWith(kImage, {{1, 10, 6}}, ultralytics("detect", 3, {{"end2end", "True"}})));
  Output rows({1, 10, 6});
  rows.setRow(0, {10, 20, 30, 40, 0.9F, 2});
  rows.setRow(1, {10, 20, 30, 40, 0.8F, 2});
  const auto found = run(spec, {rows}, kWide).detections;
  ASSERT_EQ(found.size(), 2);
  expectBox(found[1], {20, 8, 60, 48}, 0.8F, 2);
  rows.setRow(1, {10, 20, 30, 40, 0.8F, 0.4F});
  EXPECT_TRUE(mentions(failureOf([&] { run(spec, {rows}, kWide); }), {"output-out-of-range", "class id"}));
  rows.setRow(1, {10, 20, 30, 40, 0.8F, 3});
  EXPECT_TRUE(mentions(failureOf([&] { run(spec, {rows}, kWide); }), {"label-count-mismatch"}));
}

TEST(Decode, AppliesYoloxGridAndObjectness) {
  const ModelSpec spec = specOf(headerWith(kImage, {{1, kAnchors, 7}}), {.family = "yolox-raw"});
  Output head({1, kAnchors, 7});
  head.setRow(64 + 4 + 2, {0.5F, 0, 0, std::log(0.5F), 0.8F, 0.1F, 0.5F});  // stride 16, row 1, column 2
  head.setRow(0, {0, 0, 0, 0, 0.4F, 0.6F, 0});
  const auto found = run(spec, {head}, kWide).detections;
  ASSERT_EQ(found.size(), 1);
  expectBox(found[0], {64, 24, 96, 40}, 0.4F, 1);
}

TEST(Decode, RanksPairsOfLogitsAndMapsCocoCategories) {
  ModelSpec spec{.input = {.size = {64, 64}, .resize = {.fit = Fit::Stretch}},
                 .head = {.classCount = 80,
                          .activation = ScoreActivation::Sigmoid,
                          .units = Units::Normalized,
                          .scoreFormat = ScoreFormat::EveryClass,
                          .nms = false,
                          .cocoCategoryIds = true,
                          .boxes = {0, 4},
                          .scores = {1, 91}}};
  Output boxes({1, 2, 4});
  boxes.setRow(1, {0.5F, 0.5F, 0.25F, 0.5F});
  Output logits({1, 2, 91});
  std::ranges::fill(logits.values, -9.0F);
  for (const auto& [category, logit] : {std::pair{12, 3.0F}, {90, 2.0F}, {13, 0.0F}, {1, -1.0F}})
    logits.values[91 + category] = logit;
  const auto found = run(spec, {boxes, logits}, kWide, DecodeOptions{.maxDetections = 3}).detections;
  ASSERT_EQ(found.size(), 2);
  expectBox(found[0], {48, 16, 80, 48}, 1 / (1 + std::exp(-2.0F)), 79);
  expectBox(found[1], {48, 16, 80, 48}, 0.5F, 11);
  EXPECT_EQ(run(spec, {boxes, logits}, kWide, DecodeOptions{.confThreshold = 0}).detections.size(), 160);
  EXPECT_TRUE(run(spec, {boxes, logits}, kWide, DecodeOptions{.confThreshold = 1}).detections.empty());
}

TEST(Decode, ClippingBeforeNmsDropsBoxesInThePadding) {
  ModelSpec spec = gridSpec(1);
  spec.head.clip = Clip::BeforeNms;
  Output head({1, 5, kAnchors});
  head.setColumn(0, {30, 5, 10, 10, 0.9F});
  head.setColumn(1, {30, 10, 10, 20, 0.8F});
  head.setColumn(2, {30, 18, 10, 4, 0.7F});  // the same as the one before, once that is clipped
  const auto found = run(spec, {head}, kWide).detections;
  ASSERT_EQ(found.size(), 1);
  expectBox(found[0], {50, 0, 70, 8}, 0.8F, 0);
}

TEST(Decode, SoftmaxIsStableAndListsTheBestFirst) {
  const ModelSpec spec = specOf(headerWith(kImage, {{1, 3}}), {.family = "imagenet"});
  Output logits({1, 3});
  logits.values = {1000, 1000 + std::log(3.0F), -1000};
  const auto best = run(spec, {logits}, kWide).classification;
  ASSERT_EQ(best.size(), 3);
  EXPECT_EQ(best[0].classId, 1);
  EXPECT_NEAR(best[0].confidence, 0.75, 1e-4);
  EXPECT_EQ(best[2].confidence, 0);
  logits.values[2] = kNan;
  EXPECT_TRUE(mentions(failureOf([&] { run(spec, {logits}, kWide); }), {"output-not-finite"}));
}

ModelHeader fusedHeader(Metadata more) {
  more.insert({{"ovs.kind", "detect_segment_classify"},
               {"ovs.conf_threshold", "1e-05"},
               {"ovs.detector_names", "{0: 'a', 1: 'b'}"}});
  ModelHeader header =
      headerWith(kImage, {{2, 4}, {2}, {2}, {1}, {2, 1, 2, 2}, {2, 3}}, ultralytics("detect", 7, more));
  header.inputs[0].name = "images";
  size_t index = 0;
  for (const char* name : {"boxes", "scores", "classes", "num_detections", "masks", "probs"})
    header.outputs[index++].name = name;
  return header;
}

TEST(Decode, ReadsOnlyTheRealRowsOfAFusedPipeline) {
  const ModelHeader header = fusedHeader({});
  const ModelSpec spec = specOf(header);
  EXPECT_EQ(spec.task, Task::DetectClassify);
  EXPECT_EQ(spec.labels.size(), 2);
  EXPECT_EQ(spec.classifierLabels.at(2), "class_2");
  EXPECT_DOUBLE_EQ(spec.confFloor, 1e-5);
  std::vector<Output> outputs;
  outputs.reserve(header.outputs.size());
  for (const TensorInfo& output : header.outputs) outputs.emplace_back(output.shape);
  outputs[0].setRow(0, {10, 20, 12, 21});
  outputs[1].values = {0.1F, 0.9F};
  outputs[2].values = {1, 0};
  outputs[3].values = {1};
  outputs[4].setRow(0, {1, 0});
  outputs[5].values = {0, 0, std::log(2.0F), kNan, kNan, kNan};
  const auto found = run(spec, outputs, kWide).detections;
  ASSERT_EQ(found.size(), 1);
  expectBox(found[0], {20, 8, 24, 10}, 0.1F, 1);
  EXPECT_EQ(found[0].classification.at(0).classId, 2);
  EXPECT_NEAR(found[0].classification.at(0).confidence, 0.5, 1e-6);
  EXPECT_EQ(pixelsOf(found[0].mask), (std::vector<uint8_t>{1, 1, 0, 0, 0, 0, 0, 0}));

  const auto failureWith = [&](size_t output, float value) {
    std::vector<Output> spoilt = outputs;
    spoilt[output].values[0] = value;
    return failureOf([&] { run(spec, spoilt, kWide); });
  };
  for (size_t output = 0; output < outputs.size(); ++output)
    EXPECT_TRUE(mentions(failureWith(output, kNan), {"output-not-finite"})) << output;
  EXPECT_TRUE(mentions(failureWith(0, 1e30F), {"output-out-of-range", "position"}));
  EXPECT_TRUE(mentions(failureWith(1, 40), {"output-out-of-range", "score"}));
  EXPECT_TRUE(mentions(failureWith(3, -1), {"output-out-of-range", "number of detections"}));

  std::mt19937 random(8);
  for (int round = 0; round < 40; ++round) {
    const auto upTo = [&](int most) { return 1 + static_cast<int>(random() % most); };
    const int side = upTo(9), width = upTo(20), height = upTo(20);
    outputs[0].setRow(0, {0, 0, static_cast<float>(width), static_cast<float>(height)});
    outputs[4] = Output({2, 1, side, side});
    for (float& value : outputs[4].values) value = static_cast<float>(random() % 2);
    std::vector<uint8_t> nearest(static_cast<size_t>(width) * height);
    for (int i = 0; i < width * height; ++i)
      nearest[i] = static_cast<uint8_t>(
          outputs[4].values[i / width * side / height * side + i % width * side / width]);
    EXPECT_EQ(run(spec, outputs, {64, 64}).detections.at(0).mask.runs,
              maskOf({0, 0, width, height}, nearest).runs);
  }
}

TEST(Decode, RefusesFusedFilesThatItCannotDrive) {
  EXPECT_EQ(refusalOf(fusedHeader({{"saccade.fusion_version", "1"}})), "");
  EXPECT_TRUE(mentions(refusalOf(fusedHeader({{"saccade.fusion_version", "2"}})), {"model-too-new"}));
  EXPECT_TRUE(mentions(refusalOf(fusedHeader({{"ovs.kind", "detect_read"}})), {"model-too-new"}));
  EXPECT_TRUE(mentions(refusalOf(fusedHeader({}), {.wanted = Task::Detect}), {"Use DetectClassify"}));
  ModelHeader original = fusedHeader({{"ovs.crop_source", "original"}});
  EXPECT_TRUE(mentions(refusalOf(original), {"head-unsupported"}));
  for (const char* name : {"source_image", "letterbox_scale", "letterbox_pad"})
    original.inputs.push_back({name, DataType::Float32});
  EXPECT_TRUE(specOf(original).needsSourceImage);
}

}  // namespace
}  // namespace saccade::fixtures
