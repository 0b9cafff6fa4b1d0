#include "model/onnx/onnx.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/limits.h"

namespace saccade::onnx {
namespace {

template <class Element>
Tensor tensorOf(std::string name, DataType type, Shape shape, const std::vector<Element>& values) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(values.data());
  return {std::move(name), type, std::move(shape), {}, {bytes, bytes + values.size() * sizeof(Element)}};
}

size_t checkedCount(const Tensor& tensor) {
  const size_t count = elementCount(tensor.shape);
  if (typeSize(tensor.type) == 0 || tensor.data().size() != uint64_t{count} * typeSize(tensor.type)) {
    fail(ErrorKind::ModelLoad, "model-invalid",
         {"The data of tensor \"", tensor.name, "\" does not match its type and shape."});
  }
  return count;
}

template <class Stored>
std::vector<int64_t> readIntegers(const Tensor& tensor) {
  std::vector<int64_t> values(checkedCount(tensor));
  for (size_t i = 0; i < values.size(); ++i) {
    Stored value;
    std::memcpy(&value, tensor.data().data() + i * sizeof(Stored), sizeof(Stored));
    values[i] = value;  // NOLINT(bugprone-signed-char-misuse)
  }
  return values;
}

}  // namespace

std::vector<float> Tensor::floats() const {
  std::vector<float> values(checkedCount(*this));
  widenToFloat(data(), type, {}, values);
  return values;
}

std::vector<int64_t> Tensor::ints() const {
  switch (type) {
    case DataType::Int64: return readIntegers<int64_t>(*this);
    case DataType::Int32: return readIntegers<int32_t>(*this);
    case DataType::Int16: return readIntegers<int16_t>(*this);
    case DataType::Uint16: return readIntegers<uint16_t>(*this);
    case DataType::Int8: return readIntegers<int8_t>(*this);
    case DataType::Uint8:
    case DataType::Bool: return readIntegers<uint8_t>(*this);
    default: fail(ErrorKind::ModelLoad, "model-invalid", {"Tensor \"", name, "\" should hold integers."});
  }
}

Tensor Tensor::of(std::string name, Shape shape, const std::vector<float>& values) {
  return tensorOf(std::move(name), DataType::Float32, std::move(shape), values);
}

Tensor Tensor::of(std::string name, Shape shape, const std::vector<int64_t>& values) {
  return tensorOf(std::move(name), DataType::Int64, std::move(shape), values);
}

Attribute Attribute::ofInt(std::string name, int64_t value) {
  return {.name = std::move(name), .kind = Kind::Int, .ints = {value}};
}

Attribute Attribute::ofInts(std::string name, std::vector<int64_t> values) {
  return {.name = std::move(name), .kind = Kind::Ints, .ints = std::move(values)};
}

Attribute Attribute::ofFloat(std::string name, float value) {
  return {.name = std::move(name), .kind = Kind::Float, .floats = {value}};
}

Attribute Attribute::ofText(std::string name, std::string value) {
  return {.name = std::move(name), .kind = Kind::String, .text = std::move(value)};
}

Attribute Attribute::ofTensor(std::string name, Tensor value) {
  return {.name = std::move(name), .kind = Kind::Tensor, .tensors = {std::move(value)}};
}

const Attribute* Node::attribute(std::string_view key) const {
  const auto found = std::ranges::find(attributes, key, &Attribute::name);
  return found == attributes.end() ? nullptr : &*found;
}

int64_t Node::intOr(std::string_view key, int64_t fallback) const {
  const Attribute* found = attribute(key);
  if (found == nullptr) return fallback;
  return found->ints.empty() ? 0 : found->ints.back();  // some writers leave out a zero
}

float Node::floatOr(std::string_view key, float fallback) const {
  const Attribute* found = attribute(key);
  if (found == nullptr) return fallback;
  return found->floats.empty() ? 0 : found->floats.back();
}

std::string Node::textOr(std::string_view key, std::string_view fallback) const {
  const Attribute* found = attribute(key);
  return found == nullptr ? std::string(fallback) : found->text;
}

std::vector<int64_t> Node::intsOr(std::string_view key, std::vector<int64_t> fallback) const {
  const Attribute* found = attribute(key);
  if (found == nullptr) return fallback;
  return found->ints;
}

const Node* Graph::producerOf(std::string_view value) const {
  if (value.empty()) return nullptr;
  for (const Node& node : nodes) {
    if (std::ranges::find(node.outputs, value) != node.outputs.end()) return &node;
  }
  return nullptr;
}

Producers::Producers(const Graph& graph) {
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    for (const std::string& output : graph.nodes[index].outputs) indices_.emplace(output, index);
  }
  indices_.erase("");
}

Constants::Constants(const Graph& graph) {
  for (const Tensor& tensor : graph.initializers) tensors_.emplace(tensor.name, &tensor);
  for (const Node& node : graph.nodes) {
    const Attribute* held =
        node.op == "Constant" && !node.outputs.empty() ? node.attribute("value") : nullptr;
    if (held != nullptr && !held->tensors.empty()) tensors_.emplace(node.outputs[0], held->tensors.data());
  }
}

const Tensor* Constants::find(std::string_view value) const {
  const auto found = tensors_.find(value);
  return found == tensors_.end() || value.empty() ? nullptr : found->second;
}

const Tensor* Constants::findSmall(std::string_view value) const {
  const Tensor* tensor = find(value);
  const size_t size = tensor != nullptr ? tensor->data().size() : 0;
  return size > 0 && size <= limits::kTensorAxes * sizeof(int64_t) ? tensor : nullptr;
}

int64_t Model::opset() const {
  const auto found = std::ranges::find(opsets, std::string_view(), &Opset::domain);
  return found == opsets.end() ? 0 : found->version;
}

}  // namespace saccade::onnx
