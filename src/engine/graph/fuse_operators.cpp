#include <algorithm>

#include "engine/graph/graph.h"

namespace saccade::engine {
namespace {

using ActivationKind = Activation::Kind;

// One sweep over the graph, in which a rule may put another node in each node's place.
class Sweep {
 public:
  using Rule = Node* (*)(Sweep&, Node*);  // null leaves the node as it is

  Sweep(Graph& graph, std::initializer_list<Rule> rules) : graph(graph), uses_(graph.size()) {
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
      uses_.resize(graph.size());
      uses_[successors[node->id]->id] = uses_[node->id];
    }
    for (Node*& output : graph.outputs) output = successors[output->id];
  }

  // Uses are counted once, before the sweep, and a replacement inherits the count of the node that it
  // replaces. So a rule must return a new node, or an input with no other user: any other would get too low a
  // count.
  [[nodiscard]] bool isUsedOnce(const Node* node, Op op) const {
    return node->op == op && uses_[node->id] == 1;
  }

  Graph& graph;

 private:
  std::vector<int> uses_;
};

// A range of a tensor, made from only the parts of a Concat that lie in it. Null if it is not made of whole
// parts.
Node* narrow(Graph& graph, Node* node, int axis, int start, int size, int depth) {
  if (start == 0 && size == node->size(axis)) return node;
  if (depth == 0 || node->inputs.empty()) return nullptr;
  Node* input = node->inputs[0];
  if (node->op == Op::Transpose) {
    Node* part = narrow(graph, input, static_cast<int>(node->permutation[axis]), start, size, depth - 1);
    return part != nullptr ? graph.transpose(part, node->permutation) : nullptr;
  }
  if (node->op == Op::Reshape) {
    Shape shape = node->shape;
    if (input->rank() <= axis || !std::equal(shape.begin(), shape.begin() + axis + 1, input->shape.begin()))
      return nullptr;
    Node* part = narrow(graph, input, axis, start, size, depth - 1);
    shape[axis] = size;
    return part != nullptr ? graph.reshape(part, shape) : nullptr;
  }
  if (node->op != Op::Concat) return nullptr;
  std::vector<Node*> parts;
  int at = 0;
  for (Node* part : node->inputs) {
    if (node->axis != axis) {
      parts.push_back(narrow(graph, part, axis, start, size, depth - 1));
      if (parts.back() == nullptr) return nullptr;
      continue;
    }
    const int end = at + part->size(axis);
    if (at >= start && end <= start + size) {
      parts.push_back(part);
    } else if (end > start && at < start + size) {
      return nullptr;
    }
    at = end;
  }
  return graph.concat(parts, node->axis);
}

// Heads join boxes and scores only to split them again, which hides that the scores do not depend on the
// boxes.
Node* skipJoinBeforeSlice(Sweep& sweep, Node* node) {
  constexpr int kDepth = 4;
  if (node->op != Op::Slice || node->step != 1) return nullptr;
  return narrow(sweep.graph, node->inputs[0], node->axis, node->start, node->size(node->axis), kDepth);
}

// Neighbouring slices of one tensor, joined again, are one slice. The whole of it can then be computed in
// place.
Node* rejoinSlices(Sweep& sweep, Node* node) {
  if (node->op != Op::Concat) return nullptr;
  const int axis = node->axis;
  const auto isSlice = [&](const Node* part) {
    return part->op == Op::Slice && part->axis == axis && part->step == 1;
  };
  std::vector<Node*> parts;
  for (Node* part : node->inputs) {
    const Node* last = parts.empty() ? part : parts.back();
    if (isSlice(last) && isSlice(part) && last->inputs[0] == part->inputs[0] &&
        last->start + last->size(axis) == part->start) {
      parts.back() =
          sweep.graph.slice(part->inputs[0], axis, last->start, last->size(axis) + part->size(axis));
    } else {
      parts.push_back(part);
    }
  }
  return parts.size() < node->inputs.size() ? sweep.graph.concat(parts, axis) : nullptr;
}

// x * sigmoid(x) and x * hardSigmoid(x).
Node* fuseSelfGate(Sweep& sweep, Node* node) {
  if (node->op != Op::Binary || node->arithmetic != Arithmetic::Multiply) return nullptr;
  for (int side = 0; side < 2; ++side) {
    const Node* gate = node->inputs[side];
    if (gate->op != Op::Unary || gate->inputs[0] != node->inputs[1 - side]) continue;
    Activation activation = gate->activation;
    if (activation.kind != ActivationKind::Sigmoid && activation.kind != ActivationKind::HardSigmoid)
      continue;
    activation.kind =
        activation.kind == ActivationKind::Sigmoid ? ActivationKind::Silu : ActivationKind::HardSwish;
    return sweep.graph.unary(activation, gate->inputs[0]);
  }
  return nullptr;
}

// Attention scales its logits.
Node* fuseSoftmaxFactor(Sweep& sweep, Node* node) {
  if (node->op != Op::Softmax) return nullptr;
  const Node* product = node->inputs[0];
  if (product->op != Op::Binary || product->arithmetic != Arithmetic::Multiply) return nullptr;
  const Node* factor = product->inputs[1];
  if (!factor->isConstant() || factor->count() != 1 || product->inputs[0]->shape != node->shape)
    return nullptr;
  Node scaled = *node;
  scaled.factor = factor->floats()[0];
  scaled.inputs = {product->inputs[0]};
  return scaled.factor > 0 ? sweep.graph.add(std::move(scaled)) : nullptr;
}

// A 1x1 convolution of an enlarged map, joined to others, is cheaper before the enlarging.
Node* convolveBeforeResize(Sweep& sweep, Node* node) {
  if (node->op != Op::Conv || node->window != Window{} || node->conv.groups != 1) return nullptr;
  Node* joined = node->inputs[0];
  if (!sweep.isUsedOnce(joined, Op::Concat) || joined->axis != 1 ||
      joined->countOf(2, 4) != node->countOf(2, 4))
    return nullptr;
  const Node* resize = joined->inputs[0];
  if (!sweep.isUsedOnce(resize, Op::Resize) || resize->inputs[0]->count() >= resize->count()) return nullptr;

  Graph& graph = sweep.graph;
  Node coarse = *node;
  coarse.inputs = resize->inputs;
  coarse.shape = resize->inputs[0]->shape;
  coarse.shape[1] = node->shape[1];
  std::ranges::fill(coarse.conv.bias, 0);
  Node enlarged = *resize;
  enlarged.inputs = {graph.add(std::move(coarse))};
  enlarged.shape = node->shape;
  Node fine = *node;
  fine.inputs = {graph.concat({joined->inputs.begin() + 1, joined->inputs.end()}, 1)};
  fine.conv.firstInput = resize->size(1);
  Node* sum = graph.add(std::move(fine));
  return graph.binary(Arithmetic::Add, sum, graph.add(std::move(enlarged)));
}

// Batch normalisation, and biases that stand alone.
bool fuseChannelConstant(Node& conv, Arithmetic arithmetic, const Node& constant) {
  const int channels = conv.size(1);
  const bool isPerChannel =
      constant.rank() >= 3 && constant.count() == channels && constant.size(constant.rank() - 3) == channels;
  const bool isLinear = conv.activation.kind == ActivationKind::None && conv.inputs.size() == 1;
  const bool multiplies = arithmetic == Arithmetic::Multiply;
  const bool fits =
      isLinear && (isPerChannel || constant.count() == 1) && (multiplies || arithmetic == Arithmetic::Add);
  if (!fits) return false;
  const std::vector<float> values = constant.floats();
  if (multiplies) conv.conv.scale.resize(channels, 1);
  for (int channel = 0; channel < channels; ++channel) {
    const float value = values[isPerChannel ? channel : 0];
    float& bias = conv.conv.bias[channel];
    bias = multiplies ? bias * value : bias + value;
    if (multiplies) conv.conv.scale[channel] *= value;
  }
  return true;
}

Node* fuseIntoConv(Sweep& sweep, Node* node) {
  if (node->op != Op::Unary && node->op != Op::Binary) return nullptr;
  for (size_t side = 0; side < node->inputs.size(); ++side) {
    Node* conv = node->inputs[side];
    if (!sweep.isUsedOnce(conv, Op::Conv) || conv->shape != node->shape) continue;
    const bool isActivated = conv->activation.kind != ActivationKind::None;
    if (node->op == Op::Unary) {
      if (isActivated) return nullptr;
      conv->activation = node->activation;
      return conv;
    }
    Node* other = node->inputs[1 - side];
    if (other->isConstant() && fuseChannelConstant(*conv, node->arithmetic, *other)) return conv;
    if (node->arithmetic == Arithmetic::Add && other->shape == node->shape && conv->inputs.size() == 1) {
      conv->inputs.push_back(other);
      conv->conv.addsAfterActivation = isActivated;
      return conv;
    }
  }
  return nullptr;
}

}  // namespace

void fuse(Graph& graph) {
  const Sweep simplifying(graph, {skipJoinBeforeSlice, rejoinSlices, fuseSelfGate, fuseSoftmaxFactor});
  const Sweep reordering(graph, {convolveBeforeResize});
  const Sweep fusing(graph, {fuseIntoConv});
}

}  // namespace saccade::engine
