#include "model/families/graph_clues.h"

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"

namespace saccade::clues {
namespace {

bool isOneOf(const onnx::Node* node, std::string_view ops) {
  return node != nullptr && !node->inputs.empty() && isAmong(node->op, ops);
}

// The operand of a multiplication by the strides, or a division by the canvas, that is not that constant.
const onnx::Node* scaledBy(const onnx::Graph& graph, const onnx::Node& node) {
  const onnx::Node* first = sourceOf(graph, node.inputs[0]);
  const bool isConstant = first == nullptr || first->op == "Constant";
  return isConstant ? sourceOf(graph, node.inputs.back()) : first;
}

const onnx::Node* unscaledInput(const onnx::Graph& graph, const onnx::Node& node, size_t index) {
  if (index >= node.inputs.size()) return nullptr;
  const onnx::Node* source = sourceOf(graph, node.inputs[index]);
  for (int step = 0; step < 3 && isOneOf(source, "Mul Div"); ++step) source = scaledBy(graph, *source);
  return source;
}

BoxDecoding decodingAt(const onnx::Graph& graph, const onnx::Node& concat) {
  const onnx::Node* first = unscaledInput(graph, concat, 0);
  const onnx::Node* second = unscaledInput(graph, concat, 1);
  if (isOneOf(first, "Sub") && (isOneOf(second, "Add") || isOneOf(unscaledInput(graph, concat, 2), "Add")))
    return BoxDecoding::Corners;
  if (!isOneOf(first, "Add")) return BoxDecoding::Unknown;
  if (isOneOf(second, "Sub") && isOneOf(unscaledInput(graph, *second, 0), "Add") &&
      isOneOf(unscaledInput(graph, *second, 1), "Sub"))
    return BoxDecoding::Centre;
  return isOneOf(second, "Add") && hasOp(graph, "Cos") ? BoxDecoding::Rotated : BoxDecoding::Unknown;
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

bool endsIn(const onnx::Graph& graph, size_t output, std::string_view ops) {
  return output < graph.outputs.size() && isOneOf(sourceOf(graph, graph.outputs[output].name), ops);
}

BoxDecoding boxDecodingOf(const onnx::Graph& graph, size_t output) {
  if (output >= graph.outputs.size()) return BoxDecoding::Unknown;
  const onnx::Node* node = sourceOf(graph, graph.outputs[output].name);
  bool onlyRearranged = true;
  for (int step = 0; step < limits::kNesting; ++step) {
    if (isOneOf(node, "Conv")) return onlyRearranged ? BoxDecoding::None : BoxDecoding::Unknown;
    if (isOneOf(node, "Mul Div")) {
      onlyRearranged = false;
      node = scaledBy(graph, *node);
      continue;
    }
    if (!isOneOf(node, "Concat Transpose Slice Split Unsqueeze Gather GatherND GatherElements")) break;
    const BoxDecoding decoding = node->op == "Concat" ? decodingAt(graph, *node) : BoxDecoding::Unknown;
    if (decoding != BoxDecoding::Unknown) return decoding;
    node = sourceOf(graph, node->inputs[0]);
  }
  return BoxDecoding::Unknown;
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
  for (const onnx::ValueInfo& value : graph.valueInfo) {
    const bool isItsOutput = !sigmoid.outputs.empty() && value.name == sigmoid.outputs[0];
    if (isItsOutput && value.shape.size() == 3 && value.shape[1] > 0) return value.shape[1];
  }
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

bool hasOp(const onnx::Graph& graph, std::string_view ops) {
  return std::ranges::any_of(graph.nodes, [&](const onnx::Node& node) { return isAmong(node.op, ops); });
}

}  // namespace saccade::clues
