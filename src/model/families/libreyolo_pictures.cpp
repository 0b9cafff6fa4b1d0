// LibreYOLO's models that answer for a whole picture: class scores, embeddings and dense maps.
#include <array>
#include <cmath>

#include "base/text.h"
#include "model/families/libreyolo.h"
#include "model/literal.h"

namespace saccade {
namespace {

using libreyolo::byOutputName;
using libreyolo::confirmed;
using libreyolo::failEntry;

void readTriple(const Evidence& evidence, std::string_view key, float least, std::array<float, 3>& values) {
  if (evidence.text(key).empty()) return;
  const std::optional<Literal> list = parseLiteral(evidence.text(key));
  for (size_t i = 0; i < values.size(); ++i) {
    const Literal* item = list && list->items.size() == values.size() ? &list->items[i] : nullptr;
    if (item == nullptr || item->kind != Literal::Kind::Number ||
        !(item->number > least && item->number < 256)) {
      failEntry(evidence, key, "three numbers are needed, one for each colour");
    }
    values[i] = static_cast<float>(item->number);
  }
}

// Whether the entry is `yes` rather than `no`; `fallback` where it is missing.
bool readChoice(const Evidence& evidence, std::string_view key, const char* yes, const char* no,
                bool fallback) {
  const std::string_view value = evidence.text(key);
  if (value.empty()) return fallback;
  if (value != yes && value != no)
    failEntry(evidence, key, concat({"only ", yes, " and ", no, " are known"}));
  return value == yes;
}

void readCropRule(const Evidence& evidence, InputSpec& input) {
  if (!evidence.familyKnown) return;
  ResizeRule& rule = input.resize;
  const bool bicubic =
      readChoice(evidence, "interpolation", "bicubic", "bilinear", rule.filter == Filter::PillowBicubic);
  rule.filter = bicubic ? Filter::PillowBicubic : Filter::PillowBilinear;
  const bool stretch =
      readChoice(evidence, "resize_mode", "stretch", "center_crop", rule.fit == Fit::Stretch);
  rule.fit = stretch ? Fit::Stretch : Fit::ResizeThenCrop;
  if (!evidence.text("crop_pct").empty()) rule.cropFraction = evidence.number("crop_pct").value_or(0);
  if (!(rule.cropFraction >= 0.01 && rule.cropFraction <= 1)) {
    failEntry(evidence, "crop_pct", "a fraction from 0.01 to 1 is needed");
  }
  readTriple(evidence, "norm_mean", -256, input.pixels.mean);
  readTriple(evidence, "norm_std", 1e-6F, input.pixels.std);
}

Match refineClassifier(const Evidence& evidence, ModelSpec& spec) {
  if (fitClassScores(evidence, spec) == Match::No) return Match::No;
  // Its classifiers give logits.
  if (!evidence.familyDeclared && evidence.givesProbabilities()) return Match::No;
  readCropRule(evidence, spec.input);
  return confirmed(evidence, spec, Match::Fits);
}

// Its ONNX export has no metadata. It ends by comparing a normalised embedding with those of the class names.
Match refineSiglipClassifier(const Evidence& evidence, ModelSpec& spec) {
  const Match match = refineClassifier(evidence, spec);
  if (match == Match::No || !evidence.hasNames("images", "logits")) return match;
  const onnx::Node* last = clues::sourceOf(evidence.graph, "logits");
  return clues::comesFrom(evidence.graph, last, {"Add", "MatMul", "Div"}) ? Match::Likely : match;
}

Match refineEmbedder(const Evidence& evidence, ModelSpec& spec) {
  if (!givesOneVector(evidence) || evidence.outputShape(0).size() != 2 || evidence.givesProbabilities())
    return Match::No;
  readCropRule(evidence, spec.input);
  return confirmed(evidence, spec, Match::Fits);
}

struct MapShape {
  int64_t channels = 0;
  int64_t height = 0;
  int64_t width = 0;
};

// The only output, in the layout that gives it `channels` channels, or else in the input's.
MapShape mapShape(const Evidence& evidence, const ModelSpec& spec, int channels) {
  const Shape& shape = evidence.outputShape(0);
  if (evidence.header.outputs.size() != 1 || shape.size() != 4) return {};
  const bool decided = (shape[1] == channels) != (shape[3] == channels);
  if (decided ? shape[3] == channels : spec.input.layout == AxisOrder::Nhwc)
    return {shape[3], shape[1], shape[2]};
  return {shape[1] == kDynamic ? channels : shape[1], shape[2], shape[3]};
}

// Whether a map has a cell for every `stride` pixels of the canvas. Not checked where the metadata names the
// family.
bool hasStride(const Evidence& evidence, const MapShape& map, Size canvas, int stride) {
  const auto fits = [&](int64_t cells, int side) {
    return cells == kDynamic || cells == (side + stride - 1) / stride;
  };
  return evidence.familyDeclared || (fits(map.width, canvas.width) && fits(map.height, canvas.height));
}

Match refineSemantic(const Evidence& evidence, ModelSpec& spec) {
  const MapShape map = mapShape(evidence, spec, libreyolo::declaredClasses(evidence));
  // A class map holds 16-bit ids.
  if (map.channels < 1 || map.channels > 65536 || !hasStride(evidence, map, spec.input.size, 8))
    return Match::No;
  spec.head.classCount = static_cast<int>(map.channels);
  // LibreYOLO's other semantic families have this name too.
  return confirmed(evidence, spec, std::min(byOutputName(evidence, "semantic_logits"), Match::Open));
}

Match refineEdges(const Evidence& evidence, ModelSpec& spec) {
  const MapShape map = mapShape(evidence, spec, 1);
  if (map.channels != 1 || !hasStride(evidence, map, spec.input.size, 1)) return Match::No;
  return confirmed(evidence, spec, byOutputName(evidence, "edges"));
}

Match refineRestorer(const Evidence& evidence, ModelSpec& spec) {
  const MapShape map = mapShape(evidence, spec, 3);
  if (map.channels != 3) return Match::No;
  InputSpec& input = spec.input;
  int& upscale = spec.head.upscale;
  upscale = evidence.text("model_size") == "x2" || evidence.text("size") == "x2" ? 2 : 4;
  if (evidence.header.inputs[0].shape[2] == kDynamic) {
    // It runs at each picture's own size, up to tiles of this one. The 2x network folds pairs of pixels.
    constexpr Size kLargestTile{256, 256};
    input.size = evidence.options.inputSize.value_or(kLargestTile);
    input.resize.trimToStride = upscale == 2 ? 2 : 1;
  } else if (map.width != kDynamic && map.height != kDynamic) {
    upscale = static_cast<int>(map.width / input.size.width);
    const auto enlarged = [&](int side) { return int64_t{side} * upscale; };
    if (map.width != enlarged(input.size.width) || map.height != enlarged(input.size.height))
      return Match::No;
  }
  return confirmed(evidence, spec, evidence.hasNames("images", "restored") ? Match::Open : Match::Fits);
}

// The crop is that of the smallest variant. Exports state their own.
constexpr Family classifier(const char* name, double cropFraction) {
  return {
      .name = name,
      .task = Task::Classify,
      .onnx = kCheckedByScript,
      .tflite = kCheckedByScript,
      .size = 224,
      .resize = {.fit = Fit::ResizeThenCrop, .filter = Filter::PillowBicubic, .cropFraction = cropFraction},
      .pixels = kImageNetPixels,
      .head = {.activation = ScoreActivation::Softmax},
      .refine = refineClassifier};
}

constexpr ResizeRule kStretch{.fit = Fit::Stretch, .filter = Filter::PillowBilinear};

constexpr Family siglip2(Task task) {
  return {.name = "siglip2",
          .task = task,
          .onnx = kCheckedByScript,
          .tflite = kCheckedByScript,
          .size = 256,
          .resize = kStretch,
          .pixels = {.mean = {0.5F, 0.5F, 0.5F}, .std = {0.5F, 0.5F, 0.5F}},
          .head = {.activation = ScoreActivation::Softmax},
          .refine = task == Task::Embed ? refineEmbedder : refineSiglipClassifier};
}

constexpr Family edgeDetector(const char* name) {
  return {.name = name,
          .task = Task::Edge,
          .onnx = kCheckedByScript,
          .tflite = kCheckedByScript,
          .size = 352,
          .resize = kStretch,
          .refine = refineEdges};
}

constexpr Family restorer(const char* name, Support tflite) {
  return {.name = name,
          .task = Task::Restore,
          .onnx = kCheckedByScript,
          .tflite = tflite,
          .size = 64,
          .resize = {.fit = Fit::Reflect},
          .refine = refineRestorer};
}

constexpr std::array kLibreyoloPicturesRows{
    Family{.name = "pidnet",
           .task = Task::Semantic,
           .onnx = kCheckedByScript,
           .tflite = kCheckedByScript,
           .size = 1024,
           .resize = {.truncateSides = true, .centered = false},
           .refine = refineSemantic},
    classifier("mobilenetv4", 0.875),
    classifier("convnext", 0.875),
    classifier("efficientnetv2", 0.875),
    classifier("resnet", 0.95),
    siglip2(Task::Classify),
    siglip2(Task::Embed),
    Family{.name = "dinov2",
           .task = Task::Embed,
           .onnx = kCheckedByScript,
           .size = 224,
           .resize = {.fit = Fit::ResizeThenCrop, .filter = Filter::PillowBilinear, .cropFraction = 0.875},
           .pixels = kImageNetPixels,
           .refine = refineEmbedder},
    edgeDetector("teed"),
    edgeDetector("dexined"),
    restorer("realesrgan", kCheckedByScript),
    restorer("swinir", {}),
};

}  // namespace

std::span<const Family> libreyoloPictureFamilies() { return kLibreyoloPicturesRows; }

}  // namespace saccade
