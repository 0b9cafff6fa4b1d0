#include <algorithm>
#include <cmath>

#include "decode/nms.h"
#include "engine/graph/node.h"
#include "engine/unsupported.h"

// Works out what depends on constants alone: shapes and anchors at load time, and a graph's tail in each run.
namespace saccade::engine {
namespace {

using Values = std::vector<double>;

Values foldUnary(const Node& node) {
  const Activation& activation = node.as<op::Unary>()->activation;
  Values values = node.inputs[0]->values();
  for (double& value : values) {
    require(node.inputs[0]->isFloat() || std::abs(value) < 0x1p24, "an integer is out of range");
    value = evaluate(activation, static_cast<float>(value));
  }
  return values;
}

Values foldBinary(const Node& node) {
  const auto operand = [&](const Node* x) {
    return x->constant().viewed([&](const Layout& layout) { return layout.broadcast(node.shape); }).values();
  };
  const Arithmetic arithmetic = node.as<op::Binary>()->arithmetic;
  const Range allowed = rangeOf(node.type);
  Values result = operand(node.inputs[0]);
  const Values other = operand(node.inputs[1]);
  for (size_t i = 0; i < result.size(); ++i) {
    const double a = result[i];
    const double b = other[i];
    const double value = result[i] = evaluate(arithmetic, a, b);
    if (node.isFloat() || node.type == DataType::Bool) continue;
    // Doubles round the huge numbers that mark an open end. Those may be picked, but not computed with.
    const bool picks = arithmetic == Arithmetic::Max || arithmetic == Arithmetic::Min ||
                       arithmetic == Arithmetic::KeepIf || arithmetic == Arithmetic::KeepUnless ||
                       (arithmetic == Arithmetic::Add && a * b == 0);
    const bool isExact = picks || std::max({std::abs(a), std::abs(b), std::abs(value)}) < 0x1p53;
    require(isExact && Range{value, value}.isWithin(allowed), "an integer is out of range");
  }
  return result;
}

Values foldConcat(const Node& node) {
  const int axis = node.as<op::Concat>()->axis;
  const int whole = node.countOf(axis, node.rank());
  Values result(node.count());
  int start = 0;
  for (const Node* part : node.inputs) {
    const int length = part->countOf(axis, node.rank());
    const Values values = part->values();
    for (int i = 0; i < std::ssize(values); ++i) result[i / length * whole + start + i % length] = values[i];
    start += length;
  }
  return result;
}

// For each element of a node's output, where its line along `axis` begins in the first input.
struct InputLines {
  InputLines(const Node& node, int axis)
      : length(node.inputs[0]->size(axis)),
        step(node.countOf(axis + 1, node.rank())),
        steps(node.size(axis)) {}

  [[nodiscard]] int startFor(int index) const { return index / step / steps * length * step + index % step; }

  int length;
  int step;
  int steps;  // in the output
};

Values foldGather(const Node& node) {
  const InputLines lines(node, node.as<op::Gather>()->axis);
  const Constant& data = node.inputs[0]->constant();
  Values result = node.inputs[1]->values();
  for (int i = 0; i < std::ssize(result); ++i) {
    const int index = (static_cast<int>(result[i]) + lines.length) % lines.length;
    result[i] = data.at(lines.startFor(i) + index * lines.step);
  }
  return result;
}

Values foldReduce(const Node& node) {
  const auto [axis, reduction] = *node.as<op::Reduce>();
  const InputLines lines(node, axis);
  const Values data = node.inputs[0]->values();
  Values result(node.count(), reduction == Reduction::Max ? -kInfinity : 0);
  for (int i = 0; i < std::ssize(result); ++i) {
    for (int along = 0, start = lines.startFor(i); along < lines.length; ++along) {
      result[i] = evaluate(reduction == Reduction::Max ? Arithmetic::Max : Arithmetic::Add, result[i],
                           data[start + along * lines.step]);
    }
    if (reduction == Reduction::Mean) result[i] /= lines.length;
  }
  return result;
}

Values foldTopIndices(const Node& node) {
  const InputLines lines(node, node.as<op::TopIndices>()->axis);
  requireExactInFloats(*node.inputs[0]);
  const std::vector<float> data = node.inputs[0]->floats();
  Values result(node.count());
  for (int i = 0; i < std::ssize(result); ++i) {
    if (i / lines.step % lines.steps != 0) continue;
    std::vector<Candidate> line(lines.length);
    for (int along = 0; along < lines.length; ++along) {
      const float value = data[lines.startFor(i) + along * lines.step];
      line[along] = {.score = std::isnan(value) ? kInfinity : value, .index = along};
    }
    keepBest(line, lines.steps);
    for (int place = 0; place < lines.steps; ++place) result[i + place * lines.step] = line[place].index;
  }
  return result;
}

}  // namespace

std::optional<Constant> fold(const Node& node) {
  const Constant& first = node.inputs[0]->constant();
  if (node.isView()) return first.viewed([&](const Layout& layout) { return viewThrough(node, layout); });
  Values values;
  switch (node.operation.index()) {
    case indexOf<op::Reshape>():
      if (auto view = first.reshaped(node.shape)) return view;
      values = node.inputs[0]->values();
      break;
    case indexOf<op::Concat>(): values = foldConcat(node); break;
    case indexOf<op::Unary>(): values = foldUnary(node); break;
    case indexOf<op::Binary>(): values = foldBinary(node); break;
    case indexOf<op::Gather>(): values = foldGather(node); break;
    case indexOf<op::Reduce>(): values = foldReduce(node); break;
    case indexOf<op::TopIndices>(): values = foldTopIndices(node); break;
    default: return std::nullopt;
  }
  return Constant::of(node.shape, values, node.type);
}

}  // namespace saccade::engine
