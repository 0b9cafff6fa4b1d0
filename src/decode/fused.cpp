#include <algorithm>

#include "decode/candidates.h"
#include "decode/class_scores.h"
#include "decode/heads.h"
#include "decode/letterbox_transform.h"
#include "decode/outputs.h"

namespace saccade {
namespace {

// A crop's mask, stretched by nearest neighbour over the whole pixels of its box.
Mask stretchMask(const TensorView& masks, int row, const Box& box) {
  const std::span<const float> crop = requireFinite(itemOf(masks, row));
  if (masks.shape.size() != 4 || crop.empty()) failOutputShape(masks.shape);
  const auto x = static_cast<int>(box.x1);
  const auto y = static_cast<int>(box.y1);
  const Rect area{x, y, static_cast<int>(box.x2) - x, static_cast<int>(box.y2) - y};
  if (area.width <= 0 || area.height <= 0) return {};
  const int64_t height = masks.shape[2], width = masks.shape[3];
  const auto firstPixelOf = [&](int64_t column) {
    return static_cast<int32_t>((column * area.width + width - 1) / width);
  };
  Mask mask{area};
  for (int i = 0; i < area.height; ++i) {
    const float* source = crop.data() + i * height / area.height * width;
    for (int64_t column = 0; column < width; ++column) {
      const int64_t first = column;
      while (column < width && source[column] > 0.5F) ++column;
      if (column > first) mask.add({i, firstPixelOf(first), firstPixelOf(column)});
    }
  }
  return mask;
}

}  // namespace

std::vector<Detection> decodeFused(const ModelSpec& spec, std::span<const TensorView> outputs,
                                   const Placement& placement, const DecodeOptions& options) {
  const FusedOutputs& at = spec.head.fused;
  const auto rowOf = [&](int output, int row, size_t width) {
    const std::span<const float> values = itemOf(outputAt(outputs, output), row);
    if (values.size() != width) failOutputShape(outputs[output].shape);
    return requireFinite(values);
  };
  // The rows past the count are padding.
  const float claimed = rowOf(at.count, 0, 1)[0];
  if (claimed < 0) failMisread("a number of detections", claimed);
  const float count = std::min(claimed, static_cast<float>(outputAt(outputs, at.scores).values.size()));
  const LetterboxTransform letterbox(placement, spec);
  std::vector<Detection> detections;
  for (int row = 0; static_cast<float>(row) < count && std::ssize(detections) < options.maxDetections;
       ++row) {
    const float score = requireScore(rowOf(at.scores, row, 1)[0]);
    const int32_t classId = classIdFrom(rowOf(at.classes, row, 1)[0], spec.head.classCount);
    if (score < options.confThreshold || !isWanted(classId, options)) continue;
    const std::span<const float> box = rowOf(at.boxes, row, 4);
    std::ranges::for_each(box, requireCoordinate);
    Detection& detection = detections.emplace_back();
    detection.box = letterbox.clipped(Box{box[0], box[1], box[2], box[3]});
    detection.confidence = score;
    detection.classId = classId;
    detection.classification =
        bestClasses(itemOf(outputAt(outputs, at.probabilities), row), spec.head.activation, options.topK);
    if (at.masks >= 0) detection.mask = stretchMask(outputAt(outputs, at.masks), row, detection.box);
  }
  return detections;
}

}  // namespace saccade
