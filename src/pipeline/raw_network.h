#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/spec.h"
#include "pipeline/executor.h"

namespace saccade {

// An output as a user gets it, valid until the next call.
struct RawOutput {
  DataType type = DataType::Unknown;
  Shape shape;
  Bytes bytes;
};

// Any model, with no head: tensors or a picture in, and the file's own tensors out.
class RawNetwork : public Executor {
 public:
  // Of the options, only those for pixels and the input's size count.
  RawNetwork(ModelFile& file, const SpecOptions& options);

  // Starts a run from tensors, with one shape for each input. Throws where the file declares another.
  void setShapes(const std::vector<Shape>& shapes);
  // Room for an input, in its declared type or, if it isGivenAsFloat(), in float32. Fill it, then call
  // acceptInput().
  std::span<uint8_t> inputBuffer(size_t index, bool asFloat);
  void acceptInput(size_t index, bool asFloat);

  // Starts a run from a picture.
  void prepare(ImageView image);

  void runBuiltin() { run(0, 0); }
  std::vector<engine::LayerTime> profileBuiltin() { return profile(0, 0); }

  RawOutput output(size_t index);

 private:
  [[nodiscard]] bool isChannelsLast(size_t index) const;
  [[nodiscard]] bool takesAsItIs(size_t index, bool asFloat) const;
  void writeFloats(const TensorInfo& declared, bool asFloat, std::span<float> out);

  std::optional<InputSpec> picture_;
  std::vector<bool> hasShape_;  // ONNX can leave even the number of an input's axes open
  std::vector<engine::InputShape> given_;
  std::vector<uint8_t> staged_;  // an input as it was given, or an output as it will be
  std::vector<uint8_t> integers_;
  std::vector<float> planes_;
};

}  // namespace saccade
