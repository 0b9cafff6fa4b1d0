// tests/reference/fusion*.test.js compares whole results with ort-vision-sdk, on its files and on ours.
#include "pipeline/fused_network.h"

#include "compose/fuse_models.h"
#include "compose/graph_builder.h"
#include "support/model_fixtures.h"
#include "support/plain_roi_align.h"
#include "support/random.h"

namespace saccade {
namespace {

constexpr int kInputSide = 32, kCropSide = 4, kCropValues = 3 * kCropSide * kCropSide, kFixedRows = 4;
const Shape kInputShape{1, 3, kInputSide, kInputSide};
// Best first, as x1 y1 x2 y2.
const std::vector<float> kFoundBoxes{2, 3, 12, 17, 18.5F, 20, 29.5F, 23};

onnx::Model stageOf(Shape input, Shape output, auto build) {
  onnx::Model model{.irVersion = 8, .opsets = {{"", 17}}};
  int serial = 0;
  compose::GraphBuilder out(model.graph, "", serial);
  model.graph.inputs = {{"x", DataType::Float32, std::move(input)}};
  model.graph.outputs = {{build(out), DataType::Float32, std::move(output)}};
  return model;
}

// Finds kFoundBoxes where the picture's first value is 1, and nothing where it is 0.
onnx::Model twoBoxDetector() {
  constexpr int kAnchors = 21;
  std::vector<float> head(size_t{5} * kAnchors);
  for (size_t box = 0; box < 2; ++box) {
    const float* at = &kFoundBoxes[4 * box];
    size_t field = 0;
    for (const float value :
         {(at[0] + at[2]) / 2, (at[1] + at[3]) / 2, at[2] - at[0], at[3] - at[1], box == 0 ? 0.9F : 0.6F})
      head[field++ * kAnchors + 9 - 4 * box] = value;
  }
  onnx::Model model = stageOf(kInputShape, {1, 5, kAnchors}, [&](compose::GraphBuilder& out) {
    const std::string first = out.slice(out.op("Flatten", {"x"}), 1, 0, 1);
    return out.op("Mul", {out.constant(onnx::Tensor::of("", {1, 5, kAnchors}, head)), first});
  });
  for (const auto& entry : fixtures::ultralytics("detect", 1)) model.metadata.emplace_back(entry);
  return model;
}

// The classifier's scores are its crop. A fixed batch puts it in a Loop.
std::string fusedFile(int64_t batch, std::optional<int> rows, bool cropsOriginal) {
  const onnx::Model detector = twoBoxDetector();
  const onnx::Model classifier = stageOf({batch, 3, kCropSide, kCropSide}, {batch, kCropValues},
                                         [](compose::GraphBuilder& out) { return out.op("Flatten", {"x"}); });
  return compose::fuseDetectClassify({headerOf(detector), &detector}, {headerOf(classifier), &classifier},
                                     {cropsOriginal, rows, 0.25F, 0.45F, {}, "none"})
      .bytes;
}

struct OpenedFusion {
  OpenedFusion(std::string file, bool fillsPaddingRows)
      : bytes(std::move(file)),
        model(onnx::read({reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()})),
        network(openFusedNetwork(model, pool, 1, fillsPaddingRows)) {}

  // Returns what it wrote.
  std::vector<float> feedNoise(size_t input, float first) {
    std::vector<float> values = engine::Random(3).reals(network->input(input).size());
    values[0] = first;
    std::ranges::copy(values, network->input(input).begin());
    return values;
  }

  std::string bytes;
  onnx::Model model;
  engine::ThreadPool pool;
  std::unique_ptr<engine::Network> network;
};

std::vector<float> plainCrops(std::span<const float> picture, const Shape& shape,
                              std::span<const float> regions) {
  std::vector<float> crops;
  for (size_t at = 0; at < regions.size(); at += 4) {
    const auto crop =
        fixtures::plainRoiAlign({{kCropSide, kCropSide}}, picture, shape, regions.subspan(at, 4));
    crops.insert(crops.end(), crop.begin(), crop.end());
  }
  return crops;
}

TEST(FusedNetwork, ClassifiesEachObjectAndPaddingOnlyWhenAsked) {
  for (const int64_t batch : {kDynamic, int64_t{1}, int64_t{3}}) {
    for (const bool fillsPaddingRows : {false, true}) {
      SCOPED_TRACE(concat({"batch ", batch, fillsPaddingRows ? ", with padding" : ""}));
      OpenedFusion fused(fusedFile(batch, kFixedRows, false), fillsPaddingRows);
      fused.network->plan({{kInputShape}});
      const std::vector<float> picture = fused.feedNoise(0, 1);
      std::vector<float> boxes = kFoundBoxes, regions = kFoundBoxes;
      if (fillsPaddingRows) regions.insert(regions.end(), {0, 0, 1, 1, 0, 0, 1, 1});
      std::vector<float> crops = plainCrops(picture, kInputShape, regions);
      boxes.resize(size_t{kFixedRows} * 4);
      crops.resize(size_t{kFixedRows} * kCropValues);

      const std::span<const TensorView> outputs = fused.network->run();
      EXPECT_TRUE(engine::areClose(outputs[0].values, boxes, 1e-6));
      EXPECT_TRUE(engine::areClose(outputs[1].values, std::vector{0.9F, 0.6F, 0.0F, 0.0F}, 1e-6));
      EXPECT_EQ(outputs[3].values[0], 2);
      EXPECT_EQ(outputs[4].shape, (Shape{kFixedRows, kCropValues}));
      EXPECT_TRUE(engine::areClose(outputs[4].values, crops, 1e-5));
    }
  }
}

TEST(FusedNetwork, HasARowForEachObjectOrNone) {
  OpenedFusion fused(fusedFile(kDynamic, {}, false), false);
  fused.network->plan({{kInputShape}});
  for (const int objects : {0, 2, 0}) {
    fused.feedNoise(0, objects > 0 ? 1 : 0);
    const std::span<const TensorView> outputs = fused.network->run();
    EXPECT_EQ(outputs[0].shape, (Shape{objects, 4}));
    EXPECT_EQ(outputs[4].shape, (Shape{objects, kCropValues}));
  }
}

TEST(FusedNetwork, CropsFromOriginalsOfAnySize) {
  OpenedFusion fused(fusedFile(1, {}, true), false);
  // The second picture ends inside the second box.
  for (const int width : {64, 50}) {
    const Shape shape{1, 3, 60, width};
    fused.network->plan({{kInputShape}, {shape, true}, {{1}}, {{2}}});
    fused.feedNoise(0, 1);
    const std::vector<float> picture = engine::Random(width).reals(elementCount(shape));
    std::ranges::copy(fixtures::channelsLast(picture, 3), fused.network->input(1).begin());
    fused.network->input(2)[0] = 0.5F;
    std::ranges::copy(std::vector<float>{0, 1}, fused.network->input(3).begin());
    const std::vector<float> regions{4, 4, 24, 32, 37, 38, std::min(59.0F, static_cast<float>(width)), 44};
    EXPECT_TRUE(engine::areClose(fused.network->run()[4].values, plainCrops(picture, shape, regions), 1e-5));
  }
}

TEST(FusedNetwork, RefusesAnotherBridge) {
  const OpenedFusion fused(fusedFile(1, kFixedRows, false), false);
  const auto opens = [&](const char* op, auto change) {
    onnx::Model model = fused.model;
    change(*std::ranges::find(model.graph.nodes, std::string_view(op), &onnx::Node::op));
    engine::ThreadPool pool;
    openFusedNetwork(model, pool, 1, false);
  };
  EXPECT_NO_THROW(opens("RoiAlign", [](onnx::Node&) {}));
  EXPECT_THROW(opens("RoiAlign", [](onnx::Node& node) { node.attributes[1].text = "max"; }),
               engine::Unsupported);
  EXPECT_THROW(opens("RoiAlign", [](onnx::Node& node) { node.inputs[0] = "boxes"; }), engine::Unsupported);
  EXPECT_THROW(opens("Loop", [](onnx::Node& node) { node.inputs[0] = "num_detections"; }),
               engine::Unsupported);
}

}  // namespace
}  // namespace saccade
