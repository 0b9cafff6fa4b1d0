#include "compose/stage.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/order.h"
#include "model/onnx/message.h"

namespace saccade::compose {
namespace {

// An encoded FunctionProto's domain, name and overload.
std::string functionId(const std::string& function) {
  std::string name, domain, overload;
  try {
    for (onnx::Fields fields(function); fields.next();) {
      std::string* part = fields.number() == 1    ? &name
                          : fields.number() == 10 ? &domain
                          : fields.number() == 13 ? &overload
                                                  : nullptr;
      if (part != nullptr) {
        *part = fields.text();
      } else {
        fields.skip();
      }
    }
  } catch (const protozero::exception&) {
    fail(ErrorKind::Fusion, "fusion-model",
         {"A function in one of the models is damaged. Export the model again."});
  }
  return concat({domain, ".", name, overload});
}

}  // namespace

NameSet tidy(onnx::Graph& graph) {
  std::vector<std::vector<std::string>> reads;
  for (onnx::Node& node : graph.nodes) {
    std::vector<std::string>& names = reads.emplace_back(node.inputs);
    for (onnx::Attribute& attribute : node.attributes) {
      for (onnx::Graph& inner : attribute.graphs) std::ranges::copy(tidy(inner), std::back_inserter(names));
    }
  }
  const onnx::Producers producers(graph);
  std::vector<size_t> roots;
  for (const onnx::ValueInfo& output : graph.outputs)
    producers.visit(output.name, [&](size_t node) { roots.push_back(node); });
  const std::vector<size_t> order = inputsFirst(reads.size(), roots, [&](size_t node, const auto& visit) {
    for (const std::string& name : reads[node]) producers.visit(name, visit);
  });

  // In a cycle, a name is read before it is made.
  NameSet made{""};
  NameSet outside;
  const auto need = [&](const std::string& name) {
    if (!made.contains(name)) outside.insert(name);
  };
  std::vector<onnx::Node> ordered;
  for (const size_t index : order) {
    std::ranges::for_each(reads[index], need);
    for (const std::string& name : graph.nodes[index].outputs) made.insert(name);
    ordered.push_back(std::move(graph.nodes[index]));
  }
  for (const onnx::ValueInfo& output : graph.outputs) need(output.name);
  graph.nodes = std::move(ordered);
  std::erase_if(graph.initializers,
                [&](const onnx::Tensor& tensor) { return outside.erase(tensor.name) == 0; });
  for (const onnx::ValueInfo& input : graph.inputs) outside.erase(input.name);
  return outside;
}

void keepFirstOutput(onnx::Graph& graph, const char* role) {
  graph.outputs.resize(1);
  const NameSet missing = tidy(graph);
  if (!missing.empty()) {
    fail(ErrorKind::Fusion, "fusion-model",
         {"The ", role, " reads \"", *missing.begin(),
          "\", which no earlier node or dense weight provides. Export the model again."});
  }
}

void addPrefix(onnx::Graph& graph, std::string_view prefix) {
  const auto rename = [&](std::string& name) {
    if (!name.empty()) name.insert(0, prefix);
  };
  graph.valueInfo.clear();
  for (onnx::Tensor& tensor : graph.initializers) rename(tensor.name);
  for (auto* values : {&graph.inputs, &graph.outputs}) {
    for (onnx::ValueInfo& value : *values) {
      rename(value.name);
      std::ranges::for_each(value.axisNames, rename);
    }
  }
  for (onnx::Node& node : graph.nodes) {
    rename(node.name);
    std::ranges::for_each(node.inputs, rename);
    std::ranges::for_each(node.outputs, rename);
    for (onnx::Attribute& attribute : node.attributes) {
      for (onnx::Graph& inner : attribute.graphs) addPrefix(inner, prefix);
    }
  }
}

void append(onnx::Graph& graph, onnx::Graph& stage) {
  for (onnx::Node& node : stage.nodes) graph.nodes.push_back(std::move(node));
  for (onnx::Tensor& tensor : stage.initializers) graph.initializers.push_back(std::move(tensor));
}

void mergeDefinitions(onnx::Model& model, const onnx::Model& stage) {
  model.irVersion = std::max(model.irVersion, stage.irVersion);
  for (const onnx::Opset& opset : stage.opsets) {
    const auto known = std::ranges::find(model.opsets, opset.domain, &onnx::Opset::domain);
    if (known == model.opsets.end()) {
      model.opsets.push_back(opset);
    } else {
      known->version = std::max(known->version, opset.version);
    }
  }
  std::map<std::string, size_t> places;
  for (size_t index = 0; index < model.functions.size(); ++index)
    places[functionId(model.functions[index])] = index;
  for (const std::string& function : stage.functions) {
    const std::string id = functionId(function);
    const auto known = places.find(id);
    if (known == places.end()) {
      model.functions.push_back(function);
    } else if (model.functions[known->second] != function) {
      fail(ErrorKind::Fusion, "fusion-model",
           {"The two models each define a different function \"", id,
            "\". Inline one's functions with onnx.inliner."});
    }
  }
}

bool takesAnyBatch(const onnx::Graph& graph) {
  if (graph.inputs[0].shape[0] != kDynamic) return false;
  const onnx::Constants constants(graph);
  return std::ranges::none_of(graph.nodes, [&](const onnx::Node& node) {
    // Its range is taken over the whole batch, so that one crop would change another's scores.
    if (node.op.starts_with("DynamicQuantize")) return true;
    // An export can declare an open batch and still have the traced size in a Reshape.
    const onnx::Tensor* shape =
        node.op == "Reshape" && node.inputs.size() == 2 ? constants.findSmall(node.inputs[1]) : nullptr;
    return shape != nullptr && shape->ints()[0] > 0;
  });
}

}  // namespace saccade::compose
