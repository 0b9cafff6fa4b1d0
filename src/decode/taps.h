#pragma once

#include <span>
#include <vector>

// Bilinear resizing along one axis, as PyTorch does it.
namespace saccade {

// The two cells between which a pixel lies.
struct Tap {
  int before;
  int after;
  float weight;  // of `after`

  template <class Value>
  [[nodiscard, gnu::always_inline]] Value blend(Value a, Value b) const {
    return a * (1 - weight) + b * weight;
  }
};

// A tap for each pixel. With `alignCorners`, the outermost pixels lie on the outermost cells.
std::vector<Tap> tapsFor(int cells, int pixels, bool alignCorners);

// For each cell, the first pixel that lies on it or after it; then the number of pixels.
std::vector<int> firstPixels(std::span<const Tap> taps, int cells);

}  // namespace saccade
