#pragma once

#include <array>
#include <optional>

#include "base/tensor.h"

namespace saccade::engine {

constexpr int ceilDiv(int value, int divisor) { return (value + divisor - 1) / divisor; }
constexpr int roundUp(int value, int multiple) { return ceilDiv(value, multiple) * multiple; }

constexpr int kMaxRank = 8;
using Axes = std::array<int, kMaxRank>;

// Where each element of a tensor lies, counted in elements. Transposing, slicing and broadcasting change only
// this, and move no data.
struct Layout {
  int rank = 0;
  Axes sizes{};
  Axes strides{};
  int offset = 0;

  static Layout rowMajor(const Shape& shape);
  // Row-major, except that `innermost` comes last: axis 1 of an image gives channels-last.
  static Layout dense(const Shape& shape, int innermost);

  [[nodiscard]] int count() const;
  [[nodiscard]] Shape shape() const;
  [[nodiscard]] int offsetOf(int rowMajorIndex) const;
  [[nodiscard]] bool isContiguousAlong(int axis) const { return sizes[axis] == 1 || strides[axis] == 1; }
  // Whether it is row-major, with no gaps.
  [[nodiscard]] bool isDense() const;
  [[nodiscard]] bool hasSameElementsAs(const Layout& other) const;

  [[nodiscard]] Layout transposed(const Shape& permutation) const;
  [[nodiscard]] Layout sliced(int axis, int start, int size, int step = 1) const;
  [[nodiscard]] Layout broadcast(const Shape& shape) const;
  // Empty where no strides give the new shape, so that the elements must be copied.
  [[nodiscard]] std::optional<Layout> reshaped(const Shape& shape) const;

  bool operator==(const Layout&) const = default;
};

}  // namespace saccade::engine
