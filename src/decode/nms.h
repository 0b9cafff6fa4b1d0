#pragma once

#include <vector>

#include "decode/prediction.h"

namespace saccade {

// The overlap of two rotated boxes, each seen as a Gaussian: from 0 to 1.
float probiou(const RotatedBox& a, const RotatedBox& b);

struct Candidate {
  float score = 0;
  int32_t classId = 0;
  int32_t index = 0;  // the caller's own; of two equal scores, the lower index ranks first
  Box box;
  float angle = 0;  // by which a rotated box is `box` turned about its centre

  [[nodiscard]] RotatedBox rotated() const {
    return {(box.x1 + box.x2) / 2, (box.y1 + box.y2) / 2, box.x2 - box.x1, box.y2 - box.y1, angle};
  }
};

// Sorts by falling score, none of which is NaN, and keeps the first `limit`.
void keepBest(std::vector<Candidate>& candidates, size_t limit);

struct NmsRule {
  float iouThreshold = 0.7F;
  bool agnostic = false;  // else only boxes of one class suppress each other
  size_t limit = 300;
  // Ultralytics keeps classes apart by adding class id times this to their coordinates, which rounds them.
  // The same rounding gives the same verdict on a pair that is right at the threshold.
  float classOffset = 0;
};

// Both take candidates that are sorted best first, and keep that order.

// Drops each box whose IoU with a better box that was kept is above the threshold.
void suppress(std::vector<Candidate>& candidates, const NmsRule& rule);

// Drops each box whose probiou with any better box, even a dropped one, reaches the threshold.
void suppressRotated(std::vector<Candidate>& candidates, const NmsRule& rule);

}  // namespace saccade
