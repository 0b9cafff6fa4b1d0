#include "model/tflite/tflite.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/limits.h"
#include "model/families/graph_clues.h"
#include "model/tflite/tables.h"

namespace saccade {
namespace {

using tflite::failDamaged;
using tflite::Indices;

Quantization quantizationOf(const tflite::Tensor& tensor) {
  const tflite::QuantizationParameters* parameters = tensor.quantization();
  if (parameters == nullptr || flatbuffers::VectorLength(parameters->scale()) != 1) return {};
  return channelQuantization(*parameters, 0);
}

std::vector<TensorInfo> describe(const tflite::SubGraph& graph, const Indices& indices) {
  if (indices.size() == 0) failDamaged();
  limits::checkModel(indices.size(), limits::kModelPorts, "inputs or outputs");
  std::vector<TensorInfo> infos;
  uint64_t nameBytes = 0;  // all may be the same long one
  for (const int32_t index : indices) {
    const tflite::Tensor& tensor = at(graph.tensors(), index);
    nameBytes += flatbuffers::VectorLength(tensor.name());
    limits::checkModel(nameBytes, limits::kMetadataBytes, "bytes of metadata");
    limits::checkModel(flatbuffers::VectorLength(tensor.shape()), limits::kTensorAxes, "axes of a tensor");
    TensorInfo info{flatbuffers::GetString(tensor.name()), typeOf(tensor), {}, quantizationOf(tensor)};
    for (uint32_t axis = 0; axis < flatbuffers::VectorLength(tensor.shape()); ++axis) {
      const int32_t size = tensor.shape()->Get(axis);
      // An open axis holds a placeholder of 1, which for the batch is the size that we want.
      const bool open = axis > 0 && size == 1 && axis < flatbuffers::VectorLength(tensor.shape_signature()) &&
                        tensor.shape_signature()->Get(axis) < 0;
      info.shape.push_back(open || size < 0 ? kDynamic : size);
    }
    infos.push_back(std::move(info));
  }
  return infos;
}

// The operators that tell heads apart, by their numbers in the format, under ONNX's names.
const char* onnxNameOf(int32_t number) {
  struct Name {
    int32_t number;
    const char* name;
  };
  constexpr std::array<Name, 27> kNames{{{0, "Add"},
                                         {2, "Concat"},
                                         {3, "Conv"},
                                         {6, "DequantizeLinear"},
                                         {9, "Gemm"},
                                         {14, "Sigmoid"},
                                         {18, "Mul"},
                                         {22, "Reshape"},
                                         {25, "Softmax"},
                                         {36, "Gather"},
                                         {39, "Transpose"},
                                         {41, "Sub"},
                                         {42, "Div"},
                                         {43, "Squeeze"},
                                         {45, "Slice"},
                                         {47, "Exp"},
                                         {48, "TopK"},
                                         {49, "Split"},
                                         {53, "Cast"},
                                         {65, "Slice"},
                                         {102, "Split"},
                                         {107, "GatherND"},
                                         {108, "Cos"},
                                         {114, "QuantizeLinear"},
                                         {120, "NonMaxSuppression"},
                                         {121, "NonMaxSuppression"},
                                         {126, "MatMul"}}};
  const auto found = std::ranges::find(kNames, number, &Name::number);
  return found == kNames.end() ? "Other" : found->name;
}

// Tensors are named by their indices. Operators may share one long list of them, so only its start is read.
std::vector<std::string> namesOf(const Indices* indices) {
  constexpr uint32_t kMostRead = 8;
  std::vector<std::string> names(std::min<size_t>(flatbuffers::VectorLength(indices), kMostRead));
  for (uint32_t i = 0; i < names.size(); ++i) names[i] = concat({indices->Get(i)});
  return names;
}

onnx::Graph outlineOf(const tflite::Model& model) {
  const tflite::SubGraph& graph = *model.subgraphs()->Get(0);
  onnx::Graph outline;
  for (const int32_t output : *graph.outputs()) outline.outputs.push_back({concat({output})});
  for (const tflite::Operator* step : *graph.operators()) {
    onnx::Node node{onnxNameOf(numberOf(at(model.operator_codes(), step->opcode_index()))),
                    namesOf(step->inputs()), namesOf(step->outputs())};
    if (node.inputs.empty() || node.outputs.empty()) continue;
    if (node.op == "Sigmoid") {
      const Indices* shape = at(graph.tensors(), step->outputs()->Get(0)).shape();
      if (flatbuffers::VectorLength(shape) == 3)
        outline.valueInfo.push_back({.name = node.outputs[0], .shape = Shape(shape->begin(), shape->end())});
    }
    outline.nodes.push_back(std::move(node));
  }
  return outline;
}

// That of the integers behind a float output.
Quantization quantizationBehind(const tflite::SubGraph& graph, const onnx::Graph& outline, size_t output) {
  const onnx::Node* last = outline.producerOf(outline.outputs[output].name);
  if (last == nullptr || last->op != "DequantizeLinear") return {};
  const std::string& name = last->inputs[0];
  int32_t index = -1;
  std::from_chars(name.data(), name.data() + name.size(), index);
  return quantizationOf(at(graph.tensors(), index));
}

std::string firstCustomOperator(const tflite::Model& model) {
  for (const tflite::OperatorCode* code : *model.operator_codes()) {
    if (numberOf(*code) == tflite::kCustomOperator)
      return code->custom_code() != nullptr ? code->custom_code()->str() : "?";
  }
  return "";
}

// From one value for all channels, or one for each.
std::optional<std::array<float, 3>> perChannel(const flatbuffers::Vector<float>* values) {
  const size_t count = flatbuffers::VectorLength(values);
  if (count != 1 && count != 3) return {};
  std::array<float, 3> channels{};
  for (uint32_t i = 0; i < 3; ++i) channels[i] = values->Get(i % count);
  if (!std::ranges::all_of(channels, [](float value) { return std::isfinite(value); })) return {};
  return channels;
}

template <class Item>
const Item* firstOf(const tflite::Tables<Item>* items) {
  return flatbuffers::VectorLength(items) > 0 ? items->Get(0) : nullptr;
}

// Damaged metadata counts as missing, so only a model that needs it is refused.
std::optional<Normalization> normalizationIn(Bytes buffer) {
  // A copy is aligned, which a buffer inside the file need not be.
  limits::checkModel(buffer.size(), limits::kMetadataBytes, "bytes of metadata");
  const std::vector<uint8_t> bytes(buffer.begin(), buffer.end());
  flatbuffers::Verifier verifier(bytes.data(), bytes.size());
  if (!verifier.VerifyBuffer<tflite::ModelMetadata>("M001")) return {};
  const auto* graph = firstOf(flatbuffers::GetRoot<tflite::ModelMetadata>(bytes.data())->subgraphs());
  const auto* input = graph != nullptr ? firstOf(graph->inputs()) : nullptr;
  if (input == nullptr || input->process_units() == nullptr) return {};
  for (const tflite::ProcessUnit* unit : *input->process_units()) {
    const tflite::Normalization* stated = unit->options_as_Normalization();
    if (stated == nullptr) continue;
    const auto mean = perChannel(stated->mean());
    const auto deviation = perChannel(stated->std());
    if (mean && deviation && std::ranges::count(*deviation, 0.0F) == 0) return {{*mean, *deviation}};
  }
  return {};
}

std::optional<Normalization> statedNormalization(const tflite::Model& model, Bytes file) {
  if (model.metadata() == nullptr) return {};
  for (const tflite::Metadata* entry : *model.metadata()) {
    if (entry->name() == nullptr || entry->name()->string_view() != "TFLITE_METADATA") continue;
    return normalizationIn(contentsOf(model, entry->buffer(), file));
  }
  return {};
}

}  // namespace

ModelHeader readTfliteHeader(Bytes file) {
  const tflite::Model& model = tflite::verified(file);
  const tflite::SubGraph& graph = *model.subgraphs()->Get(0);
  ModelHeader header{.format = ModelFormat::Tflite,
                     .inputs = describe(graph, *graph.inputs()),
                     .outputs = describe(graph, *graph.outputs()),
                     .customOperator = firstCustomOperator(model),
                     .normalization = statedNormalization(model, file),
                     .outline = outlineOf(model)};
  for (const tflite::Tensor* tensor : *graph.tensors()) {
    header.halfWeights |= typeOf(*tensor) == DataType::Float16;
    header.quantized |= typeOf(*tensor) == DataType::Int8 || typeOf(*tensor) == DataType::Uint8;
  }
  for (size_t i = 0; i < std::min(header.outputs.size(), kMostTracedOutputs); ++i) {
    if (header.outputs[i].type == DataType::Float32)
      header.outputs[i].quantization = quantizationBehind(graph, header.outline, i);
  }
  header.endsInSoftmax = clues::endsIn(header.outline, 0, "Softmax");
  return header;
}

}  // namespace saccade
