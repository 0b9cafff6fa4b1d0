#include "engine/import/onnx/call.h"

#include <algorithm>

namespace saccade::engine::from_onnx {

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
  require(input(index)->isFloat(), "its input is no float");
  return input(index);
}

std::vector<Node*> Call::allInputs() {
  std::vector<Node*> all{input(0)};
  for (size_t i = 1; i < inputCount(); ++i) all.push_back(input(i));
  return all;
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

DataType Call::type(std::string_view name, DataType fallback) {
  const int64_t number = integer(name, 0);
  require(number >= 0 && number <= INT32_MAX, "it names an unknown type");
  return number == 0 ? fallback : static_cast<DataType>(number);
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

}  // namespace saccade::engine::from_onnx
