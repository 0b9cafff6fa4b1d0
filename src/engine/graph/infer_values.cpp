#include <algorithm>
#include <cmath>

#include "engine/graph/node.h"
#include "engine/unsupported.h"

namespace saccade::engine {
namespace {

constexpr Range kExactInFloats{-0x1p24 + 1, 0x1p24 - 1};

Range joined(const Range& a, const Range& b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }

double magnitudeOf(const Range& range) { return std::max(-range.low, range.high); }

Grid gridOfParts(const Node& node) {
  Grid grid;
  for (const Node* part : node.inputs) {
    if (part->uniformValue() == 0) continue;
    if (!grid.exists()) grid = part->grid;
    if (!grid.hasStepsOf(part->grid)) return {};
    grid.lowest = std::min({grid.lowest, part->grid.lowest, grid.zeroPoint});
    grid.highest = std::max({grid.highest, part->grid.highest, grid.zeroPoint});
  }
  return grid;
}

Range rangeOfUnary(const Activation& activation, const Range& in) {
  if (activation.kind == Activation::Kind::Abs) return {0, magnitudeOf(in)};
  if (!isRising(activation)) return {};
  return {evaluate(activation, in.low), evaluate(activation, in.high)};
}

Range rangeOfBinary(Arithmetic arithmetic, const Range& a, const Range& b) {
  using enum Arithmetic;
  switch (arithmetic) {
    case Equal:
    case Less:
    case LessOrEqual: return {0, 1};
    case KeepIf:
    case KeepUnless: return joined(a, {0, 0});
    case Remainder: return {a.low < 0 ? -magnitudeOf(b) : 0, magnitudeOf(b)};
    case FloorRemainder: return joined(b, {0, 0});
    case Power:
    case PRelu: return {};
    case Divide:
    case Quotient:
    case FloorQuotient:
      if (b.low <= 0 && b.high >= 0) return {};
      break;
    default: break;
  }
  // The rest take their extremes at the corners.
  Range range{kInfinity, -kInfinity};
  for (const double x : {a.low, a.high}) {
    for (const double y : {b.low, b.high}) {
      const double value = evaluate(arithmetic, x, y);
      range = joined(range, std::isnan(value) ? Range{} : Range{value, value});
    }
  }
  return range;
}

// A sampling position from a float, moved to its neighbour. If it is too large to be exact, it stays so, and
// the comparison or the clipping that follows is right all the same.
bool isNudge(Arithmetic arithmetic, const Range& a, const Range& b) {
  constexpr double kFarthest = 64;
  return (arithmetic == Arithmetic::Add || arithmetic == Arithmetic::Subtract) &&
         std::isinf(magnitudeOf(a)) && magnitudeOf(b) <= kFarthest;
}

}  // namespace

bool onlyMoves(const Node& node) {
  if (const auto* resize = node.as<op::Resize>()) {
    const auto copies = [](const Blend& blend) { return blend.share == 0; };
    return std::ranges::all_of(resize->rows, copies) && std::ranges::all_of(resize->columns, copies);
  }
  return node.isView() || node.is<op::Reshape>() || node.is<op::Gather>() || node.is<op::Concat>() ||
         (node.is<op::Pool>() && node.as<op::Pool>()->reduction == Reduction::Max) ||
         (node.is<op::Reduce>() && node.as<op::Reduce>()->reduction == Reduction::Max);
}

Range rangeOf(DataType type) {
  switch (type) {
    case DataType::Bool: return {0, 1};
    case DataType::Uint8: return {0, UINT8_MAX};
    case DataType::Int8: return {INT8_MIN, INT8_MAX};
    case DataType::Uint16: return {0, UINT16_MAX};
    case DataType::Int16: return {INT16_MIN, INT16_MAX};
    case DataType::Int32: return {INT32_MIN, INT32_MAX};
    case DataType::Int64: return {-0x1p63, 0x1p63};
    default: return {};
  }
}

Range rangeOf(const Node& node) {
  if (!node.isConstant()) return node.range;
  Range range{kInfinity, -kInfinity};
  if (node.isFloat() && !node.uniformValue()) return {};
  for (const double value : node.constant().distinct().values())
    range = joined(range, std::isnan(value) ? Range{} : Range{value, value});
  return range;
}

void requireExactInFloats(const Node& node) {
  require(node.isFloat() || (node.isConstant() ? rangeOf(node).isWithin(kExactInFloats) : !node.mayBeRounded),
          "an integer may be out of range");
}

void inferValues(Node& node) {
  if (node.is<op::Input>()) return;
  const Range first = rangeOf(*node.inputs[0]);
  // What a cast from floats gives is whole and exact however large it is, until there is arithmetic on it.
  const auto requireExact = [&](const Range& range) {
    require(node.isFloat() || range.isWithin(kExactInFloats), "an integer may be out of range");
  };
  if (onlyMoves(node)) {
    node.grid = node.is<op::Concat>() ? gridOfParts(node) : node.inputs[0]->grid;
    node.range = first;
    for (const Node* part : std::span(node.inputs).first(node.is<op::Concat>() ? node.inputs.size() : 1)) {
      node.range = joined(node.range, rangeOf(*part));
      if (part->isConstant()) requireExactInFloats(*part);
    }
  } else if (const auto* unary = node.as<op::Unary>()) {
    node.range = rangeOfUnary(unary->activation, first);
    if (node.applies(Activation::Kind::Quantize)) node.grid = unary->activation.grid;
  } else if (const auto* binary = node.as<op::Binary>()) {
    const Range second = rangeOf(*node.inputs[1]);
    node.range = rangeOfBinary(binary->arithmetic, first, second);
    const bool picks = binary->arithmetic == Arithmetic::Max || binary->arithmetic == Arithmetic::Min;
    if (picks) {
      for (const Node* operand : node.inputs) {
        if (operand->isConstant()) requireExactInFloats(*operand);
      }
    } else if (!node.isFloat() && isNudge(binary->arithmetic, first, second)) {
      node.mayBeRounded = true;
    } else if (node.type != DataType::Bool) {
      requireExact(joined(node.range, joined(first, second)));
      require(node.range.isWithin(rangeOf(node.type)), "an integer may be out of range");
    }
  } else if (const auto* top = node.as<op::TopIndices>()) {
    node.range = {0, node.inputs[0]->size(top->axis) - 1.0};
    requireExact(node.range);
  } else if (const auto* reduce = node.as<op::Reduce>()) {
    const double count = reduce->reduction == Reduction::Sum ? node.inputs[0]->size(reduce->axis) : 1;
    node.range = {first.low * count, first.high * count};
    requireExact(node.range);
  } else {
    requireExact({});
  }
  const bool isBounded = node.isFloat() || node.range.isWithin(kExactInFloats);
  node.mayBeRounded =
      !isBounded && (node.mayBeRounded || std::ranges::any_of(node.inputs, &Node::mayBeRounded));
}

}  // namespace saccade::engine
