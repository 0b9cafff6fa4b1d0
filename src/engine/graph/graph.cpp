#include "engine/graph/graph.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/order.h"

namespace saccade::engine {
namespace {

// Far above any vision network. They bound the time and memory that planning takes.
constexpr int kMostNodes = 100'000;
constexpr int kMostEdges = 3 * kMostNodes;
constexpr int64_t kMostElements = int64_t{1} << 25;  // that are read or computed, apart from weights

// What folding a node, or inferring its range, reads and writes.
int64_t elementsTouched(const Node& node, bool folds) {
  const bool staysLazy =
      node.isView() || (node.is<op::Reshape>() && folds && node.inputs[0]->constant().reshaped(node.shape));
  if (staysLazy) return 0;
  int64_t count = folds ? node.count() : 0;
  if (folds && node.is<op::Gather>()) return count;
  for (const Node* operand : node.inputs) {
    if (operand->isConstant() && (folds || !operand->isFloat()))
      count += folds ? operand->count() : operand->constant().distinct().layout.count();
  }
  return count;
}

const Shape* permutationOf(const Node* node) {
  return node->is<op::Transpose>() ? &node->as<op::Transpose>()->permutation : nullptr;
}

}  // namespace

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

Shape inverseOf(const Shape& permutation) {
  Shape inverse(permutation.size());
  for (size_t axis = 0; axis < permutation.size(); ++axis) inverse[permutation[axis]] = axis;
  return inverse;
}

Shape matrixTranspose(int rank) {
  require(rank >= 2, "a matrix has too few axes");
  Shape permutation(rank);
  std::iota(permutation.begin(), permutation.end(), 0);
  std::swap(permutation[rank - 2], permutation[rank - 1]);
  return permutation;
}

void Graph::spend(int64_t elements) {
  elements_ += elements;
  require(elements_ <= kMostElements, "the graph computes too many constants");
}

Node* Graph::add(Node node) {
  edges_ += std::ssize(node.inputs);
  require(size() < kMostNodes && edges_ <= kMostEdges, "the graph has too many nodes");
  checkShape(node.shape);
  const bool folds = !node.inputs.empty() && std::ranges::all_of(node.inputs, &Node::isConstant);
  spend(elementsTouched(node, folds));
  std::optional<Constant> folded = folds ? fold(node) : std::nullopt;
  require(folded || node.isConstant() || !mustFold,
          "it follows a selection whose size depends on the values");
  if (!folded && node.count() == 0 && !node.inputs.empty()) folded = Constant::of(node.shape, {}, node.type);
  if (folded) node = Node(std::move(*folded), std::move(node.shape), {}, node.type);
  if (!node.isConstant()) {
    const auto isEmpty = [](const Node* tensor) { return tensor->count() == 0; };
    require(!isEmpty(&node) && std::ranges::none_of(node.inputs, isEmpty), "a tensor is empty");
    inferValues(node);
  }
  node.name = naming;
  node.id = size();
  return &nodes_.emplace_back(std::move(node));
}

Node* Graph::constant(const Shape& shape, const std::vector<double>& values, DataType type) {
  checkShape(shape);
  spend(std::ssize(values));
  return add({Constant::of(shape, values, type), shape, {}, type});
}

Node* Graph::stored(Shape shape, DataType type, Bytes bytes) {
  if (typeSize(type) == 0 || type == DataType::Uint32 || type == DataType::Uint64)
    refuse({"it reads ", typeName(type), " data"});
  checkShape(shape);
  const Constant view{bytes.data(), type, Layout::rowMajor(shape)};
  require(bytes.size() == uint64_t{typeSize(type)} * view.layout.count(),
          "a tensor's data does not match its shape");
  const bool isFloat = type == DataType::Float16 || type == DataType::Float64;
  return add({view, std::move(shape), {}, isFloat ? DataType::Float32 : type});
}

Node* Graph::reshape(Node* x, Shape shape) {
  if (x->is<op::Reshape>() && x->type == x->inputs[0]->type) x = x->inputs[0];
  if (shape == x->shape) return x;
  checkShape(shape);
  Node node(op::Reshape{}, std::move(shape), {x}, x->type);
  if (node.count() != x->count()) refuse({"the shape ", x->shape, " cannot become ", node.shape});
  return add(std::move(node));
}

Node* Graph::transpose(Node* x, Shape permutation) {
  require(permutation.size() == x->shape.size(), "the permutation does not fit");
  Shape shape;
  for (const int64_t axis : permutation) {
    require(axis >= 0 && axis < x->rank() && std::ranges::count(permutation, axis) == 1,
            "the permutation does not fit");
    shape.push_back(x->shape[axis]);
  }
  if (const Shape* earlier = permutationOf(x)) {
    for (int64_t& axis : permutation) axis = (*earlier)[axis];
    x = x->inputs[0];
  }
  if (std::ranges::is_sorted(permutation)) return x;
  return add({op::Transpose{std::move(permutation)}, shape, {x}, x->type});
}

Node* Graph::beforeTranspose(Node* x, int axis, const auto& build) {
  const Shape* permutation = permutationOf(x);
  if (permutation == nullptr) return build(x, axis);
  return transpose(build(x->inputs[0], static_cast<int>((*permutation)[axis])), *permutation);
}

Node* Graph::untransposed(Node* x, const Shape& permutation) {
  Shape shape = x->shape;
  shape.insert(shape.begin(), permutation.size() - shape.size(), 1);
  return transpose(reshape(x, shape), inverseOf(permutation));
}

Node* Graph::slice(Node* x, int axis, int start, int size, int step) {
  if (size == x->size(axis) && step == 1) return x;
  return beforeTranspose(x, axis, [&](Node* in, int along) {
    Shape shape = in->shape;
    shape[along] = size;
    return add({op::Slice{along, size > 0 ? start : 0, step}, shape, {in}, in->type});
  });
}

Node* Graph::expand(Node* x, Shape shape) {
  shape = broadcastShapes(x->shape, shape);
  return shape == x->shape ? x : add({op::Expand{}, shape, {x}, x->type});
}

Node* Graph::concat(std::vector<Node*> parts, int axis) {
  Shape shape = parts[0]->shape;
  const DataType type = parts[0]->type;
  int64_t total = 0;
  for (const Node* part : parts) {
    require(part->shape.size() == shape.size() && part->type == type, "the parts do not fit together");
    shape[axis] = part->shape[axis];
    require(part->shape == shape, "the parts do not fit together");
    total += shape[axis];
  }
  if (total > 0) std::erase_if(parts, [&](const Node* part) { return part->size(axis) == 0; });
  if (parts.size() == 1) return parts[0];
  const auto computed = std::ranges::find_if_not(parts, &Node::isConstant);
  const Shape* permutation = computed != parts.end() ? permutationOf(*computed) : nullptr;
  const auto agrees = [&](const Node* part) {
    return part->isConstant() || (permutationOf(part) != nullptr && *permutationOf(part) == *permutation);
  };
  if (permutation != nullptr && std::ranges::all_of(parts, agrees)) {
    for (Node*& part : parts) part = untransposed(part, *permutation);
    return transpose(concat(std::move(parts), static_cast<int>((*permutation)[axis])), *permutation);
  }
  shape[axis] = total;
  return add({op::Concat{axis}, shape, std::move(parts), type});
}

Node* Graph::cast(Node* x, DataType type) {
  if (type == DataType::Float16 || type == DataType::Float64) type = DataType::Float32;
  if (type == x->type) return x;
  if (type == DataType::Bool) return binary(Arithmetic::Equal, binary(Arithmetic::Equal, x, 0.), 0.);
  if (type != DataType::Float32) {
    const Range allowed = rangeOf(type);
    require(std::isfinite(allowed.high), "it casts to a type other than float, integer or bool");
    if (x->isFloat()) x = unary({Activation::Kind::Truncate}, x);
    // Narrow types would wrap around. What a float out of a wide type's range becomes is not defined.
    const bool isUndefined = x->isFloat() && !x->isConstant() && typeSize(type) >= sizeof(int32_t);
    if (!isUndefined && !rangeOf(x->type).isWithin(allowed)) {
      Node whole = *x;
      whole.type = DataType::Int64;
      spend(x->isConstant() ? x->count() : 0);
      require(rangeOf(whole).isWithin(allowed), "an integer may be out of range");
    }
  }
  return add({op::Reshape{}, x->shape, {x}, type});
}

Node* Graph::unary(Activation activation, Node* x) {
  using enum Activation::Kind;
  require(x->isFloat() || activation.kind == Abs || activation.kind == Sign, "its input is no float");
  return beforeTranspose(x, 0, [&](Node* in, int /*axis*/) {
    return add({op::Unary{std::move(activation)}, in->shape, {in}, in->type});
  });
}

Node* Graph::binary(Arithmetic arithmetic, Node* a, Node* b) {
  using enum Arithmetic;
  const bool masks = arithmetic == KeepIf || arithmetic == KeepUnless;
  require(masks || a->type == b->type, "it mixes types");
  require(a->isFloat() || (arithmetic != Divide && arithmetic != Power), "its input is no float");
  const bool compares = arithmetic == Equal || arithmetic == Less || arithmetic == LessOrEqual;
  const DataType type = compares ? DataType::Bool : a->type;
  const Shape shape = broadcastShapes(a->shape, b->shape);
  for (const auto& [whole, other] : {std::pair(a, b), std::pair(b, a)}) {
    const Shape* permutation = permutationOf(whole);
    if (permutation == nullptr || whole->shape != shape) continue;
    const Shape* others = permutationOf(other);
    if (others != nullptr ? *others != *permutation : !other->isConstant() && other->shape == shape) continue;
    const std::vector operands{untransposed(a, *permutation), untransposed(b, *permutation)};
    return transpose(add({op::Binary{arithmetic}, whole->inputs[0]->shape, operands, type}), *permutation);
  }
  return add({op::Binary{arithmetic}, shape, {a, b}, type});
}

Node* Graph::softmax(Node* x, int axis) {
  require(x->isFloat(), "its input is no float");
  return beforeTranspose(x, axis,
                         [&](Node* in, int along) { return add({op::Softmax{along}, in->shape, {in}}); });
}

Node* Graph::normalize(Node* x, int axis, float epsilon, bool subtractsMean) {
  require(x->isFloat(), "its input is no float");
  spend(2 * int64_t{x->size(axis)});
  return beforeTranspose(x, axis, [&](Node* in, int along) {
    const size_t length = in->size(along);
    return add({op::Normalize{along, epsilon, subtractsMean, std::vector<float>(length, 1),
                              std::vector<float>(length)},
                in->shape,
                {in}});
  });
}

Node* Graph::reduce(Reduction reduction, Node* x, int axis) {
  require(x->isFloat() || reduction != Reduction::Mean, "its input is no float");
  if (x->size(axis) == 1) return x;
  require(x->size(axis) > 0 || x->isFloat() || reduction == Reduction::Sum, "a tensor is empty");
  return beforeTranspose(x, axis, [&](Node* in, int along) {
    Shape shape = in->shape;
    shape[along] = 1;
    return add({op::Reduce{along, reduction}, shape, {in}, in->type});
  });
}

Node* Graph::topIndices(Node* x, int axis, int64_t count) {
  require(count <= x->size(axis), "its count does not fit");
  Shape shape = x->shape;
  shape[axis] = count;
  return add({op::TopIndices{axis}, shape, {x}, DataType::Int64});
}

Node* Graph::gather(Node* x, Node* indices, int axis) {
  require(!indices->isFloat() && indices->rank() == x->rank(), "the indices do not fit");
  for (int other = 0; other < x->rank(); ++other) {
    require(other == axis || indices->size(other) <= x->size(other), "the indices do not fit");
    if (other != axis) x = slice(x, other, 0, indices->size(other));
  }
  if (indices->isConstant()) {
    const double length = std::min(x->size(axis), 1 << 24);
    spend(indices->constant().distinct().layout.count());
    require(rangeOf(*indices).isWithin({-length, length - 1}), "an index is out of range");
  }
  return add({op::Gather{axis}, indices->shape, {x, indices}, x->type});
}

Node* Graph::matMul(Node* a, Node* b) {
  require(a->isFloat() && b->isFloat(), "its input is no float");
  require(a->rank() >= 2 && b->rank() >= 2 && a->shape.back() == b->shape[b->rank() - 2],
          "the matrices do not fit");
  Shape shape =
      broadcastShapes({a->shape.begin(), a->shape.end() - 2}, {b->shape.begin(), b->shape.end() - 2});
  shape.push_back(a->shape[a->rank() - 2]);
  shape.push_back(b->shape.back());
  // Converters from ONNX to TFLite may turn a matrix's rows, or columns, into a batch of single ones.
  for (int axis = 0; a->rank() == b->rank() && axis < a->rank() - 2; ++axis) {
    const bool isOfRows = b->size(axis) == 1;
    const int line = a->rank() - (isOfRows ? 2 : 1);
    if (a->size(axis) == b->size(axis) || shape[line] != 1 || shape[axis] == 0) continue;
    Shape swap(shape.size());
    std::iota(swap.begin(), swap.end(), 0);
    std::swap(swap[axis], swap[line]);
    return transpose(isOfRows ? matMul(transpose(a, swap), b) : matMul(a, transpose(b, swap)), swap);
  }
  return add({op::MatMul{}, shape, {a, b}});
}

std::vector<Node*> Graph::sorted() {
  std::vector<size_t> roots(outputs.size());
  std::ranges::transform(outputs, roots.begin(), &Node::id);
  const std::vector<size_t> ids = inputsFirst(nodes_.size(), roots, [&](size_t id, const auto& visit) {
    for (const Node* operand : nodes_[id].inputs) visit(operand->id);
  });
  std::vector<Node*> order(ids.size());
  std::ranges::transform(ids, order.begin(), [&](size_t id) { return &nodes_[id]; });
  return order;
}

}  // namespace saccade::engine
