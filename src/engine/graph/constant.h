#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/tensor.h"
#include "engine/layout.h"

namespace saccade::engine {

// A view of stored numbers, which mostly lie in the model's file. Transposing, slicing, broadcasting and
// dequantising it read nothing.
struct Constant {
  const uint8_t* bytes = nullptr;  // little-endian, and perhaps unaligned
  DataType stored = DataType::Float32;
  Layout layout;
  std::shared_ptr<const std::vector<uint8_t>> owner;  // of bytes that are not in the file
  // Where set, each element is dequantised by the entry at its place in `channelLayout`.
  std::shared_ptr<const std::vector<Quantization>> channels;
  Layout channelLayout;

  static Constant of(const Shape& shape, const std::vector<double>& values, DataType type);

  // change(layout) gives the layout of the new view.
  [[nodiscard]] Constant viewed(const auto& change) const {
    Constant view = *this;
    view.layout = change(layout);
    if (channels) view.channelLayout = change(channelLayout);
    return view;
  }
  [[nodiscard]] Constant transposed(const Shape& permutation) const;
  [[nodiscard]] Constant sliced(int axis, int start, int size) const;
  // Empty where the elements would have to be copied.
  [[nodiscard]] std::optional<Constant> reshaped(const Shape& shape) const;
  // Without the repeats that broadcasting has made: such axes get the size 1.
  [[nodiscard]] Constant distinct() const;
  // One entry for all elements, or one for each index along `axis`.
  [[nodiscard]] Constant dequantized(std::vector<Quantization> entries, int axis) const;

  // All three are row-major.
  [[nodiscard]] double at(int index) const;
  [[nodiscard]] std::vector<double> values() const;
  [[nodiscard]] std::vector<float> floats() const;

  // Whether both are the same view of the same bytes.
  [[nodiscard]] bool isSameAs(const Constant& other) const;
};

}  // namespace saccade::engine
