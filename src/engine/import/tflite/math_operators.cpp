#include "engine/import/tflite/instruction.h"

// Operators on single elements, and those that summarise an axis.
namespace saccade::engine::from_tflite {
namespace {

using Function = Activation::Kind;

Node* activate(Instruction& step, Function function, float alpha = 0, float beta = 0) {
  return step.graph.unary({function, alpha, beta}, step.input(0));
}

template <Function kFunction>
Node* eachElement(Instruction& step) {
  return activate(step, kFunction);
}

Node* combine(Instruction& step, Arithmetic arithmetic, size_t first = 0) {
  return step.graph.binary(arithmetic, step.input(first), step.input(1 - first));
}

template <Arithmetic kArithmetic>
Node* eachPair(Instruction& step) {
  return combine(step, kArithmetic);
}

Node* addOrSubtract(Instruction& step, Arithmetic arithmetic) {
  step.flag(1);  // chooses among the kernels for int16
  return step.activated(combine(step, arithmetic), 0);
}

Node* addAll(Instruction& step) {
  Node* sum = step.input(0);
  for (size_t i = 1; i < step.inputCount(); ++i) sum = step.graph.binary(Arithmetic::Add, sum, step.input(i));
  return sum;
}

Node* squared(Graph& graph, Node* x) { return graph.binary(Arithmetic::Multiply, x, x); }

int lastAxisOf(const Node* x) { return checkedAxis(-1, x->rank()); }

Node* softmax(Instruction& step) {
  Node* x = step.input(0);
  const float factor = step.real(0);
  return step.graph.softmax(factor == 1 ? x : step.graph.binary(Arithmetic::Multiply, x, factor),
                            lastAxisOf(x));
}

Node* unitLength(Instruction& step) {
  constexpr double kShortest = 1e-6;
  Graph& graph = step.graph;
  Node* x = step.input(0);
  require(step.byte(0) == 0, "its activation is unknown");
  Node* length =
      graph.unary({Function::Sqrt}, graph.reduce(Reduction::Sum, squared(graph, x), lastAxisOf(x)));
  return graph.binary(Arithmetic::Divide, x, clip(graph, length, kShortest, kInfinity));
}

Node* reduce(Instruction& step, Summary summary) {
  return summarize(step.graph, summary, step.input(0), integersOf(step.input(1)), step.flag(0));
}

template <Summary kSummary>
Node* reduceTo(Instruction& step) {
  return reduce(step, kSummary);
}

Node* argMax(Instruction& step, Node* x) {
  step.byte(0);  // the output's type, which its tensor has too
  return indexOfLargest(step.graph, x, step.axisAt(1, x->rank()), false);
}

Node* topK(Instruction& step) {
  Node* x = step.input(0);
  step.outputs = {
      step.graph.topIndices(x, lastAxisOf(x), integersOf(step.graph.reshape(step.input(1), {}))[0])};
  return step.graph.gather(x, step.outputs[0], lastAxisOf(x));
}

Node* batchMatMul(Instruction& step) {
  const auto factor = [&](int index) {
    Node* x = step.input(index);
    const Shape swapped = matrixTranspose(x->rank());
    return step.flag(index) ? step.graph.transpose(x, swapped) : x;
  };
  step.flag(2);  // how it would quantise its input dynamically
  return matrixProduct(step.graph, factor(0), factor(1));
}

// A condition of one axis chooses whole rows.
Node* selectRows(Instruction& step) {
  Node* condition = step.input(0);
  if (condition->rank() == 1 && step.input(1)->rank() > 1)
    condition = alongAxis(step.graph, condition, 0, step.input(1)->rank());
  return where(step.graph, condition, step.input(1), step.input(2));
}

// It ignores scales.
Node* cast(Instruction& step) {
  // Both types are in the tensors too.
  step.byte(0);
  step.byte(1);
  Node* x = step.input(0);
  if (const std::vector<Quantization> entries = quantizationOf(step.inputTensor(0)); !entries.empty())
    x = encode(step.graph, x, entries, -1, typeOf(step.inputTensor(0)));
  return step.graph.cast(x, typeOf(step.outputTensor()));
}

// The output's tensor says what the values are rounded to.
Node* changeGrid(Instruction& step) {
  require(step.input(0)->isFloat(), "its input has no scale");
  return step.input(0);
}

// clang-format off
constexpr auto kMathOperators = std::to_array<Operator>({
    {0, "ADD", [](Instruction& step) { return addOrSubtract(step, Arithmetic::Add); }, 11},
    {6, "DEQUANTIZE", changeGrid, 38},
    {8, "FLOOR", eachElement<Function::Floor>},
    {11, "L2_NORMALIZATION", unitLength, 12},
    {14, "LOGISTIC", eachElement<Function::Sigmoid>},
    {18, "MUL", [](Instruction& step) { return step.activated(combine(step, Arithmetic::Multiply), 0); }, 21},
    {19, "RELU", [](Instruction& step) { return activate(step, Function::Clip, 0, kInfinity); }},
    {20, "RELU_N1_TO_1", [](Instruction& step) { return activate(step, Function::Clip, -1, 1); }},
    {21, "RELU6", [](Instruction& step) { return activate(step, Function::Clip, 0, 6); }},
    {25, "SOFTMAX", softmax, 9},
    {28, "TANH", eachElement<Function::Tanh>},
    {40, "MEAN", reduceTo<Summary::Mean>, 27},
    {41, "SUB", [](Instruction& step) { return addOrSubtract(step, Arithmetic::Subtract); }, 28},
    {42, "DIV", [](Instruction& step) { return step.activated(combine(step, step.input(0)->isFloat() ? Arithmetic::Divide : Arithmetic::Quotient), 0); }, 29},
    {47, "EXP", eachElement<Function::Exp>, 33},
    {48, "TOPK_V2", topK, 34, Operator::CopiesCodes},
    {50, "LOG_SOFTMAX", [](Instruction& step) { return logSoftmax(step.graph, step.input(0), lastAxisOf(step.input(0))); }, 36},
    {53, "CAST", cast, 37},
    {54, "PRELU", eachPair<Arithmetic::PRelu>},
    {55, "MAXIMUM", eachPair<Arithmetic::Max>, 39, Operator::CopiesCodes},
    {56, "ARG_MAX", [](Instruction& step) { return argMax(step, step.input(0)); }, 40},
    {57, "MINIMUM", eachPair<Arithmetic::Min>, 39, Operator::CopiesCodes},
    {58, "LESS", eachPair<Arithmetic::Less>, 41},
    {59, "NEG", [](Instruction& step) { return negated(step.graph, step.input(0)); }, 42},
    {61, "GREATER", [](Instruction& step) { return combine(step, Arithmetic::Less, 1); }, 44},
    {62, "GREATER_EQUAL", [](Instruction& step) { return combine(step, Arithmetic::LessOrEqual, 1); }, 45},
    {63, "LESS_EQUAL", eachPair<Arithmetic::LessOrEqual>, 46},
    {64, "SELECT", selectRows, 47},
    {66, "SIN", eachElement<Function::Sin>},
    {71, "EQUAL", eachPair<Arithmetic::Equal>, 53},
    {72, "NOT_EQUAL", [](Instruction& step) { return logicalNot(step.graph, combine(step, Arithmetic::Equal)); }, 54},
    {73, "LOG", eachElement<Function::Log>},
    {74, "SUM", reduceTo<Summary::Sum>, 27},
    {75, "SQRT", eachElement<Function::Sqrt>},
    {76, "RSQRT", [](Instruction& step) { return reciprocal(step.graph, activate(step, Function::Sqrt)); }},
    {78, "POW", [](Instruction& step) { return power(step.graph, step.input(0), step.input(1)); }, 56},
    {79, "ARG_MIN", [](Instruction& step) { return argMax(step, negated(step.graph, step.input(0))); }, 57},
    {81, "REDUCE_PROD", reduceTo<Summary::Product>, 27},
    {82, "REDUCE_MAX", reduceTo<Summary::Max>, 27, Operator::CopiesCodes},
    {84, "LOGICAL_OR", eachPair<Arithmetic::Max>, 60},
    {86, "LOGICAL_AND", eachPair<Arithmetic::Min>, 62},
    {87, "LOGICAL_NOT", [](Instruction& step) { return logicalNot(step.graph, step.input(0)); }, 63},
    {89, "REDUCE_MIN", reduceTo<Summary::Min>, 27, Operator::CopiesCodes},
    {90, "FLOOR_DIV", eachPair<Arithmetic::FloorQuotient>, 65},
    {91, "REDUCE_ANY", reduceTo<Summary::Max>, 27},
    {92, "SQUARE", [](Instruction& step) { return squared(step.graph, step.input(0)); }, 66},
    {95, "FLOOR_MOD", eachPair<Arithmetic::FloorRemainder>, 72},
    {98, "LEAKY_RELU", [](Instruction& step) { return activate(step, Function::LeakyRelu, step.real(0)); }, 75},
    {99, "SQUARED_DIFFERENCE", [](Instruction& step) { return squared(step.graph, combine(step, Arithmetic::Subtract)); }, 76},
    {101, "ABS", eachElement<Function::Abs>, 78},
    {104, "CEIL", eachElement<Function::Ceil>},
    {106, "ADD_N", addAll, 82},
    {108, "COS", eachElement<Function::Cos>, 84},
    {111, "ELU", [](Instruction& step) { return activate(step, Function::Elu, 1); }},
    {114, "QUANTIZE", changeGrid, 89},
    {116, "ROUND", eachElement<Function::Round>},
    {117, "HARD_SWISH", [](Instruction& step) { return activate(step, Function::HardSwish, 1.F / 6, 0.5F); }, 91},
    {123, "SELECT_V2", [](Instruction& step) { return where(step.graph, step.input(0), step.input(1), step.input(2)); }, 98},
    {126, "BATCH_MATMUL", batchMatMul, 101},
    {128, "CUMSUM", [](Instruction& step) { return cumulativeSum(step.graph, step.input(0), step.axisAt(1, step.input(0)->rank()), step.flag(0), step.flag(1)); }, 102},
    {140, "REDUCE_ALL", reduceTo<Summary::Min>, 27},
    {150, "GELU", [](Instruction& step) { return activate(step, step.flag(0) ? Function::GeluByTanh : Function::Gelu); }, 116},
    {152, "RELU_0_TO_1", [](Instruction& step) { return activate(step, Function::Clip, 0, 1); }},
    {158, "SIGN", eachElement<Function::Sign>, 123},
});
// clang-format on

}  // namespace

std::span<const Operator> mathOperators() { return kMathOperators; }

}  // namespace saccade::engine::from_tflite
