#include "model/header.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/limits.h"
#include "model/families/graph_clues.h"
#include "model/literal.h"

namespace saccade {
namespace {

[[noreturn]] void failNotModel(const char* code, const char* what) {
  fail(ErrorKind::ModelLoad, code, {what});
}

Quantization quantizationOf(const onnx::Graph& graph, const onnx::ValueInfo& output) {
  // Real values that were cast to integers stand for nothing but themselves.
  const bool isFloat = output.type == DataType::Float32 || output.type == DataType::Float16;
  const onnx::Node* node = clues::sourceOf(graph, output.name, isFloat ? "Identity Cast" : "Identity");
  if (node == nullptr || node->inputs.size() < 2) return {};
  if (node->op != "DequantizeLinear" && node->op != "QuantizeLinear") return {};
  const onnx::Constants constants(graph);
  const auto scalar = [&](size_t input) {
    const onnx::Tensor* tensor =
        input < node->inputs.size() ? constants.findSmall(node->inputs[input]) : nullptr;
    if (tensor == nullptr || tensor->data().size() != typeSize(tensor->type)) return 0.0F;
    const float value = tensor->floats()[0];
    if (!std::isfinite(value))
      failNotModel("model-invalid", "An output's quantisation is not a number. Export the model again.");
    return value;
  };
  return {scalar(1), static_cast<int32_t>(std::clamp(scalar(2), -65536.0F, 65536.0F))};
}

// TensorRT's plugins are often written with no domain.
bool isCustom(const onnx::Node& node) {
  const std::string& domain = node.domain;
  if (domain.empty()) return node.op.ends_with("_TRT");
  return domain != "ai.onnx.ml" && !domain.starts_with("com.microsoft");
}

}  // namespace

ModelFormat detectFormat(Bytes file) {
  if (file.empty()) failNotModel("model-empty", "The file is empty. Download or copy it again.");
  std::string_view start(reinterpret_cast<const char*>(file.data()), std::min<size_t>(file.size(), 256));
  if (start.size() >= 8 && start.substr(4, 4) == "TFL3") return ModelFormat::Tflite;
  if (start.size() >= 8 && start.substr(4, 4) == "ORTM") {
    failNotModel(
        "model-is-ort",
        "The file is in onnxruntime's own .ort format. Use the .onnx file that it was converted from.");
  }
  if (start[0] == 0x08) return ModelFormat::Onnx;  // field 1, ir_version, which every writer puts first

  if (start.starts_with("PK\3\4") || start.starts_with("\x80\x02")) {
    failNotModel(
        "model-is-checkpoint",
        "The file is a PyTorch checkpoint (.pt) or another ZIP archive, not an exported model. Export it "
        "first, for example with `yolo export model=best.pt format=onnx`.");
  }
  if (start.starts_with("\x1f\x8b")) {
    failNotModel("model-is-compressed",
                 "The file is compressed with gzip. Unpack it, or serve it with `Content-Encoding: gzip`.");
  }
  if (start.starts_with("\xef\xbb\xbf")) start.remove_prefix(3);
  start.remove_prefix(std::min(start.find_first_not_of(" \t\r\n"), start.size()));
  if (start.starts_with('<')) {
    failNotModel(
        "model-is-html",
        "The file is an HTML page, not a model. Servers often send the app's own page for a path that does "
        "not exist: check the URL, and that the model is among the files that you publish.");
  }
  if (start.starts_with("version https://git-lfs")) {
    failNotModel(
        "model-is-lfs-pointer",
        "The file is a Git LFS pointer, not the model itself. Run `git lfs pull`, or turn on LFS where the "
        "site is built.");
  }
  failNotModel("model-format-unknown",
               "The file is not ONNX or TFLite. Export the model to one of those formats.");
}

ModelHeader headerOf(const onnx::Model& model) {
  const onnx::Graph& graph = model.graph;
  ModelHeader header{.opsets = model.opsets};
  for (const auto& [key, value] : model.metadata) header.metadata[key] = value;
  for (const onnx::ValueInfo& input : graph.inputs)
    header.inputs.push_back({input.name, input.type, input.shape});
  for (const onnx::ValueInfo& output : graph.outputs) {
    const bool traced = header.outputs.size() < kMostTracedOutputs;
    header.outputs.push_back(
        {output.name, output.type, output.shape, traced ? quantizationOf(graph, output) : Quantization()});
  }
  header.halfWeights = onnx::hasHalfWeights(model);
  header.quantized = std::ranges::any_of(graph.nodes, [](const onnx::Node& node) {
    return node.op.ends_with("uantizeLinear") || node.op.starts_with("QLinear") ||
           node.op.ends_with("Integer");
  });
  header.endsInSoftmax = clues::endsIn(graph, 0, "Softmax QLinearSoftmax");
  // A model's own functions have domains of their own too.
  const auto custom = std::ranges::find_if(graph.nodes, isCustom);
  if (custom != graph.nodes.end() && model.functions.empty()) header.customOperator = custom->op;
  return header;
}

std::optional<Metadata> parseMetadata(std::string_view source) {
  const std::optional<Literal> dict = parseLiteral(source);
  if (!dict || dict->kind != Literal::Kind::Dict) return {};
  Metadata metadata;
  for (size_t i = 0; i < dict->items.size(); ++i) {
    if (dict->items[i].kind != Literal::Kind::None) metadata[dict->keys[i].text] = dict->items[i].text;
  }
  return metadata;
}

}  // namespace saccade
