// Classifiers all end in [batch, classes]. They differ in the pixels that they want.
#include <algorithm>
#include <array>

#include "model/families/family.h"
#include "model/spec_pixels.h"

namespace saccade {
namespace {

// Tensors' names do not prove how a classifier's pixels are prepared, but make a family worth offering.
Match byYoloNames(const Evidence& evidence) { return evidence.hasYoloNames() ? Match::Open : Match::Fits; }

Match refineUltralytics(const Evidence& evidence, ModelSpec& spec) {
  if (fitClassScores(evidence, spec) == Match::No) return Match::No;
  const bool givesLogits = evidence.isOnnx() && clues::endsIn(evidence.graph, 0, "Gemm");
  if (!givesLogits) spec.head.activation = ScoreActivation::None;
  if (spec.input.size.width != spec.input.size.height) spec.input.resize.fit = Fit::Stretch;
  return evidence.header.endsInSoftmax ? byYoloNames(evidence) : Match::Fits;
}

Match refineYolov5Classifier(const Evidence& evidence, ModelSpec& spec) {
  if (fitClassScores(evidence, spec) == Match::No || evidence.header.endsInSoftmax) return Match::No;
  // Its exporter writes `stride` and `names`, and nothing else.
  return !evidence.text("stride").empty() && !evidence.text("names").empty() ? Match::Likely
                                                                             : byYoloNames(evidence);
}

Match refineImageNet(const Evidence& evidence, ModelSpec& spec) {
  // ImageNet's normalisation reaches down to -2.1. Any other range of an 8-bit input is that of the pixels
  // themselves, as with Google's MobileNets.
  const auto held = quantizedRange(evidence.header.inputs[0]);
  const bool hasOtherRange = held && ((*held)[0] > -1.5F || (*held)[0] < -3);
  if (hasOtherRange && !evidence.options.pixels.givesValues()) feedBytes(spec.input);
  useStatedNormalization(evidence, spec.input);
  return fitClassScores(evidence, spec);
}

// How a picture is prepared cannot be seen in a graph, so the caller or the file's metadata must say.
Match refineCustom(const Evidence& evidence, ModelSpec& spec) {
  if (!givesOneVector(evidence)) return Match::No;
  if (spec.task == Task::Embed && evidence.givesProbabilities()) return Match::No;
  if (spec.task == Task::Classify) fitClassScores(evidence, spec);
  if (!evidence.options.pixels.givesAny() && !evidence.header.normalization) return Match::Open;
  useStatedNormalization(evidence, spec.input);
  // An embedding has the shape of class scores, but has no names, and ends in a normalisation or a token.
  const bool classifies =
      evidence.givesProbabilities() || !evidence.labels.empty() ||
      clues::endsIn(evidence.graph, 0, "Gemm QGemm MatMul Add Conv GlobalAveragePool LogSoftmax");
  return spec.task == Task::Classify && classifies ? Match::Likely : Match::Possible;
}

constexpr Family custom(Task task, Support support) {
  return {.name = kCustomFamily,
          .task = task,
          .onnx = support,
          .tflite = support,
          .resize = {.fit = Fit::Stretch},
          .head = {.activation = task == Task::Classify ? ScoreActivation::Softmax : ScoreActivation::None},
          .refine = refineCustom};
}

constexpr std::array kClassifiersRows{
    Family{.name = "ultralytics",
           .task = Task::Classify,
           .onnx = kCheckedInCi,
           .tflite = kCheckedInCi,
           .size = 224,
           .resize = {.fit = Fit::ResizeThenCrop, .filter = Filter::PillowBilinear},
           .pixels = {.truncateQuantized = true},
           .head = {.activation = ScoreActivation::Softmax},
           .refine = refineUltralytics},
    Family{.name = "yolov5",
           .task = Task::Classify,
           .size = 224,
           .resize = {.fit = Fit::CropThenResize},
           .pixels = kImageNetPixels,
           .head = {.activation = ScoreActivation::Softmax},
           .refine = refineYolov5Classifier},
    Family{.name = "imagenet",
           .task = Task::Classify,
           .onnx = kCheckedInCi,
           .size = 224,
           .resize = {.fit = Fit::ResizeThenCrop, .filter = Filter::PillowBilinear, .cropFraction = 0.875},
           .pixels = kImageNetPixels,
           .head = {.activation = ScoreActivation::Softmax},
           .refine = refineImageNet},
    custom(Task::Classify, kCheckedInCi),
    custom(Task::Embed, {}),
};

}  // namespace

std::span<const Family> classifierFamilies() { return kClassifiersRows; }

bool givesOneVector(const Evidence& evidence) {
  const Shape& shape = evidence.outputShape(0);
  if (evidence.header.outputs.size() != 1 || shape.size() < 2) return false;
  // A list of detections has two axes too, but its first is not the batch.
  const int64_t batch = evidence.header.inputs[0].shape[0];
  if ((batch != kDynamic && shape[0] != batch) || clues::hasOp(evidence.graph, "NonMaxSuppression"))
    return false;
  return std::count(shape.begin() + 1, shape.end(), 1) + 2 >= std::ssize(shape);
}

Match fitClassScores(const Evidence& evidence, ModelSpec& spec) {
  if (!givesOneVector(evidence)) return Match::No;
  const auto axes = std::span(evidence.outputShape(0)).subspan(1);
  const auto found = std::ranges::find_if(axes, [](int64_t size) { return size != 1; });
  const auto classes = static_cast<int>(found == axes.end() ? 1 : *found);
  HeadSpec& head = spec.head;
  head.classCount = classes == kDynamic ? evidence.labelSpan() : classes;
  if (evidence.givesProbabilities()) head.activation = ScoreActivation::None;
  // The softmax of a single logit is always 1.
  if (head.classCount == 1 && head.activation == ScoreActivation::Softmax)
    head.activation = ScoreActivation::Sigmoid;
  return Match::Fits;
}

}  // namespace saccade
