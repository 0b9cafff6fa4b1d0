#include <algorithm>
#include <cmath>

#include "decode/candidates.h"
#include "decode/heads.h"
#include "decode/letterbox_transform.h"
#include "decode/masks.h"
#include "decode/outputs.h"
#include "model/families/evidence.h"

namespace saccade {
namespace {

// Canvas pixels per unit of the head's coordinates.
struct Scale {
  float x = 1;
  float y = 1;
};

// Normalised positions stay near 1, while in pixels they would have to lie in the canvas's very corner. Rows
// that were not chosen only vote, so that one wild value among them moves no box. Padding is zero.
bool looksNormalized(const Columns& values, size_t xColumn, std::span<const Candidate> chosen) {
  constexpr float kLargestNormalized = 4;
  const auto farthest = [&](size_t row) {
    return std::max(values.at(row, xColumn), values.at(row, xColumn + 1));
  };
  for (const Candidate& candidate : chosen) {
    if (farthest(candidate.index) > kLargestNormalized) return false;
  }
  int votes = 0;
  for (size_t row = 0; row < values.count; ++row) {
    const float position = farthest(row);
    if (position > 0) votes += position > kLargestNormalized ? -1 : 1;
  }
  return votes >= 0;
}

Scale scaleOf(Units units, const Columns& values, size_t xColumn, std::span<const Candidate> chosen,
              Size canvas) {
  if (units == Units::Pixels || (units == Units::Either && !looksNormalized(values, xColumn, chosen)))
    return {};
  return {static_cast<float>(canvas.width), static_cast<float>(canvas.height)};
}

Box aroundCentre(float x, float y, float width, float height) {
  return {x - width / 2, y - height / 2, x + width / 2, y + height / 2};
}

// Cells are numbered row by row, in the grid of stride 8 first.
Box fromGridCell(const std::array<float, 4>& values, int cell, Size canvas) {
  int stride = 8;
  for (; cell >= cellCount(canvas, stride, stride); stride *= 2)
    cell -= static_cast<int>(cellCount(canvas, stride, stride));
  const int columns = (canvas.width + stride - 1) / stride;
  const int row = cell / columns;
  const auto size = static_cast<float>(stride);
  return aroundCentre(
      (values[0] + static_cast<float>(cell % columns)) * size, (values[1] + static_cast<float>(row)) * size,
      requireCoordinate(std::exp(values[2]) * size), requireCoordinate(std::exp(values[3]) * size));
}

Box boxAt(const Columns& boxes, int index, BoxFormat format, Scale scale, Size canvas) {
  std::array<float, 4> values{};
  for (size_t i = 0; i < 4; ++i)
    values[i] = requireCoordinate(boxes.at(index, i) * (i % 2 == 0 ? scale.x : scale.y));
  if (format == BoxFormat::GridOffsets) return fromGridCell(values, index, canvas);
  const auto [a, b, c, d] = values;
  return format == BoxFormat::Centre ? aroundCentre(a, b, c, d) : Box{a, b, c, d};
}

Box enclosing(const RotatedBox& box) {
  const float cos = std::abs(std::cos(box.angle));
  const float sin = std::abs(std::sin(box.angle));
  return aroundCentre(box.cx, box.cy, box.width * cos + box.height * sin, box.width * sin + box.height * cos);
}

// A field of the head, which must have a row for each score.
Columns fieldOf(const HeadSpec& head, Field field, int width, std::span<const TensorView> outputs,
                int batchIndex) {
  const Columns values(outputs, field, width, batchIndex);
  if (values.count != Columns(outputs, head.scores, 1, batchIndex).count)
    failOutputShape(outputs[field.output].shape);
  return values;
}

// The candidates that are left after NMS, in the picture's coordinates.
std::vector<Candidate> selectBoxes(const ModelSpec& spec, std::span<const TensorView> outputs, int batchIndex,
                                   const Placement& placement, const DecodeOptions& options) {
  const HeadSpec& head = spec.head;
  const auto limit = static_cast<size_t>(std::max(options.maxDetections, 0));
  std::vector<Candidate> candidates = findCandidates(head, outputs, batchIndex, options);
  keepBest(candidates, head.nms ? head.candidateLimit : std::min<size_t>(head.candidateLimit, limit));
  std::erase_if(candidates, [](const Candidate& candidate) { return candidate.classId == kUnusedClass; });

  const Columns boxes = fieldOf(head, head.boxes, 4, outputs, batchIndex);
  if (head.boxFormat == BoxFormat::GridOffsets &&
      static_cast<int64_t>(boxes.count) != cellCount(placement.canvas))
    failOutputShape(outputs[head.boxes.output].shape);
  const Scale scale =
      scaleOf(head.units, boxes, head.boxFormat == BoxFormat::Corners ? 2 : 0, candidates, placement.canvas);
  for (Candidate& candidate : candidates) {
    candidate.box = boxAt(boxes, candidate.index, head.boxFormat, scale, placement.canvas);
  }
  const bool rotated = spec.task == Task::Oriented;
  if (rotated) {
    const Columns angles = fieldOf(head, head.extras, 1, outputs, batchIndex);
    for (Candidate& candidate : candidates) candidate.angle = requireFinite(angles.at(candidate.index, 0));
  }

  const LetterboxTransform letterbox(placement, spec);
  const auto toPicture = [&] {
    for (Candidate& candidate : candidates) {
      candidate.box = head.clip == Clip::Never ? letterbox(candidate.box) : letterbox.clipped(candidate.box);
    }
  };
  if (head.clip == Clip::BeforeNms) {
    toPicture();
    std::erase_if(candidates,
                  [](const Candidate& c) { return c.box.x2 <= c.box.x1 || c.box.y2 <= c.box.y1; });
  }
  if (head.nms) {
    (rotated ? suppressRotated : suppress)(
        candidates, {options.iouThreshold, options.agnostic, limit, head.nmsClassOffset});
  }
  if (head.clip != Clip::BeforeNms) toPicture();
  return candidates;
}

std::vector<Keypoint> keypointsAt(const Columns& values, size_t index, size_t step, Scale scale,
                                  const LetterboxTransform& letterbox) {
  std::vector<Keypoint> keypoints;
  for (size_t column = 0; column < values.width; column += step) {
    keypoints.push_back(
        letterbox.clipped(Keypoint{requireCoordinate(values.at(index, column) * scale.x),
                                   requireCoordinate(values.at(index, column + 1) * scale.y),
                                   step == 3 ? requireFinite(values.at(index, column + 2)) : 1}));
  }
  return keypoints;
}

// The pixels whose top left corner is inside a box.
Rect maskArea(const Box& box, Size image) {
  const auto edge = [](float position, int limit) {
    return std::min(static_cast<int>(std::ceil(std::clamp(position, 0.0F, static_cast<float>(limit)))),
                    limit);
  };
  const int x = edge(box.x1, image.width);
  const int y = edge(box.y1, image.height);
  return {x, y, edge(box.x2, image.width) - x, edge(box.y2, image.height) - y};
}

}  // namespace

std::vector<Detection> decodeBoxes(const ModelSpec& spec, std::span<const TensorView> outputs, int batchIndex,
                                   const Placement& placement, const DecodeOptions& options) {
  const HeadSpec& head = spec.head;
  const std::vector<Candidate> kept = selectBoxes(spec, outputs, batchIndex, placement, options);
  std::vector<Detection> detections(kept.size());
  for (size_t i = 0; i < kept.size(); ++i) {
    Detection& detection = detections[i];
    detection.confidence = kept[i].score;
    detection.classId = kept[i].classId;
    if (spec.task == Task::Oriented) detection.rotated = kept[i].rotated();
    detection.box = spec.task == Task::Oriented ? enclosing(detection.rotated) : kept[i].box;
  }
  if (spec.task == Task::Pose) {
    const Columns values =
        fieldOf(head, head.extras, head.keypointCount * head.keypointValues, outputs, batchIndex);
    // Some converters normalise the boxes only.
    const Scale scale = scaleOf(head.units, values, 0, kept, placement.canvas);
    const LetterboxTransform letterbox(placement, spec);
    for (size_t i = 0; i < kept.size(); ++i) {
      detections[i].keypoints = keypointsAt(values, kept[i].index, head.keypointValues, scale, letterbox);
    }
  }
  if (spec.task == Task::Segment) {
    const Columns values = fieldOf(head, head.extras, head.prototypes.count, outputs, batchIndex);
    std::vector<MaskRecipe> recipes(kept.size());
    for (size_t i = 0; i < kept.size(); ++i) {
      recipes[i].area = maskArea(kept[i].box, placement.image);
      for (size_t column = 0; column < values.width; ++column)
        recipes[i].coefficients.push_back(values.at(kept[i].index, column));
    }
    std::vector<Mask> masks =
        paintMasks(outputAt(outputs, head.prototypes.output), head.prototypes, batchIndex,
                   {placement.image, placement.canvas, contentOf(placement, spec)}, recipes);
    for (size_t i = 0; i < kept.size(); ++i) detections[i].mask = std::move(masks[i]);
    std::erase_if(detections, [](const Detection& detection) { return detection.mask.runs.empty(); });
  }
  return detections;
}

}  // namespace saccade
