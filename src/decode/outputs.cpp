#include "decode/outputs.h"

#include <cmath>

#include "base/error.h"
#include "base/lane_operations.h"

namespace saccade {

void failOutputShape(const Shape& shape) {
  fail(ErrorKind::Inference, "output-shape-mismatch",
       {"The model gave an output of shape ", shape,
        ", which does not fit its head. Check `family`, `task`, `labels` and `inputSize`, if you set them."});
}

float requireFinite(float value) {
  if (!std::isfinite(value)) {
    fail(
        ErrorKind::Inference, "output-not-finite",
        {"The model's output holds NaN or infinity. Its weights are damaged, or its values overflow float16: "
         "try a float32 export."});
  }
  return value;
}

std::span<const float> requireFinite(std::span<const float> values) {
  // Zero times a value is NaN unless it is finite.
  lanes::Flags odd{};
  size_t i = 0;
  for (; i + lanes::kCount <= values.size(); i += lanes::kCount)
    odd |= lanes::load<lanes::Floats>(&values[i]) * 0 != 0;
  if (lanes::any(odd)) requireFinite(NAN);
  for (; i < values.size(); ++i) requireFinite(values[i]);
  return values;
}

void failMisread(const char* what, float value) {
  fail(ErrorKind::Inference, "output-out-of-range",
       {"The model gave ", value, " where ", what,
        " belongs, so its head is not the one that was assumed. Check `family` and `task`."});
}

float requireScore(float value) {
  // A quantised score may round to a little above 1.
  if (requireFinite(value) > 1.25F) failMisread("a score between 0 and 1", value);
  return value;
}

float requireCoordinate(float pixels) {
  // Below this, areas and variances stay finite in float32.
  constexpr float kFarthest = 1e9F;
  if (std::abs(requireFinite(pixels)) > kFarthest) failMisread("a position or a size in pixels", pixels);
  return pixels;
}

const TensorView& outputAt(std::span<const TensorView> outputs, int index) {
  if (static_cast<size_t>(index) >= outputs.size()) failOutputShape({});
  const TensorView& output = outputs[index];
  if (elementCount(output.shape) != output.values.size()) failOutputShape(output.shape);
  return output;
}

std::span<const float> itemOf(const TensorView& output, int batchIndex) {
  if (output.shape.empty() || batchIndex < 0 || batchIndex >= output.shape[0]) failOutputShape(output.shape);
  const size_t size = output.values.size() / static_cast<size_t>(output.shape[0]);
  return output.values.subspan(size * batchIndex, size);
}

Columns::Columns(std::span<const TensorView> outputs, Field field, int width, int batchIndex) : width(width) {
  const TensorView& output = outputAt(outputs, field.output);
  const Shape& shape = output.shape;
  if (shape.size() != 3 || shape[field.transposed ? 1 : 2] != field.columns || width < 1 ||
      width > field.columns - field.first) {
    failOutputShape(shape);
  }
  count = static_cast<size_t>(shape[field.transposed ? 2 : 1]);
  candidateStep = field.transposed ? 1 : field.columns;
  columnStep = field.transposed ? count : 1;
  const std::span<const float> item = itemOf(output, batchIndex);
  if (count > 0) values = item.data() + field.first * columnStep;
}

}  // namespace saccade
