#include <algorithm>
#include <numeric>

#include "engine/import/onnx/call.h"

// Operators on single elements, and those that summarise an axis.
namespace saccade::engine::from_onnx {
namespace {

using Function = Activation::Kind;

Node* activate(Call& call, Function function, float alpha = 0, float beta = 0) {
  return call.graph.unary({function, alpha, beta}, call.input(0));
}

template <Function kFunction>
Node* eachElement(Call& call) {
  return activate(call, kFunction);
}

Node* combine(Call& call, Arithmetic arithmetic, size_t first = 0) {
  return call.graph.binary(arithmetic, call.input(first), call.input(1 - first));
}

template <Arithmetic kArithmetic>
Node* eachPair(Call& call) {
  return combine(call, kArithmetic);
}

Node* combineAll(Call& call, Arithmetic arithmetic) {
  Node* result = call.input(0);
  for (size_t i = 1; i < call.inputCount(); ++i)
    result = call.graph.binary(arithmetic, result, call.input(i));
  return result;
}

Node* clipBetween(Call& call) {
  const auto bound = [&](std::string_view name, size_t index, float fallback) {
    const Node* given = call.optionalInput(index);
    return given != nullptr ? scalarOf(given) : call.real(name, fallback);
  };
  return clip(call.graph, call.input(0), bound("min", 1, -kInfinity), bound("max", 2, kInfinity));
}

Node* gelu(Call& call) {
  const std::string_view approximation = call.text("approximate", "none");
  require(approximation == "none" || approximation == "tanh", "its approximation is unknown");
  return activate(call, approximation == "none" ? Function::Gelu : Function::GeluByTanh);
}

Node* selu(Call& call) {
  Node* unscaled = activate(call, Function::Elu, call.real("alpha", 1.67326319F));
  return call.graph.binary(Arithmetic::Multiply, unscaled, call.real("gamma", 1.05070102F));
}

Node* modulo(Call& call) {
  const bool truncates = call.flag("fmod");
  require(truncates || !call.input(0)->isFloat(), "its input is no integer");
  return combine(call, truncates ? Arithmetic::Remainder : Arithmetic::FloorRemainder);
}

Node* parametricRelu(Call& call) {
  Node* result = combine(call, Arithmetic::PRelu);
  require(result->shape == call.floatInput(0)->shape, "its slope does not fit");
  return result;
}

Node* reduce(Call& call, Summary summary, Node* x) {
  Shape axes = call.list("axes", 1).value_or(Shape());
  if (!call.flag("noop_with_empty_axes") && axes.empty()) {
    axes.resize(x->rank());
    std::iota(axes.begin(), axes.end(), 0);
  }
  return summarize(call.graph, summary, x, axes, call.flag("keepdims", true));
}

template <Summary kSummary>
Node* reduceTo(Call& call) {
  return reduce(call, kSummary, call.input(0));
}

Node* sumOfSquares(Call& call) {
  return reduce(call, Summary::Sum, call.graph.binary(Arithmetic::Multiply, call.input(0), call.input(0)));
}

Node* argMax(Call& call, Node* x) {
  Graph& graph = call.graph;
  const int axis = call.axis(0, x->rank());
  const bool keepsAxis = call.flag("keepdims", true);
  if (!call.flag("select_last_index")) return indexOfLargest(graph, x, axis, keepsAxis);
  return graph.binary(Arithmetic::Subtract, graph.scalar(x->size(axis) - 1, DataType::Int64),
                      indexOfLargest(graph, reversed(graph, x, axis), axis, keepsAxis));
}

Node* topK(Call& call) {
  Node* x = call.input(0);
  const int axis = call.axis(-1, x->rank());
  call.expect("sorted", 1);
  const Shape count = call.opset < 10 ? Shape{call.integer("k", -1)} : integersOf(call.input(1));
  require(count.size() == 1, "its count does not fit");
  call.outputs = {
      call.graph.topIndices(call.flag("largest", true) ? x : negated(call.graph, x), axis, count[0])};
  return call.graph.gather(x, call.outputs[0], axis);
}

Node* cumSum(Call& call) {
  const Shape axis = integersOf(call.graph.reshape(call.input(1), {}));
  return cumulativeSum(call.graph, call.input(0), checkedAxis(axis[0], call.input(0)->rank()),
                       call.flag("exclusive"), call.flag("reverse"));
}

// clang-format off
constexpr auto kMathOperators = std::to_array<Operator>({
    {"Abs", eachElement<Function::Abs>},
    {"Add", eachPair<Arithmetic::Add>},
    {"And", eachPair<Arithmetic::Min>},
    {"ArgMax", [](Call& call) { return argMax(call, call.input(0)); }},
    {"ArgMin", [](Call& call) { return argMax(call, negated(call.graph, call.input(0))); }},
    {"Atan", eachElement<Function::Atan>},
    {"Ceil", eachElement<Function::Ceil>},
    {"Clip", clipBetween},
    {"Cos", eachElement<Function::Cos>},
    {"CumSum", cumSum},
    {"Div", [](Call& call) { return combine(call, call.input(0)->isFloat() ? Arithmetic::Divide : Arithmetic::Quotient); }},
    {"Elu", [](Call& call) { return activate(call, Function::Elu, call.real("alpha", 1)); }},
    {"Equal", eachPair<Arithmetic::Equal>},
    {"Erf", eachElement<Function::Erf>},
    {"Exp", eachElement<Function::Exp>},
    {"Floor", eachElement<Function::Floor>},
    {"Gelu", gelu},
    {"Greater", [](Call& call) { return combine(call, Arithmetic::Less, 1); }},
    {"GreaterOrEqual", [](Call& call) { return combine(call, Arithmetic::LessOrEqual, 1); }},
    {"HardSigmoid", [](Call& call) { return activate(call, Function::HardSigmoid, call.real("alpha", 0.2F), call.real("beta", 0.5F)); }},
    {"HardSwish", [](Call& call) { return activate(call, Function::HardSwish, 1.F / 6, 0.5F); }},
    {"IsNaN", [](Call& call) { return isNaN(call.graph, call.input(0)); }},
    {"LeakyRelu", [](Call& call) { return activate(call, Function::LeakyRelu, call.real("alpha", 0.01F)); }},
    {"Less", eachPair<Arithmetic::Less>},
    {"LessOrEqual", eachPair<Arithmetic::LessOrEqual>},
    {"Log", eachElement<Function::Log>},
    {"LogSoftmax", [](Call& call) { return softmax(call, call.input(0), call.opset, true); }},
    {"Max", [](Call& call) { return combineAll(call, Arithmetic::Max); }},
    {"Mean", [](Call& call) { return call.graph.binary(Arithmetic::Divide, combineAll(call, Arithmetic::Add), static_cast<double>(call.inputCount())); }},
    {"Min", [](Call& call) { return combineAll(call, Arithmetic::Min); }},
    {"Mish", eachElement<Function::Mish>},
    {"Mod", modulo},
    {"Mul", eachPair<Arithmetic::Multiply>},
    {"Neg", [](Call& call) { return negated(call.graph, call.input(0)); }},
    {"Not", [](Call& call) { return logicalNot(call.graph, call.input(0)); }},
    {"Or", eachPair<Arithmetic::Max>},
    {"PRelu", parametricRelu},
    {"Pow", [](Call& call) { return power(call.graph, call.input(0), call.input(1)); }},
    {"Reciprocal", [](Call& call) { return reciprocal(call.graph, call.input(0)); }},
    {"ReduceL1", [](Call& call) { return reduce(call, Summary::Sum, activate(call, Function::Abs)); }},
    {"ReduceL2", [](Call& call) { return call.graph.unary({Function::Sqrt}, sumOfSquares(call)); }},
    {"ReduceMax", reduceTo<Summary::Max>},
    {"ReduceMean", reduceTo<Summary::Mean>},
    {"ReduceMin", reduceTo<Summary::Min>},
    {"ReduceProd", reduceTo<Summary::Product>},
    {"ReduceSum", reduceTo<Summary::Sum>},
    {"ReduceSumSquare", sumOfSquares},
    {"Relu", [](Call& call) { return clip(call.graph, call.input(0), 0, kInfinity); }},
    {"Round", eachElement<Function::Round>},
    {"Selu", selu},
    {"Sigmoid", eachElement<Function::Sigmoid>},
    {"Sign", eachElement<Function::Sign>},
    {"Sin", eachElement<Function::Sin>},
    {"Softmax", [](Call& call) { return softmax(call, call.input(0), call.opset, false); }},
    {"Softplus", eachElement<Function::Softplus>},
    {"Sqrt", eachElement<Function::Sqrt>},
    {"Sub", eachPair<Arithmetic::Subtract>},
    {"Sum", [](Call& call) { return combineAll(call, Arithmetic::Add); }},
    {"Swish", [](Call& call) { return activate(call, Function::Swish, call.real("alpha", 1)); }},
    {"Tanh", eachElement<Function::Tanh>},
    {"TopK", topK},
    {"Where", [](Call& call) { return where(call.graph, call.input(0), call.input(1), call.input(2)); }},
    {"Xor", [](Call& call) { return logicalNot(call.graph, combine(call, Arithmetic::Equal)); }},
});
// clang-format on

}  // namespace

Node* softmax(Call& call, Node* x, int64_t opset, bool takesLogarithm) {
  Graph& graph = call.graph;
  const Shape shape = x->shape;
  int axis = call.axis(opset >= 13 ? -1 : 1, x->rank());
  if (opset < 13 && axis < x->rank() - 1) {
    x = graph.reshape(x, {x->countOf(0, axis), x->countOf(axis, x->rank())});
    axis = 1;
  }
  return graph.reshape(takesLogarithm ? logSoftmax(graph, x, axis) : graph.softmax(x, axis), shape);
}

std::span<const Operator> mathOperators() { return kMathOperators; }

}  // namespace saccade::engine::from_onnx
