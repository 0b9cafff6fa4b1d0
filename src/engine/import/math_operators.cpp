#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/import/call.h"

namespace saccade::engine {
namespace {

using ActivationKind = Activation::Kind;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

Node* activate(Call& call, Activation activation) { return call.graph.unary(activation, call.input(0)); }

Node* eachElement(Call& call, float (*function)(float)) {
  return activate(call, {.kind = ActivationKind::Scalar, .scalar = function});
}

Node* clip(Call& call) {
  const auto bound = [&](std::string_view name, size_t index, float fallback) {
    const Node* given = call.optionalInput(index);
    return given != nullptr ? static_cast<float>(scalarOf(given)) : call.real(name, fallback);
  };
  return activate(call, {ActivationKind::Clip, bound("min", 1, -kInfinity), bound("max", 2, kInfinity)});
}

Node* combine(Call& call, Arithmetic arithmetic) {
  return call.graph.binary(arithmetic, call.input(0), call.input(1));
}

Node* modulo(Call& call) {
  require(call.input(0)->isInteger, "its input is no integer");
  // The two kinds of remainder differ only below zero, where computed indices never are.
  call.flag("fmod");
  for (const Node* operand : {call.input(0), call.input(1)}) {
    require(!operand->isConstant() ||
                std::ranges::all_of(operand->values(), [](double value) { return value >= 0; }),
            "an operand is negative");
  }
  return combine(call, Arithmetic::Remainder);
}

Node* power(Call& call) {
  Node* x = call.floatInput(0);
  Node* exponent = call.input(1);
  const bool isSquare = exponent->isConstant() && exponent->count() == 1 && exponent->rank() <= x->rank() &&
                        scalarOf(exponent) == 2;
  return isSquare ? call.graph.binary(Arithmetic::Multiply, x, x) : combine(call, Arithmetic::Power);
}

Node* parametricRelu(Call& call) {
  Node* below = activate(call, {ActivationKind::Clip, -kInfinity, 0});
  Node* scaled = call.graph.binary(Arithmetic::Multiply, below, call.input(1));
  require(scaled->shape == below->shape, "its slope does not fit");
  return call.graph.binary(Arithmetic::Add, activate(call, {ActivationKind::Clip, 0, kInfinity}), scaled);
}

Node* softmax(Call& call) {
  Node* x = call.floatInput(0);
  const Shape shape = x->shape;
  int axis = call.axis(call.opset >= 13 ? -1 : 1, x->rank());
  if (call.opset < 13 && axis < x->rank() - 1) {
    x = call.graph.reshape(x, {x->countOf(0, axis), x->countOf(axis, x->rank())});
    axis = 1;
  }
  return call.graph.reshape(
      call.graph.add({.op = Op::Softmax, .shape = x->shape, .inputs = {x}, .axis = axis}), shape);
}

Node* poolWhole(Graph& graph, Reduction reduction, Node* x) {
  return graph.add({.op = Op::Pool,
                    .shape = {x->shape[0], x->shape[1], 1, 1},
                    .inputs = {x},
                    .reduction = reduction,
                    .window = {{x->size(2)}, {x->size(3)}}});
}

Node* reduce(Call& call, Reduction reduction) {
  Node* x = call.floatInput(0);
  call.expect("noop_with_empty_axes", 0);
  unsigned axes = 0;
  for (const int64_t axis : call.list("axes", 1).value_or(Shape()))
    axes |= 1U << checkedAxis(axis, x->rank());
  const bool isSpatial = x->rank() == 4 && axes == 0b1100 && reduction != Reduction::Sum;
  if (isSpatial) x = poolWhole(call.graph, reduction, x);
  Shape kept;
  for (int axis = 0; axis < x->rank(); ++axis) {
    if (axes != 0 && (axes >> axis & 1) == 0) {
      kept.push_back(x->shape[axis]);
    } else if (x->size(axis) != 1) {
      x = call.graph.reduce(reduction, x, axis);
    }
  }
  return call.flag("keepdims", true) ? x : call.graph.reshape(x, kept);
}

Node* topK(Call& call) {
  Node* x = call.floatInput(0);
  const int axis = call.axis(-1, x->rank());
  call.expect("largest", 1);
  call.expect("sorted", 1);
  const Shape count = integersOf(call.input(1));
  require(count.size() == 1 && count[0] <= x->size(axis), "its count does not fit");
  Shape shape = x->shape;
  shape[axis] = count[0];
  Node* indices =
      call.graph.add({.op = Op::TopIndices, .shape = shape, .inputs = {x}, .isInteger = true, .axis = axis});
  call.outputs = {indices};
  return call.graph.gather(x, indices, axis);
}

Node* matMul(Call& call) {
  Node* a = call.floatInput(0);
  Node* b = call.floatInput(1);
  if (b->isConstant() && b->rank() == 2) return denseLayer(call.graph, a, call.graph.transpose(b, {1, 0}));
  return call.graph.matMul(a, b);
}

Node* gemm(Call& call) {
  Graph& graph = call.graph;
  Node* a = call.floatInput(0);
  Node* b = call.floatInput(1);
  require(a->rank() == 2 && b->rank() == 2 && b->isConstant(), "it is no dense layer");
  if (call.flag("transA")) a = graph.transpose(a, {1, 0});
  if (!call.flag("transB")) b = graph.transpose(b, {1, 0});
  const auto times = [&](Node* x, float factor) {
    return factor == 1 ? x : graph.binary(Arithmetic::Multiply, x, graph.constant({}, {factor}));
  };
  Node* product = times(denseLayer(graph, a, b), call.real("alpha", 1));
  const float beta = call.real("beta", 1);
  Node* addend = call.optionalInput(2);
  if (addend == nullptr) return product;
  require(broadcastShapes(product->shape, addend->shape) == product->shape, "its bias does not fit");
  return graph.binary(Arithmetic::Add, product, times(addend, beta));
}

Node* batchNorm(Call& call) {
  Graph& graph = call.graph;
  Node* x = call.floatInput(0);
  require(x->rank() >= 2, "its input has no channels");
  call.expect("training_mode", 0);
  call.real("momentum", 0);  // applies only in training
  const float epsilon = call.real("epsilon", 1e-5F);
  std::array<std::vector<double>, 4> parts;
  for (size_t i = 0; i < parts.size(); ++i) {
    parts[i] = call.floatInput(i + 1)->values();
    require(std::ssize(parts[i]) == x->size(1), "its statistics do not fit");
  }
  auto& [scale, bias, mean, variance] = parts;
  for (size_t i = 0; i < scale.size(); ++i) {
    scale[i] /= std::sqrt(variance[i] + epsilon);
    bias[i] -= mean[i] * scale[i];
  }
  Shape shape(x->shape.size(), 1);
  shape[1] = x->shape[1];
  x = graph.binary(Arithmetic::Multiply, x, graph.constant(shape, scale));
  return graph.binary(Arithmetic::Add, x, graph.constant(shape, bias));
}

constexpr auto kMathOperators = std::to_array<Operator>({
    {"Add", [](Call& call) { return combine(call, Arithmetic::Add); }},
    {"BatchNormalization", batchNorm},
    {"Clip", clip},
    {"Cos", [](Call& call) { return eachElement(call, cosf); }},
    {"Div",
     [](Call& call) {
       return combine(call, call.input(0)->isInteger ? Arithmetic::Quotient : Arithmetic::Divide);
     }},
    {"Exp", [](Call& call) { return eachElement(call, expf); }},
    {"Floor", [](Call& call) { return eachElement(call, floorf); }},
    {"Gemm", gemm},
    {"GlobalAveragePool", [](Call& call) { return poolWhole(call.graph, Reduction::Mean, call.image()); }},
    {"GlobalMaxPool", [](Call& call) { return poolWhole(call.graph, Reduction::Max, call.image()); }},
    {"HardSigmoid",
     [](Call& call) {
       return activate(call,
                       {ActivationKind::HardSigmoid, call.real("alpha", 0.2F), call.real("beta", 0.5F)});
     }},
    {"HardSwish", [](Call& call) { return activate(call, {ActivationKind::HardSwish, 1.F / 6, 0.5F}); }},
    {"LeakyRelu",
     [](Call& call) { return activate(call, {ActivationKind::LeakyRelu, call.real("alpha", 0.01F)}); }},
    {"MatMul", matMul},
    {"Max", [](Call& call) { return combine(call, Arithmetic::Max); }},
    {"Min", [](Call& call) { return combine(call, Arithmetic::Min); }},
    {"Mod", modulo},
    {"Mul", [](Call& call) { return combine(call, Arithmetic::Multiply); }},
    {"Neg",
     [](Call& call) {
       return call.graph.binary(Arithmetic::Multiply, call.input(0),
                                call.graph.constant({}, {-1}, call.input(0)->isInteger));
     }},
    {"PRelu", parametricRelu},
    {"Pow", power},
    {"ReduceMax", [](Call& call) { return reduce(call, Reduction::Max); }},
    {"ReduceMean", [](Call& call) { return reduce(call, Reduction::Mean); }},
    {"ReduceSum", [](Call& call) { return reduce(call, Reduction::Sum); }},
    {"Relu", [](Call& call) { return activate(call, {ActivationKind::Clip, 0, kInfinity}); }},
    {"Sigmoid", [](Call& call) { return activate(call, {ActivationKind::Sigmoid}); }},
    {"Sin", [](Call& call) { return eachElement(call, sinf); }},
    {"Softmax", softmax},
    {"Sqrt", [](Call& call) { return eachElement(call, sqrtf); }},
    {"Sub", [](Call& call) { return combine(call, Arithmetic::Subtract); }},
    {"Tanh", [](Call& call) { return eachElement(call, tanhf); }},
    {"TopK", topK},
});

}  // namespace

std::span<const Operator> mathOperators() { return kMathOperators; }

}  // namespace saccade::engine
