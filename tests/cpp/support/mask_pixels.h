#pragma once

#include <random>
#include <set>
#include <vector>

#include "decode/prediction.h"

// Masks as plain pixels.
namespace saccade::fixtures {

inline std::vector<uint8_t> pixelsOf(const Mask& mask) {
  std::vector<uint8_t> pixels(static_cast<size_t>(mask.area.width) * mask.area.height);
  for (const Run run : mask.runs) {
    for (int x = run.begin; x < run.end; ++x) pixels.at(run.y * mask.area.width + x) = 1;
  }
  return pixels;
}

inline Mask maskOf(Rect area, const std::vector<uint8_t>& pixels) {
  Mask mask{area};
  for (int i = 0; i < std::ssize(pixels); ++i) {
    if (pixels[i] == 0) continue;
    const int x = i % area.width;
    if (x == 0 || pixels[i - 1] == 0) mask.runs.push_back({i / area.width, x});
    mask.runs.back().end = x + 1;
  }
  return mask;
}

// The x and y of each pixel, in the picture.
inline std::set<std::pair<int, int>> placesOf(const Mask& mask) {
  std::set<std::pair<int, int>> places;
  for (const Run run : mask.runs) {
    for (int x = run.begin; x < run.end; ++x) places.emplace(mask.area.x + x, mask.area.y + run.y);
  }
  return places;
}

inline Mask randomMask(std::mt19937& random, int longestSide) {
  const auto upTo = [&](int most) { return 1 + static_cast<int>(random() % most); };
  const Rect area{upTo(9), upTo(9), upTo(longestSide), upTo(longestSide)};
  const int density = upTo(9);
  std::vector<uint8_t> pixels(static_cast<size_t>(area.width) * area.height);
  for (uint8_t& pixel : pixels) pixel = upTo(10) <= density ? 1 : 0;
  return maskOf(area, pixels);
}

}  // namespace saccade::fixtures
