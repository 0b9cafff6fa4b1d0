#include <algorithm>

#include "base/limits.h"
#include "engine/import/source.h"
#include "engine/import/tflite/instruction.h"

namespace saccade::engine {
namespace from_tflite {
namespace {

std::string_view textOf(const flatbuffers::String* text) {
  constexpr size_t kLongest = 200;  // all tensors may share one long name
  return text != nullptr ? text->string_view().substr(0, kLongest) : "";
}

const Operator* findOperator(const tflite::OperatorCode& code) {
  for (const auto table : {imageOperators(), mathOperators(), shapeOperators(), selectionOperators()}) {
    for (const Operator& row : table) {
      if (row.number == numberOf(code) &&
          (row.number != tflite::kCustomOperator || row.name == textOf(code.custom_code())))
        return &row;
    }
  }
  return nullptr;
}

Shape shapeOf(const tflite::Indices* sizes) {
  require(flatbuffers::VectorLength(sizes) <= kMaxRank, "a tensor has too many axes");
  return sizes != nullptr ? Shape(sizes->begin(), sizes->end()) : Shape();
}

// None for a tensor that is not quantised.
Grid activationGrid(const tflite::Tensor& tensor) {
  const std::vector<Quantization> entries = quantizationOf(tensor);
  require(entries.size() <= 1, "a computed tensor has a scale for each channel");
  return entries.empty() ? Grid{} : gridOf(entries[0], typeOf(tensor));
}

// What an operator gave, as its output tensor holds it.
Node* asDeclared(Graph& graph, Node* result, const tflite::Tensor& tensor) {
  if (const Grid grid = activationGrid(tensor); grid.exists()) return quantize(graph, result, grid);
  const DataType type = typeOf(tensor);
  require(result->isFloat() == (type == DataType::Float32 || type == DataType::Float16),
          "its output has another type");
  return graph.cast(result, type);
}

class TfliteSource final : public Source {
 public:
  explicit TfliteSource(Bytes file)
      : file_(file), model_(tflite::verified(file)), subgraph_(*model_.subgraphs()->Get(0)) {
    limits::checkModel(subgraph_.tensors()->size(), limits::kGraphParts, "parts");
    for (const tflite::Tensor* tensor : *subgraph_.tensors()) names.push_back(textOf(tensor->name()));
    inputs = valuesIn(subgraph_.inputs(), 0);
    outputs = valuesIn(subgraph_.outputs(), 0);
    for (const tflite::Operator* step : *subgraph_.operators()) {
      const from_tflite::Operator* row = rows_.emplace_back(findOperator(codeOf(*step)));
      operators.push_back({valuesIn(step->inputs(), kOmitted), valuesIn(step->outputs(), 0),
                           row != nullptr ? row->name : "",
                           row != nullptr && row->trait == from_tflite::Operator::Selects});
    }
  }

  Node* input(Graph& graph, size_t index, const Shape& shape) const override {
    const tflite::Tensor& tensor = at(subgraph_.tensors(), inputs[index]);
    const bool hasOpenAxes = flatbuffers::VectorLength(tensor.shape_signature()) > 0;
    const Grid grid = activationGrid(tensor);
    Node* node = addInput(graph, shape, shapeOf(hasOpenAxes ? tensor.shape_signature() : tensor.shape()),
                          grid.exists() ? DataType::Float32 : typeOf(tensor));
    node->grid = grid;
    return node;
  }

  Node* stored(Graph& graph, int value) const override {
    const tflite::Tensor& tensor = at(subgraph_.tensors(), value);
    require(tensor.sparsity() == nullptr, "its weights are sparse");
    const Bytes bytes = contentsOf(model_, tensor.buffer(), file_);
    const Shape shape = shapeOf(tensor.shape());
    if (tensor.is_variable() || (bytes.empty() && std::ranges::count(shape, 0) == 0)) return nullptr;
    Node* node = graph.stored(shape, typeOf(tensor), bytes);
    const std::vector<Quantization> entries = quantizationOf(tensor);
    graph.spend(std::ssize(entries));
    return entries.empty() ? node
                           : decode(graph, node, entries, tensor.quantization()->quantized_dimension());
  }

  std::vector<Node*> express(Graph& graph, size_t index, std::vector<Node*> operands) const override {
    const tflite::Operator& stated = *subgraph_.operators()->Get(index);
    const from_tflite::Operator& row = *rows_[index];
    require(stated.options_type() == 0 || stated.options_type() == row.optionsType,
            "it has the options of another operator");
    Instruction step(graph, file_, subgraph_, stated, std::move(operands));
    Node* first = row.express(step);
    step.checkAllUnderstood();
    step.outputs.insert(step.outputs.begin(), first);
    require(step.outputs.size() == step.outputCount(), "it has another number of outputs");
    if (row.trait == from_tflite::Operator::CopiesCodes)
      require(activationGrid(step.outputTensor()) == activationGrid(step.inputTensor(0)),
              "its output has another scale");
    for (size_t i = 0; i < step.outputs.size(); ++i)
      step.outputs[i] = asDeclared(graph, step.outputs[i], step.outputTensor(i));
    return std::move(step.outputs);
  }

  [[nodiscard]] std::string kindOf(size_t index) const override {
    const tflite::OperatorCode& code = codeOf(*subgraph_.operators()->Get(index));
    return numberOf(code) == tflite::kCustomOperator
               ? std::string(textOf(code.custom_code()))
               : saccade::concat({"with TFLite's number ", numberOf(code)});
  }

 private:
  [[nodiscard]] const tflite::OperatorCode& codeOf(const tflite::Operator& step) const {
    return at(model_.operator_codes(), step.opcode_index());
  }

  std::vector<int> valuesIn(const tflite::Indices* indices, int lowest) {
    if (indices == nullptr) return {};
    // Operators may share one long list.
    connections_ += indices->size();
    limits::checkModel(connections_, limits::kGraphParts, "parts");
    for (const int32_t index : *indices) {
      if (index < lowest || index >= std::ssize(names)) tflite::failDamaged();
    }
    return {indices->begin(), indices->end()};
  }

  Bytes file_;
  const tflite::Model& model_;
  const tflite::SubGraph& subgraph_;
  std::vector<const from_tflite::Operator*> rows_;  // by operator
  uint64_t connections_ = 0;
};

}  // namespace
}  // namespace from_tflite

std::unique_ptr<Source> tfliteSource(Bytes file) { return std::make_unique<from_tflite::TfliteSource>(file); }

}  // namespace saccade::engine
