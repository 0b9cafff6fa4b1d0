#include <algorithm>
#include <cmath>

#include "engine/import/common/common.h"

// A quantised tensor is held as its real values, which a Quantize has rounded to its grid. Its integers are
// made only for an operator that reads them as such.
namespace saccade::engine {
namespace {

// How far rounding and decoding are moved up through operations that only move elements.
constexpr int kFarthestMove = 6;

// A node that only moves elements, on change(input) for each input that it takes them from.
Node* movedFrom(Graph& graph, const Node& node, const auto& change) {
  Node moved = node;
  for (size_t i = 0; i < (node.is<op::Concat>() ? node.inputs.size() : 1); ++i)
    moved.inputs[i] = change(node.inputs[i]);
  moved.type = DataType::Float32;
  if (const auto* transpose = node.as<op::Transpose>())
    return graph.transpose(moved.inputs[0], transpose->permutation);
  return graph.add(std::move(moved));
}

bool movesWithinType(const Node& node) { return onlyMoves(node) && node.type == node.inputs[0]->type; }

// Rounding goes as near as it can to the layer that makes the values, which can then do it on its way.
Node* quantizeEarly(Graph& graph, Node* x, Grid grid, int moves) {
  if (x->grid.hasStepsOf(grid) && x->grid.lowest >= grid.lowest && x->grid.highest <= grid.highest) return x;
  if (moves > 0 && x->applies(Activation::Kind::Clip)) {
    const Activation& clip = x->as<op::Unary>()->activation;
    if (clip.alpha <= clip.beta) {
      const Grid narrower{grid.scale, grid.zeroPoint, grid.codeOf(clip.alpha), grid.codeOf(clip.beta)};
      return quantizeEarly(graph, x->inputs[0], narrower, moves - 1);
    }
  }
  const bool keepsAll =
      x->is<op::Transpose>() || x->is<op::Reshape>() || x->is<op::Concat>() || x->is<op::Resize>();
  if (moves > 0 && keepsAll && movesWithinType(*x))
    return movedFrom(graph, *x, [&](Node* input) { return quantizeEarly(graph, input, grid, moves - 1); });
  if (const auto value = x->uniformValue(); value && grid.valueOf(grid.codeOf(*value)) == *value) return x;
  return graph.unary({.kind = Activation::Kind::Quantize, .grid = grid}, x);
}

// The scales and the zero points, to be broadcast against x.
std::pair<Node*, Node*> parametersFor(Graph& graph, const Node* x, const std::vector<Quantization>& entries,
                                      int axis) {
  std::vector<double> scales;
  std::vector<double> zeroPoints;
  for (const auto& [scale, zeroPoint] : entries) {
    scales.push_back(scale);
    zeroPoints.push_back(zeroPoint);
  }
  Shape shape(x->rank(), 1);
  if (entries.size() > 1) shape[axis] = std::ssize(entries);
  return {graph.constant(shape, scales), graph.constant(shape, zeroPoints)};
}

Node* decodeEarly(Graph& graph, Node* codes, const std::vector<Quantization>& entries, int axis, int moves) {
  if (codes->isConstant()) return graph.add({codes->constant().dequantized(entries, axis), codes->shape});
  const bool hasGrid = entries.size() == 1 && typeSize(codes->type) <= sizeof(int16_t);
  const Grid grid = hasGrid ? gridOf(entries[0], codes->type) : Grid{};
  if (codes->applies(Activation::Kind::Encode) && codes->as<op::Unary>()->activation.grid == grid)
    return codes->inputs[0];
  if (hasGrid && moves > 0 && movesWithinType(*codes))
    return movedFrom(graph, *codes,
                     [&](Node* input) { return decodeEarly(graph, input, entries, axis, moves - 1); });
  const auto [scales, zeroPoints] = parametersFor(graph, codes, entries, axis);
  Node* real = graph.binary(Arithmetic::Subtract, graph.cast(codes, DataType::Float32), zeroPoints);
  real = graph.binary(Arithmetic::Multiply, real, scales);
  return hasGrid ? quantize(graph, real, grid) : real;
}

// Training with quantisation leaves float weights in the file. As bytes, they are like any quantised weights.
Node* encodeWeights(Graph& graph, const Node* x, const std::vector<Quantization>& entries, int axis,
                    DataType type) {
  graph.spend(x->count() / 8);
  const std::vector<float> values = x->floats();
  const int run = entries.size() > 1 ? x->countOf(axis + 1, x->rank()) : x->count();
  auto codes = std::make_shared<std::vector<uint8_t>>(values.size());
  for (size_t start = 0; start < values.size(); start += run) {
    const Grid grid = gridOf(entries[start / run % entries.size()], type);
    for (size_t i = start; i < start + run; ++i) (*codes)[i] = static_cast<uint8_t>(grid.codeOf(values[i]));
  }
  return graph.add({Constant{codes->data(), type, Layout::rowMajor(x->shape), codes}, x->shape, {}, type});
}

void checkEntries(const Node* x, const std::vector<Quantization>& entries, int axis) {
  require(entries.size() == 1 ||
              (axis >= 0 && axis < x->rank() && std::ssize(entries) == x->size(axis) && !entries.empty()),
          "its scales do not fit");
}

}  // namespace

Grid gridOf(Quantization quantization, DataType type) {
  const Range codes = rangeOf(type);
  require(type != DataType::Bool && codes.high <= UINT16_MAX, "it quantises to no type of 8 or 16 bits");
  require(std::isnormal(quantization.scale) && std::isnormal(1 / quantization.scale) &&
              quantization.scale > 0 && quantization.zeroPoint >= codes.low &&
              quantization.zeroPoint <= codes.high,
          "its scale or zero point is out of range");
  return {quantization.scale, quantization.zeroPoint, static_cast<int>(codes.low),
          static_cast<int>(codes.high)};
}

Node* quantize(Graph& graph, Node* x, Grid grid) {
  require(x->isFloat(), "its input is no float");
  return quantizeEarly(graph, x, grid, kFarthestMove);
}

Node* encode(Graph& graph, Node* x, const std::vector<Quantization>& entries, int axis, DataType type) {
  require(x->isFloat(), "its input is no float");
  checkEntries(x, entries, axis);
  const Grid grid = gridOf(entries[0], type);
  if (x->isConstant() && grid.fitsByte()) return encodeWeights(graph, x, entries, axis, type);
  if (entries.size() == 1)
    return graph.add({op::Unary{{.kind = Activation::Kind::Encode, .grid = grid}},
                      x->shape,
                      {quantize(graph, x, grid)},
                      type});
  const auto [scales, zeroPoints] = parametersFor(graph, x, entries, axis);
  Node* steps = graph.unary({Activation::Kind::Round}, graph.binary(Arithmetic::Divide, x, scales));
  return graph.cast(clip(graph, graph.binary(Arithmetic::Add, steps, zeroPoints), grid.lowest, grid.highest),
                    type);
}

Node* withRoundedInput(Node* node) {
  if (op::Layer* layer = node->layer()) layer->mayRoundInput = true;
  return node;
}

Node* decode(Graph& graph, Node* codes, const std::vector<Quantization>& entries, int axis) {
  require(!codes->isFloat(), "its input is no integer");
  checkEntries(codes, entries, axis);
  return decodeEarly(graph, codes, entries, axis, kFarthestMove);
}

}  // namespace saccade::engine
