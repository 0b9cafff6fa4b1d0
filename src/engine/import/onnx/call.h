#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "engine/import/common/common.h"
#include "model/onnx/onnx.h"

namespace saccade::engine::from_onnx {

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
  std::vector<Node*> allInputs();

  int64_t integer(std::string_view name, int64_t fallback);
  bool flag(std::string_view name, bool fallback = false);
  float real(std::string_view name, float fallback);
  std::string_view text(std::string_view name, std::string_view fallback);
  Shape integers(std::string_view name, Shape fallback = {});
  const onnx::Attribute* attribute(std::string_view name, onnx::Attribute::Kind kind);
  int axis(int64_t fallback, int rank);
  // A list that older opsets have as an attribute, and newer ones as an input.
  std::optional<Shape> list(std::string_view name, size_t index);
  DataType type(std::string_view name, DataType fallback);
  // Refuses any value but `only`.
  void expect(std::string_view name, int64_t only);

  void checkAllUnderstood() const;

 private:
  const onnx::Node& node_;
  std::vector<Node*> inputs_;
  std::vector<uint8_t> inputsRead_;
  std::vector<uint8_t> attributesRead_;
};

struct Operator {
  enum Trait : uint8_t { Plain, Selects, Microsoft };  // the last is of onnxruntime's own domain

  std::string_view name;
  Node* (*express)(Call& call);
  Trait trait = Plain;
};

std::span<const Operator> imageOperators();
std::span<const Operator> layerOperators();
std::span<const Operator> mathOperators();
std::span<const Operator> quantizedOperators();
std::span<const Operator> selectionOperators();
std::span<const Operator> shapeOperators();

Node* resize(Call& call);

// What the quantised operators share with their float twins.
Node* conv(Call& call, Node* x, Node* weights, Node* bias);
Node* averagePool(Call& call, Node* x);
Node* globalPool(Graph& graph, Node* x, Summary summary);
Node* product(Call& call, Node* a, Node* b);  // Gemm's, before its addend
// Before opset 13, the operator's axis and all after it count as one.
Node* softmax(Call& call, Node* x, int64_t opset, bool takesLogarithm);

// Refuses a DynamicQuantizeLinear whose rounding cannot be left out.
void checkDynamicQuantization(const onnx::Graph& graph);

}  // namespace saccade::engine::from_onnx
