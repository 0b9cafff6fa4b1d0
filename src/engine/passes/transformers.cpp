#include <algorithm>
#include <cmath>

#include "engine/passes/rules.h"

// Layer normalisation and attention, as exporters spell them out.
namespace saccade::engine {
namespace {

bool isMean(const Node* node) {
  return node->is<op::Reduce>() && node->as<op::Reduce>()->reduction == Reduction::Mean;
}

// The divisor of x / divisor or x * (1 / divisor), where x is the input number `side`.
const Node* divisorOf(const Node* node, size_t side) {
  const Node* other = node->inputs[1 - side];
  if (node->applies(Arithmetic::Divide)) return side == 0 ? other : nullptr;
  return other->applies(Arithmetic::Divide) && other->inputs[0]->uniformValue() == 1 ? other->inputs[1]
                                                                                     : nullptr;
}

// What comes before an attention's softmax.
struct Logits {
  const Node* product = nullptr;  // of queries and keys
  float factor = 1;
  std::vector<Node*> biases;
  std::vector<Shape> biasedShapes;  // of the logits where each is added
  Shape finest;                     // their shape with the most axes
};

bool traceLogits(const Sweep& sweep, Node* node, Logits& logits, int depth) {
  if (depth == 0 || !sweep.isUsedOnce(node)) return false;
  if (node->shape.size() > logits.finest.size()) logits.finest = node->shape;
  if (node->is<op::MatMul>()) {
    logits.product = node;
    return true;
  }
  if (const auto scaling = scalingOf(node)) {
    logits.factor *= scaling->factor;
    return traceLogits(sweep, scaling->tensor, logits, depth - 1);
  }
  // Swin adds each window's mask with the windows on an axis of their own.
  if (node->is<op::Reshape>()) {
    const Shape& before = node->inputs[0]->shape;
    return before.size() >= 2 && std::equal(before.end() - 2, before.end(), node->shape.end() - 2) &&
           traceLogits(sweep, node->inputs[0], logits, depth - 1);
  }
  if (!node->applies(Arithmetic::Add) || logits.factor != 1) return false;
  for (size_t side = 0; side < 2; ++side) {
    Logits tried = logits;
    if (node->inputs[1 - side]->uniformValue() != 0) {
      tried.biases.push_back(node->inputs[1 - side]);
      tried.biasedShapes.push_back(node->shape);
    }
    if (node->inputs[side]->shape == node->shape && tried.biases.size() <= op::Attention::kMostBiases &&
        traceLogits(sweep, node->inputs[side], tried, depth - 1)) {
      logits = std::move(tried);
      return true;
    }
  }
  return false;
}

// PyTorch scales the queries and the keys, and not their product.
Node* withoutFactor(Graph& graph, Node* node, float& factor) {
  const auto* transpose = node->as<op::Transpose>();
  const auto scaling = scalingOf(transpose != nullptr ? node->inputs[0] : node);
  if (!scaling) return node;
  factor *= scaling->factor;
  return transpose != nullptr ? graph.transpose(scaling->tensor, transpose->permutation) : scaling->tensor;
}

// The x of `x where it is a number, and else 0`.
Node* beforeZeroingNaN(const Sweep& sweep, Node* node) {
  if (!node->applies(Arithmetic::KeepUnless)) return nullptr;
  Node* x = node->inputs[0];
  const Node* isNaN = node->inputs[1];
  const bool matches = isNaN->applies(Arithmetic::Equal) && isNaN->inputs[1]->uniformValue() == 0 &&
                       isNaN->inputs[0]->applies(Arithmetic::Equal) &&
                       isNaN->inputs[0]->inputs == std::vector{x, x};
  return matches && sweep.usesOf(x) == 3 ? x : nullptr;
}

// The matrices of x, broadcast to the batch axes of `from`, and arranged by those of `to`.
Node* withBatchAxes(Graph& graph, Node* x, Shape from, Shape to) {
  if (from == to) return x;
  for (Shape* shape : {&from, &to}) std::copy(x->shape.end() - 2, x->shape.end(), shape->end() - 2);
  return graph.reshape(graph.expand(x, from), to);
}

Node* attend(Sweep& sweep, Node* shares, Node* values) {
  constexpr int kDepth = 8;
  Graph& graph = sweep.graph;
  if (!sweep.isUsedOnce(shares)) return nullptr;
  Node* cleaned = beforeZeroingNaN(sweep, shares);
  if (cleaned != nullptr) shares = cleaned;
  const auto* softmax = shares->as<op::Softmax>();
  Logits logits{.finest = shares->shape};
  if (softmax == nullptr || softmax->axis != shares->rank() - 1 ||
      !traceLogits(sweep, shares->inputs[0], logits, kDepth))
    return nullptr;
  Shape shape = shares->shape;
  shape.back() = values->shape.back();
  if (graph.matMul(shares, values)->shape != shape) return nullptr;
  std::vector<Node*> inputs;
  inputs.reserve(3 + logits.biases.size());
  for (Node* factor : logits.product->inputs)
    inputs.push_back(withBatchAxes(graph, withoutFactor(graph, factor, logits.factor), logits.product->shape,
                                   logits.finest));
  if (!std::isnormal(logits.factor)) return nullptr;
  inputs.push_back(withBatchAxes(graph, values, shares->shape, logits.finest));
  for (size_t i = 0; i < logits.biases.size(); ++i)
    inputs.push_back(graph.reshape(graph.expand(logits.biases[i], logits.biasedShapes[i]), logits.finest));
  logits.finest.back() = shape.back();
  return graph.reshape(graph.add({op::Attention{logits.factor, cleaned != nullptr}, logits.finest, inputs}),
                       shape);
}

}  // namespace

// d / sqrt(mean(d * d) + epsilon), where d may be x - mean(x).
Node* recognizeNormalize(Sweep& sweep, Node* node) {
  if (!node->applies(Arithmetic::Divide) && !node->applies(Arithmetic::Multiply)) return nullptr;
  for (size_t side = 0; side < 2; ++side) {
    Node* deviation = node->inputs[side];
    const Node* root = divisorOf(node, side);
    if (root == nullptr || !root->applies(Activation::Kind::Sqrt) ||
        !root->inputs[0]->applies(Arithmetic::Add))
      continue;
    const std::vector<Node*>& terms = root->inputs[0]->inputs;
    const Node* variance = terms[terms[0]->isConstant() ? 1 : 0];
    const std::optional<double> epsilon = terms[terms[0]->isConstant() ? 0 : 1]->uniformValue();
    if (!epsilon || !isMean(variance) || deviation->shape != node->shape ||
        !variance->inputs[0]->applies(Arithmetic::Multiply) ||
        variance->inputs[0]->inputs != std::vector{deviation, deviation})
      continue;
    const int axis = variance->as<op::Reduce>()->axis;
    const Node* mean = deviation->applies(Arithmetic::Subtract) ? deviation->inputs[1] : deviation;
    const bool isCentred = mean != deviation && isMean(mean) && mean->as<op::Reduce>()->axis == axis &&
                           mean->inputs[0] == deviation->inputs[0];
    return sweep.graph.normalize(isCentred ? deviation->inputs[0] : deviation, axis,
                                 static_cast<float>(*epsilon), isCentred);
  }
  return nullptr;
}

Node* fuseIntoNormalize(Sweep& sweep, Node* node) {
  for (size_t side = 0; node->is<op::Binary>() && side < 2; ++side) {
    Node* input = node->inputs[side];
    auto* normalize = input->as<op::Normalize>();
    if (normalize != nullptr && sweep.isUsedOnce(input) && input->shape == node->shape &&
        mergeAffine(*node, side, normalize->axis, normalize->gain, normalize->bias))
      return input;
  }
  return nullptr;
}

Node* recognizeAttention(Sweep& sweep, Node* node) {
  if (!node->is<op::MatMul>()) return nullptr;
  Graph& graph = sweep.graph;
  Node* left = node->inputs[0];
  Node* right = node->inputs[1];
  if (Node* attention = attend(sweep, left, right)) return attention;
  // YOLO has the transposed product.
  const auto* transpose = right->as<op::Transpose>();
  if (transpose == nullptr || transpose->permutation != matrixTranspose(right->rank()) ||
      !sweep.isUsedOnce(right))
    return nullptr;
  Node* attention = attend(sweep, right->inputs[0], graph.transpose(left, matrixTranspose(left->rank())));
  return attention != nullptr ? graph.transpose(attention, matrixTranspose(attention->rank())) : nullptr;
}

Node* fuseSoftmaxFactor(Sweep& sweep, Node* node) {
  const auto scaling = node->is<op::Softmax>() ? scalingOf(node->inputs[0]) : std::nullopt;
  if (!scaling) return nullptr;
  return sweep.graph.add(
      {op::Softmax{node->as<op::Softmax>()->axis, scaling->factor}, node->shape, {scaling->tensor}});
}

}  // namespace saccade::engine
