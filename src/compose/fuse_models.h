#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/spec.h"

namespace saccade::compose {

// One of the two models, with its weights attached, and what the caller says of it.
struct Stage {
  const ModelHeader& header;
  const onnx::Model* model;  // null for a file that is not ONNX
  SpecOptions options;
};

// web/src/compose/options.ts has the defaults, and checks the ranges.
struct FuseOptions {
  bool cropsOriginal = false;
  std::optional<int> maxDetections;  // empty: one row per object
  float confThreshold = 0;
  float iouThreshold = 0;
  std::optional<int> maxBoxesPerClass;
  std::string normalization;  // "auto", "imagenet", "ultralytics" or "none"
  float inputScale = 1;
  int samplingRatio = 0;
};

struct FusedFile {
  std::string bytes;
  std::vector<std::string> warnings;
};

// One ONNX file of detector, bridge and classifier, as docs/pipelines.md describes it. Throws a Fusion error
// that says why a pair cannot be fused.
FusedFile fuseDetectClassify(const Stage& detector, const Stage& classifier, const FuseOptions& options);

}  // namespace saccade::compose
