#pragma once

#include "choices.h"
#include "model/onnx/onnx.h"

namespace saccade::fuzz {

// Writes an ONNX graph node by node. Now and then a number that it is given becomes an odd one.
class GraphWriter {
 public:
  using Names = std::vector<std::string>;

  GraphWriter(Choices& choices, const Shape& input);

  Choices& choices;
  onnx::Model model;

  // Starts a node with one output, and returns that. The methods below complete the last node.
  std::string node(std::string_view op, Names inputs);
  void add(std::string input) { last().inputs.push_back(std::move(input)); }
  std::string addOutput() { return last().outputs.emplace_back(newName()); }
  void set(const std::string& name, int64_t value);
  void set(const std::string& name, const Shape& values);
  void text(const char* name, const char* words);
  void real(const char* name, float value);
  void maybe(const char* flag);
  // For what was an attribute, and is an input from opset `since` on.
  void list(const char* name, int since, const Shape& numbers);
  void real(const char* name, int since, float value);
  void window(const Shape& kernel);

  onnx::Node& last() { return model.graph.nodes.back(); }
  [[nodiscard]] int64_t opset() const { return model.opset(); }

  template <class Element>
  std::string constant(const Shape& shape, const std::vector<Element>& elements) {
    return model.graph.initializers.emplace_back(onnx::Tensor::of(newName(), shape, elements)).name;
  }
  std::string scalar(float value) {
    return constant({}, std::vector{choices.rarely() ? choices.oddReal() : value});
  }
  std::string ints(const Shape& numbers) { return constant({std::ssize(numbers)}, choices.mostly(numbers)); }
  std::string reals(const Shape& shape);
  std::string bytes(const Shape& shape, DataType type);
  std::string input(const Shape& shape, DataType type);

 private:
  std::string newName() { return concat({"v", names_++}); }

  int names_ = 0;
};

// Each adds the nodes of something that the engine treats as a whole to `x`, whose shape is given.
void addSpelledLayer(GraphWriter& w, const std::string& x, const Shape& shape);
void addQuantizedLayer(GraphWriter& w, const std::string& x, const Shape& shape);
// Nodes whose shapes depend on values. Returns their outputs.
GraphWriter::Names addTail(GraphWriter& w, const std::string& x, const Shape& shape);

}  // namespace saccade::fuzz
