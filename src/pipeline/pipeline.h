#pragma once

#include <vector>

#include "decode/prediction.h"
#include "model/spec.h"
#include "pipeline/executor.h"

namespace saccade {

// One model from pixels to results: prepare(), an engine, decode().
class Pipeline : public Executor {
 public:
  Pipeline(ModelFile& file, const SpecOptions& options);

  [[nodiscard]] const ModelSpec& spec() const { return spec_; }

  // Writes a picture into one slot of the input batch.
  void prepare(ImageView image, int slot);

  void runBuiltin(float confThreshold);
  std::vector<engine::LayerTime> profileBuiltin(float confThreshold);

  [[nodiscard]] Prediction decode(int slot, const DecodeOptions& options) const;

 private:
  [[nodiscard]] std::vector<engine::InputShape> shapesFor(Size canvas, Size image) const;
  [[nodiscard]] float scoreFloor(float confThreshold) const;
  [[nodiscard]] int scoreCount() const;
  void feedSourceImage(ImageView image, const Placement& placement);

  ModelSpec spec_;
  std::vector<Placement> placements_;
};

}  // namespace saccade
