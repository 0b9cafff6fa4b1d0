#include "engine/layout.h"

namespace saccade::engine {

Layout Layout::rowMajor(const Shape& shape) { return dense(shape, static_cast<int>(shape.size()) - 1); }

Layout Layout::dense(const Shape& shape, int innermost) {
  Layout layout{.rank = static_cast<int>(shape.size())};
  if (shape.empty()) return layout;
  int stride = static_cast<int>(shape[innermost]);
  for (int axis = layout.rank - 1; axis >= 0; --axis) {
    layout.sizes[axis] = static_cast<int>(shape[axis]);
    layout.strides[axis] = axis == innermost ? 1 : stride;
    if (axis != innermost) stride *= layout.sizes[axis];
  }
  return layout;
}

int Layout::count() const {
  int product = 1;
  for (int axis = 0; axis < rank; ++axis) product *= sizes[axis];
  return product;
}

Shape Layout::shape() const { return {sizes.begin(), sizes.begin() + rank}; }

int Layout::offsetOf(int rowMajorIndex) const {
  int position = offset;
  for (int axis = rank - 1; axis >= 0; --axis) {
    position += rowMajorIndex % sizes[axis] * strides[axis];
    rowMajorIndex /= sizes[axis];
  }
  return position;
}

bool Layout::isDense() const {
  Layout dense = rowMajor(shape());
  dense.offset = offset;
  return hasSameElementsAs(dense);
}

bool Layout::hasSameElementsAs(const Layout& other) const {
  if (rank != other.rank || offset != other.offset) return false;
  for (int axis = 0; axis < rank; ++axis) {
    if (sizes[axis] != other.sizes[axis]) return false;
    if (sizes[axis] > 1 && strides[axis] != other.strides[axis]) return false;
  }
  return true;
}

Layout Layout::transposed(const Shape& permutation) const {
  Layout result = *this;
  for (int axis = 0; axis < rank; ++axis) {
    result.sizes[axis] = sizes[permutation[axis]];
    result.strides[axis] = strides[permutation[axis]];
  }
  return result;
}

Layout Layout::sliced(int axis, int start, int size, int step) const {
  Layout result = *this;
  result.offset += start * strides[axis];
  result.sizes[axis] = size;
  if (size > 1) result.strides[axis] *= step;
  return result;
}

Layout Layout::broadcast(const Shape& shape) const {
  Layout result{.rank = static_cast<int>(shape.size()), .offset = offset};
  for (int axis = 0; axis < result.rank; ++axis) {
    const int own = axis - (result.rank - rank);
    result.sizes[axis] = static_cast<int>(shape[axis]);
    result.strides[axis] = own >= 0 && sizes[own] == shape[axis] ? strides[own] : 0;
  }
  return result;
}

std::optional<Layout> Layout::reshaped(const Shape& shape) const {
  Layout result{.rank = static_cast<int>(shape.size()), .offset = offset};
  // From the last axis on, each new axis takes its elements from a run of evenly spaced old ones.
  int own = rank;
  int run = 1;
  int64_t stride = 1;
  for (int axis = result.rank - 1; axis >= 0; --axis) {
    const auto size = static_cast<int>(shape[axis]);
    while (run % size != 0) {
      --own;
      if (sizes[own] == 1) continue;
      if (run == 1) stride = strides[own];
      if (strides[own] != stride * run) return std::nullopt;
      run *= sizes[own];
    }
    result.sizes[axis] = size;
    result.strides[axis] = size == 1 ? 1 : static_cast<int>(stride);
    stride *= size;
    run /= size;
  }
  return result;
}

}  // namespace saccade::engine
