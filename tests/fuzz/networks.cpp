#include "networks.h"

#include <algorithm>
#include <cmath>

#include "engine/import/import.h"

namespace saccade::fuzz {
namespace {

namespace op = engine::op;

// About how many operations each element of a node's output takes.
double depthOf(const engine::Node& node) {
  if (node.inputs.empty()) return 1;
  const engine::Node& x = *node.inputs[0];
  if (const auto* conv = node.as<op::Conv>())
    return 1.0 * conv->window.y.size * conv->window.x.size * x.size(1);
  if (const auto* pool = node.as<op::Pool>()) return 1.0 * pool->window.y.size * pool->window.x.size;
  const bool multiplies = node.is<op::MatMul>() || node.is<op::Dense>();
  return multiplies ? static_cast<double>(sizeAlong(x.shape, -1)) : 1;
}

Survey surveySource(const engine::Source& source, const Shapes& inputs) {
  engine::Graph graph;
  const engine::Tail tail = engine::importGraph(source, engine::neededOperators(source), inputs, graph);
  Survey survey;
  double work = 0;
  for (const engine::Node* input : graph.inputs) work += input->count();
  for (const engine::Node* node : graph.sorted()) work += node->count() * std::max(depthOf(*node), 8.0);
  survey.isQuickToRun = work < 4e6;
  if (!tail.operators.empty()) return survey;
  for (const engine::Node* output : graph.outputs) survey.outputs.push_back(output->shape);
  return survey;
}

void fill(std::span<float> values, const TensorInfo& declared, bool isLeftOver) {
  const Quantization grid = declared.quantization;
  const bool isFloat = declared.type == DataType::Float32 || declared.type == DataType::Float16;
  const bool isQuantized =
      grid.scale != 0 && (declared.type == DataType::Int8 || declared.type == DataType::Uint8);
  for (size_t i = 0; i < values.size(); ++i) {
    const auto whole =
        static_cast<float>((i * 5 + (isLeftOver ? 1 : 0)) % (declared.type == DataType::Bool ? 2 : 13));
    if (isFloat) {
      values[i] = isLeftOver ? NAN : whole / 6 - 1;
    } else {
      values[i] = isQuantized ? (whole - static_cast<float>(grid.zeroPoint)) * grid.scale : whole;
    }
  }
}

std::vector<float> runOnce(engine::Network& network, const std::vector<TensorInfo>& inputs, bool isLeftOver) {
  for (size_t i = 0; i < inputs.size(); ++i) fill(network.input(i), inputs[i], isLeftOver);
  std::vector<float> all;
  for (const TensorView& output : network.run()) {
    check(output.values.size() == elementCount(output.shape), "an output has as many values as its shape");
    all.insert(all.end(), output.values.begin(), output.values.end());
  }
  return all;
}

}  // namespace

Survey surveyOf(const onnx::Model& model, const Shapes& inputs) {
  return surveySource(*engine::onnxSource(model), inputs);
}

Survey surveyOf(Bytes tfliteFile, const Shapes& inputs) {
  return surveySource(*engine::tfliteSource(tfliteFile), inputs);
}

void plan(engine::Network& network, const Shapes& inputs, Choices& choices) {
  std::vector<engine::InputShape> shapes;
  for (const Shape& shape : inputs) shapes.push_back({shape, shape.size() == 4 && !choices.coin()});
  network.plan(shapes);
}

// The tensors share one arena, in which ASan cannot see a read of one that is not yet written or is already
// gone.
void checkRunsAlike(engine::Network& network, const std::vector<TensorInfo>& inputs) {
  const std::vector<float> first = runOnce(network, inputs, false);
  runOnce(network, inputs, true);
  const auto same = [](float a, float b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  check(std::ranges::equal(first, runOnce(network, inputs, false), same),
        "a run owes nothing to the one before");
}

}  // namespace saccade::fuzz
