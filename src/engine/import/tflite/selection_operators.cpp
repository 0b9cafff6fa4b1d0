#include <flatbuffers/flexbuffers.h>

#include <algorithm>
#include <cmath>

#include "engine/import/tflite/instruction.h"

// Operators whose work depends on the values, which are therefore constants by the time they get here.
namespace saccade::engine::from_tflite {
namespace {

constexpr int kMostSelected = 1 << 20;

// A field of each candidate, and then zeros up to `rows`.
Node* column(Graph& graph, const std::vector<Candidate>& candidates, int64_t rows,
             double (*field)(const Candidate&), DataType type = DataType::Float32) {
  std::vector<double> values(rows);
  std::ranges::transform(candidates, values.begin(), field);
  return graph.constant({rows}, values, type);
}

double scoreOf(const Candidate& candidate) { return candidate.score; }

Node* nonMaxSuppression(Instruction& step, bool givesScores) {
  Graph& graph = step.graph;
  const Node* scores = step.input(1);
  require(scores->rank() == 1 && step.input(0)->shape == Shape{scores->shape[0], 4},
          "its boxes and scores do not fit");
  require(!givesScores || scalarOf(step.input(5)) == 0, "it lowers scores where it should drop boxes");
  const int64_t limit = integersOf(graph.reshape(step.input(2), {}))[0];
  require(limit >= 0 && limit <= kMostSelected, "its count does not fit");
  graph.spend(5 * int64_t{scores->count()});
  const std::vector<float> corners = step.input(0)->floats();
  const std::vector<float> values = scores->floats();
  const double scoreThreshold = scalarOf(step.input(4));
  std::vector<Candidate> candidates;
  for (int i = 0; i < std::ssize(values); ++i) {
    if (values[i] > scoreThreshold)
      candidates.push_back({.score = values[i], .index = i, .box = boxBetween(&corners[4 * i])});
  }
  // An overlap that only reaches the threshold drops a box too.
  keepDistinct(candidates, std::nextafter(static_cast<float>(scalarOf(step.input(3))), -1.F), limit);
  if (givesScores) step.outputs.push_back(column(graph, candidates, limit, scoreOf));
  step.outputs.push_back(graph.scalar(static_cast<double>(candidates.size()), DataType::Int32));
  return column(
      graph, candidates, limit, [](const Candidate& kept) -> double { return kept.index; }, DataType::Int32);
}

// The options of TFLite_Detection_PostProcess, which are a FlexBuffer's map of numbers.
class DetectionOptions {
 public:
  explicit DetectionOptions(Bytes stored) : bytes_(stored.begin(), stored.end()) {
    constexpr size_t kLongest = 1024;
    require(bytes_.size() <= kLongest && flexbuffers::VerifyBuffer(bytes_.data(), bytes_.size()) &&
                flexbuffers::GetRoot(bytes_).IsMap(),
            "its options have an unknown form");
  }

  // NaN for one that is missing.
  double operator[](const char* name) const {
    const flexbuffers::Reference value = flexbuffers::GetRoot(bytes_).AsMap()[name];
    return value.IsNumeric() || value.IsBool() ? value.AsDouble() : NAN;
  }

  [[nodiscard]] int count(const char* name, double fallback = NAN) const {
    const double value = std::isnan((*this)[name]) ? fallback : (*this)[name];
    require(value >= 0 && value <= kMostSelected, "its options have an unknown form");
    return static_cast<int>(value);
  }

 private:
  std::vector<uint8_t> bytes_;  // a copy is aligned
};

// An SSD's head. Boxes, and their anchors, are y, x, height and width. Here the x fields of a Box hold the y.
Node* detectionPostProcess(Instruction& step) {
  Graph& graph = step.graph;
  const DetectionOptions options(step.customOptions());
  const Node* offsets = step.input(0);
  const Node* scores = step.input(1);
  const int classes = options.count("num_classes");
  require(offsets->rank() == 3 && scores->rank() == 3 && offsets->size(0) == 1 && scores->size(0) == 1 &&
              offsets->size(2) >= 4 && scores->size(1) == offsets->size(1) &&
              step.input(2)->shape == Shape{offsets->shape[1], 4} && classes > 0 &&
              (scores->size(2) == classes || scores->size(2) == classes + 1),
          "its boxes and scores do not fit");
  require(options.count("max_classes_per_detection") == 1, "it gives a box several classes");
  graph.spend(int64_t{scores->count()} + 2 * int64_t{offsets->count()});
  const std::vector<float> encoded = offsets->floats();
  const std::vector<float> anchors = step.input(2)->floats();
  const std::vector<float> values = scores->floats();
  const std::array scales{options["y_scale"], options["x_scale"], options["h_scale"], options["w_scale"]};
  const auto threshold = static_cast<float>(options["nms_score_threshold"]);
  const int rows = options.count("max_detections");

  // Each anchor's best among these classes competes with the others'. The first score may be the
  // background's.
  const auto select = [&](int firstClass, int endClass, int limit) {
    std::vector<Candidate> candidates;
    for (int anchor = 0; anchor < offsets->size(1); ++anchor) {
      const float* byClass = &values[(anchor + 1) * scores->size(2) - classes];
      const float* best = std::max_element(byClass + firstClass, byClass + endClass);
      if (!(*best >= threshold)) continue;
      const float* offset = &encoded[anchor * offsets->size(2)];
      const float* from = &anchors[4 * anchor];
      const auto centre = [&](int i) {
        return static_cast<float>(offset[i] / scales[i] * from[2 + i] + from[i]);
      };
      const auto half = [&](int i) {
        return std::exp(static_cast<float>(offset[2 + i] / scales[2 + i])) * from[2 + i] / 2;
      };
      candidates.push_back(
          {*best,
           static_cast<int32_t>(best - byClass),
           anchor,
           {centre(0) - half(0), centre(1) - half(1), centre(0) + half(0), centre(1) + half(1)}});
    }
    keepDistinct(candidates, options["nms_iou_threshold"], limit);
    return candidates;
  };
  std::vector<Candidate> kept;
  if (options.count("use_regular_nms", 0) == 0) {
    kept = select(0, classes, rows);
  } else {
    const int perClass = std::min(rows, options.count("detections_per_class", 100));
    for (int id = 0; id < classes; ++id) {
      for (Candidate candidate : select(id, id + 1, perClass)) {
        candidate.index = static_cast<int32_t>(kept.size());  // of equal scores, the lower class comes first
        kept.push_back(candidate);
      }
    }
    keepBest(kept, rows);
  }
  std::vector<double> corners;
  for (const Candidate& candidate : kept) {
    for (const float side : {candidate.box.x1, candidate.box.y1, candidate.box.x2, candidate.box.y2})
      corners.push_back(side);
  }
  corners.resize(4 * rows);
  const auto classOf = [](const Candidate& candidate) -> double { return candidate.classId; };
  step.outputs = {insertAxis(graph, column(graph, kept, rows, classOf), 0),
                  insertAxis(graph, column(graph, kept, rows, scoreOf), 0),
                  graph.constant({1}, {static_cast<double>(kept.size())})};
  return graph.constant({1, rows, 4}, corners);
}

// clang-format off
constexpr auto kSelectionOperators = std::to_array<Operator>({
    {32, "TFLite_Detection_PostProcess", detectionPostProcess, 0, Operator::Selects},
    {109, "WHERE", [](Instruction& step) { return nonZero(step.graph, step.input(0)); }, 85, Operator::Selects},
    {120, "NON_MAX_SUPPRESSION_V4", [](Instruction& step) { return nonMaxSuppression(step, false); }, 95, Operator::Selects},
    {121, "NON_MAX_SUPPRESSION_V5", [](Instruction& step) { return nonMaxSuppression(step, true); }, 96, Operator::Selects},
});
// clang-format on

}  // namespace

std::span<const Operator> selectionOperators() { return kSelectionOperators; }

}  // namespace saccade::engine::from_tflite
