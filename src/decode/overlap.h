#pragma once

#include <algorithm>

#include "decode/prediction.h"

namespace saccade {

inline float areaOf(const Box& box) { return (box.x2 - box.x1) * (box.y2 - box.y1); }

// The area that two boxes share.
inline float overlapOf(const Box& a, const Box& b) {
  const float width = std::min(a.x2, b.x2) - std::max(a.x1, b.x1);
  const float height = std::min(a.y2, b.y2) - std::max(a.y1, b.y1);
  return width > 0 && height > 0 ? width * height : 0;
}

// 0 where both are empty.
inline float iou(const Box& a, const Box& b) {
  const float overlap = overlapOf(a, b);
  return overlap > 0 ? overlap / (areaOf(a) + areaOf(b) - overlap) : 0;
}

}  // namespace saccade
