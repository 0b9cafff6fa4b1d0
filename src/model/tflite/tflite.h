#pragma once

#include <vector>

#include "model/header.h"

namespace saccade {

// The first subgraph's inputs and outputs. The metadata is left empty: it lies outside the FlatBuffer. Throws
// a ModelLoad error for a file that is cut short or damaged.
ModelHeader readTfliteHeader(Bytes file);

// The file as LiteRT.js accepts it. That refuses int8 at a model's boundary, so each such tensor is reached
// through a uint8 one that holds the very same bytes: feed and read it as the original file's header says.
// Inputs and outputs come in that header's order. Throws a ModelLoad error for a boundary that cannot be made
// to run.
std::vector<uint8_t> withRunnableBoundary(Bytes file);

}  // namespace saccade
