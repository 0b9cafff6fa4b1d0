#include "engine/graph/graph.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/limits.h"
#include "base/order.h"
#include "engine/network.h"

namespace saccade::engine {
namespace {

// Far above any convolutional vision network. They bound the time and memory that planning takes.
constexpr int kMostNodes = 20'000;
constexpr int kMostEdges = 3 * kMostNodes;
constexpr int64_t kMostElements = int64_t{1} << 25;  // that are read or computed, apart from filters

constexpr double kLargestExactInteger = 0x1p24;

void checkShape(const Shape& shape) {
  require(shape.size() <= kMaxRank, "a tensor has too many axes");
  uint64_t count = 1;
  for (const int64_t size : shape) {
    require(size >= 0, "a size is negative");
    checkFloatCount(size, "One tensor");
    count *= std::max<int64_t>(size, 1);
    checkFloatCount(count, "One tensor");
  }
}

// The bound on an integer that is computed from the image. Those begin as the indices of a TopK.
double largestInteger(const Node& node) {
  if (node.op == Op::TopIndices) return node.inputs[0]->size(node.axis);
  if (node.op != Op::Binary) return node.inputs[0]->largest;
  const bool divides = node.arithmetic == Arithmetic::Quotient || node.arithmetic == Arithmetic::Remainder;
  const auto boundOf = [&](const Node* operand, double least) {
    if (least == 0 && !operand->isConstant()) return operand->largest;
    const auto [lowest, highest] = std::ranges::minmax(operand->values());
    require(lowest >= least && highest <= kLargestExactInteger, "an integer is out of range");
    return highest;
  };
  const double a = boundOf(node.inputs[0], 0);
  const double b = boundOf(node.inputs[1], divides ? 1 : 0);
  if (divides) return a;
  require(node.arithmetic == Arithmetic::Add || node.arithmetic == Arithmetic::Multiply,
          "it does such arithmetic only on floats");
  return node.arithmetic == Arithmetic::Add ? a + b : a * b;
}

}  // namespace

void refuse(std::initializer_list<TextPart> reason) { throw Unsupported(concat(reason)); }

void require(bool holds, const char* otherwise) {
  if (!holds) refuse({otherwise});
}

void checkFloatCount(uint64_t floats, const char* what) {
  if (floats <= limits::kTensorBytes / sizeof(float)) return;
  fail(ErrorKind::ModelLoad, "model-too-large",
       {what, " of this model would be past the limit of ", limits::kTensorBytes,
        " bytes. Use a smaller model or input size."});
}

int Node::countOf(int fromAxis, int toAxis) const {
  int product = 1;
  for (int along = fromAxis; along < toAxis; ++along) product *= size(along);
  return product;
}

std::vector<double> Node::values() const {
  require(isConstant(), "an input that must be constant is computed from the image");
  require(count() <= kMostElements, "the graph computes too many constants");
  if (stored == nullptr) return folded;
  if (isInteger) {
    const auto integers = stored->ints();
    return {integers.begin(), integers.end()};
  }
  const auto reals = stored->floats();
  return {reals.begin(), reals.end()};
}

std::vector<float> Node::floats() const {
  if (stored != nullptr) return stored->floats();
  const auto exact = values();
  return {exact.begin(), exact.end()};
}

Shape broadcastShapes(const Shape& a, const Shape& b) {
  Shape shape = a.size() > b.size() ? a : b;
  const Shape& shorter = a.size() > b.size() ? b : a;
  for (size_t axis = 0; axis < shorter.size(); ++axis) {
    int64_t& size = shape[shape.size() - shorter.size() + axis];
    if (size == 1) size = shorter[axis];
    if (shorter[axis] != 1 && shorter[axis] != size)
      refuse({"the shapes ", a, " and ", b, " do not broadcast"});
  }
  return shape;
}

Layout viewThrough(const Node& node, const Layout& layout) {
  if (node.op == Op::Transpose) return layout.transposed(node.permutation);
  if (node.op == Op::Slice) return layout.sliced(node.axis, node.start, node.size(node.axis), node.step);
  return layout.broadcast(node.shape);
}

Node* Graph::add(Node node) {
  edges_ += std::ssize(node.inputs);
  require(size() < kMostNodes && edges_ <= kMostEdges, "the graph has too many nodes");
  checkShape(node.shape);
  const bool folds =
      node.op != Op::Input && node.stored == nullptr && std::ranges::all_of(node.inputs, &Node::isConstant);
  elements_ += (folds ? node.count() : 0) + std::ssize(node.conv.bias) +
               2 * (std::ssize(node.rows) + std::ssize(node.columns));
  for (const Node* operand : node.inputs) elements_ += operand->isConstant() ? operand->count() : 0;
  require(elements_ <= kMostElements, "the graph computes too many constants");
  if (folds) {
    if (auto values = fold(node)) {
      node = {.shape = std::move(node.shape), .isInteger = node.isInteger, .folded = std::move(*values)};
    }
  }
  if (!node.isConstant()) {
    const auto isEmpty = [](const Node* tensor) { return tensor->count() == 0; };
    require(!isEmpty(&node) && std::ranges::none_of(node.inputs, isEmpty), "a tensor is empty");
    if (node.isInteger) node.largest = largestInteger(node);
    require(node.largest <= kLargestExactInteger, "an integer is out of range");
  }
  node.name = naming;
  node.id = size();
  return &nodes_.emplace_back(std::move(node));
}

Node* Graph::constant(Shape shape, std::vector<double> values, bool isInteger) {
  return add({.shape = std::move(shape), .isInteger = isInteger, .folded = std::move(values)});
}

Node* Graph::reshape(Node* x, Shape shape) {
  if (shape == x->shape) return x;
  checkShape(shape);
  Node node{.op = Op::Reshape, .shape = std::move(shape), .inputs = {x}, .isInteger = x->isInteger};
  if (node.count() != x->count()) refuse({"the shape ", x->shape, " cannot become ", node.shape});
  if (x->stored == nullptr) return add(std::move(node));
  Node* alias = add({.shape = std::move(node.shape), .isInteger = x->isInteger, .stored = x->stored});
  alias->name = x->name;
  return alias;
}

Node* Graph::transpose(Node* x, Shape permutation) {
  require(permutation.size() == x->shape.size(), "the permutation does not fit");
  Shape shape;
  for (const int64_t axis : permutation) {
    require(axis >= 0 && axis < x->rank() && std::ranges::count(permutation, axis) == 1,
            "the permutation does not fit");
    shape.push_back(x->shape[axis]);
  }
  return add({.op = Op::Transpose,
              .shape = shape,
              .inputs = {x},
              .isInteger = x->isInteger,
              .permutation = std::move(permutation)});
}

Node* Graph::slice(Node* x, int axis, int start, int size, int step) {
  if (size == x->size(axis) && step == 1) return x;
  Shape shape = x->shape;
  shape[axis] = size;
  if (size == 0) return constant(shape, {}, x->isInteger);
  return add({.op = Op::Slice,
              .shape = shape,
              .inputs = {x},
              .isInteger = x->isInteger,
              .axis = axis,
              .start = start,
              .step = step});
}

Node* Graph::expand(Node* x, Shape shape) {
  shape = broadcastShapes(x->shape, shape);
  return shape == x->shape
             ? x
             : add({.op = Op::Expand, .shape = shape, .inputs = {x}, .isInteger = x->isInteger});
}

Node* Graph::concat(std::vector<Node*> parts, int axis) {
  Shape shape = parts[0]->shape;
  const bool isInteger = parts[0]->isInteger;
  int64_t total = 0;
  for (const Node* part : parts) {
    require(part->shape.size() == shape.size() && part->isInteger == isInteger,
            "the parts do not fit together");
    shape[axis] = part->shape[axis];
    require(part->shape == shape, "the parts do not fit together");
    total += shape[axis];
  }
  if (total > 0) std::erase_if(parts, [&](const Node* part) { return part->size(axis) == 0; });
  if (parts.size() == 1) return parts[0];
  require(!isInteger || std::ranges::all_of(parts, &Node::isConstant), "it joins computed integers");
  shape[axis] = total;
  return add(
      {.op = Op::Concat, .shape = shape, .inputs = std::move(parts), .isInteger = isInteger, .axis = axis});
}

Node* Graph::unary(Activation activation, Node* x) {
  require(!x->isInteger, "its input is no float");
  return add({.op = Op::Unary, .shape = x->shape, .inputs = {x}, .activation = activation});
}

Node* Graph::binary(Arithmetic arithmetic, Node* a, Node* b) {
  require(a->isInteger == b->isInteger, "it mixes integers and floats");
  return add({.op = Op::Binary,
              .shape = broadcastShapes(a->shape, b->shape),
              .inputs = {a, b},
              .isInteger = a->isInteger,
              .arithmetic = arithmetic});
}

Node* Graph::reduce(Reduction reduction, Node* x, int axis) {
  Shape shape = x->shape;
  shape[axis] = 1;
  return add({.op = Op::Reduce, .shape = shape, .inputs = {x}, .axis = axis, .reduction = reduction});
}

Node* Graph::gather(Node* x, Node* indices, int axis) {
  require(indices->isInteger && indices->rank() == x->rank(), "the indices do not fit");
  require(!x->isInteger || !x->isConstant() || indices->isConstant(),
          "it looks up integers by computed indices");
  for (int other = 0; other < x->rank(); ++other) {
    require(other == axis || indices->size(other) <= x->size(other), "the indices do not fit");
    if (other != axis) x = slice(x, other, 0, indices->size(other));
  }
  if (indices->isConstant()) {
    for (const double index : indices->values()) {
      require(index >= -x->size(axis) && index < x->size(axis) && std::abs(index) <= kLargestExactInteger,
              "an index is out of range");
    }
  }
  return add({.op = Op::Gather,
              .shape = indices->shape,
              .inputs = {x, indices},
              .isInteger = x->isInteger,
              .axis = axis});
}

Node* Graph::matMul(Node* a, Node* b) {
  require(a->rank() >= 2 && b->rank() >= 2 && a->shape.back() == b->shape[b->rank() - 2],
          "the matrices do not fit");
  Shape shape =
      broadcastShapes({a->shape.begin(), a->shape.end() - 2}, {b->shape.begin(), b->shape.end() - 2});
  shape.push_back(a->shape[a->rank() - 2]);
  shape.push_back(b->shape.back());
  return add({.op = Op::MatMul, .shape = shape, .inputs = {a, b}});
}

std::vector<Node*> Graph::sorted() {
  std::vector<size_t> roots(outputs.size());
  std::ranges::transform(outputs, roots.begin(), &Node::id);
  const std::vector<size_t> ids = inputsFirst(nodes_.size(), roots, [&](size_t id, const auto& visit) {
    if (const Node* gate = nodes_[id].conv.gate) visit(gate->id);
    for (const Node* operand : nodes_[id].inputs) visit(operand->id);
  });
  std::vector<Node*> order(ids.size());
  std::ranges::transform(ids, order.begin(), [&](size_t id) { return &nodes_[id]; });
  return order;
}

}  // namespace saccade::engine
