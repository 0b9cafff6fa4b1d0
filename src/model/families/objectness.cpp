// Heads of [batch, candidates, 4 + objectness + classes]: the YOLOv5 repository's and Megvii's YOLOX.
#include <array>

#include "model/families/family.h"

namespace saccade {
namespace {

using clues::BoxDecoding;

// Returns the index of the head's output; -1 where there is no such head.
int fitObjectness(const Evidence& evidence, ModelSpec& spec) {
  const int output = locateHead(evidence, spec);
  if (output < 0) return -1;
  constexpr int kLeadingColumns = 5;
  HeadSpec& head = spec.head;
  auto columns = static_cast<int>(evidence.outputShape(output)[2]);
  if (columns == kDynamic) columns = kLeadingColumns + evidence.labelSpan() + head.prototypes.count;
  head.classCount = columns - kLeadingColumns - head.prototypes.count;
  head.boxes = {output, columns};
  head.scores = head.boxes.from(4);
  head.extras = head.boxes.from(kLeadingColumns + head.classCount);
  return head.classCount < 1 ? -1 : output;
}

Match refineYolov5(const Evidence& evidence, ModelSpec& spec) {
  const int output = fitObjectness(evidence, spec);
  if (output < 0) return Match::No;
  if (evidence.header.format == ModelFormat::Tflite || evidence.header.quantized)
    spec.head.units = Units::Either;
  const Shape& shape = evidence.outputShape(output);
  const Size canvas = spec.input.size;
  const BoxDecoding decoding = evidence.boxDecoding(output);
  const bool givesCentres = decoding == BoxDecoding::Unknown || decoding == BoxDecoding::Centre;
  if (!givesCentres || isUltralyticsGrid(evidence, output) || evidence.selectsRows()) return Match::No;
  // Its exporter writes `stride` and `names`, and nothing else.
  if (!evidence.text("stride").empty() && evidence.labelSpan() == spec.head.classCount) return Match::Likely;
  if (shape[1] == kDynamic) return evidence.hasYoloNames() ? Match::Possible : Match::Fits;
  // YOLOv3, v4 and YOLOX take the exponential of a size.
  const bool hasExp = clues::hasOp(evidence.graph, "Exp");
  constexpr int kAnchorsPerCell = 3;
  if (shape[1] % kAnchorsPerCell == 0 && isCellCount(shape[1] / kAnchorsPerCell, canvas))
    return hasExp ? Match::Open : Match::Likely;
  // With one candidate for each cell, it is another toolkit's head in this layout, such as YOLOv6's.
  if (isCellCount(shape[1], canvas)) return hasExp ? Match::No : Match::Open;
  return isCellCount(shape[2], canvas) ? Match::No : Match::Fits;
}

Match refineRawYolox(const Evidence& evidence, ModelSpec& spec) {
  const int output = fitObjectness(evidence, spec);
  if (output < 0) return Match::No;
  const int64_t candidates = evidence.outputShape(output)[1];
  if (candidates != kDynamic && candidates != cellCount(spec.input.size)) return Match::No;
  const BoxDecoding decoding = evidence.boxDecoding(output);
  if (decoding == BoxDecoding::None) return candidates == kDynamic ? Match::Open : Match::Likely;
  if (decoding != BoxDecoding::Unknown || clues::hasOp(evidence.graph, "Exp")) return Match::No;
  // A converter may have hidden the structure that an ONNX file would show.
  return evidence.isOnnx() || candidates == kDynamic ? Match::Fits : Match::Open;
}

constexpr Family yolov5(Task task, Support support) {
  return {.name = "yolov5",
          .task = task,
          .onnx = support,
          .tflite = support,
          .size = 640,
          .pixels = {.truncateQuantized = true},
          .maxDetections = 1000,
          .head = {.scoreFormat = ScoreFormat::Objectness,
                   .nmsClassOffset = 7680,
                   .unletterbox = Unletterbox::FractionalPad},
          .refine = refineYolov5};
}

constexpr std::array kObjectnessRows{
    yolov5(Task::Detect, kCheckedInCi),
    yolov5(Task::Segment, {}),
    Family{.name = "yolox-raw",
           .onnx = kCheckedInCi,
           .size = 640,
           .resize = {.truncateSides = true, .centered = false},
           .pixels = {.bgr = true, .divisor = 1},
           .head = {.boxFormat = BoxFormat::GridOffsets, .scoreFormat = ScoreFormat::Objectness},
           .refine = refineRawYolox},
};

}  // namespace

std::span<const Family> objectnessFamilies() { return kObjectnessRows; }

}  // namespace saccade
