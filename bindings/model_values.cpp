#include "model_values.h"

#include <algorithm>

namespace saccade::js {
namespace {

val fromTensorInfo(const TensorInfo& tensor) {
  val out = object(
      {{"name", val(tensor.name)}, {"type", val(typeName(tensor.type))}, {"shape", fromShape(tensor.shape)}});
  if (tensor.quantization.scale != 0) {
    out.set("quantization", object({{"scale", val(tensor.quantization.scale)},
                                    {"zeroPoint", val(tensor.quantization.zeroPoint)}}));
  }
  return out;
}

// Entries rather than an object, where a key such as "__proto__" would not stay text.
val fromEntry(const auto& entry) {
  val pair = val::array();
  pair.call<void>("push", val(entry.first), val(entry.second));
  return pair;
}

template <class Array>
std::optional<Array> optionalArray(const val& options, const char* key) {
  if (options[key].isUndefined()) return std::nullopt;
  std::vector<double> values = numbers(options[key]);
  Array out{};
  std::copy_n(values.begin(), std::min(values.size(), out.size()), out.begin());
  return out;
}

std::optional<Task> optionalTask(const val& options, const char* key) {
  return taskNamed(optional<std::string>(options, key).value_or(""));
}

std::optional<GivenLabels> optionalLabels(const val& given) {
  if (given.isUndefined()) return std::nullopt;
  if (given.isString()) return GivenLabels{cocoLabels()};
  return parseGivenLabels(given["text"].as<std::string>(), given["name"].as<std::string>());
}

std::optional<Resize> optionalResize(const val& options) {
  const std::string name = optional<std::string>(options, "resize").value_or("");
  if (name == "stretch") return Resize::Stretch;
  if (name == "letterbox") return Resize::Letterbox;
  if (name == "letterbox-top-left") return Resize::LetterboxTopLeft;
  if (name == "center-crop") return Resize::CenterCrop;
  return std::nullopt;
}

}  // namespace

val fromHeader(const ModelHeader& header) {
  const auto fromOpset = [](const onnx::Opset& opset) {
    return object({{"domain", val(opset.domain)}, {"version", val(static_cast<double>(opset.version))}});
  };
  return object({{"format", val(header.format == ModelFormat::Onnx ? "onnx" : "tflite")},
                 {"inputs", array(header.inputs, fromTensorInfo)},
                 {"outputs", array(header.outputs, fromTensorInfo)},
                 {"opsets", array(header.opsets, fromOpset)},
                 {"metadata", array(header.metadata, [](const auto& entry) { return fromEntry(entry); })},
                 {"halfWeights", val(header.halfWeights)},
                 {"quantized", val(header.quantized)}});
}

val fromLabels(const Labels& labels) {
  return array(labels, [](const auto& entry) { return fromEntry(entry); });
}

val fromSpec(const ModelSpec& spec) {
  const DecodeOptions& defaults = spec.defaults;
  return object({{"task", val(taskName(spec.task))},
                 {"family", val(spec.family)},
                 {"inputSize", fromSize(spec.input.size)},
                 {"batch", val(spec.input.batch)},
                 {"resizesInput", val(spec.input.resize.trimToStride != 0)},
                 {"upscale", val(spec.head.upscale)},
                 {"confFloor", val(spec.confFloor)},
                 {"labels", fromLabels(spec.labels)},
                 {"classifierLabels", fromLabels(spec.classifierLabels)},
                 {"defaults", object({{"confThreshold", val(defaults.confThreshold)},
                                      {"iouThreshold", val(defaults.iouThreshold)},
                                      {"maxDetections", val(defaults.maxDetections)},
                                      {"agnostic", val(defaults.agnostic)},
                                      {"topK", val(defaults.topK)}})}});
}

SpecOptions toSpecOptions(const val& options) {
  SpecOptions out;
  out.wanted = optionalTask(options, "wanted");
  out.task = optionalTask(options, "task");
  out.family = optional<std::string>(options, "family").value_or("");
  out.labels = optionalLabels(options["labels"]);
  out.classifierLabels = optionalLabels(options["classifierLabels"]);
  if (!options["inputSize"].isUndefined()) out.inputSize = toSize(options["inputSize"]);
  out.kptShape = optionalArray<std::array<int, 2>>(options, "kptShape");
  out.pixels = {.resize = optionalResize(options),
                .bgr = optional<bool>(options, "bgr"),
                .range = optionalArray<std::array<float, 2>>(options, "pixelRange"),
                .mean = optionalArray<std::array<float, 3>>(options, "mean"),
                .std = optionalArray<std::array<float, 3>>(options, "std")};
  out.missingSidecar = optional<std::string>(options, "missingSidecar").value_or("");
  out.applySoftmax = optional<bool>(options, "applySoftmax");
  return out;
}

DecodeOptions toDecodeOptions(const val& options) {
  DecodeOptions out;
  out.confThreshold = options["confThreshold"].as<float>();
  out.iouThreshold = options["iouThreshold"].as<float>();
  out.maxDetections = options["maxDetections"].as<int>();
  out.agnostic = options["agnostic"].as<bool>();
  out.topK = options["topK"].as<int>();
  if (options["classes"].isArray()) {
    const std::vector<double> ids = numbers(options["classes"]);
    out.classes.emplace(ids.begin(), ids.end());
  }
  return out;
}

}  // namespace saccade::js
