#include "engine/import/call.h"

#include <algorithm>

namespace saccade::engine {

using AttributeKind = onnx::Attribute::Kind;

Call::Call(Graph& graph, const onnx::Node& node, std::vector<Node*> inputs, int64_t opset)
    : graph(graph),
      opset(opset),
      node_(node),
      inputs_(std::move(inputs)),
      inputsRead_(inputs_.size()),
      attributesRead_(node.attributes.size()) {}

Node* Call::optionalInput(size_t index) {
  if (index >= inputs_.size()) return nullptr;
  inputsRead_[index] = 1;
  return inputs_[index];
}

Node* Call::input(size_t index) {
  Node* found = optionalInput(index);
  require(found != nullptr, "an input is missing");
  return found;
}

Node* Call::floatInput(size_t index) {
  require(!input(index)->isInteger, "its input is no float");
  return input(index);
}

Node* Call::image() {
  require(floatInput(0)->rank() == 4 && input(0)->count() > 0, "its input does not have two spatial axes");
  return input(0);
}

const onnx::Attribute* Call::attribute(std::string_view name, AttributeKind kind) {
  const onnx::Attribute* found = node_.attribute(name);
  if (found == nullptr) return nullptr;
  if (found->kind != kind) refuse({"its attribute ", name, " has an unexpected type"});
  attributesRead_[found - node_.attributes.data()] = 1;
  return found;
}

int64_t Call::integer(std::string_view name, int64_t fallback) {
  attribute(name, AttributeKind::Int);
  return node_.intOr(name, fallback);
}

bool Call::flag(std::string_view name, bool fallback) {
  const int64_t value = integer(name, fallback ? 1 : 0);
  if (value != 0 && value != 1) refuse({"its attribute ", name, " is neither 0 nor 1"});
  return value == 1;
}

float Call::real(std::string_view name, float fallback) {
  attribute(name, AttributeKind::Float);
  return node_.floatOr(name, fallback);
}

std::string_view Call::text(std::string_view name, std::string_view fallback) {
  const onnx::Attribute* found = attribute(name, AttributeKind::String);
  return found != nullptr ? found->text : fallback;
}

Shape Call::integers(std::string_view name, Shape fallback) {
  attribute(name, AttributeKind::Ints);
  return node_.intsOr(name, std::move(fallback));
}

int Call::axis(int64_t fallback, int rank) { return checkedAxis(integer("axis", fallback), rank); }

std::optional<Shape> Call::list(std::string_view name, size_t index) {
  if (const onnx::Attribute* found = attribute(name, AttributeKind::Ints)) return found->ints;
  if (const Node* found = optionalInput(index)) return integersOf(found);
  return std::nullopt;
}

void Call::expect(std::string_view name, int64_t only) {
  if (integer(name, only) != only) refuse({"its attribute ", name, " is not ", only});
}

void Call::checkAllUnderstood() const {
  for (size_t i = 0; i < attributesRead_.size(); ++i) {
    if (attributesRead_[i] == 0) refuse({"it has the attribute ", node_.attributes[i].name});
  }
  for (size_t i = 0; i < inputs_.size(); ++i)
    require(inputs_[i] == nullptr || inputsRead_[i] != 0, "it has too many inputs");
}

int checkedAxis(int64_t axis, int rank) {
  require(axis >= -rank && axis < rank, "an axis is out of range");
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Shape integersOf(const Node* constant) {
  constexpr int kLongest = 1024;
  require(constant->isInteger && constant->rank() <= 1 && constant->count() <= kLongest,
          "an input is no short list of integers");
  Shape integers;
  // Slices mark an open end by the largest integer, which a double rounds up to one too large.
  for (const double value : constant->values())
    integers.push_back(static_cast<int64_t>(std::clamp(value, -0x1p60, 0x1p60)));
  return integers;
}

double scalarOf(const Node* constant) {
  require(constant->count() == 1, "an input is no single number");
  return constant->values()[0];
}

Node* storedConstant(Graph& graph, const onnx::Tensor& tensor) {
  using enum DataType;
  const bool isInteger = tensor.type == Int64 || tensor.type == Int32 || tensor.type == Bool;
  if (!isInteger && tensor.type != Float32 && tensor.type != Float16)
    refuse({"it reads ", typeName(tensor.type), " data"});
  Node* node = graph.add({.shape = tensor.shape, .isInteger = isInteger, .stored = &tensor});
  require(tensor.data().size() == uint64_t{typeSize(tensor.type)} * node->count(),
          "a tensor's data does not match its shape");
  return node;
}

}  // namespace saccade::engine
