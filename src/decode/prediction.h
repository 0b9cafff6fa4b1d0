#pragma once

#include <cstdint>
#include <vector>

#include "image/image.h"

namespace saccade {

struct Box {
  float x1 = 0;
  float y1 = 0;
  float x2 = 0;
  float y2 = 0;
};

struct RotatedBox {
  float cx = 0;
  float cy = 0;
  float width = 0;
  float height = 0;
  float angle = 0;  // radians
};

struct Keypoint {
  float x = 0;
  float y = 0;
  float confidence = 1;  // 1 where the model gives none
};

// The pixels of one row from `begin` up to, but without, `end`.
struct Run {
  int32_t y = 0;
  int32_t begin = 0;
  int32_t end = 0;

  bool operator==(const Run&) const = default;
};

// An object's pixels. As runs, they take room by the length of its outline rather than by its area.
struct Mask {
  Rect area;
  std::vector<Run> runs;  // from the area's corner, in reading order; none is empty or touches the next

  // Takes runs in reading order, which may be empty or overlap.
  void add(Run run) {
    if (run.begin >= run.end) return;
    if (runs.empty() || runs.back().y != run.y || runs.back().end < run.begin) {
      runs.push_back(run);
    } else if (run.end > runs.back().end) {
      runs.back().end = run.end;
    }
  }
};

struct ClassScore {
  int32_t classId = 0;
  float confidence = 0;
};

// One object, in image coordinates. The parts after classId are filled by the tasks that have them.
struct Detection {
  Box box;  // around `rotated`, where there is one
  float confidence = 0;
  int32_t classId = 0;
  RotatedBox rotated;
  std::vector<Keypoint> keypoints;
  Mask mask;
  std::vector<ClassScore> classification;  // best first
};

// All that one picture gives. A task fills its own part.
struct Prediction {
  std::vector<Detection> detections;       // best first
  std::vector<ClassScore> classification;  // Classify: the topK best
  Size mapSize;                            // Semantic, Edge, Restore
  std::vector<uint16_t> classMap;          // Semantic
  std::vector<float> values;               // Embed: the vector; Edge: the map
  std::vector<uint8_t> rgba;               // Restore
};

}  // namespace saccade
