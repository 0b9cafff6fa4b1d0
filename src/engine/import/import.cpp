#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "base/order.h"
#include "engine/import/call.h"
#include "engine/network.h"

namespace saccade::engine {
namespace {

constexpr int kOldestOpset = 9;
constexpr int kNewestOpset = 23;

const Operator* findOperator(const onnx::Node& node) {
  for (const auto table : {imageOperators(), mathOperators(), shapeOperators()}) {
    const auto found = std::ranges::find(table, node.op, &Operator::name);
    if (found != table.end() && node.domain.empty()) return &*found;
  }
  return nullptr;
}

// The nodes, each after those that it reads. Converters to float16 append their casts out of order.
std::vector<const onnx::Node*> inOrder(const onnx::Graph& graph) {
  const onnx::Producers producers(graph);
  const auto forEachInput = [&](size_t index, const auto& visit) {
    for (const std::string& input : graph.nodes[index].inputs) producers.visit(input, visit);
  };
  std::vector<size_t> all(graph.nodes.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<const onnx::Node*> order;
  order.reserve(all.size());
  for (const size_t index : inputsFirst(all.size(), all, forEachInput)) order.push_back(&graph.nodes[index]);
  return order;
}

class Importer {
 public:
  Importer(const onnx::Model& model, Graph& graph) : graph_(graph), opset_(model.opset()) {
    for (const onnx::Tensor& tensor : model.graph.initializers) define(tensor.name, {.stored = &tensor});
  }

  struct Value {
    Node* node = nullptr;
    const onnx::Tensor* stored = nullptr;
  };

  void define(std::string_view name, Value value) {
    if (!values_.emplace(name, value).second) refuse({"\"", name, "\" is defined twice"});
  }

  Node* find(std::string_view name) {
    const auto found = values_.find(name);
    if (found == values_.end()) refuse({"nothing computes \"", name, "\""});
    Value& value = found->second;
    graph_.naming = found->first;
    if (value.node == nullptr) value.node = storedConstant(graph_, *value.stored);
    return value.node;
  }

  void express(const onnx::Node& node) {
    std::vector<Node*> inputs;
    inputs.reserve(node.inputs.size());
    for (const std::string& name : node.inputs) inputs.push_back(name.empty() ? nullptr : find(name));
    require(!node.outputs.empty(), "it has no output");
    graph_.naming = node.outputs[0];
    Call call(graph_, node, std::move(inputs), opset_);
    Node* first = findOperator(node)->express(call);
    call.checkAllUnderstood();
    call.outputs.insert(call.outputs.begin(), first);
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (node.outputs[i].empty()) continue;
      require(i < call.outputs.size(), "it has too many outputs");
      define(node.outputs[i], {call.outputs[i]});
    }
  }

 private:
  Graph& graph_;
  int64_t opset_;
  std::unordered_map<std::string_view, Value> values_;
};

void checkInput(const onnx::Graph& graph, const Shape& shape) {
  require(graph.inputs.size() == 1 && !graph.outputs.empty(), "it needs exactly one input, and an output");
  const onnx::ValueInfo& input = graph.inputs[0];
  if (input.type != DataType::Float32 && input.type != DataType::Float16)
    refuse({"its input is ", typeName(input.type)});
  const auto fits = [](int64_t declared, int64_t size) { return declared == kDynamic || declared == size; };
  if (input.hasShape && !std::ranges::equal(input.shape, shape, fits))
    refuse({"its input is ", input.shape, ", not ", shape});
}

}  // namespace

void importGraph(const onnx::Model& model, const Shape& inputShape, Graph& graph) {
  const onnx::Node* current = nullptr;
  try {
    for (const onnx::Node& node : model.graph.nodes) {
      if (findOperator(node) == nullptr)
        refuse({"it has no operator ", node.domain, node.domain.empty() ? "" : ".", node.op});
    }
    if (model.opset() < kOldestOpset || model.opset() > kNewestOpset) {
      refuse({"it knows opsets ", kOldestOpset, " to ", kNewestOpset, ", not ", model.opset()});
    }
    for (const onnx::Opset& opset : model.opsets)
      require(!opset.domain.empty() || opset.version == model.opset(), "it names two opsets");
    checkInput(model.graph, inputShape);
    Importer importer(model, graph);
    graph.input = graph.add({.op = Op::Input, .shape = inputShape});
    importer.define(model.graph.inputs[0].name, {graph.input});
    for (const onnx::Node* node : inOrder(model.graph)) {
      current = node;
      importer.express(*node);
    }
    current = nullptr;
    for (const onnx::ValueInfo& output : model.graph.outputs) {
      graph.outputs.push_back(importer.find(output.name));
      require(graph.outputs.back()->count() > 0, "an output is empty");
    }
  } catch (const Unsupported& reason) {
    if (current == nullptr) throw;
    refuse({"at the ", current->op, " node \"", current->name, "\", ", reason.what()});
  }
}

}  // namespace saccade::engine
