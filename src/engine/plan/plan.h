#pragma once

#include <string>
#include <vector>

#include "engine/graph/graph.h"

// A graph at one size, as plain data that any back end can run: steps on views of buffers.
namespace saccade::engine {

constexpr int kCacheLineFloats = 16;

// A tensor as the steps see it: some elements of one of the plan's buffers.
struct View {
  int buffer = -1;
  Layout layout;

  [[nodiscard]] bool exists() const { return buffer >= 0; }
};

struct Buffer {
  int size = 0;
  std::optional<Constant> constant;  // its contents, row-major; all others lie in the arena
  int firstStep = -1;                // -1 if no step uses it
  int lastStep = -1;
  int arenaOffset = 0;
};

// An operation that computes: one that only moves elements has become a view, or a Unary that copies, and a
// Dense a Conv on an image of one row. Operands are broadcast, and laid out as follows.
// - Conv, Pool, Resize, and GridSample but for its grid: channels-last, with evenly spaced pixels.
// - Softmax, Normalize and the input of TopIndices: contiguous along the axis.
// - MatMul and Attention: the first input, any bias, and the output are contiguous along their last axis.
struct Step {
  std::string name;
  Operation operation;
  std::vector<View> inputs;
  View output;
};

// Its constants and weights are views of the model's file.
struct Plan {
  std::vector<Step> steps;
  std::vector<Buffer> buffers;
  std::vector<View> inputs;
  std::vector<View> outputs;
  size_t arenaSize = 0;

  View allocate(const Shape& shape, int innermost);
  // Keeps the buffer of `view` alive through the step that is added next.
  void touch(const View& view);
};

// `innermost` has, for each input, the axis along which the caller writes it contiguously.
Plan lower(Graph& graph, const std::vector<int>& innermost);

// Lays the buffers into one arena, so that those that are in use at the same time do not overlap.
void planArena(Plan& plan);

}  // namespace saccade::engine
