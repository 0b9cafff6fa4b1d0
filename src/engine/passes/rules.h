#pragma once

#include "engine/graph/graph.h"

namespace saccade::engine {

// One sweep over the graph, in which a rule may put another node in each node's place.
class Sweep {
 public:
  using Rule = Node* (*)(Sweep&, Node*);  // null leaves the node as it is

  Sweep(Graph& graph, std::initializer_list<Rule> rules);

  // Uses are counted once, before the sweep, and a replacement takes over those of the node that it replaces.
  // The nodes that a rule adds are not counted, so rules that change a node in place get a sweep of their
  // own.
  [[nodiscard]] int usesOf(const Node* node) const;
  [[nodiscard]] bool isUsedOnce(const Node* node) const { return usesOf(node) == 1; }

  Graph& graph;

 private:
  std::vector<int> uses_;
};

// A node that multiplies or divides a tensor by one positive number.
struct Scaling {
  Node* tensor;
  float factor;
};
std::optional<Scaling> scalingOf(const Node* node);

// The values of a constant that varies along no other axis of `node` than this one, for each index of it.
std::optional<std::vector<float>> valuesAlong(const Node& constant, const Node& node, int axis);

// Makes `node`, which multiplies or offsets its input number `side` along one axis, part of the gain and the
// bias that the input already has. An empty gain is 1. Returns whether it could.
bool mergeAffine(const Node& node, size_t side, int axis, std::vector<float>& gain, std::vector<float>& bias);

// slices.cpp
Node* skipJoinBeforeSlice(Sweep& sweep, Node* node);
Node* rejoinSlices(Sweep& sweep, Node* node);

// activations.cpp
Node* fuseSelfGate(Sweep& sweep, Node* node);
Node* recognizeActivation(Sweep& sweep, Node* node);
Node* tabulate(Sweep& sweep, Node* node);
Node* skipRoundingBeforeLookup(Sweep& sweep, Node* node);

// transformers.cpp
Node* recognizeNormalize(Sweep& sweep, Node* node);
Node* fuseIntoNormalize(Sweep& sweep, Node* node);
Node* recognizeAttention(Sweep& sweep, Node* node);
Node* fuseSoftmaxFactor(Sweep& sweep, Node* node);

// layers.cpp
Node* convolveBeforeResize(Sweep& sweep, Node* node);
Node* fuseIntoLayer(Sweep& sweep, Node* node);
Node* fuseIntoBinary(Sweep& sweep, Node* node);

}  // namespace saccade::engine
