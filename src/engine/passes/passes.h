#pragma once

#include "engine/graph/graph.h"

namespace saccade::engine {

// Rewrites the graph into fewer and cheaper nodes.
void fuse(Graph& graph);

// Gives gates to the convolutions of a detection head that feed nothing but the boxes and extras of single
// candidates. Returns how many scores each candidate has, or 0 if the graph ends in no such head.
int gateBranches(Graph& graph);

// Does the same where the output number `mask` is 1 for the rows that are read of the `maskedOutputs`, and
// else 0.
void gateByMask(Graph& graph, size_t mask, const std::vector<size_t>& maskedOutputs);

}  // namespace saccade::engine
