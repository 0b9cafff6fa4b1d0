#pragma once

#include <optional>

#include "compose/graph_builder.h"
#include "image/image.h"
#include "model/head_spec.h"

namespace saccade::compose {

// The float32 steps between the detector's head and the classifier's input.
struct BridgeSpec {
  Size inputSize;
  Size cropSize;
  int classCount = 0;
  Units units = Units::Pixels;
  bool cropsOriginal = false;
  std::optional<int> rows;  // fixed; else one per object
  int maxBoxesPerClass = 0;
  float confThreshold = 0;
  float iouThreshold = 0;
  int samplingRatio = 0;
  bool bgr = false;
  float inputScale = 1;
  std::vector<float> mean;  // one per channel
  std::vector<float> std;
};

// Reads `head`, [1, 4 + classes + extras, anchors], and the file's inputs. Makes the file's outputs `boxes`,
// `scores`, `classes` and `num_detections`, and returns the name of the normalised crops.
std::string buildBridge(GraphBuilder& out, const std::string& head, const BridgeSpec& spec);

}  // namespace saccade::compose
