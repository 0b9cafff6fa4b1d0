#pragma once

#include <memory>
#include <string>

#include "engine/graph/graph.h"
#include "model/onnx/onnx.h"

namespace saccade::engine {

// A model's file as operators on numbered values. It is all that the engine knows of a format. The file must
// outlive it.
class Source {
 public:
  static constexpr int kOmitted = -1;

  struct Operator {
    std::vector<int> inputs;
    std::vector<int> outputs;
    std::string_view kind;  // empty for one that the engine lacks
    bool selects = false;   // its output's size, or its work, depends on the values, as with NMS
  };

  std::vector<Operator> operators;
  std::vector<int> inputs;
  std::vector<int> outputs;
  std::vector<std::string_view> names;  // of the values

  virtual ~Source() = default;

  // These three throw Unsupported.
  virtual Node* input(Graph& graph, size_t index, const Shape& shape) const = 0;
  // Null for a value that the file does not hold.
  virtual Node* stored(Graph& graph, int value) const = 0;
  // Gives the outputs of an operator. An omitted operand is null.
  virtual std::vector<Node*> express(Graph& graph, size_t index, std::vector<Node*> operands) const = 0;

  // The operator's name in the format.
  [[nodiscard]] virtual std::string kindOf(size_t index) const = 0;
};

std::unique_ptr<Source> onnxSource(const onnx::Model& model);
std::unique_ptr<Source> tfliteSource(Bytes file);

// An input whose shape must agree with the `declared` one.
Node* addInput(Graph& graph, const Shape& shape, const Shape& declared, DataType type);

}  // namespace saccade::engine
