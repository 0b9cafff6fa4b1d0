#include <algorithm>
#include <cmath>

#include "engine/passes/passes.h"
#include "engine/passes/rules.h"

namespace saccade::engine {

Sweep::Sweep(Graph& graph, std::initializer_list<Rule> rules) : graph(graph), uses_(graph.size()) {
  const std::vector<Node*> order = graph.sorted();
  for (const Node* node : order) {
    for (const Node* input : node->inputs) ++uses_[input->id];
  }
  for (const Node* output : graph.outputs) ++uses_[output->id];
  std::vector<Node*> successors(graph.size());
  for (Node* node : order) {
    for (Node*& input : node->inputs) input = successors[input->id];
    graph.naming = node->name;
    Node* successor = nullptr;
    for (const Rule rule : rules) successor = successor != nullptr ? successor : rule(*this, node);
    successors[node->id] = successor != nullptr ? successor : node;
    if (successor == nullptr) continue;
    uses_.resize(graph.size());
    uses_[successor->id] += uses_[node->id] - static_cast<int>(std::ranges::count(node->inputs, successor));
    if (node->grid.exists()) successor->grid = node->grid;
  }
  for (Node*& output : graph.outputs) output = successors[output->id];
}

int Sweep::usesOf(const Node* node) const { return node->id < std::ssize(uses_) ? uses_[node->id] : 0; }

std::optional<Scaling> scalingOf(const Node* node) {
  const bool divides = node->applies(Arithmetic::Divide);
  if (!node->isFloat() || (!divides && !node->applies(Arithmetic::Multiply))) return std::nullopt;
  for (size_t side = 0; side < (divides ? 1 : 2); ++side) {
    const double number = node->inputs[1 - side]->uniformValue().value_or(0);
    const auto factor = static_cast<float>(divides ? 1 / number : number);
    if (factor > 0 && std::isnormal(factor) && node->inputs[side]->shape == node->shape)
      return Scaling{node->inputs[side], factor};
  }
  return std::nullopt;
}

std::optional<std::vector<float>> valuesAlong(const Node& constant, const Node& node, int axis) {
  if (!constant.isConstant()) return std::nullopt;
  const Constant line = constant.constant()
                            .viewed([&](const Layout& layout) { return layout.broadcast(node.shape); })
                            .distinct();
  if (line.layout.count() != line.layout.sizes[axis]) return std::nullopt;
  std::vector<float> values = line.floats();
  values.resize(node.size(axis), values[0]);
  return values;
}

bool mergeAffine(const Node& node, size_t side, int axis, std::vector<float>& gain,
                 std::vector<float>& bias) {
  using enum Arithmetic;
  const bool scales = node.applies(Multiply) || (side == 0 && node.applies(Divide));
  const bool offsets = node.applies(Add) || (side == 0 && node.applies(Subtract));
  if (!scales && !offsets) return false;
  const auto values = valuesAlong(*node.inputs[1 - side], node, axis);
  const auto isTame = [&](float value) {
    return std::isfinite(value) && (value != 0 || !node.applies(Divide));
  };
  if (!values || !std::ranges::all_of(*values, isTame)) return false;
  const Arithmetic arithmetic = node.as<op::Binary>()->arithmetic;
  if (scales) gain.resize(bias.size(), 1);
  for (size_t i = 0; i < bias.size(); ++i) {
    bias[i] = static_cast<float>(evaluate(arithmetic, bias[i], (*values)[i]));
    if (scales) gain[i] = static_cast<float>(evaluate(arithmetic, gain[i], (*values)[i]));
  }
  return true;
}

void fuse(Graph& graph) {
  const Sweep simplifying(graph, {skipJoinBeforeSlice, rejoinSlices});
  const Sweep recognizing(
      graph, {fuseSelfGate, recognizeActivation, tabulate, recognizeNormalize, recognizeAttention});
  const Sweep reordering(graph, {skipRoundingBeforeLookup, fuseSoftmaxFactor, convolveBeforeResize});
  const Sweep fusing(graph, {fuseIntoLayer, fuseIntoNormalize, fuseIntoBinary});
}

}  // namespace saccade::engine
