#include "engine/graph/node.h"

#include "engine/unsupported.h"

namespace saccade::engine {

Node::Node(Operation operation, Shape shape, std::vector<Node*> inputs, DataType type)
    : operation(std::move(operation)), shape(std::move(shape)), inputs(std::move(inputs)), type(type) {}
[[gnu::noinline]] Node::Node(const Node& other) = default;
[[gnu::noinline]] Node::Node(Node&& other) noexcept = default;
[[gnu::noinline]] Node& Node::operator=(Node&& other) noexcept = default;
[[gnu::noinline]] Node::~Node() = default;

op::Layer* Node::layer() {
  return is<op::Conv>() ? static_cast<op::Layer*>(as<op::Conv>()) : as<op::Dense>();
}

bool Node::applies(Activation::Kind kind) const {
  return is<op::Unary>() && as<op::Unary>()->activation.kind == kind;
}

bool Node::applies(Arithmetic arithmetic) const {
  const auto* binary = as<op::Binary>();
  return binary != nullptr && binary->arithmetic == arithmetic &&
         binary->activation.kind == Activation::Kind::None;
}

int Node::countOf(int fromAxis, int toAxis) const {
  int product = 1;
  for (int axis = fromAxis; axis < toAxis; ++axis) product *= size(axis);
  return product;
}

std::optional<double> Node::uniformValue() const {
  if (!isConstant() || constant().distinct().layout.count() != 1) return std::nullopt;
  return constant().at(0);
}

const Constant& Node::constant() const {
  require(isConstant(), "an input that must be constant is computed");
  return *as<Constant>();
}

std::vector<double> Node::values() const {
  constexpr int kMostValues = 1 << 25;
  require(count() <= kMostValues, "the graph computes too many constants");
  return constant().values();
}

std::vector<float> Node::floats() const { return constant().floats(); }

Layout viewThrough(const Node& node, const Layout& layout) {
  if (const auto* transpose = node.as<op::Transpose>()) return layout.transposed(transpose->permutation);
  if (const auto* slice = node.as<op::Slice>())
    return layout.sliced(slice->axis, slice->start, node.size(slice->axis), slice->step);
  return layout.broadcast(node.shape);
}

}  // namespace saccade::engine
