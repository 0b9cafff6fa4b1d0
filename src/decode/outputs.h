#pragma once

#include <span>

#include "base/tensor.h"
#include "model/head_spec.h"

// Checked access to a model's outputs. Every failure here is an Inference error.
namespace saccade {

[[noreturn]] void failOutputShape(const Shape& shape);

// Throws for NaN and infinity.
float requireFinite(float value);
std::span<const float> requireFinite(std::span<const float> values);

// For a value that cannot be `what`, such as "a class id".
[[noreturn]] void failMisread(const char* what, float value);

// Each returns its value, and throws for one that no working model gives.
float requireScore(float value);
float requireCoordinate(float pixels);

// The output at `index`, whose values are as many as its shape says.
const TensorView& outputAt(std::span<const TensorView> outputs, int index);

// One picture's part of an output whose first axis is the batch.
std::span<const float> itemOf(const TensorView& output, int batchIndex);

// One picture's values of a Field: `width` columns for each of `count` candidates.
struct Columns {
  Columns(std::span<const TensorView> outputs, Field field, int width, int batchIndex);

  [[nodiscard]] float at(size_t candidate, size_t column) const {
    return values[candidate * candidateStep + column * columnStep];
  }

  const float* values = nullptr;
  size_t width = 0;
  size_t count = 0;
  size_t candidateStep = 0;
  size_t columnStep = 0;
};

}  // namespace saccade
