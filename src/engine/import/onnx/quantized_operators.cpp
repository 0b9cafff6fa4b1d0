#include <algorithm>

#include "engine/import/onnx/call.h"

// Each quantised operator is its float twin, between the decoding of its inputs and the encoding of its
// output.
namespace saccade::engine::from_onnx {
namespace {

// Either may be null, or hold one number for all.
std::vector<Quantization> entriesOf(Graph& graph, Node* scales, Node* zeroPoints) {
  if (scales == nullptr) scales = graph.scalar(1);
  if (zeroPoints == nullptr) zeroPoints = graph.scalar(0, DataType::Uint8);
  require(scales->isFloat() && !zeroPoints->isFloat() && scales->rank() <= 1 && zeroPoints->rank() <= 1,
          "its scales do not fit");
  const Shape shape = broadcastShapes(scales->shape, zeroPoints->shape);
  const std::vector<double> steps = graph.expand(scales, shape)->values();
  const std::vector<double> zeros = graph.expand(zeroPoints, shape)->values();
  graph.spend(std::ssize(steps));
  std::vector<Quantization> entries(steps.size());
  for (size_t i = 0; i < steps.size(); ++i) {
    require(std::abs(zeros[i]) <= UINT16_MAX, "its scale or zero point is out of range");
    entries[i] = {static_cast<float>(steps[i]), static_cast<int32_t>(zeros[i])};
  }
  return entries;
}

int axisIn(const Node* x, int64_t axis) {
  return static_cast<int>(std::clamp<int64_t>(axis < 0 ? axis + x->rank() : axis, -1, kMaxRank));
}

// The input at `index`, which its scale and zero point follow. `axis` applies where those are lists.
Node* decoded(Call& call, size_t index, int64_t axis = kMaxRank) {
  Node* codes = call.input(index);
  return decode(call.graph, codes,
                entriesOf(call.graph, call.input(index + 1), call.optionalInput(index + 2)),
                axisIn(codes, axis));
}

// By the scale at `index`, and the zero point after it.
Node* encoded(Call& call, Node* x, size_t index, DataType type, int64_t axis = kMaxRank) {
  Node* zeroPoints = call.optionalInput(index + 1);
  return encode(call.graph, x, entriesOf(call.graph, call.input(index), zeroPoints), axisIn(x, axis),
                zeroPoints != nullptr ? zeroPoints->type : type);
}

Node* encodedLikeInput(Call& call, Node* x, size_t index) {
  return encoded(call, x, index, call.input(0)->type);
}

Node* quantizeLinear(Call& call) {
  call.expect("block_size", 0);
  call.integer("saturate", 1);  // applies only to 8-bit floats
  call.integer("precision", 0);
  return encoded(call, call.input(0), 1, call.type("output_dtype", DataType::Uint8), call.integer("axis", 1));
}

Node* dequantizeLinear(Call& call) {
  call.expect("block_size", 0);
  return call.graph.cast(decoded(call, 0, call.integer("axis", 1)),
                         call.type("output_dtype", DataType::Float32));
}

// A bias of integers counts in steps of the product of the two factors' scales.
Node* decodedBias(Call& call, size_t index) {
  Node* bias = call.optionalInput(index);
  if (bias == nullptr) return nullptr;
  return call.graph.binary(Arithmetic::Multiply, call.graph.cast(bias, DataType::Float32),
                           call.graph.binary(Arithmetic::Multiply, call.input(1), call.input(4)));
}

Node* linearGemm(Call& call) {
  Node* sums = product(call, decoded(call, 0), decoded(call, 3, call.flag("transB") ? 0 : 1));
  if (Node* bias = decodedBias(call, 6)) {
    sums = call.graph.binary(Arithmetic::Add, sums,
                             call.graph.binary(Arithmetic::Multiply, bias, call.real("alpha", 1)));
  }
  return call.optionalInput(7) != nullptr ? encodedLikeInput(call, sums, 7) : sums;
}

Node* linearConcat(Call& call) {
  std::vector<Node*> parts{decoded(call, 2)};
  for (size_t index = 5; index < call.inputCount(); index += 3) parts.push_back(decoded(call, index));
  return encoded(call, call.graph.concat(parts, call.axis(kMaxRank, parts[0]->rank())), 0,
                 call.input(2)->type);
}

Node* linearPool(Call& call, bool isGlobal) {
  call.expect("channels_last", 0);
  Node* x = decoded(call, 0);
  return encodedLikeInput(call, isGlobal ? globalPool(call.graph, x, Summary::Mean) : averagePool(call, x),
                          3);
}

Node* linearPair(Call& call, Arithmetic arithmetic) {
  return encodedLikeInput(call, call.graph.binary(arithmetic, decoded(call, 0), decoded(call, 3)), 6);
}

Node* linearActivation(Call& call, Activation activation) {
  return encodedLikeInput(call, call.graph.unary(std::move(activation), decoded(call, 0)), 3);
}

// The values are left as they are, with a scale of 1. checkDynamicQuantization() has seen that only a product
// of integers reads them, whose result is multiplied by that scale again.
Node* leaveUnquantized(Call& call) {
  call.outputs = {call.graph.scalar(1), call.graph.scalar(0)};
  return call.floatInput(0);
}

// Of a ConvInteger or MatMulInteger.
std::pair<Node*, Node*> integerFactors(Call& call, int64_t outputAxis) {
  call.optionalInput(2);
  require(call.input(0)->isFloat(), "its input is not quantised dynamically");
  Node* weights = call.input(1);
  return {call.input(0), decode(call.graph, weights, entriesOf(call.graph, nullptr, call.optionalInput(3)),
                                axisIn(weights, outputAxis))};
}

Node* convInteger(Call& call) {
  const auto [x, weights] = integerFactors(call, 0);
  return withRoundedInput(conv(call, x, weights, nullptr));
}

Node* matMulInteger(Call& call) {
  const auto [x, weights] = integerFactors(call, -1);
  return withRoundedInput(matrixProduct(call.graph, x, weights));
}

// clang-format off
constexpr auto kQuantizedOperators = std::to_array<Operator>({
    {"ConvInteger", convInteger},
    {"DequantizeLinear", dequantizeLinear},
    {"DynamicQuantizeLinear", leaveUnquantized},
    {"MatMulInteger", matMulInteger},
    {"QGemm", linearGemm, Operator::Microsoft},
    {"QLinearAdd", [](Call& call) { return linearPair(call, Arithmetic::Add); }, Operator::Microsoft},
    {"QLinearAveragePool", [](Call& call) { return linearPool(call, false); }, Operator::Microsoft},
    {"QLinearConcat", linearConcat, Operator::Microsoft},
    {"QLinearConv", [](Call& call) { return encodedLikeInput(call, conv(call, decoded(call, 0), decoded(call, 3, 0), decodedBias(call, 8)), 6); }},
    {"QLinearGlobalAveragePool", [](Call& call) { return linearPool(call, true); }, Operator::Microsoft},
    {"QLinearLeakyRelu", [](Call& call) { return linearActivation(call, {Activation::Kind::LeakyRelu, call.real("alpha", 0.01F)}); }, Operator::Microsoft},
    {"QLinearMatMul", [](Call& call) { return encodedLikeInput(call, matrixProduct(call.graph, decoded(call, 0), decoded(call, 3, -1)), 6); }},
    {"QLinearMul", [](Call& call) { return linearPair(call, Arithmetic::Multiply); }, Operator::Microsoft},
    {"QLinearSigmoid", [](Call& call) { return linearActivation(call, {Activation::Kind::Sigmoid}); }, Operator::Microsoft},
    {"QLinearSoftmax", [](Call& call) { return encodedLikeInput(call, softmax(call, decoded(call, 0), call.integer("opset", 13), false), 3); }, Operator::Microsoft},
    {"QuantizeLinear", quantizeLinear},
});
// clang-format on

}  // namespace

std::span<const Operator> quantizedOperators() { return kQuantizedOperators; }

}  // namespace saccade::engine::from_onnx
