#include "engine/import/onnx/call.h"

// Operators whose output's size depends on the values, which are therefore constants by the time they get
// here.
namespace saccade::engine::from_onnx {
namespace {

Node* nonMaxSuppression(Call& call) {
  const Node* boxes = call.floatInput(0);
  const Node* scores = call.floatInput(1);
  require(boxes->rank() == 3 && scores->rank() == 3 &&
              boxes->shape == Shape{scores->shape[0], scores->shape[2], 4},
          "its boxes and scores do not fit");
  const auto given = [&](size_t index, double fallback) {
    return call.optionalInput(index) != nullptr ? scalarOf(call.input(index)) : fallback;
  };
  const auto limit = static_cast<int64_t>(std::max(0.0, std::min(0x1p31, given(2, 0))));
  const double iouThreshold = given(3, 0);
  const auto scoreThreshold = static_cast<float>(given(4, -kInfinity));
  const bool areCentred = call.flag("center_point_box");
  call.graph.spend(int64_t{boxes->count()} + scores->count());
  const std::vector<float> sides = boxes->floats();
  const std::vector<float> values = scores->floats();
  const int count = scores->size(2);
  std::vector<double> kept;
  for (int line = 0; count > 0 && line < scores->countOf(0, 2); ++line) {
    const int batch = line / scores->size(1);
    std::vector<Candidate> candidates;
    for (int i = 0; i < count; ++i) {
      if (!(values[line * count + i] > scoreThreshold)) continue;
      const float* box = &sides[4 * (batch * count + i)];
      const float halfWidth = box[2] / 2;
      const float halfHeight = box[3] / 2;
      candidates.push_back({.score = values[line * count + i],
                            .index = i,
                            .box = areCentred ? Box{box[0] - halfWidth, box[1] - halfHeight,
                                                    box[0] + halfWidth, box[1] + halfHeight}
                                              : boxBetween(box)});
    }
    keepDistinct(candidates, iouThreshold, limit);
    for (const Candidate& candidate : candidates) {
      for (const int coordinate : {batch, line % scores->size(1), candidate.index})
        kept.push_back(coordinate);
    }
  }
  return call.graph.constant({std::ssize(kept) / 3, 3}, kept, DataType::Int64);
}

// clang-format off
constexpr auto kSelectionOperators = std::to_array<Operator>({
    {"NonMaxSuppression", nonMaxSuppression, Operator::Selects},
    {"NonZero", [](Call& call) { return call.graph.transpose(nonZero(call.graph, call.input(0)), {1, 0}); }, Operator::Selects},
});
// clang-format on

}  // namespace

std::span<const Operator> selectionOperators() { return kSelectionOperators; }

}  // namespace saccade::engine::from_onnx
