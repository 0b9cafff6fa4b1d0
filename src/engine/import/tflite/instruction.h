#pragma once

#include <span>

#include "engine/import/common/common.h"
#include "model/tflite/tables.h"

namespace saccade::engine::from_tflite {

// One TFLite operator, while it is being expressed in our operations. It notes which options and inputs were
// asked for, so that one that nobody understood cannot go unnoticed. Quantised inputs are real values.
class Instruction {
 public:
  Instruction(Graph& graph, Bytes file, const tflite::SubGraph& subgraph, const tflite::Operator& step,
              std::vector<Node*> inputs);

  Graph& graph;
  std::vector<Node*> outputs;  // after the first, which the operator returns

  [[nodiscard]] size_t inputCount() const { return inputs_.size(); }
  [[nodiscard]] size_t outputCount() const { return step_.outputs()->size(); }
  Node* optionalInput(size_t index);
  Node* input(size_t index);
  std::vector<Node*> allInputs();
  int axisAt(size_t index, int rank);  // from an input
  // As the file declares them.
  [[nodiscard]] const tflite::Tensor& inputTensor(size_t index) const;
  [[nodiscard]] const tflite::Tensor& outputTensor(size_t index = 0) const;

  // Options go by their field's number in the operator's table.
  int integer(int field, int fallback = 0);
  int byte(int field);  // an enumeration
  bool flag(int field) { return byte(field) != 0; }
  float real(int field);
  std::optional<Shape> integers(int field);
  [[nodiscard]] Bytes customOptions() const;

  // x after the activation that this option names.
  Node* activated(Node* x, int field);

  void checkAllUnderstood() const;

 private:
  template <class Value>
  Value option(int field, Value fallback);

  Bytes file_;
  const tflite::SubGraph& subgraph_;
  const tflite::Operator& step_;
  const flatbuffers::Table* options_;
  std::vector<Node*> inputs_;
  std::vector<uint8_t> inputsRead_;
  uint32_t optionsRead_ = 0;
};

// One entry, or one for each channel. None unless it holds quantised numbers of 8 or 16 bits.
std::vector<Quantization> quantizationOf(const tflite::Tensor& tensor);

struct Operator {
  enum Trait : uint8_t {
    Plain,
    CopiesCodes,  // it ignores scales, so its output must have its input's
    Selects,
  };

  int32_t number;
  std::string_view name;  // a custom operator goes by this
  Node* (*express)(Instruction& step);
  uint8_t optionsType = 0;  // which table its options are
  Trait trait = Plain;
};

std::span<const Operator> imageOperators();
std::span<const Operator> mathOperators();
std::span<const Operator> selectionOperators();
std::span<const Operator> shapeOperators();

}  // namespace saccade::engine::from_tflite
