#include "engine/import/import.h"

#include <algorithm>

#include "base/order.h"
#include "engine/network.h"

namespace saccade::engine {
namespace {

class Importer {
 public:
  Importer(const Source& source, Graph& graph) : nodes(source.names.size()), source_(source), graph_(graph) {}

  Node* find(int value) {
    graph_.naming = source_.names[value];
    if (nodes[value] == nullptr) nodes[value] = source_.stored(graph_, value);
    if (nodes[value] == nullptr) refuse({"nothing computes \"", source_.names[value], "\""});
    return nodes[value];
  }

  void express(size_t index) {
    const Source::Operator& step = source_.operators[index];
    const int named = std::ranges::max(step.outputs);
    try {
      std::vector<Node*> operands;
      operands.reserve(step.inputs.size());
      for (const int value : step.inputs)
        operands.push_back(value == Source::kOmitted ? nullptr : find(value));
      graph_.naming = source_.names[named];
      const std::vector<Node*> results = source_.express(graph_, index, std::move(operands));
      for (size_t i = 0; i < step.outputs.size(); ++i) {
        if (step.outputs[i] == Source::kOmitted) continue;
        require(i < results.size(), "it has too many outputs");
        nodes[step.outputs[i]] = results[i];
      }
    } catch (const Unsupported& reason) {
      refuse({"at the ", step.kind, " that gives \"", source_.names[named], "\", ", reason.what()});
    }
  }

  std::vector<Node*> nodes;  // by value

 private:
  const Source& source_;
  Graph& graph_;
};

// Finds now, and not in a later run, what cannot be folded. Each tensor has one element that is not 0, so
// that there is something to select.
void tryTail(const Source& source, const Tail& tail, const Graph& graph) {
  std::vector<std::vector<float>> values;
  std::vector<TensorView> views;
  values.reserve(graph.outputs.size());
  for (const Node* output : graph.outputs) {
    values.emplace_back(output->count())[0] = output->isFloat() || output->type == DataType::Bool ? 1 : 0;
    views.push_back({values.back(), output->shape});
  }
  std::vector<std::vector<float>> results;
  runTail(source, tail, views, results);
}

}  // namespace

Node* addInput(Graph& graph, const Shape& shape, const Shape& declared, DataType type) {
  const auto fits = [](int64_t wanted, int64_t size) { return wanted == kDynamic || wanted == size; };
  if (!std::ranges::equal(declared, shape, fits)) refuse({"its input is ", declared, ", not ", shape});
  Node node(op::Input{}, shape, {}, type == DataType::Float16 ? DataType::Float32 : type);
  if (!node.isFloat()) {
    const Range all = rangeOf(type);
    if (all.high == kInfinity) refuse({"its input is ", typeName(type)});
    node.range = {std::max<double>(all.low, -kLargestInputInteger),
                  std::min<double>(all.high, kLargestInputInteger)};
  }
  return graph.inputs.emplace_back(graph.add(std::move(node)));
}

std::vector<size_t> neededOperators(const Source& source) {
  constexpr size_t kNone = SIZE_MAX;
  constexpr size_t kInput = SIZE_MAX - 1;
  require(!source.inputs.empty() && !source.outputs.empty(), "it needs an input and an output");
  std::vector<size_t> producers(source.names.size(), kNone);
  const auto define = [&](int value, size_t producer) {
    if (value == Source::kOmitted) return;
    if (producers[value] != kNone) refuse({"\"", source.names[value], "\" is defined twice"});
    producers[value] = producer;
  };
  for (const int value : source.inputs) define(value, kInput);
  for (size_t index = 0; index < source.operators.size(); ++index) {
    for (const int value : source.operators[index].outputs) define(value, index);
  }
  const auto visitProducers = [&](const std::vector<int>& values, const auto& visit) {
    for (const int value : values) {
      if (value != Source::kOmitted && producers[value] < kInput) visit(producers[value]);
    }
  };
  std::vector<size_t> roots;
  visitProducers(source.outputs, [&](size_t index) { roots.push_back(index); });
  // Converters to float16 append their casts out of order.
  std::vector<size_t> order = inputsFirst(
      source.operators.size(), roots,
      [&](size_t index, const auto& visit) { visitProducers(source.operators[index].inputs, visit); });
  for (const size_t index : order) {
    if (source.operators[index].kind.empty()) refuse({"it has no operator ", source.kindOf(index)});
  }
  return order;
}

Tail importGraph(const Source& source, const std::vector<size_t>& operators,
                 const std::vector<Shape>& inputShapes, Graph& graph) {
  require(inputShapes.size() == source.inputs.size(), "it has another number of inputs");
  Importer importer(source, graph);
  for (size_t i = 0; i < inputShapes.size(); ++i) {
    graph.naming = source.names[source.inputs[i]];
    importer.nodes[source.inputs[i]] = source.input(graph, i, inputShapes[i]);
  }
  Tail tail;
  enum Place : uint8_t { InGraph, InTail, InBoth };
  std::vector<Place> places(source.names.size(), InGraph);
  const auto handToTail = [&](int value) {
    if (value == Source::kOmitted || places[value] != InGraph) return;
    places[value] = InBoth;
    Node* node = importer.find(value);
    tail.operands.push_back(
        {value, node->type, node->isConstant() ? std::optional(node->constant()) : std::nullopt});
    if (!node->isConstant()) requireExactInFloats(*graph.outputs.emplace_back(node));
  };
  for (const size_t index : operators) {
    const Source::Operator& step = source.operators[index];
    const auto waitsForValues = [&](int value) {
      return value != Source::kOmitted &&
             (places[value] == InTail || (step.selects && !importer.find(value)->isConstant()));
    };
    if (std::ranges::none_of(step.inputs, waitsForValues)) {
      importer.express(index);
      continue;
    }
    tail.operators.push_back(index);
    std::ranges::for_each(step.inputs, handToTail);
    for (const int value : step.outputs) {
      if (value != Source::kOmitted) places[value] = InTail;
    }
  }
  if (!tail.operators.empty()) {
    std::ranges::for_each(source.outputs, handToTail);
    tryTail(source, tail, graph);
    return tail;
  }
  for (const int value : source.outputs) {
    const Node* output = graph.outputs.emplace_back(importer.find(value));
    require(output->count() > 0, "an output is empty");
    requireExactInFloats(*output);
  }
  return tail;
}

std::vector<TensorView> runTail(const Source& source, const Tail& tail, std::span<const TensorView> computed,
                                std::vector<std::vector<float>>& storage) {
  Graph graph;
  graph.mustFold = true;
  Importer importer(source, graph);
  size_t next = 0;
  for (const auto& [value, type, constant] : tail.operands) {
    const Constant view = constant ? *constant
                                   : Constant{reinterpret_cast<const uint8_t*>(computed[next].values.data()),
                                              DataType::Float32, Layout::rowMajor(computed[next].shape)};
    next += constant ? 0 : 1;
    importer.nodes[value] = graph.add({view, view.layout.shape(), {}, type});
  }
  for (const size_t index : tail.operators) importer.express(index);
  std::vector<TensorView> outputs;
  storage.resize(source.outputs.size());
  for (size_t i = 0; i < storage.size(); ++i) {
    const Node& output = *importer.find(source.outputs[i]);
    requireExactInFloats(output);
    storage[i] = output.floats();
    outputs.push_back({storage[i], output.shape});
  }
  return outputs;
}

}  // namespace saccade::engine
