#include <algorithm>
#include <unordered_map>

#include "engine/import/onnx/call.h"
#include "engine/import/source.h"

namespace saccade::engine {
namespace from_onnx {
namespace {

constexpr int kOldestOpset = 7;
constexpr int kNewestOpset = 29;

const Operator* findOperator(const onnx::Node& node) {
  for (const auto table : {imageOperators(), mathOperators(), shapeOperators(), layerOperators(),
                           quantizedOperators(), selectionOperators()}) {
    for (const Operator& row : table) {
      if (row.name == node.op && node.domain == (row.trait == Operator::Microsoft ? "com.microsoft" : ""))
        return &row;
    }
  }
  return nullptr;
}

class OnnxSource final : public Source {
 public:
  explicit OnnxSource(const onnx::Model& model) : model_(model) {
    if (model.opset() < kOldestOpset || model.opset() > kNewestOpset)
      refuse({"it knows opsets ", kOldestOpset, " to ", kNewestOpset, ", not ", model.opset()});
    for (const onnx::Opset& opset : model.opsets)
      require(!opset.domain.empty() || opset.version == model.opset(), "it names two opsets");
    checkDynamicQuantization(model.graph);

    std::unordered_map<std::string_view, int> values;
    const auto number = [&](std::string_view name) {
      const auto [entry, isNew] = values.emplace(name, names.size());
      if (isNew) names.push_back(name);
      return entry->second;
    };
    // The initializers come first, so that a value's number is its place among them.
    for (const onnx::Tensor& tensor : model.graph.initializers) {
      if (values.contains(tensor.name)) refuse({"\"", tensor.name, "\" is defined twice"});
      number(tensor.name);
    }
    for (const onnx::ValueInfo& input : model.graph.inputs) inputs.push_back(number(input.name));
    for (const onnx::ValueInfo& output : model.graph.outputs) outputs.push_back(number(output.name));
    for (const onnx::Node& node : model.graph.nodes) {
      const from_onnx::Operator* row = rows_.emplace_back(findOperator(node));
      Source::Operator& step = operators.emplace_back();
      if (row != nullptr) step = {.kind = row->name, .selects = row->trait == from_onnx::Operator::Selects};
      for (const std::string& name : node.inputs)
        step.inputs.push_back(name.empty() ? kOmitted : number(name));
      for (const std::string& name : node.outputs) {
        step.outputs.push_back(name.empty() ? kOmitted : number(name));
        if (!name.empty() && isStored(step.outputs.back())) refuse({"\"", name, "\" is defined twice"});
      }
    }
  }

  Node* input(Graph& graph, size_t index, const Shape& shape) const override {
    const onnx::ValueInfo& declared = model_.graph.inputs[index];
    return addInput(graph, shape, declared.hasShape ? declared.shape : shape, declared.type);
  }

  Node* stored(Graph& graph, int value) const override {
    if (!isStored(value)) return nullptr;
    const onnx::Tensor& tensor = model_.graph.initializers[value];
    return graph.stored(tensor.shape, tensor.type, tensor.data());
  }

  std::vector<Node*> express(Graph& graph, size_t index, std::vector<Node*> operands) const override {
    Call call(graph, model_.graph.nodes[index], std::move(operands), model_.opset());
    Node* first = rows_[index]->express(call);
    call.checkAllUnderstood();
    call.outputs.insert(call.outputs.begin(), first);
    return std::move(call.outputs);
  }

  [[nodiscard]] std::string kindOf(size_t index) const override {
    const onnx::Node& node = model_.graph.nodes[index];
    return saccade::concat({node.domain, node.domain.empty() ? "" : ".", node.op});
  }

 private:
  [[nodiscard]] bool isStored(int value) const { return value < std::ssize(model_.graph.initializers); }

  const onnx::Model& model_;
  std::vector<const from_onnx::Operator*> rows_;  // by operator
};

}  // namespace
}  // namespace from_onnx

std::unique_ptr<Source> onnxSource(const onnx::Model& model) {
  return std::make_unique<from_onnx::OnnxSource>(model);
}

}  // namespace saccade::engine
