#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/tensor.h"
#include "engine/thread_pool.h"
#include "engine/unsupported.h"
#include "model/onnx/onnx.h"

namespace saccade::engine {

// The magnitude up to which an input of whole numbers is computed on exactly.
constexpr int kLargestInputInteger = 1 << 23;

struct InputShape {
  Shape shape;                  // in the file's order of axes
  bool isChannelsLast = false;  // the caller writes axis 1 as the innermost; else the input is row-major

  bool operator==(const InputShape&) const = default;
};

struct LayerTime {
  std::string name;
  std::string kernel;  // with its sizes
  double flops = 0;    // of the plain algorithm
  double milliseconds = 0;
};

// A model on our own kernels. Inputs and outputs are floats, whatever the file declares: whole numbers and
// booleans as they are, and a quantised TFLite tensor as the real values that its integers stand for.
class Network {
 public:
  // Both throw Unsupported for an unknown operator, and leave all that depends on sizes to plan().
  // `threads` is how many threads the pool will have at most, the caller's included.
  static std::unique_ptr<Network> open(const onnx::Model& model, ThreadPool& pool, int threads);
  static std::unique_ptr<Network> open(Bytes tfliteFile, ThreadPool& pool, int threads);
  virtual ~Network() = default;

  // Prepares for inputs of these shapes, in the file's order, and keeps the weights that an earlier plan has
  // packed. It reads the model. Throws Unsupported, and the earlier plan then still holds.
  virtual void plan(const std::vector<InputShape>& inputs) = 0;

  // Whether run() reads the model too. If not, a caller that will not plan again can free it.
  [[nodiscard]] virtual bool readsModel() const = 0;

  // Where the caller writes each input before each run, which overwrites it. The values must be ones that the
  // input's type can hold.
  virtual std::span<float> input(size_t index) = 0;

  // Returns the outputs, row-major and in the file's order, valid until an input is next written.
  // A `scoreFloor` above 0 is the caller's promise that the first output is a detection head whose candidates
  // have their scores in the `scoreCount` fields after the box, and that it reads nothing else of a candidate
  // unless one of those exceeds the floor. The count is 1 for an end-to-end head.
  // Throws Unsupported only where the graph ends in NMS, and these values make that part too costly.
  virtual std::span<const TensorView> run(float scoreFloor = 0, int scoreCount = 0) = 0;

  // Runs on the current inputs, and times each step.
  virtual std::vector<LayerTime> profile(float scoreFloor = 0, int scoreCount = 0) = 0;
};

// What one core reaches on multiply-adds in registers, with this build's instructions.
double measurePeakGflops();

}  // namespace saccade::engine
