#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "engine/graph/graph.h"

namespace saccade::engine {

// One ONNX node, while it is being expressed in our operators. It notes which attributes and inputs were
// asked for, so that one that nobody understood cannot go unnoticed.
class Call {
 public:
  Call(Graph& graph, const onnx::Node& node, std::vector<Node*> inputs, int64_t opset);

  Graph& graph;
  const int64_t opset;
  std::vector<Node*> outputs;  // after the first, which the operator returns

  [[nodiscard]] size_t inputCount() const { return inputs_.size(); }
  [[nodiscard]] size_t outputCount() const { return node_.outputs.size(); }
  Node* optionalInput(size_t index);
  Node* input(size_t index);
  Node* floatInput(size_t index);
  Node* image();  // the first input, which must be floats in four axes

  int64_t integer(std::string_view name, int64_t fallback);
  bool flag(std::string_view name, bool fallback = false);
  float real(std::string_view name, float fallback);
  std::string_view text(std::string_view name, std::string_view fallback);
  Shape integers(std::string_view name, Shape fallback = {});
  const onnx::Attribute* attribute(std::string_view name, onnx::Attribute::Kind kind);
  int axis(int64_t fallback, int rank);
  // A list that older opsets have as an attribute, and newer ones as an input.
  std::optional<Shape> list(std::string_view name, size_t index);
  // Refuses any value but `only`.
  void expect(std::string_view name, int64_t only);

  void checkAllUnderstood() const;

 private:
  const onnx::Node& node_;
  std::vector<Node*> inputs_;
  std::vector<uint8_t> inputsRead_;
  std::vector<uint8_t> attributesRead_;
};

int checkedAxis(int64_t axis, int rank);
Shape integersOf(const Node* constant);
double scalarOf(const Node* constant);
Node* storedConstant(Graph& graph, const onnx::Tensor& tensor);

struct Operator {
  std::string_view name;
  Node* (*express)(Call& call);
};

std::span<const Operator> shapeOperators();
std::span<const Operator> mathOperators();
std::span<const Operator> imageOperators();

// x times the transposed weights, as a 1x1 convolution, whose weights are packed once. `weights` is [outputs,
// inputs].
Node* denseLayer(Graph& graph, Node* x, Node* weights);

// Throws Unsupported.
void importGraph(const onnx::Model& model, const Shape& inputShape, Graph& graph);

}  // namespace saccade::engine
