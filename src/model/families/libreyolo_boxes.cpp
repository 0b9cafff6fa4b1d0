// LibreYOLO's detectors.
#include <algorithm>
#include <array>

#include "model/families/libreyolo.h"

namespace saccade {
namespace {

using clues::BoxDecoding;
using libreyolo::confirmed;
using libreyolo::declaredClasses;

// An output with a candidate per grid cell, which TFLite's converter may have turned. `columns` is the width
// to assume where the file leaves it open. The field has no columns if the output is of another kind.
Field gridField(const Evidence& evidence, const ModelSpec& spec, int output, bool transposed, int columns) {
  const Shape& shape = evidence.outputShape(output);
  if (shape.size() != 3) return {};
  const auto holdsCells = [&](size_t axis) {
    return shape[axis] == kDynamic || shape[axis] == cellCount(spec.input.size);
  };
  if (evidence.header.format == ModelFormat::Tflite && !holdsCells(transposed ? 2 : 1))
    transposed = !transposed;
  if (!holdsCells(transposed ? 2 : 1)) return {};
  const int64_t declared = shape[transposed ? 1 : 2];
  return {output, declared == kDynamic ? columns : static_cast<int>(declared), transposed};
}

int objectnessColumns(const HeadSpec& head) { return head.scoreFormat == ScoreFormat::Objectness ? 1 : 0; }

bool fitJoined(const Evidence& evidence, ModelSpec& spec, int output, bool transposed) {
  HeadSpec& head = spec.head;
  const int leading = kBoxColumns + objectnessColumns(head);
  head.boxes = gridField(evidence, spec, output, transposed, leading + declaredClasses(evidence));
  head.scores = head.boxes.from(kBoxColumns);
  head.classCount = head.boxes.columns - leading;
  return head.classCount > 0;
}

// Boxes and scores in two outputs of either order. Where both could be the boxes, the one with the expected
// order of axes is taken, and else the first.
bool fitSplit(const Evidence& evidence, ModelSpec& spec, bool boxesTransposed) {
  if (evidence.header.outputs.size() != 2) return false;
  HeadSpec& head = spec.head;
  const auto rank = [&](int output) {
    const Field field = gridField(evidence, spec, output, boxesTransposed, kBoxColumns);
    return field.columns != kBoxColumns ? 0 : field.transposed == boxesTransposed ? 2 : 1;
  };
  const int boxes = rank(1) > rank(0) ? 1 : 0;
  head.boxes = gridField(evidence, spec, boxes, boxesTransposed, kBoxColumns);
  head.scores =
      gridField(evidence, spec, 1 - boxes, false, objectnessColumns(head) + declaredClasses(evidence));
  head.classCount = head.scores.columns - objectnessColumns(head);
  return head.boxes.columns == kBoxColumns && head.classCount > 0;
}

// In int8 exports the boxes are normalised and stand apart, so that they and the scores each have a scale.
bool fitYolo(const Evidence& evidence, ModelSpec& spec, bool transposed) {
  if (evidence.header.outputs.size() == 1) return fitJoined(evidence, spec, 0, transposed);
  spec.head.units = Units::Normalized;
  return evidence.header.format == ModelFormat::Tflite && evidence.header.quantized &&
         fitSplit(evidence, spec, true);
}

// With NMS in the graph, the head's own output is usually there too, and lets each call choose its
// thresholds.
bool fitEmbeddedNms(const Evidence& evidence, ModelSpec& spec) {
  if (evidence.header.outputs.size() == 2) return fitJoined(evidence, spec, 1, true);
  constexpr int kRowColumns = 6;
  HeadSpec& head = spec.head;
  head.scoreFormat = ScoreFormat::ScoreAndClass;
  head.boxes = {0, kRowColumns};
  head.scores = head.boxes.from(kBoxColumns);
  head.classCount = declaredClasses(evidence);
  const Shape& shape = evidence.outputShape(0);
  return shape.size() == 3 && (shape[2] == kRowColumns || shape[2] == kDynamic);
}

// A count of candidates that follows from the canvas is a signature, if one that several toolkits have.
Match byCellCount(const Evidence& evidence, const ModelSpec& spec) {
  const Field boxes = spec.head.boxes;
  const int64_t candidates = evidence.outputShape(boxes.output)[boxes.transposed ? 2 : 1];
  return candidates == cellCount(spec.input.size) ? Match::Open : Match::Fits;
}

Match refineYolo9(const Evidence& evidence, ModelSpec& spec) {
  const std::string_view pad = evidence.text("letterbox_pad");
  if (evidence.familyKnown && !pad.empty() && pad != "center" && pad != "topleft") {
    libreyolo::failEntry(evidence, "letterbox_pad", "only center and topleft are known");
  }
  spec.input.resize.centered = pad == "center";
  const bool hasNms = evidence.familyKnown && evidence.number("nms") == 1;
  const bool fits = hasNms ? fitEmbeddedNms(evidence, spec) : fitYolo(evidence, spec, true);
  if (!fits) return Match::No;
  const Field boxes = spec.head.boxes;
  const BoxDecoding decoding = evidence.boxDecoding(boxes.output);
  if (decoding == BoxDecoding::Corners) return confirmed(evidence, spec, Match::Possible);
  if (decoding != BoxDecoding::Unknown) return Match::No;
  // Without a clue in the graph, this must tie with Ultralytics' head, which has the same shape.
  const bool hasSignature = boxes.transposed && byCellCount(evidence, spec) == Match::Open;
  return confirmed(evidence, spec, hasSignature ? Match::Possible : Match::Fits);
}

Match refineYolox(const Evidence& evidence, ModelSpec& spec) {
  if (!fitYolo(evidence, spec, false) || evidence.boxDecoding(spec.head.boxes.output) != BoxDecoding::Unknown)
    return Match::No;
  // A head that has applied its grid has taken an exponential, which a converter may have hidden.
  const bool hasExp = clues::hasOp(evidence.graph, "Exp");
  const Match match = byCellCount(evidence, spec);
  if (hasExp && match == Match::Open) return confirmed(evidence, spec, Match::Possible);
  const bool isTurned = spec.head.boxes.transposed && evidence.header.outputs.size() == 1;
  return confirmed(evidence, spec, hasExp || (!evidence.isOnnx() && !isTurned) ? match : Match::Fits);
}

Match refineYoloNas(const Evidence& evidence, ModelSpec& spec) {
  if (!fitSplit(evidence, spec, false)) return Match::No;
  const BoxDecoding decoding = evidence.boxDecoding(spec.head.boxes.output);
  if (decoding != BoxDecoding::Unknown && decoding != BoxDecoding::Corners) return Match::No;
  const bool hasItsForm =
      !spec.head.boxes.transposed && (!evidence.isOnnx() || evidence.hasNames("images", "boxes"));
  return confirmed(evidence, spec, hasItsForm ? byCellCount(evidence, spec) : Match::Fits);
}

// Logits of [batch, queries, classes] and boxes of [batch, queries, 4]. Where the shapes do not tell them
// apart, the row says which output holds the boxes.
bool fitQueries(const Evidence& evidence, ModelSpec& spec) {
  const std::vector<TensorInfo>& outputs = evidence.header.outputs;
  if (outputs.size() != 2 || outputs[0].shape.size() != 3 || outputs[1].shape.size() != 3) return false;
  HeadSpec& head = spec.head;
  const auto couldBeBoxes = [&](int output) {
    return outputs[output].shape[2] == kBoxColumns || outputs[output].shape[2] == kDynamic;
  };
  const int boxes = couldBeBoxes(head.boxes.output) ? head.boxes.output : 1 - head.boxes.output;
  const int64_t columns = outputs[1 - boxes].shape[2];
  head.classCount = columns == kDynamic ? declaredClasses(evidence) : static_cast<int>(columns);
  head.boxes = {boxes, kBoxColumns};
  head.scores = {1 - boxes, head.classCount};
  return couldBeBoxes(boxes) && head.classCount > 0 && outputs[boxes].shape[1] != cellCount(spec.input.size);
}

// DETRs differ in nothing that shows but their tensors' names.
Match matchQueries(const Evidence& evidence, const ModelSpec& spec, bool isRfDetr) {
  const bool hasRfDetrNames = evidence.hasNames("input", "dets");
  const bool hasOtherNames = evidence.hasNames("images", "pred_logits");
  if (evidence.familyDeclared || (isRfDetr ? hasRfDetrNames : hasOtherNames)) return Match::Possible;
  const bool givesLogits = !clues::endsIn(evidence.graph, spec.head.scores.output, "Softmax Sigmoid");
  return givesLogits && !evidence.rulesOutDetr() && !hasRfDetrNames && !hasOtherNames ? Match::Fits
                                                                                      : Match::No;
}

Match refineDetr(const Evidence& evidence, ModelSpec& spec) {
  return fitQueries(evidence, spec) ? confirmed(evidence, spec, matchQueries(evidence, spec, false))
                                    : Match::No;
}

// Its COCO checkpoints score by category id, and the others have one last column that is never trained.
Match refineRfDetr(const Evidence& evidence, ModelSpec& spec) {
  if (!fitQueries(evidence, spec)) return Match::No;
  constexpr int kCocoClasses = 80;
  constexpr int kCocoCategoryIds = 91;
  HeadSpec& head = spec.head;
  const int classes = declaredClasses(evidence);
  head.cocoCategoryIds = head.classCount == kCocoCategoryIds && (classes == kCocoClasses || classes == 0);
  if (head.cocoCategoryIds) head.classCount = kCocoClasses;
  if (classes > 0 && head.classCount == classes + 1) head.classCount = classes;
  return confirmed(evidence, spec, matchQueries(evidence, spec, true));
}

constexpr Family yolo9(const char* name, Support tflite, bool nms) {
  return {.name = name,
          .onnx = kCheckedByScript,
          .tflite = tflite,
          .size = 640,
          .resize = {.truncateSides = true},
          .head = {.boxFormat = BoxFormat::Corners,
                   .scoreFormat = ScoreFormat::EveryClass,
                   .nms = nms,
                   .clip = Clip::BeforeNms},
          .refine = refineYolo9};
}

constexpr HeadSpec queryHead(Clip clip, int boxOutput) {
  return {.activation = ScoreActivation::Sigmoid,
          .units = Units::Normalized,
          .scoreFormat = ScoreFormat::EveryClass,
          .nms = false,
          .clip = clip,
          .boxes = {.output = boxOutput}};
}

constexpr Support kHeadMissing{.reason = "this package has no decoder for its head"};

constexpr std::array kLibreyoloBoxesRows{
    yolo9("yolo9", kCheckedByScript, true),
    yolo9("yolo9_e2e", {}, false),
    Family{.name = "yolox",
           .onnx = kCheckedByScript,
           .tflite = kCheckedByScript,
           .size = 640,
           .resize = {.filter = Filter::PillowBilinear, .truncateSides = true, .centered = false},
           .pixels = {.bgr = true, .divisor = 1},
           .head = {.scoreFormat = ScoreFormat::Objectness, .clip = Clip::BeforeNms},
           .refine = refineYolox},
    Family{.name = "yolonas",
           .onnx = kCheckedByScript,
           .tflite = kCheckedByScript,
           .size = 640,
           .resize = {.filter = Filter::PillowBilinear, .longSideLimit = 636},
           .head = {.boxFormat = BoxFormat::Corners, .candidateLimit = 1000, .clip = Clip::BeforeNms},
           .refine = refineYoloNas},
    Family{.name = "rfdetr",
           .onnx = kCheckedByScript,
           .tflite = {.reason = "LiteRT cannot run its STRIDED_SLICE above rank 5"},
           .resize = {.fit = Fit::Stretch, .filter = Filter::OpenCvLinearFloat},
           .pixels = kImageNetPixels,
           .head = queryHead(Clip::Last, 0),
           .refine = refineRfDetr},
    Family{.name = "dfine",
           .onnx = kCheckedByScript,
           .tflite = {.reason = "LibreYOLO's converter fails on GatherElements"},
           .size = 640,
           .resize = {.fit = Fit::Stretch, .filter = Filter::PillowBilinear},
           .head = queryHead(Clip::Never, 1),
           .refine = refineDetr},
    Family{.name = "rtdetr",
           .onnx = kCheckedByScript,
           .tflite = {.reason = "LibreYOLO's converter writes a CONCATENATION of sizes that do not match"},
           .size = 640,
           .resize = {.fit = Fit::Stretch},
           .head = queryHead(Clip::Never, 1),
           .refine = refineDetr},
    Family{.name = "picodet",
           .onnx = kHeadMissing,
           .tflite = {.reason = "LibreYOLO's converter writes a RESHAPE of 19,200 elements to 9,600"}},
    Family{.name = "rtmdet",
           .onnx = kHeadMissing,
           .tflite = {.reason = "its boxes drift by 29.9 px in LibreYOLO's conversion"}},
};

}  // namespace

std::span<const Family> libreyoloBoxFamilies() { return kLibreyoloBoxesRows; }

}  // namespace saccade
