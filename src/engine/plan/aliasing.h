#pragma once

#include "engine/plan/plan.h"

namespace saccade::engine {

// Channels-last, with evenly spaced pixels.
bool isImage(const Layout& layout);

// A view that does not exist where the elements would have to be copied.
View reshaped(const View& view, const Shape& shape);

// Decides where each node writes its output. Where it can, that output aliases its part of a Concat or of an
// output of the graph, which saves a copy. A node whose kernel cannot write there gets a buffer of its own.
class Aliasing {
 public:
  // Allocates the plan's outputs.
  Aliasing(const Graph& graph, const std::vector<Node*>& order, const std::vector<int>& inputsInnermost,
           Plan& plan);

  // A node's alias if it has one in the layout that is asked for, and else a new buffer.
  View any(const Node& node);
  View contiguousAlong(const Node& node, int axis);
  View image(const Node& node);
  // Where the part of a Concat at `start` goes. Moves `start` past it.
  View nextPart(const Node& joined, const Node& part, int& start) const;

  // The axis along which a node's output is contiguous if nothing asks otherwise.
  [[nodiscard]] int innermost(const Node& node) const { return innermost_[node.id]; }

 private:
  [[nodiscard]] int naturalInnermost(const Node& node) const;
  void offerToInputs(const Node& node);

  Plan& plan_;
  std::vector<int> innermost_;
  std::vector<View> aliases_;  // by node id
};

}  // namespace saccade::engine
