// A sidecar's text and a model's tensors, through the families' rules to decoded results. The input is the
// text, a zero, and choices.
#include <algorithm>

#include "model/families/family.h"
#include "models.h"
#include "tflite_file.h"

namespace saccade::fuzz {
namespace {

using Tensors = std::vector<TensorInfo>;
constexpr DataType kFloat = DataType::Float32;
constexpr int kCells = 21;  // of a canvas of 32x32

// The outputs of the heads that are known, for three classes.
const std::vector<Tensors> kHeads{
    {{"output0", kFloat, {1, 7, kCells}}},
    {{"output0", kFloat, {1, kCells, 8}}},
    {{"output0", kFloat, {1, 3 * kCells, 8}}},
    {{"output0", kFloat, {1, 8, kCells}}},
    {{"output0", kFloat, {1, 13, kCells}}},
    {{"output0", kFloat, {1, 10, 6}}},
    {{"output0", kFloat, {1, 10, 7}}},
    {{"output0", kFloat, {1, 9, kCells}}, {"output1", kFloat, {1, 2, 8, 8}}},
    {{"output0", kFloat, {1, 10, 8}}, {"output1", kFloat, {1, 8, 8, 2}}},
    {{"boxes", kFloat, {1, kCells, 4}}, {"scores", kFloat, {1, kCells, 3}}},
    {{"logits", kFloat, {1, 10, 3}}, {"boxes", kFloat, {1, 10, 4}}},
    {{"boxes", kFloat, {1, 10, 4}}, {"logits", kFloat, {1, 10, 91}}},
    {{"output0", kFloat, {1, 3}}},
    {{"semantic_logits", kFloat, {1, 3, 4, 4}}},
    {{"edges", kFloat, {1, 1, 32, 32}}},
    {{"restored", kFloat, {1, 3, 64, 64}}},
    {{"boxes", kFloat, {5, 4}},
     {"scores", kFloat, {5}},
     {"classes", DataType::Int64, {5}},
     {"num_detections", DataType::Int64, {1}},
     {"probs", kFloat, {5, 3}},
     {"masks", kFloat, {5, 1, 4, 4}}},
};

void vary(Tensors& tensors, Choices& choices) {
  for (int count = choices.below(4); count > 0; --count) {
    TensorInfo& tensor = choices.among(tensors);
    const int64_t size = choices.coin() ? choices.between(0, 100) : choices.oddInteger();
    switch (tensor.shape.empty() ? 0 : choices.below(6)) {
      case 0: tensor.shape.resize(choices.below(6), 1); break;
      case 1: choices.among(tensor.shape) = size; break;
      case 2: choices.among(tensor.shape) = kDynamic; break;
      case 3: std::swap(tensor.shape.back(), choices.among(tensor.shape)); break;
      case 4: tensor.type = static_cast<DataType>(choices.below(14)); break;
      default:
        tensor.type = choices.pick({DataType::Int8, DataType::Uint8});
        tensor.quantization = {choices.real() / 64, static_cast<int32_t>(size)};
    }
  }
}

std::string onnxFile(const Tensors& inputs, const Tensors& outputs, bool softmax) {
  onnx::Model model{.opsets = {{"", 17}}};
  for (const TensorInfo& input : inputs) model.graph.inputs.push_back({input.name, input.type, input.shape});
  for (const TensorInfo& output : outputs) {
    model.graph.nodes.push_back({softmax ? "Softmax" : "Exp", {"images"}, {output.name}});
    model.graph.outputs.push_back({output.name, output.type, output.shape});
  }
  return onnx::write(model);
}

void runSidecar(Bytes bytes) {
  const std::string_view text = textOf(bytes).substr(0, textOf(bytes).find('\0'));
  Choices choices(bytes.subspan(std::min(text.size() + 1, bytes.size())));
  Tensors outputs = choices.among(kHeads);
  const bool isTflite = choices.coin();
  Tensors inputs{{"images", kFloat, isTflite ? Shape{1, 32, 32, 3} : Shape{1, 3, 32, 32}}};
  vary(outputs, choices);
  vary(inputs, choices);
  if (text.find("original") != std::string_view::npos) {
    for (const char* name : {"source_image", "letterbox_scale", "letterbox_pad"})
      inputs.push_back({name, choices.rarely() ? static_cast<DataType>(choices.below(14)) : kFloat});
  }
  ModelFile file;
  addFile(file, bytesOf((isTflite ? tfliteFile : onnxFile)(inputs, outputs, choices.coin())));
  file.parse();
  for (const auto& [key, value] : parseMetadata(text).value_or(Metadata())) file.setMetadata(key, value);
  predict(file, choices);
}

std::string sidecarOf(const Family& row) {
  const std::string common =
      concat({R"("task": ")", taskName(row.task), R"(", "names": ["a", "b", "c"], "imgsz": [32, 32], )"});
  if (row.task == Task::DetectClassify) {
    return R"({"ovs.kind": "detect_segment_classify", "ovs.crop_source": "original", "ovs.input_size": "32,32", )"
           R"("ovs.detector_names": {0: 'a'}, "ovs.classifier_names": ['x', 'y', 'z'], "ovs.conf_threshold": 0.1, )"
           R"("ovs.iou_threshold": 0.5, "ovs.apply_softmax": 1, "saccade.fusion_version": 1})";
  }
  if (std::string_view(row.name) == "ultralytics")
    return concat(
        {"{", common, R"("stride": 32, "channels": 3, "kpt_shape": [2, 3], "args": {'nms': False}})"});
  const char* own =
      row.task == Task::Classify
          ? R"("crop_pct": 0.9, "interpolation": "bicubic", "norm_mean": [0, 0, 1], "norm_std": [1, 2, 1])"
          : R"("nc": 3, "nms": 0, "letterbox_pad": "center", "imgsz_w": 32, "imgsz_h": 32, "size": "x2")";
  return concat({"{", common, R"("model_family": ")", row.name, "\", ", own, "}"});
}

// Each family's sidecar, and none, with each head that it fits.
Seeds sidecarSeeds() {
  Seeds texts{""};
  for (const Family* row : families()) texts.push_back(sidecarOf(*row));
  Seeds inputs;
  for (const std::string& text : texts) {
    for (size_t head = 0; head < kHeads.size(); ++head) {
      const std::string input = text + '\0' + static_cast<char>(head) + std::string(5, '\0');
      if (kSidecar.accepts(bytesOf(input)))
        inputs.push_back(input + "\x07\x01\x02\x03\x04\x05\x06\x07\x08\x09\x0a\x0b");
    }
  }
  return inputs;
}

}  // namespace

const Target kSidecar{"sidecar", runSidecar, sidecarSeeds};

}  // namespace saccade::fuzz
