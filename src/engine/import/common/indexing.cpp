#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/import/common/common.h"

// Operators that move elements without changing them.
namespace saccade::engine {
namespace {

Shape joinShapes(std::initializer_list<std::span<const int64_t>> parts) {
  Shape shape;
  for (const auto part : parts) shape.insert(shape.end(), part.begin(), part.end());
  return shape;
}

// From coordinates in the axes of x from `first` on, to one index into those axes.
Node* flatIndices(Graph& graph, const Node* x, int first, Node* coordinates) {
  const int last = coordinates->rank() - 1;
  require(!coordinates->isFloat() && last >= first && coordinates->size(last) > 0 &&
              coordinates->size(last) <= x->rank() - first,
          "the indices do not fit");
  Node* flat = nullptr;
  for (int i = 0; i < coordinates->size(last); ++i) {
    const double size = x->size(first + i);
    Node* index = graph.cast(graph.slice(coordinates, last, i, 1), DataType::Int64);
    const Range range = rangeOf(*index);
    if (!range.isWithin({0, size - 1})) {
      require(!index->isConstant() || range.isWithin({-size, size - 1}), "an index is out of range");
      index = clip(graph, index, -size, size - 1);
      if (range.low < 0)
        index = clip(graph, graph.binary(Arithmetic::FloorRemainder, index, size), 0, size - 1);
    }
    flat = flat == nullptr
               ? index
               : graph.binary(Arithmetic::Add, graph.binary(Arithmetic::Multiply, flat, size), index);
  }
  return flat;
}

void checkBlock(const Node* x, int64_t block) {
  require(x->rank() == 4 && block > 0 && block <= 1024, "its block does not fit");
}

}  // namespace

Node* reshapeOpen(Graph& graph, Node* x, Shape shape) {
  int64_t rest = x->count();
  for (const int64_t size : shape) rest /= std::max<int64_t>(size, 1);
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) *open = rest;
  return graph.reshape(x, shape);
}

Node* insertAxis(Graph& graph, Node* x, int axis) {
  Shape shape = x->shape;
  shape.insert(shape.begin() + axis, 1);
  return graph.reshape(x, shape);
}

Node* squeeze(Graph& graph, Node* x, const Shape& axes) {
  Shape shape = x->shape;
  for (const int64_t axis : axes) {
    int64_t& size = shape[checkedAxis(axis, x->rank())];
    require(size == 1 || size == kDynamic, "it drops an axis whose size is not 1");
    size = kDynamic;
  }
  std::erase(shape, axes.empty() ? 1 : kDynamic);
  return graph.reshape(x, shape);
}

Node* sliceBetween(Graph& graph, Node* x, int axis, int64_t start, int64_t end, int64_t step) {
  require(step != 0, "its step is 0");
  const int64_t size = x->shape[axis];
  step = std::clamp(step, -size - 1, size + 1);
  const auto clamped = [&](int64_t index) {
    return std::clamp(index < 0 ? index + size : index, int64_t{step > 0 ? 0 : -1},
                      step > 0 ? size : size - 1);
  };
  const int64_t distance = (clamped(end) - clamped(start)) * (step > 0 ? 1 : -1);
  const int64_t length = distance > 0 ? (distance - 1) / std::abs(step) + 1 : 0;
  return graph.slice(x, axis, static_cast<int>(clamped(start)), static_cast<int>(length),
                     static_cast<int>(step));
}

Node* reversed(Graph& graph, Node* x, int axis) {
  return x->size(axis) > 1 ? graph.slice(x, axis, x->size(axis) - 1, x->size(axis), -1) : x;
}

std::vector<Node*> split(Graph& graph, Node* x, int axis, const Shape& sizes) {
  std::vector<Node*> parts;
  int start = 0;
  for (const int64_t size : sizes) {
    require(size >= 0 && size <= x->size(axis) - start, "its sizes do not fit");
    parts.push_back(graph.slice(x, axis, start, static_cast<int>(size)));
    start += static_cast<int>(size);
  }
  require(start == x->size(axis), "its sizes do not fit");
  return parts;
}

Node* tile(Graph& graph, Node* x, const Shape& repeats) {
  require(repeats.size() == x->shape.size(), "its repeats do not fit");
  for (int axis = 0; axis < x->rank(); ++axis) {
    if (repeats[axis] == 1) continue;
    Shape shape = x->shape;
    Shape spread = shape;
    spread.insert(spread.begin() + axis, repeats[axis]);
    x = graph.expand(insertAxis(graph, x, axis), spread);
    shape[axis] *= repeats[axis];
    x = graph.reshape(x, shape);
  }
  return x;
}

Node* rangeFrom(Graph& graph, const Node* start, const Node* limit, const Node* step) {
  constexpr double kLongest = 1 << 20;
  const double first = scalarOf(start);
  const double delta = scalarOf(step);
  const double count = std::max(std::ceil((scalarOf(limit) - first) / delta), 0.0);
  require(count <= kLongest && delta != 0 && std::abs(first) + std::abs(delta) * count < 0x1p31,
          "its range is out of bounds");
  std::vector<double> values(static_cast<size_t>(count), first);
  for (size_t i = 1; i < values.size(); ++i)
    values[i] = start->isFloat() ? static_cast<float>(values[i - 1] + delta) : values[i - 1] + delta;
  return graph.constant({std::ssize(values)}, values, start->type);
}

Node* pad(Graph& graph, Node* x, int axis, int64_t before, int64_t after, PadMode mode, double value) {
  const int size = x->size(axis);
  if (before < 0 || after < 0) {
    const int64_t start = std::max<int64_t>(-before, 0);
    const int64_t kept = size - start + std::min<int64_t>(after, 0);
    require(kept >= 0 && (mode == PadMode::Constant || std::max(before, after) <= 0), "its pads do not fit");
    return pad(graph, graph.slice(x, axis, static_cast<int>(start), static_cast<int>(kept)), axis,
               std::max<int64_t>(before, 0), std::max<int64_t>(after, 0), mode, value);
  }
  if (before == 0 && after == 0) return x;
  const auto margin = [&](int64_t amount, bool isBefore) {
    Shape shape = x->shape;
    shape[axis] = amount;
    if (mode == PadMode::Constant || amount == 0) return graph.expand(graph.scalar(value, x->type), shape);
    const int skipped = mode == PadMode::Reflect ? 1 : 0;
    require((mode == PadMode::Edge ? 1 : amount) <= size - skipped, "its pads do not fit");
    if (mode == PadMode::Edge) return graph.expand(graph.slice(x, axis, isBefore ? 0 : size - 1, 1), shape);
    const auto count = static_cast<int>(amount);
    if (mode == PadMode::Wrap) return graph.slice(x, axis, isBefore ? size - count : 0, count);
    return reversed(graph, graph.slice(x, axis, isBefore ? skipped : size - skipped - count, count), axis);
  };
  return graph.concat({margin(before, true), x, margin(after, false)}, axis);
}

Node* take(Graph& graph, Node* x, Node* indices, int axis) {
  const std::span<const int64_t> sizes = x->shape;
  const Shape shape = joinShapes({sizes.first(axis), indices->shape, sizes.subspan(axis + 1)});
  if (indices->isConstant() && indices->count() == 1 && !indices->isFloat()) {
    const int64_t index = integersOf(graph.reshape(indices, {}))[0];
    require(index >= -sizes[axis] && index < sizes[axis], "an index is out of range");
    return graph.reshape(graph.slice(x, axis, checkedAxis(index, x->size(axis)), 1), shape);
  }
  Shape picked = x->shape;
  picked[axis] = indices->count();
  return graph.reshape(
      graph.gather(x, graph.expand(alongAxis(graph, indices, axis, x->rank()), picked), axis), shape);
}

Node* gatherNd(Graph& graph, Node* x, Node* indices, int64_t batchAxes) {
  require(batchAxes >= 0 && batchAxes < std::min(x->rank(), indices->rank()) &&
              std::equal(x->shape.begin(), x->shape.begin() + batchAxes, indices->shape.begin()),
          "the indices do not fit");
  const auto first = static_cast<int>(batchAxes);
  Node* flat = flatIndices(graph, x, first, indices);
  const int last = indices->rank() - 1;
  const int rest = first + indices->size(last);
  const Shape picked{x->countOf(0, first), indices->countOf(first, last), x->countOf(rest, x->rank())};
  Node* rows = graph.gather(graph.reshape(x, {picked[0], x->countOf(first, rest), picked[2]}),
                            graph.expand(graph.reshape(flat, {picked[0], picked[1], 1}), picked), 1);
  return graph.reshape(
      rows, joinShapes({std::span(indices->shape).first(last), std::span(x->shape).subspan(rest)}));
}

// Each row of the result is one of x or one of the updates.
Node* scatterNd(Graph& graph, Node* x, Node* indices, Node* updates) {
  const std::vector<double> targets = flatIndices(graph, x, 0, indices)->values();
  const int last = indices->rank() - 1;
  const int rest = indices->size(last);
  require(updates->shape ==
              joinShapes({std::span(indices->shape).first(last), std::span(x->shape).subspan(rest)}),
          "its updates do not fit");
  const int64_t rows = x->countOf(0, rest);
  const int64_t length = x->countOf(rest, x->rank());
  graph.spend(rows);
  std::vector<double> sources(rows);
  std::iota(sources.begin(), sources.end(), 0);
  for (size_t i = 0; i < targets.size(); ++i)
    sources[static_cast<size_t>(targets[i])] = static_cast<double>(rows + i);
  Node* both = graph.concat(
      {graph.reshape(x, {rows, length}), graph.reshape(updates, {std::ssize(targets), length})}, 0);
  return graph.reshape(take(graph, both, graph.constant({rows}, sources, DataType::Int64), 0), x->shape);
}

Node* depthToSpace(Graph& graph, Node* x, int64_t block, bool isPixelShuffle) {
  checkBlock(x, block);
  const Shape& in = x->shape;
  const int64_t channels = in[1] / block / block;
  Node* blocks = isPixelShuffle
                     ? graph.transpose(graph.reshape(x, {in[0], channels, block, block, in[2], in[3]}),
                                       {0, 1, 4, 2, 5, 3})
                     : graph.transpose(graph.reshape(x, {in[0], block, block, channels, in[2], in[3]}),
                                       {0, 3, 4, 1, 5, 2});
  return graph.reshape(blocks, {in[0], channels, in[2] * block, in[3] * block});
}

Node* spaceToDepth(Graph& graph, Node* x, int64_t block) {
  checkBlock(x, block);
  const Shape& in = x->shape;
  Node* blocks = graph.reshape(x, {in[0], in[1], in[2] / block, block, in[3] / block, block});
  return graph.reshape(graph.transpose(blocks, {0, 3, 5, 1, 2, 4}),
                       {in[0], in[1] * block * block, in[2] / block, in[3] / block});
}

}  // namespace saccade::engine
