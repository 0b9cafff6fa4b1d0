#include "pipeline/fused_stages.h"

#include <algorithm>

#include "base/limits.h"
#include "compose/stage.h"

namespace saccade {
namespace {

// The names that we add. The engine refuses a graph that has them already.
constexpr const char* kPictureShape = "saccade:picture_shape";
constexpr const char* kFirstAxis = "saccade:first_axis";

void requireBridge(bool holds) { requireOfFused(holds, "it joins its stages in an unknown way"); }

size_t placeOf(const std::vector<onnx::ValueInfo>& values, std::string_view name) {
  return std::ranges::find(values, name, &onnx::ValueInfo::name) - values.begin();
}

// What the node that makes `value` reads, if that is an `op` with one input. Else "".
std::string_view operandOf(const onnx::Graph& graph, std::string_view value, std::string_view op) {
  const onnx::Node* node = graph.producerOf(value);
  return node != nullptr && node->op == op && node->inputs.size() == 1 ? node->inputs[0] : std::string_view();
}

// The input that a RoiAlign crops, under its own name or the detector's. Past the last if it is none.
size_t croppedInput(const onnx::Graph& graph, const onnx::Node& node) {
  requireBridge(node.domain.empty() && node.inputs.size() == 3 && node.outputs.size() == 1);
  const std::string_view renamed = operandOf(graph, node.inputs[0], "Identity");
  return placeOf(graph.inputs, renamed.empty() ? node.inputs[0] : renamed);
}

RoiAlign roiAlignOf(const onnx::Node& node) {
  const auto number = [&](const char* name, int64_t least) {
    const int64_t value = node.intOr(name, least);
    requireBridge(value >= least && value <= limits::kImageSide);
    return static_cast<int>(value);
  };
  requireBridge(node.textOr("mode", "avg") == "avg" && node.floatOr("spatial_scale", 1) == 1 &&
                node.textOr("coordinate_transformation_mode", "") == "half_pixel");
  return {{number("output_width", 1), number("output_height", 1)}, number("sampling_ratio", 0)};
}

// All of the model's nodes but one, with no inputs or outputs yet.
onnx::Model without(const onnx::Model& model, const onnx::Node& cut) {
  onnx::Model part{.irVersion = model.irVersion, .opsets = model.opsets};
  for (const onnx::Node& node : model.graph.nodes) {
    if (&node != &cut) part.graph.nodes.push_back(node);
  }
  for (const onnx::Tensor& tensor : model.graph.initializers)
    part.graph.initializers.push_back({tensor.name, tensor.type, tensor.shape, tensor.data()});
  return part;
}

// Then a picture of another size needs no new plan.
void takeOnlyShape(onnx::Graph& graph, onnx::ValueInfo& picture) {
  for (onnx::Node& node : graph.nodes) {
    if (node.op != "Shape" || node.inputs.size() != 1 || node.inputs[0] != picture.name) continue;
    requireBridge(node.attributes.empty());
    node.op = "Identity";
    node.inputs[0] = kPictureShape;
  }
  picture = {kPictureShape, DataType::Int64, {4}};
}

// The one node that reads `value`, which must be an `op`.
const onnx::Node& onlyReader(const onnx::Graph& graph, const std::string& value, std::string_view op) {
  const onnx::Node* reader = nullptr;
  for (const onnx::Node& node : graph.nodes) {
    if (std::ranges::find(node.inputs, value) == node.inputs.end()) continue;
    requireBridge(reader == nullptr);
    reader = &node;
  }
  requireBridge(reader != nullptr && reader->op == op && reader->outputs.size() == 1 &&
                reader->attributes.empty());
  return *reader;
}

// A Loop over the rows, whose turn picks its crop and does nothing else, becomes its first turn.
void inlineLoop(onnx::Graph& graph) {
  const auto found = std::ranges::find(graph.nodes, std::string_view("Loop"), &onnx::Node::op);
  if (found == graph.nodes.end()) return;
  onnx::Node& loop = *found;
  requireBridge(loop.inputs.size() == 2 && loop.inputs[1].empty() && loop.outputs.size() == 1 &&
                loop.attributes.size() == 1 && loop.attributes[0].graphs.size() == 1 &&
                operandOf(graph, operandOf(graph, loop.inputs[0], "Squeeze"), "Shape") == "scores");
  onnx::Graph body = std::move(loop.attributes[0].graphs[0]);
  requireBridge(body.inputs.size() == 2 && body.outputs.size() == 2 &&
                operandOf(body, body.outputs[0].name, "Identity") == body.inputs[1].name);
  const std::string& turn = body.inputs[0].name;
  onlyReader(body, onlyReader(body, turn, "Expand").outputs[0], "Gather");

  loop = {"Unsqueeze", {body.outputs[1].name, kFirstAxis}, {loop.outputs[0]}};
  graph.initializers.push_back(onnx::Tensor::of(turn, {}, Shape{0}));
  graph.initializers.push_back(onnx::Tensor::of(kFirstAxis, {1}, Shape{0}));
  compose::append(graph, body);
}

// ort-vision-sdk shows shape inference the size of its crops and masks, by Reshapes that change nothing.
void unpinRows(onnx::Graph& graph, int64_t rows, Size crop) {
  for (onnx::Tensor& tensor : graph.initializers) {
    if (!tensor.name.starts_with("ovs_") || tensor.type != DataType::Int64 || tensor.shape != Shape{4})
      continue;
    const Shape shape = tensor.ints();
    if (shape == Shape{rows, shape[1], crop.height, crop.width})
      tensor = onnx::Tensor::of(tensor.name, {4}, Shape{1, shape[1], crop.height, crop.width});
  }
}

}  // namespace

void requireOfFused(bool holds, const char* otherwise) {
  if (!holds) engine::refuse({"The builtin engine cannot run this fused model: ", otherwise, "."});
}

FusedStages cutFusedModel(const onnx::Model& model) {
  const onnx::Graph& graph = model.graph;
  const auto cut = std::ranges::find(graph.nodes, std::string_view("RoiAlign"), &onnx::Node::op);
  requireBridge(cut != graph.nodes.end());
  FusedStages stages{without(model, *cut), without(model, *cut), {}, croppedInput(graph, *cut)};
  requireBridge(stages.picture < graph.inputs.size() && graph.inputs[stages.picture].shape.size() == 4);
  stages.roiAlign = roiAlignOf(*cut);
  onnx::Graph& detector = stages.detector.graph;
  onnx::Graph& classifier = stages.classifier.graph;

  int64_t rows = kDynamic;
  for (const onnx::ValueInfo& output : graph.outputs) {
    const bool isPerCrop = output.name == "probs" || output.name == "masks";
    stages.isPerCrop.push_back(isPerCrop);
    (isPerCrop ? classifier : detector).outputs.push_back({output.name, output.type, {}, {}, false});
    if (isPerCrop && !output.shape.empty()) rows = output.shape[0];
  }
  stages.count = placeOf(detector.outputs, "num_detections");
  requireBridge(stages.count < detector.outputs.size());
  detector.outputs.push_back({cut->inputs[1], DataType::Float32, {}, {}, false});
  detector.inputs = graph.inputs;
  if (stages.picture > 0) takeOnlyShape(detector, detector.inputs[stages.picture]);

  const onnx::ValueInfo& picture = graph.inputs[stages.picture];
  const Size crop = stages.roiAlign.size;
  classifier.inputs.push_back(
      {cut->outputs[0], picture.type, {1, picture.shape[1], crop.height, crop.width}});
  inlineLoop(classifier);
  // Neither stage may read what only the other has.
  requireBridge(picture.shape[1] > 0 && compose::tidy(detector).empty() && compose::tidy(classifier).empty());
  unpinRows(classifier, rows, crop);
  return stages;
}

}  // namespace saccade
