#include <algorithm>

#include "engine/import/common/common.h"

namespace saccade::engine {
namespace {

Node* productAlong(Graph& graph, Node* x, int axis) {
  require(x->size(axis) > 0, "a tensor is empty");
  while (x->size(axis) > 1) {
    const int half = ceilDiv(x->size(axis), 2);
    x = pad(graph, x, axis, 0, 2 * half - x->size(axis), PadMode::Constant, 1);
    x = graph.binary(Arithmetic::Multiply, graph.slice(x, axis, 0, half), graph.slice(x, axis, half, half));
  }
  return x;
}

}  // namespace

Node* clip(Graph& graph, Node* x, double low, double high) {
  if (x->isFloat())
    return graph.unary({Activation::Kind::Clip, static_cast<float>(low), static_cast<float>(high)}, x);
  const Range all = rangeOf(x->type);
  if (low > all.low) x = graph.binary(Arithmetic::Max, x, low);
  return high < all.high ? graph.binary(Arithmetic::Min, x, high) : x;
}

Node* negated(Graph& graph, Node* x) { return graph.binary(Arithmetic::Multiply, x, -1.); }

Node* logicalNot(Graph& graph, Node* x) { return graph.binary(Arithmetic::Equal, x, 0.); }

Node* isNaN(Graph& graph, Node* x) { return logicalNot(graph, graph.binary(Arithmetic::Equal, x, x)); }

Node* reciprocal(Graph& graph, Node* x) { return graph.binary(Arithmetic::Divide, graph.scalar(1), x); }

Node* power(Graph& graph, Node* x, Node* exponent) {
  if (exponent->count() == 1 && exponent->rank() <= x->rank()) {
    const std::optional<double> value = exponent->uniformValue();
    if (value == 1) return x;
    if (value == 2) return graph.binary(Arithmetic::Multiply, x, x);
    if (value == 3) return graph.binary(Arithmetic::Multiply, graph.binary(Arithmetic::Multiply, x, x), x);
    if (value == 0.5) return graph.unary({Activation::Kind::Sqrt}, x);
  }
  return graph.binary(Arithmetic::Power, x, graph.cast(exponent, DataType::Float32));
}

Node* where(Graph& graph, Node* condition, Node* chosen, Node* otherwise) {
  const Shape shape = broadcastShapes(condition->shape, broadcastShapes(chosen->shape, otherwise->shape));
  require(chosen->type == otherwise->type, "it mixes types");
  if (const auto always = condition->uniformValue())
    return graph.expand(*always != 0 ? chosen : otherwise, shape);
  if (chosen->uniformValue() == 0)
    return graph.expand(graph.binary(Arithmetic::KeepUnless, otherwise, condition), shape);
  if (otherwise->uniformValue() == 0)
    return graph.expand(graph.binary(Arithmetic::KeepIf, chosen, condition), shape);
  return graph.binary(chosen->type == DataType::Bool ? Arithmetic::Max : Arithmetic::Add,
                      graph.binary(Arithmetic::KeepIf, chosen, condition),
                      graph.binary(Arithmetic::KeepUnless, otherwise, condition));
}

Node* logSoftmax(Graph& graph, Node* x, int axis) {
  x = graph.binary(Arithmetic::Subtract, x, graph.reduce(Reduction::Max, x, axis));
  Node* sum = graph.reduce(Reduction::Sum, graph.unary({Activation::Kind::Exp}, x), axis);
  return graph.binary(Arithmetic::Subtract, x, graph.unary({Activation::Kind::Log}, sum));
}

// Each round doubles how many earlier elements a sum holds.
Node* cumulativeSum(Graph& graph, Node* x, int axis, bool isExclusive, bool isReversed) {
  const auto shifted = [&](int by) {
    return pad(graph, x, axis, isReversed ? -by : by, isReversed ? by : -by);
  };
  if (isExclusive) x = shifted(1);
  for (int by = 1; by < x->size(axis); by *= 2) x = graph.binary(Arithmetic::Add, x, shifted(by));
  return x;
}

Node* summarize(Graph& graph, Summary summary, Node* x, const Shape& axes, bool keepsAxes) {
  if (summary == Summary::Min) {
    const auto flipped = [&](Node* y) {
      return y->type == DataType::Bool ? logicalNot(graph, y) : negated(graph, y);
    };
    return flipped(summarize(graph, Summary::Max, flipped(x), axes, keepsAxes));
  }
  const auto reduction = summary == Summary::Max    ? Reduction::Max
                         : summary == Summary::Mean ? Reduction::Mean
                                                    : Reduction::Sum;
  for (size_t i = 0; i < axes.size(); ++i) {
    const int axis = checkedAxis(axes[i], x->rank());
    x = summary == Summary::Product ? productAlong(graph, x, axis) : graph.reduce(reduction, x, axis);
  }
  return keepsAxes || axes.empty() ? x : squeeze(graph, x, axes);
}

Node* indexOfLargest(Graph& graph, Node* x, int axis, bool keepsAxis) {
  Node* index = graph.topIndices(x, axis, 1);
  return keepsAxis ? index : squeeze(graph, index, {axis});
}

Node* dense(Graph& graph, Node* x, Node* weights) {
  require(x->isFloat() && weights->isFloat(), "its input is no float");
  require(
      weights->rank() == 2 && weights->count() > 0 && x->rank() >= 1 && x->shape.back() == weights->shape[1],
      "the matrices do not fit");
  graph.spend(weights->size(0));
  Shape shape = x->shape;
  shape.back() = weights->shape[0];
  const Constant filters = *weights->constant().reshaped({weights->shape[0], weights->shape[1], 1, 1});
  return graph.add(
      {op::Dense{{.weights = filters, .bias = std::vector<float>(weights->size(0)), .inputGrid = x->grid}},
       shape,
       {x}});
}

Node* matrixProduct(Graph& graph, Node* a, Node* b) {
  require(a->rank() > 0 && b->rank() > 0, "the matrices do not fit");
  if (b->rank() == 1) return squeeze(graph, matrixProduct(graph, a, insertAxis(graph, b, 1)), {-1});
  if (b->isConstant() && b->rank() <= a->rank() && b->countOf(0, b->rank() - 2) == 1)
    return dense(graph, a, graph.transpose(graph.reshape(b, {b->shape.end() - 2, b->shape.end()}), {1, 0}));
  if (a->rank() == 1) return squeeze(graph, graph.matMul(insertAxis(graph, a, 0), b), {-2});
  return graph.matMul(a, b);
}

}  // namespace saccade::engine
