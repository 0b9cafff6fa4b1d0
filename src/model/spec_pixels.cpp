#include "model/spec_pixels.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace saccade {
namespace {

Resize resizeOf(const ResizeRule& rule) {
  if (rule.fit == Fit::Letterbox) return rule.centered ? Resize::Letterbox : Resize::LetterboxTopLeft;
  return rule.fit == Fit::Stretch ? Resize::Stretch : Resize::CenterCrop;
}

void applyResize(Resize resize, ModelSpec& spec) {
  ResizeRule& rule = spec.input.resize;
  const bool isCrop = resize == Resize::CenterCrop;
  const bool isSame = resize == resizeOf(rule) && rule.fit != Fit::Reflect && rule.cropFraction == 1;
  if (isSame) return;
  // A dense map fits the picture only under its family's resize rule, and a fused graph has its rule built
  // in.
  const Task task = spec.task;
  if (task == Task::Semantic || task == Task::Edge || task == Task::Restore || task == Task::DetectClassify ||
      (task == Task::Segment && isCrop)) {
    fail(ErrorKind::Argument, "invalid-option",
         {"A model for the task \"", taskName(task),
          "\" cannot run with this `resize`. Leave the option out."});
  }
  // A crop of our own choosing is torchvision's, which is antialiased.
  const bool choosesFilter = isCrop && spec.family == kCustomFamily;
  const bool pads = resize == Resize::Letterbox || resize == Resize::LetterboxTopLeft;
  rule = {.fit = pads     ? Fit::Letterbox
                 : isCrop ? Fit::ResizeThenCrop
                          : Fit::Stretch,
          .filter = choosesFilter ? Filter::PillowBilinear : rule.filter,
          .centered = resize != Resize::LetterboxTopLeft,
          .trimToStride = pads ? rule.trimToStride : 0};
  spec.head.unletterbox = Unletterbox::GainPerAxis;
}

void swapRedAndBlue(PixelRule& pixels) {
  std::swap(pixels.mean[0], pixels.mean[2]);
  std::swap(pixels.std[0], pixels.std[2]);
}

void applyValues(const PixelOptions& options, PixelRule& pixels) {
  if (pixels.bgr) swapRedAndBlue(pixels);
  pixels.bgr = options.bgr.value_or(pixels.bgr);
  pixels.mean = options.mean.value_or(pixels.mean);
  pixels.std = options.std.value_or(pixels.std);
  if (options.range) {
    const auto [black, white] = *options.range;
    pixels.divisor = 255 / (white - black);
    for (float& mean : pixels.mean) mean -= black;
  }
  if (pixels.bgr) swapRedAndBlue(pixels);
}

// The lowest and the highest value that a rule gives.
std::array<float, 2> rangeOf(const PixelRule& pixels) {
  std::array<float, 2> range{INFINITY, -INFINITY};
  for (size_t channel = 0; channel < 3; ++channel) {
    for (const float pixel : {0.0F, 255.0F}) {
      const float value = (pixel / pixels.divisor - pixels.mean[channel]) / pixels.std[channel];
      range = {std::min(range[0], value), std::max(range[1], value)};
    }
  }
  return range;
}

// A converter finds an input's range by looking at pictures, so it shows how those were normalised.
void checkAgainstQuantization(std::array<float, 2> held, const PixelRule& pixels) {
  const std::array<float, 2> given = rangeOf(pixels);
  const float slack = (held[1] - held[0]) / 4;
  if (std::abs(given[0] - held[0]) <= slack && std::abs(given[1] - held[1]) <= slack) return;
  fail(ErrorKind::ModelLoad, "pixels-mismatch",
       {"The model's 8-bit input holds values from ", held[0], " to ", held[1],
        ", but the pixels would run from ", given[0], " to ", given[1],
        ". Pass the `pixelRange`, `mean` and `std` that it was trained with."});
}

}  // namespace

std::optional<std::array<float, 2>> quantizedRange(const TensorInfo& input) {
  const auto [scale, zeroPoint] = input.quantization;
  if ((input.type != DataType::Uint8 && input.type != DataType::Int8) || !(scale > 0)) return {};
  const int lowest = (input.type == DataType::Int8 ? -128 : 0) - zeroPoint;
  return {{static_cast<float>(lowest) * scale, static_cast<float>(lowest + 255) * scale}};
}

void feedBytes(InputSpec& input) {
  const auto [scale, zeroPoint] = input.quantization;
  const int lowest = (input.type == DataType::Int8 ? -128 : 0) - zeroPoint;
  input.pixels.divisor = 1;
  input.pixels.mean.fill(static_cast<float>(-lowest));
  input.pixels.std.fill(1 / scale);
}

void useStatedNormalization(const Evidence& evidence, InputSpec& input) {
  const std::optional<Normalization>& stated = evidence.header.normalization;
  if (!stated || evidence.options.pixels.givesValues()) return;
  input.pixels = {.divisor = 1, .mean = stated->mean, .std = stated->std};
  // Google's libraries give a uint8 input the bytes themselves.
  if (input.type == DataType::Uint8) feedBytes(input);
}

void applyPixelOptions(const Evidence& evidence, ModelSpec& spec) {
  const PixelOptions& options = evidence.options.pixels;
  if (options.resize) applyResize(*options.resize, spec);

  PixelRule& pixels = spec.input.pixels;
  std::optional<std::array<float, 2>> held = quantizedRange(evidence.header.inputs[0]);
  // A uint8 input without a scale takes the pixels as they are: the graph normalises them.
  const bool takesBytes = spec.input.type == DataType::Uint8 && !held;
  if (takesBytes) {
    pixels = {.bgr = pixels.bgr, .divisor = 1};
    held = {0, 255};
  }
  applyValues(options, pixels);
  if (held && (takesBytes || spec.family == kCustomFamily)) checkAgainstQuantization(*held, pixels);
}

}  // namespace saccade
