#include "graph_writer.h"

#include <algorithm>

namespace saccade::fuzz {

using onnx::Attribute;

GraphWriter::GraphWriter(Choices& choices, const Shape& input) : choices(choices) {
  model.irVersion = 8;
  model.opsets = {{"", choices.pick({17, 9, 10, 11, 12, 13, 18, 19, 21, 23, 24, 27})}, {"com.microsoft", 1}};
  model.graph.inputs = {{"x", DataType::Float32, input}};
}

std::string GraphWriter::node(std::string_view op, Names inputs) {
  model.graph.nodes.push_back({std::string(op), std::move(inputs)});
  return addOutput();
}

void GraphWriter::set(const std::string& name, int64_t value) {
  last().attributes.push_back(Attribute::ofInt(name, choices.mostly(value)));
}

void GraphWriter::set(const std::string& name, const Shape& values) {
  last().attributes.push_back(Attribute::ofInts(name, choices.mostly(values)));
}

void GraphWriter::text(const char* name, const char* words) {
  last().attributes.push_back(Attribute::ofText(name, choices.word(words)));
}

void GraphWriter::real(const char* name, float value) {
  last().attributes.push_back(Attribute::ofFloat(name, value));
}

void GraphWriter::maybe(const char* flag) {
  if (choices.coin()) set(flag, choices.below(2));
}

void GraphWriter::list(const char* name, int since, const Shape& numbers) {
  opset() >= since ? add(ints(numbers)) : set(name, numbers);
}

void GraphWriter::real(const char* name, int since, float value) {
  opset() >= since ? add(scalar(value)) : real(name, value);
}

void GraphWriter::window(const Shape& kernel) {
  const size_t rank = kernel.size();
  set("strides", choices.coin() ? Shape(rank, choices.between(1, 2)) : choices.some(rank, 1, 3));
  if (choices.below(4) == 3) set("dilations", choices.some(rank, 1, 3));
  if (choices.below(4) == 3) return text("auto_pad", "SAME_UPPER SAME_LOWER VALID");
  set("pads", choices.coin() ? Shape(2 * rank, kernel[0] / 2) : choices.some(2 * rank, 0, 2));
}

std::string GraphWriter::reals(const Shape& shape) { return constant(shape, choices.reals(shape)); }

std::string GraphWriter::bytes(const Shape& shape, DataType type) {
  return model.graph.initializers
      .emplace_back(onnx::Tensor{newName(), type, shape, {}, choices.bytes(shape, type)})
      .name;
}

std::string GraphWriter::input(const Shape& shape, DataType type) {
  return model.graph.inputs.emplace_back(onnx::ValueInfo{newName(), type, shape}).name;
}

}  // namespace saccade::fuzz
