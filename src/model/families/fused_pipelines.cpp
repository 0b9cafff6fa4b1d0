// A detector, a bridge and a classifier in one graph, under ort-vision-sdk's file contract.
#include <algorithm>
#include <array>

#include "base/error.h"
#include "model/families/family.h"

namespace saccade {
namespace {

int indexOf(const std::vector<TensorInfo>& tensors, std::string_view name) {
  const auto found = std::ranges::find(tensors, name, &TensorInfo::name);
  if (found == tensors.end()) {
    fail(ErrorKind::ModelLoad, "model-invalid",
         {"The file says that it is a fused pipeline, but has no tensor \"", name,
          "\". Fuse the models again."});
  }
  return static_cast<int>(found - tensors.begin());
}

void readThreshold(const Evidence& evidence, const char* key, float& threshold) {
  const double value = evidence.number(key).value_or(threshold);
  if (!(value >= 0 && value <= 1)) {
    fail(ErrorKind::ModelLoad, "metadata-invalid",
         {"The file's `", key, "` is not from 0 to 1. Fuse the models again."});
  }
  threshold = static_cast<float>(value);
}

Match refineFused(const Evidence& evidence, ModelSpec& spec) {
  const std::string_view kind = evidence.text("ovs.kind");
  if (kind.empty()) return Match::No;
  const bool hasMasks = kind == "detect_segment_classify";
  const std::string_view cropSource = evidence.text("ovs.crop_source");
  spec.needsSourceImage = cropSource == "original";
  const bool isOurs = !evidence.text("saccade.fusion_version").empty();
  const bool understood = (hasMasks || kind == "detect_classify") &&
                          (spec.needsSourceImage || cropSource.empty() || cropSource == "detector_input") &&
                          (!isOurs || evidence.number("saccade.fusion_version") == kFusionVersion);
  if (!understood) {
    fail(ErrorKind::ModelLoad, "model-too-new",
         {"The file is a fused pipeline in a newer format than this version reads. Update saccade-vision, or "
          "fuse the models again with this version."});
  }
  const ModelHeader& header = evidence.header;
  if (header.inputs.size() != (spec.needsSourceImage ? 4 : 1) || indexOf(header.inputs, "images") != 0) {
    return Match::No;
  }
  if (spec.needsSourceImage) {
    for (const char* name : {"source_image", "letterbox_scale", "letterbox_pad"}) {
      if (header.inputs[indexOf(header.inputs, name)].type != DataType::Float32) return Match::No;
    }
  }
  HeadSpec& head = spec.head;
  head.fused = {indexOf(header.outputs, "boxes"),   indexOf(header.outputs, "scores"),
                indexOf(header.outputs, "classes"), indexOf(header.outputs, "num_detections"),
                indexOf(header.outputs, "probs"),   hasMasks ? indexOf(header.outputs, "masks") : -1};
  if (evidence.text("ovs.apply_softmax") == "0") head.activation = ScoreActivation::None;
  // Our own files see the pixels, and give the boxes, that their detector does on its own.
  if (isOurs) {
    spec.input.resize.filter = Filter::OpenCvLinear;
    head.unletterbox = Unletterbox::GainPerAxis;
  }

  readThreshold(evidence, "ovs.conf_threshold", spec.defaults.confThreshold);
  spec.confFloor = evidence.number("ovs.conf_threshold").value_or(0);
  readThreshold(evidence, "ovs.iou_threshold", spec.defaults.iouThreshold);

  const Shape& scores = evidence.outputShape(head.fused.probabilities);
  const int classes = scores.size() == 2 ? std::max(static_cast<int>(scores[1]), 0) : 0;
  const std::optional<GivenLabels>& given = evidence.options.classifierLabels;
  spec.classifierLabels = given ? completeLabels(*given, classes)
                                : completeLabels(labelsIn(evidence.text("ovs.classifier_names")), classes,
                                                 "The file's list of classifier names");
  return Match::Likely;
}

constexpr std::array kFusedPipelinesRows{
    Family{.name = "ort-vision-sdk",
           .task = Task::DetectClassify,
           .onnx = kCheckedInCi,
           .tflite = {.reason = "fused pipelines are ONNX graphs"},
           .resize = {.filter = Filter::PillowBilinear},
           .maxDetections = kLargestAxis,  // the graph has made its own cut
           .head = {.activation = ScoreActivation::Softmax},
           .refine = refineFused},
};

}  // namespace

std::span<const Family> fusedFamilies() { return kFusedPipelinesRows; }

}  // namespace saccade
