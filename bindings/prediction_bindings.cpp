// A Prediction as a few flat arrays, so that a frame never crosses the boundary box by box.
#include <emscripten/bind.h>

#include "decode/outline.h"
#include "pipeline/crop.h"
#include "values.h"

namespace saccade::js {
namespace {

// For items that are made of int32_t alone. Returns the column's new length.
template <class Item>
int32_t append(std::vector<int32_t>& column, const std::vector<Item>& items) {
  column.insert(column.end(), reinterpret_cast<const int32_t*>(items.data()),
                reinterpret_cast<const int32_t*>(items.data() + items.size()));
  return static_cast<int32_t>(column.size());
}

struct DetectionColumns {
  std::vector<float> xyxy, conf, obb, keypoints, topScores;
  std::vector<int32_t> cls, maskAreas, maskEnds, maskRuns, outlines, topIds;

  void add(const Detection& found) {
    xyxy.insert(xyxy.end(), {found.box.x1, found.box.y1, found.box.x2, found.box.y2});
    conf.push_back(found.confidence);
    cls.push_back(found.classId);
    const RotatedBox& turned = found.rotated;
    obb.insert(obb.end(), {turned.cx, turned.cy, turned.width, turned.height, turned.angle});
    for (const Keypoint& point : found.keypoints)
      keypoints.insert(keypoints.end(), {point.x, point.y, point.confidence});
    add(found.mask);
    add(found.classification);
  }

  void add(const Mask& mask) {
    maskAreas.insert(maskAreas.end(), {mask.area.x, mask.area.y, mask.area.width, mask.area.height});
    maskEnds.push_back(append(maskRuns, mask.runs));
    for (const Outline& outline : traceOutlines(mask)) {
      outlines.push_back(static_cast<int32_t>(outline.size()));
      append(outlines, outline);
    }
    maskEnds.push_back(static_cast<int32_t>(outlines.size()));
  }

  void add(const std::vector<ClassScore>& scores) {
    for (const ClassScore& score : scores) {
      topIds.push_back(score.classId);
      topScores.push_back(score.confidence);
    }
  }
};

// Empties the prediction, so that a large map is not kept until the next one has been made.
val takeColumns(Prediction& source) {
  const Prediction prediction = std::move(source);
  DetectionColumns columns;
  for (const Detection& found : prediction.detections) columns.add(found);
  columns.add(prediction.classification);
  // Each array costs a message some microseconds, so the empty ones are left out.
  val out = object({{"mapSize", fromSize(prediction.mapSize)}});
  const auto add = [&](const char* name, const auto& column) {
    if (!column.empty()) out.set(name, copy(column));
  };
  add("xyxy", columns.xyxy);
  add("conf", columns.conf);
  add("cls", columns.cls);
  add("obb", columns.obb);
  add("keypoints", columns.keypoints);
  add("maskAreas", columns.maskAreas);
  add("maskEnds", columns.maskEnds);
  add("maskRuns", columns.maskRuns);
  add("outlines", columns.outlines);
  add("topIds", columns.topIds);
  add("topScores", columns.topScores);
  add("classMap", prediction.classMap);
  add("values", prediction.values);
  add("rgba", prediction.rgba);
  return out;
}

val cropAreas(const Prediction& prediction, const Image& image) {
  return array(prediction.detections,
               [&](const Detection& found) { return fromRect(cropArea(found.box, image.view().size)); });
}

}  // namespace

// clang-format off
EMSCRIPTEN_BINDINGS(prediction) {
  emscripten::class_<Prediction>("Prediction")
      .constructor<>()
      .function("columns", &takeColumns)
      .function("cropAreas", &cropAreas)
      .function("setClassification", +[](Prediction& prediction, size_t index, const Prediction& crop) {
        prediction.detections.at(index).classification = crop.classification;
      });
}
// clang-format on

}  // namespace saccade::js
