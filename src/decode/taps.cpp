#include "decode/taps.h"

#include <algorithm>

namespace saccade {

std::vector<Tap> tapsFor(int cells, int pixels, bool alignCorners) {
  const float scale = alignCorners
                          ? static_cast<float>(cells - 1) / static_cast<float>(std::max(pixels - 1, 1))
                          : static_cast<float>(cells) / static_cast<float>(pixels);
  const float shift = alignCorners ? 0 : 0.5F;
  std::vector<Tap> taps(pixels);
  for (int i = 0; i < pixels; ++i) {
    const float position = std::max(scale * (static_cast<float>(i) + shift) - shift, 0.0F);
    const int before = std::min(static_cast<int>(position), cells - 1);
    taps[i] = {before, std::min(before + 1, cells - 1), position - static_cast<float>(before)};
  }
  return taps;
}

std::vector<int> firstPixels(std::span<const Tap> taps, int cells) {
  std::vector<int> firsts(cells + 1);
  int pixel = 0;
  for (int cell = 0; cell <= cells; ++cell) {
    while (pixel < std::ssize(taps) && taps[pixel].before < cell) ++pixel;
    firsts[cell] = pixel;
  }
  return firsts;
}

}  // namespace saccade
