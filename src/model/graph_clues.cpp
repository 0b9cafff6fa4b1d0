#include "model/graph_clues.h"

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"

namespace saccade::clues {
namespace {

bool isOneOf(const onnx::Node* node, std::string_view ops) {
  return node != nullptr && !node->inputs.empty() && isAmong(node->op, ops);
}

}  // namespace

const onnx::Node* sourceOf(const onnx::Graph& graph, std::string_view value, std::string_view through) {
  const onnx::Node* node = graph.producerOf(value);
  for (int step = 0; step < limits::kNesting; ++step) {
    if (!isOneOf(node, through)) break;
    node = graph.producerOf(node->inputs[0]);
  }
  return node;
}

bool comesFrom(const onnx::Graph& graph, const onnx::Node* node, Ops ops) {
  for (const std::string_view op : ops) {
    if (!isOneOf(node, op)) return false;
    node = sourceOf(graph, node->inputs[0]);
  }
  return true;
}

std::vector<const onnx::Node*> piecesOf(const onnx::Graph& graph, std::string_view value) {
  constexpr size_t kMostPieces = 8;
  const onnx::Node* concat = sourceOf(graph, value);
  if (!isOneOf(concat, "Concat")) return {};
  std::vector<const onnx::Node*> pieces;
  // A task's head appends its own piece to the detection head's concatenation.
  const onnx::Node* inner = sourceOf(graph, concat->inputs[0]);
  const bool nested = isOneOf(inner, "Concat") && inner->intOr("axis", 0) == concat->intOr("axis", 0);
  std::vector<std::string> names = nested ? inner->inputs : std::vector{concat->inputs[0]};
  names.insert(names.end(), concat->inputs.begin() + 1, concat->inputs.end());
  if (names.size() > kMostPieces) return {};
  pieces.reserve(names.size());
  for (const std::string& name : names) pieces.push_back(sourceOf(graph, name));
  return pieces;
}

int64_t classChannels(const onnx::Graph& graph, const onnx::Node& sigmoid) {
  const onnx::Node* node = sourceOf(graph, sigmoid.inputs.at(0));
  const onnx::Constants constants(graph);
  if (isOneOf(node, "Split")) {  // older heads split the class logits off the box branch's
    const onnx::Tensor* given = node->inputs.size() > 1 ? constants.findSmall(node->inputs[1]) : nullptr;
    const std::vector<int64_t> sizes = given != nullptr ? given->ints() : node->intsOr("split");
    return sizes.size() == 2 ? sizes[1] : 0;
  }
  if (!comesFrom(graph, node, {"Concat", "Conv"})) return 0;
  const onnx::Node* conv = sourceOf(graph, node->inputs[0]);
  if (conv->inputs.size() < 2) return 0;
  const onnx::Node* dequantize = graph.producerOf(conv->inputs[1]);
  const onnx::Tensor* weights =
      constants.find(isOneOf(dequantize, "DequantizeLinear Cast") ? dequantize->inputs[0] : conv->inputs[1]);
  return weights == nullptr || weights->shape.empty() ? 0 : weights->shape[0];
}

bool hasOp(const onnx::Graph& graph, std::string_view op) {
  return std::ranges::find(graph.nodes, op, &onnx::Node::op) != graph.nodes.end();
}

}  // namespace saccade::clues
