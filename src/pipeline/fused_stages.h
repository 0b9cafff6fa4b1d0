#pragma once

#include "model/onnx/onnx.h"
#include "pipeline/roi_align.h"

namespace saccade {

// A fused file, cut at the RoiAlign that crops its objects. The weights are views into the whole model.
struct FusedStages {
  // Takes the file's inputs, but only the shape of a picture that is not the first of them. Gives the outputs
  // that are not `isPerCrop`, and then the regions to crop.
  onnx::Model detector;
  // Takes one crop, and gives one row of each of the other outputs.
  onnx::Model classifier;
  std::vector<bool> isPerCrop;  // for each of the file's outputs
  size_t picture = 0;           // the input that is cropped
  size_t count = 0;             // the detector's output that says how many rows are objects
  RoiAlign roiAlign;
};

// Throws engine::Unsupported where the graph is not built as the file format says.
FusedStages cutFusedModel(const onnx::Model& model);

// Throws engine::Unsupported, as a whole sentence.
void requireOfFused(bool holds, const char* otherwise);

}  // namespace saccade
