#pragma once

#include "compose/bridge.h"
#include "compose/fuse_models.h"

namespace saccade::compose {

// All that is decided before a node is written.
struct FusionPlan {
  ModelSpec detector;
  ModelSpec classifier;
  BridgeSpec bridge;
  onnx::Pairs metadata;
  std::vector<std::string> warnings;
};

// Throws a Fusion error for a model that the bridge would misread or feed wrongly.
FusionPlan planFusion(const Stage& detector, const Stage& classifier, const FuseOptions& options);

}  // namespace saccade::compose
