#include <algorithm>
#include <utility>

#include "engine/import/tflite/instruction.h"

// Operators that make constants, or move elements without changing them.
namespace saccade::engine::from_tflite {
namespace {

Node* firstOf(Instruction& step, const std::vector<Node*>& results) {
  require(!results.empty(), "its sizes do not fit");
  step.outputs.assign(results.begin() + 1, results.end());
  return results[0];
}

Node* reshape(Instruction& step) {
  const std::optional<Shape> stated = step.integers(0);
  const Node* given = step.optionalInput(1);
  const bool isGiven = given != nullptr && given->rank() == 1;
  require(isGiven || stated, "an input is missing");
  return reshapeOpen(step.graph, step.input(0), isGiven ? integersOf(given) : *stated);
}

Node* transpose(Instruction& step) {
  Shape permutation = integersOf(step.input(1));
  for (int64_t& axis : permutation) axis = checkedAxis(axis, step.input(0)->rank());
  return step.graph.transpose(step.input(0), permutation);
}

Node* concatenate(Instruction& step) {
  require(step.byte(1) == 0, "its activation is unknown");
  return step.graph.concat(step.allInputs(), checkedAxis(step.integer(0), step.input(0)->rank()));
}

Node* pack(Instruction& step) {
  std::vector<Node*> parts = step.allInputs();
  const int rank = parts[0]->rank();
  const int axis = checkedAxis(step.integer(1), rank + 1);
  require(step.integer(0) == std::ssize(parts), "the parts do not fit together");
  for (Node*& part : parts) {
    require(part->rank() == rank, "the parts do not fit together");
    part = insertAxis(step.graph, part, axis);
  }
  return step.graph.concat(parts, axis);
}

Node* unpack(Instruction& step) {
  Node* x = step.input(0);
  const int axis = checkedAxis(step.integer(1), x->rank());
  step.integer(0);  // the number of outputs
  std::vector<Node*> parts = split(step.graph, x, axis, Shape(step.outputCount(), 1));
  for (Node*& part : parts) part = squeeze(step.graph, part, {axis});
  return firstOf(step, parts);
}

Node* splitEvenly(Instruction& step) {
  Node* x = step.input(1);
  const int axis = step.axisAt(0, x->rank());
  step.integer(0);  // the number of outputs
  return firstOf(step,
                 split(step.graph, x, axis, Shape(step.outputCount(), x->size(axis) / step.outputCount())));
}

Node* splitBySizes(Instruction& step) {
  Node* x = step.input(0);
  const int axis = step.axisAt(2, x->rank());
  step.integer(0);  // the number of outputs
  Shape sizes = integersOf(step.input(1));
  int64_t rest = x->size(axis);
  for (const int64_t size : sizes) rest -= std::clamp<int64_t>(size, 0, INT32_MAX);
  if (const auto open = std::ranges::find(sizes, -1); open != sizes.end()) *open = rest;
  return firstOf(step, split(step.graph, x, axis, sizes));
}

Node* slice(Instruction& step) {
  Node* x = step.input(0);
  const Shape starts = integersOf(step.input(1));
  const Shape sizes = integersOf(step.input(2));
  require(std::ssize(starts) == x->rank() && sizes.size() == starts.size(), "its lists do not fit");
  for (int axis = 0; axis < x->rank(); ++axis) {
    const int64_t left = x->size(axis) - starts[axis];
    const int64_t size = sizes[axis] == -1 ? left : sizes[axis];
    require(starts[axis] >= 0 && size >= 0 && size <= left, "its lists do not fit");
    x = step.graph.slice(x, axis, static_cast<int>(starts[axis]), static_cast<int>(size));
  }
  return x;
}

// As NumPy's subscripts: each entry of the lists is a slice, an index, a new axis or the ellipsis.
Node* stridedSlice(Instruction& step) {
  enum Mask : uint8_t { OpenStart, OpenEnd, Ellipsis, NewAxis, Index };
  Graph& graph = step.graph;
  Node* x = step.input(0);
  const Shape starts = integersOf(step.input(1));
  const Shape ends = integersOf(step.input(2));
  const Shape steps = integersOf(step.input(3));
  const auto count = static_cast<int>(starts.size());
  require(count <= kMaxRank && std::ssize(ends) == count && std::ssize(steps) == count && !step.flag(5),
          "its lists do not fit");
  std::array<int, Index + 1> masks{};
  for (int field = OpenStart; field <= Index; ++field) masks[field] = step.integer(field);
  const auto is = [&](Mask mask, int entry) { return (masks[mask] >> entry & 1) != 0; };
  int axis = 0;
  for (int entry = 0; entry < count; ++entry) {
    if (is(Ellipsis, entry)) {
      const int from = std::exchange(axis, x->rank());
      for (int later = entry + 1; later < count; ++later) axis -= is(NewAxis, later) ? 0 : 1;
      require(axis >= from && masks[Ellipsis] == 1 << entry, "its lists do not fit");
    } else if (is(NewAxis, entry)) {
      x = insertAxis(graph, x, axis++);
    } else {
      require(axis < x->rank(), "its lists do not fit");
      const int64_t far = steps[entry] > 0 ? INT32_MAX : INT32_MIN;
      if (is(Index, entry)) {
        require(steps[entry] > 0, "its lists do not fit");
        x = take(graph, x, graph.scalar(is(OpenStart, entry) ? 0 : starts[entry], DataType::Int64), axis);
      } else {
        x = sliceBetween(graph, x, axis++, is(OpenStart, entry) ? -far : starts[entry],
                         is(OpenEnd, entry) ? far : ends[entry], steps[entry]);
      }
    }
  }
  return x;
}

Node* padAxes(Instruction& step, PadMode mode) {
  Graph& graph = step.graph;
  Node* x = step.input(0);
  const Shape pads = integersOf(graph.reshape(step.input(1), {2 * x->rank()}));
  const Node* given = mode == PadMode::Constant ? step.optionalInput(2) : nullptr;
  // An image is padded channels-first, where a convolution can take the padding over.
  const bool isImage = x->rank() == 4;
  constexpr std::array kImageAxes{0, 2, 3, 1};
  if (isImage) x = graph.transpose(x, {0, 3, 1, 2});
  for (int axis = 0; axis < x->rank(); ++axis) {
    require(pads[2 * axis] >= 0 && pads[2 * axis + 1] >= 0, "its pads do not fit");
    x = pad(graph, x, isImage ? kImageAxes[axis] : axis, pads[2 * axis], pads[2 * axis + 1], mode,
            given != nullptr ? scalarOf(given) : 0);
  }
  return isImage ? graph.transpose(x, {0, 2, 3, 1}) : x;
}

Node* mirrorPad(Instruction& step) {
  require(step.byte(0) <= 1, "its mode is unknown");
  return padAxes(step, step.byte(0) == 0 ? PadMode::Reflect : PadMode::Symmetric);
}

Node* gather(Instruction& step) {
  Node* x = step.input(0);
  Node* indices = step.input(1);
  const int axis = checkedAxis(step.integer(0), x->rank());
  const int batchAxes = step.integer(1);
  if (batchAxes == 0) return take(step.graph, x, indices, axis);
  require(batchAxes == axis, "the indices do not fit");
  return gatherNd(step.graph, x, insertAxis(step.graph, indices, indices->rank()), batchAxes);
}

Node* reverse(Instruction& step) {
  Node* x = step.input(0);
  for (const int64_t axis : integersOf(step.input(1)))
    x = reversed(step.graph, x, checkedAxis(axis, x->rank()));
  return x;
}

Node* shapeOf(Instruction& step) {
  step.byte(0);  // the output's type, which its tensor has too
  return integerList(step.graph, step.input(0)->shape);
}

Node* broadcastTo(Instruction& step) {
  const Shape shape = integersOf(step.input(1));
  Node* result = step.graph.expand(step.input(0), shape);
  require(result->shape == shape, "its sizes do not fit");
  return result;
}

// clang-format off
constexpr auto kShapeOperators = std::to_array<Operator>({
    {2, "CONCATENATION", concatenate, 10},
    {22, "RESHAPE", reshape, 17, Operator::CopiesCodes},
    {34, "PAD", [](Instruction& step) { return padAxes(step, PadMode::Constant); }, 22, Operator::CopiesCodes},
    {36, "GATHER", gather, 23, Operator::CopiesCodes},
    {39, "TRANSPOSE", transpose, 26, Operator::CopiesCodes},
    {43, "SQUEEZE", [](Instruction& step) { return squeeze(step.graph, step.input(0), step.integers(0).value_or(Shape())); }, 30, Operator::CopiesCodes},
    {45, "STRIDED_SLICE", stridedSlice, 32, Operator::CopiesCodes},
    {49, "SPLIT", splitEvenly, 35},
    {60, "PADV2", [](Instruction& step) { return padAxes(step, PadMode::Constant); }, 43, Operator::CopiesCodes},
    {65, "SLICE", slice, 48, Operator::CopiesCodes},
    {69, "TILE", [](Instruction& step) { return tile(step.graph, step.input(0), integersOf(step.input(1))); }, 51, Operator::CopiesCodes},
    {70, "EXPAND_DIMS", [](Instruction& step) { return insertAxis(step.graph, step.input(0), step.axisAt(1, step.input(0)->rank() + 1)); }, 52, Operator::CopiesCodes},
    {77, "SHAPE", shapeOf, 55},
    {83, "PACK", pack, 59, Operator::CopiesCodes},
    {88, "UNPACK", unpack, 64, Operator::CopiesCodes},
    {93, "ZEROS_LIKE", [](Instruction& step) { return step.graph.expand(step.graph.scalar(0, step.input(0)->type), step.input(0)->shape); }, 67},
    {94, "FILL", [](Instruction& step) { return step.graph.expand(step.graph.reshape(step.input(1), {}), integersOf(step.input(0))); }, 68},
    {96, "RANGE", [](Instruction& step) { return rangeFrom(step.graph, step.input(0), step.input(1), step.input(2)); }, 73},
    {100, "MIRROR_PAD", mirrorPad, 77, Operator::CopiesCodes},
    {102, "SPLIT_V", splitBySizes, 79, Operator::CopiesCodes},
    {105, "REVERSE_V2", reverse, 81, Operator::CopiesCodes},
    {107, "GATHER_ND", [](Instruction& step) { return gatherNd(step.graph, step.input(0), step.input(1), 0); }, 83, Operator::CopiesCodes},
    {130, "BROADCAST_TO", broadcastTo, 104, Operator::CopiesCodes},
});
// clang-format on

}  // namespace

std::span<const Operator> shapeOperators() { return kShapeOperators; }

}  // namespace saccade::engine::from_tflite
