#include "model/families/family.h"

#include <algorithm>

namespace saccade {

std::vector<const Family*> families() {
  std::vector<const Family*> rows;
  for (const auto part : {ultralyticsFamilies(), objectnessFamilies(), classifierFamilies(), fusedFamilies(),
                          libreyoloBoxFamilies(), libreyoloPictureFamilies()}) {
    for (const Family& row : part) rows.push_back(&row);
  }
  // A family's rows stand together, wherever each is written.
  std::vector<const Family*> grouped;
  for (const Family* first : rows) {
    if (std::ranges::count(grouped, first) > 0) continue;
    for (const Family* row : rows) {
      if (std::string_view(row->name) == first->name) grouped.push_back(row);
    }
  }
  return grouped;
}

std::string_view declaredFamily(const Evidence& evidence) {
  // A fused pipeline also carries its detector's entries.
  if (!evidence.text("ovs.kind").empty()) return "ort-vision-sdk";
  if (!evidence.text("model_family").empty()) return evidence.text("model_family");
  const bool hasUltralyticsKeys =
      !evidence.text("task").empty() && (!evidence.text("names").empty() || !evidence.text("stride").empty());
  if (!hasUltralyticsKeys && evidence.text("author") != "Ultralytics") return {};
  return isRtDetr(evidence) ? "ultralytics-rtdetr" : "ultralytics";
}

int locateHead(const Evidence& evidence, ModelSpec& spec) {
  const size_t outputs = evidence.header.outputs.size();
  if (spec.task != Task::Segment) return outputs == 1 ? evidence.outputOfRank(3) : -1;

  const int output = evidence.outputOfRank(4);
  if (outputs != 2 || output < 0) return -1;
  const Shape& shape = evidence.outputShape(output);
  const Size canvas = spec.input.size;
  // Prototypes are a quarter of the canvas, whichever way a converter has turned them.
  const bool fitsFirst = shape[2] * 4 == canvas.height && shape[3] * 4 == canvas.width;
  const bool fitsLast = shape[1] * 4 == canvas.height && shape[2] * 4 == canvas.width;
  const bool channelsLast = fitsFirst == fitsLast ? spec.input.layout == AxisOrder::Nhwc : fitsLast;
  constexpr int kUsualCount = 32;
  const int64_t count = shape[channelsLast ? 3 : 1];
  spec.head.prototypes = {output, count == kDynamic ? kUsualCount : static_cast<int>(count), channelsLast};
  return evidence.outputOfRank(3);
}

}  // namespace saccade
