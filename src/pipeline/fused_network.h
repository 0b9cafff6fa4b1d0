#pragma once

#include "engine/network.h"

namespace saccade {

// A fused detect-classify file as a Network with the file's own inputs and outputs. Its detector and its
// classifier run as two builtin networks, the classifier once for each object. Where the file has a fixed
// number of rows, those of `probs` and `masks` past the objects are zeros, unless `fillsPaddingRows`.
// Throws engine::Unsupported.
std::unique_ptr<engine::Network> openFusedNetwork(const onnx::Model& model, engine::ThreadPool& pool,
                                                  int threads, bool fillsPaddingRows);

}  // namespace saccade
