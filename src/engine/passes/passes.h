#pragma once

#include "engine/graph/graph.h"

namespace saccade::engine {

// Rewrites the graph into fewer and cheaper nodes.
void fuse(Graph& graph);

// Gives gates to the convolutions of a detection head that feed nothing but the boxes and extras of single
// candidates. Returns how many scores each candidate has, or 0 if the graph ends in no such head.
int gateBranches(Graph& graph);

}  // namespace saccade::engine
