#include "compose/fusion_plan.h"

#include "base/error.h"
#include "base/limits.h"
#include "model/families/family.h"

namespace saccade::compose {
namespace {

[[noreturn]] void refuse(const char* code, std::initializer_list<TextPart> cause) {
  fail(ErrorKind::Fusion, code,
       {concat(cause),
        " DetectClassify.create({ detector, classifier }) runs such a pair without fusing it."});
}

bool isFloat(DataType type) { return type == DataType::Float32 || type == DataType::Float16; }

// A fused file stretches its crops, and has options of its own, so the advice for a lone classifier does not
// fit.
[[noreturn]] void failUnknownPixels() {
  fail(ErrorKind::Fusion, "fusion-model",
       {"The classifier's file does not say how its pixels are prepared. Pass what it was trained with: for "
        "torchvision, `normalization: \"imagenet\"`; for Keras, `pixelRange: [-1, 1]`, `[0, 255]` or `[0, "
        "1]`; for "
        "Teachable Machine, `pixelRange: [-1, 1]`. For any other, pass its `colorOrder`, `pixelRange`, "
        "`mean` and "
        "`std`."});
}

ModelSpec readStage(const Stage& stage, SpecOptions options, Task task, std::vector<std::string>& warnings) {
  const char* role = task == Task::Detect ? "detector" : "classifier";
  const char* sizeOption = task == Task::Detect ? "`inputSize`" : "`cropSize`";
  const ModelHeader& header = stage.header;
  if (stage.model == nullptr) refuse("fusion-model", {"The ", role, " is not an ONNX file."});
  if (header.inputs.size() != 1 || header.inputs[0].shape.size() != 4) {
    fail(ErrorKind::Fusion, "fusion-model",
         {"The ", role, " must have exactly one input, a picture with four axes."});
  }
  if (!isFloat(header.inputs[0].type) || !isFloat(header.outputs[0].type)) {
    refuse("fusion-model", {"The ", role, "'s input and output must be float32 or float16."});
  }
  const bool sizeIsOpen = header.inputs[0].shape[2] == kDynamic;
  if (sizeIsOpen && !options.inputSize && !header.metadata.contains("imgsz")) {
    fail(ErrorKind::Fusion, "fusion-size",
         {"The ", role, "'s input size is dynamic, and its file names none. Pass ", sizeOption, "."});
  }
  const std::optional<Size> asked = options.inputSize;
  if (!sizeIsOpen) options.inputSize.reset();
  options.wanted = task;
  try {
    ModelSpec spec = resolveSpec(header, &stage.model->graph, options);
    if (const Size size = spec.input.size; asked && size != *asked) {
      warnings.push_back(concat({"The ", role, " takes ", size.width, "x", size.height, ", not the ",
                                 asked->width, "x", asked->height, " of ", sizeOption, "."}));
    }
    return spec;
  } catch (const Error& error) {
    if (error.kind != ErrorKind::ModelLoad) fail(error.kind, error.code, {"The ", role, ": ", error.what()});
    if (task == Task::Classify && std::string_view(error.code) == "model-ambiguous") failUnknownPixels();
    fail(ErrorKind::Fusion, "fusion-model", {"The ", role, " cannot be fused. ", error.what()});
  }
}

// What sets a head apart from the one that the bridge reads; null if nothing does.
const char* oddityOf(const ModelSpec& spec) {
  const HeadSpec& head = spec.head;
  if (!head.nms) return "already chooses its own detections";
  if (head.scoreFormat == ScoreFormat::Objectness) return "has an objectness score";
  if (head.boxFormat != BoxFormat::Centre) return "does not give a box as its centre and size";
  const bool isGrid = head.boxes.output == 0 && head.boxes.transposed && head.boxes.first == 0 &&
                      head.scores.output == 0 && head.scores.first == 4;
  if (!isGrid || head.activation != ScoreActivation::None || head.cocoCategoryIds)
    return "is laid out otherwise";
  return nullptr;
}

bool isPlain(const PixelRule& pixels) {
  const PixelRule plain;
  return !pixels.bgr && pixels.divisor == plain.divisor && pixels.mean == plain.mean &&
         pixels.std == plain.std;
}

void checkPair(const ModelSpec& detector, const ModelSpec& classifier, const Shape& headShape) {
  if (const char* oddity = oddityOf(detector)) {
    refuse("fusion-head",
           {"The detector's head, ", headShape, ", ", oddity,
            ". The bridge reads only [1, 4 + classes, anchors], as YOLOv8 and YOLO11 export it."});
  }
  const InputSpec& input = detector.input;
  if (input.layout != AxisOrder::Nchw || input.resize.fit != Fit::Letterbox || !isPlain(input.pixels)) {
    refuse("fusion-model",
           {"The detector does not take a channels-first, letterboxed picture with values from 0 to 1."});
  }
  if (input.batch != 1)
    refuse("fusion-model", {"The detector was exported for batches of ", input.batch, ", not 1."});
  if (classifier.input.channels != input.channels) {
    refuse("fusion-model", {"The detector takes ", input.channels, " channels and the classifier ",
                            classifier.input.channels, "."});
  }
}

// A named normalisation stands for a mean and a std.
SpecOptions withNormalization(SpecOptions options, const FuseOptions& fusing) {
  const std::string_view name = fusing.normalization;
  // A scale of the caller's says how the pixels are prepared, too.
  if (fusing.inputScale != 1 && !options.pixels.resize) options.pixels.resize = Resize::Stretch;
  if (name == "auto") return options;
  options.pixels.mean = name == "imagenet" ? kImageNetPixels.mean : PixelRule().mean;
  options.pixels.std = name == "imagenet" ? kImageNetPixels.std : PixelRule().std;
  return options;
}

std::string normalizationName(const Stage& classifier, const PixelRule& pixels, const std::string& asked) {
  if (asked != "auto") return asked;
  if (classifier.options.pixels.givesValues() || pixels.bgr) return "custom";
  if (isPlain(pixels)) return "ultralytics";
  return pixels.mean == kImageNetPixels.mean && pixels.std == kImageNetPixels.std ? "imagenet" : "custom";
}

BridgeSpec bridgeFor(const ModelSpec& detector, const InputSpec& crops, const FuseOptions& options) {
  const std::optional<int> rows = options.maxDetections;
  const double cropBytes = 4.0 * rows.value_or(1) * crops.channels * crops.size.width * crops.size.height;
  if (cropBytes > limits::kTensorBytes) {
    fail(ErrorKind::Fusion, "fusion-size",
         {"The crops would be past the limit of ", limits::kTensorBytes,
          " bytes. Use a smaller `maxDetections`."});
  }
  const PixelRule& pixels = crops.pixels;
  return {.inputSize = detector.input.size,
          .cropSize = crops.size,
          .classCount = detector.head.classCount,
          .units = detector.head.units,
          .cropsOriginal = options.cropsOriginal,
          .rows = rows,
          .maxBoxesPerClass = options.maxBoxesPerClass.value_or(rows ? 4 * *rows : 300),
          .confThreshold = options.confThreshold,
          .iouThreshold = options.iouThreshold,
          .samplingRatio = options.samplingRatio,
          .bgr = pixels.bgr && crops.channels == 3,
          .inputScale = options.inputScale * (255 / pixels.divisor),
          .mean = {pixels.mean.begin(), pixels.mean.begin() + crops.channels},
          .std = {pixels.std.begin(), pixels.std.begin() + crops.channels}};
}

void describe(FusionPlan& plan, const Metadata& detectorEntries, std::string_view normalization) {
  for (const auto& [key, value] : detectorEntries) {
    if (!key.starts_with("ovs.") && !key.starts_with("saccade.")) plan.metadata.emplace_back(key, value);
  }
  const auto add = [&](const char* key, std::initializer_list<TextPart> value) {
    plan.metadata.emplace_back(key, concat(value));
  };
  const BridgeSpec& bridge = plan.bridge;
  add("saccade.fusion_version", {kFusionVersion});
  add("ovs.kind", {"detect_classify"});
  add("ovs.input_size", {bridge.inputSize.width, ",", bridge.inputSize.height});
  add("ovs.crop_size", {bridge.cropSize.width, ",", bridge.cropSize.height});
  add("ovs.crop_source", {bridge.cropsOriginal ? "original" : "detector_input"});
  add("ovs.max_detections", {bridge.rows ? TextPart(*bridge.rows) : TextPart("dynamic")});
  add("ovs.conf_threshold", {bridge.confThreshold});
  add("ovs.iou_threshold", {bridge.iouThreshold});
  add("ovs.apply_softmax", {plan.classifier.head.activation == ScoreActivation::Softmax ? "1" : "0"});
  add("ovs.detector_names", {formatLabels(plan.detector.labels)});
  if (!plan.classifier.labels.empty()) add("ovs.classifier_names", {formatLabels(plan.classifier.labels)});
  add("ovs.classifier_normalization", {normalization});
}

}  // namespace

FusionPlan planFusion(const Stage& detector, const Stage& classifier, const FuseOptions& options) {
  FusionPlan plan;
  plan.detector = readStage(detector, detector.options, Task::Detect, plan.warnings);
  plan.classifier =
      readStage(classifier, withNormalization(classifier.options, options), Task::Classify, plan.warnings);
  checkPair(plan.detector, plan.classifier, detector.header.outputs[0].shape);
  plan.bridge = bridgeFor(plan.detector, plan.classifier.input, options);
  describe(plan, detector.header.metadata,
           normalizationName(classifier, plan.classifier.input.pixels, options.normalization));
  return plan;
}

}  // namespace saccade::compose
