#include <algorithm>
#include <cmath>

#include "engine/import/common/common.h"

namespace saccade::engine {

Node* nonZero(Graph& graph, const Node* x) {
  require(x->rank() > 0, "its input has no axes");
  graph.spend(int64_t{x->count()} * x->rank());
  const std::vector<float> values = x->floats();
  std::vector<double> coordinates;
  for (int index = 0; index < std::ssize(values); ++index) {
    for (int axis = 0; values[index] != 0 && axis < x->rank(); ++axis)
      coordinates.push_back(index / x->countOf(axis + 1, x->rank()) % x->size(axis));
  }
  return graph.constant({std::ssize(coordinates) / x->rank(), x->rank()}, coordinates, DataType::Int64);
}

Box boxBetween(const float* corners) {
  return {std::min(corners[0], corners[2]), std::min(corners[1], corners[3]),
          std::max(corners[0], corners[2]), std::max(corners[1], corners[3])};
}

void keepDistinct(std::vector<Candidate>& candidates, double iouThreshold, int64_t limit) {
  require(iouThreshold >= 0 && iouThreshold <= 1, "its threshold is out of range");
  for (const Candidate& candidate : candidates) {
    const auto [x1, y1, x2, y2] = candidate.box;
    require(std::isfinite((x2 - x1) * (y2 - y1)), "a box is not finite");
  }
  keepBest(candidates, candidates.size());
  suppress(candidates, {.iouThreshold = static_cast<float>(iouThreshold),
                        .agnostic = true,
                        .limit = static_cast<size_t>(std::clamp<int64_t>(limit, 0, std::ssize(candidates)))});
}

}  // namespace saccade::engine
