// Changes to where and how a model's weights are stored.
#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/limits.h"
#include "model/onnx/onnx.h"

namespace saccade::onnx {
namespace {

void forEachGraph(auto& graph, const auto& visit) {
  visit(graph);
  for (auto& node : graph.nodes) {
    for (auto& attribute : node.attributes) {
      for (auto& inner : attribute.graphs) forEachGraph(inner, visit);
    }
  }
}

void forEachTensor(auto& model, const auto& visit) {
  forEachGraph(model.graph, [&](auto& graph) {
    for (auto& tensor : graph.initializers) visit(tensor);
    for (auto& node : graph.nodes) {
      for (auto& attribute : node.attributes) std::ranges::for_each(attribute.tensors, visit);
    }
  });
}

std::string_view externalEntry(const Tensor& tensor, std::string_view key) {
  const auto found = std::ranges::find(tensor.external, key, &Pairs::value_type::first);
  return found == tensor.external.end() ? std::string_view() : found->second;
}

// One that cannot be read is larger than any file.
uint64_t numberIn(std::string_view text) {
  uint64_t number = UINT64_MAX;
  const auto [last, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return last == text.data() + text.size() ? number : UINT64_MAX;
}

// The attributes that name an element type: Cast's, and those of the operators that make tensors.
bool namesHalf(const Attribute& attribute) {
  const std::string& name = attribute.name;
  return (name == "to" || name == "dtype" || name == "output_dtype" || name == "stash_type") &&
         attribute.ints == std::vector{static_cast<int64_t>(DataType::Float16)};
}

}  // namespace

bool hasHalfWeights(const Model& model) {
  bool found = false;
  forEachTensor(model, [&](const Tensor& tensor) { found = found || tensor.type == DataType::Float16; });
  return found;
}

bool widenHalf(Model& model) {
  bool changed = false;
  forEachTensor(model, [&](Tensor& tensor) {
    if (tensor.type != DataType::Float16) return;
    tensor = Tensor::of(tensor.name, tensor.shape, tensor.floats());
    changed = true;
  });
  forEachGraph(model.graph, [&](Graph& graph) {
    for (auto* values : {&graph.inputs, &graph.outputs, &graph.valueInfo}) {
      for (ValueInfo& value : *values) {
        if (value.type != DataType::Float16) continue;
        value.type = DataType::Float32;
        changed = true;
      }
    }
    for (Node& node : graph.nodes) {
      for (Attribute& attribute : node.attributes) {
        if (!namesHalf(attribute)) continue;
        attribute.ints[0] = static_cast<int64_t>(DataType::Float32);
        changed = true;
      }
    }
  });
  return changed;
}

ExternalTensors externalTensors(Model& model) {
  ExternalTensors files;
  forEachTensor(model, [&](Tensor& tensor) {
    if (!tensor.external.empty()) files[std::string(externalEntry(tensor, "location"))].push_back(&tensor);
    limits::checkModel(files.size(), limits::kWeightFiles, "weight files");
  });
  return files;
}

void attachData(Tensor& tensor, Bytes contents) {
  const std::string_view start = externalEntry(tensor, "offset");
  const std::string_view size = externalEntry(tensor, "length");
  const uint64_t offset = start.empty() ? 0 : numberIn(start);
  const uint64_t length = size.empty() ? elementCount(tensor.shape) * typeSize(tensor.type) : numberIn(size);
  if (offset > contents.size() || length > contents.size() - offset) {
    fail(ErrorKind::ModelLoad, "model-truncated",
         {"Its weights file \"", externalEntry(tensor, "location"), "\" has only ", contents.size(),
          " bytes: it is cut short, or belongs to another model. Download or copy it again."});
  }
  tensor.view = contents.subspan(offset, length);
  tensor.external.clear();
}

}  // namespace saccade::onnx
