#include <algorithm>

#include "engine/import/common/common.h"

namespace saccade::engine {

Blend blendAt(float at, int size) {
  at = std::min(std::max(0.F, at), static_cast<float>(size - 1));
  const int first = std::min(static_cast<int>(at), size - 1);
  return {first, std::min(first + 1, size - 1), at - static_cast<float>(first)};
}

Node* resample(Graph& graph, Node* x, int axis, const Resampling& resampling) {
  const Shape shape{std::ssize(resampling.indices) / resampling.width, resampling.width};
  Node* indices = graph.constant(shape, resampling.indices, DataType::Int64);
  Node* weights = graph.constant(shape, resampling.weights);
  Node* sum = nullptr;
  for (int tap = 0; tap < resampling.width; ++tap) {
    Node* term = take(graph, x, graph.reshape(graph.slice(indices, 1, tap, 1), {shape[0]}), axis);
    if (resampling.width == 1) return term;
    term = graph.binary(Arithmetic::Multiply, term,
                        alongAxis(graph, graph.slice(weights, 1, tap, 1), axis, x->rank()));
    sum = sum == nullptr ? term : graph.binary(Arithmetic::Add, sum, term);
  }
  return sum;
}

Node* resample(Graph& graph, Node* x, int axis, const std::vector<Blend>& blends) {
  Resampling resampling{std::ranges::all_of(blends, [](const Blend& blend) { return blend.share == 0; }) ? 1
                                                                                                         : 2};
  for (const auto& [first, second, share] : blends) {
    for (int tap = 0; tap < resampling.width; ++tap) {
      resampling.indices.push_back(tap == 0 ? first : second);
      resampling.weights.push_back(tap == 0 ? 1 - share : share);
    }
  }
  return resample(graph, x, axis, resampling);
}

Node* resizeImage(Graph& graph, Node* x, std::vector<Blend> rows, std::vector<Blend> columns) {
  if (x->isConstant()) return resample(graph, resample(graph, x, 2, rows), 3, columns);
  graph.spend(2 * (std::ssize(rows) + std::ssize(columns)));
  const Shape shape{x->shape[0], x->shape[1], std::ssize(rows), std::ssize(columns)};
  return graph.add({op::Resize{std::move(rows), std::move(columns)}, shape, {x}, x->type});
}

}  // namespace saccade::engine
