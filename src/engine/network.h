#pragma once

#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/tensor.h"
#include "engine/thread_pool.h"
#include "model/onnx/onnx.h"

namespace saccade::engine {

// The graph holds something that this engine does not fully understand. The message says what.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct InputShape {
  int batch = 1;
  int channels = 3;
  int height = 0;
  int width = 0;

  bool operator==(const InputShape&) const = default;
};

struct LayerTime {
  std::string name;
  std::string kernel;  // with its sizes
  double flops = 0;    // of the plain algorithm
  double milliseconds = 0;
};

// An ONNX graph with one NCHW image input, compiled to our own kernels. It computes in float32 throughout,
// whatever mix of float16 and float32 the file has.
class Network {
 public:
  // Throws Unsupported. `threads` is how many threads the pool will have at most, the caller's included.
  static std::unique_ptr<Network> compile(const onnx::Model& model, InputShape shape, ThreadPool& pool,
                                          int threads);
  virtual ~Network() = default;

  // Plans for another input size, and keeps the packed weights. Only this reads the model again after
  // compile(), so a caller with a fixed size frees the model at once. Throws Unsupported.
  virtual void resize(const onnx::Model& model, InputShape shape) = 0;

  // Where the caller writes the next input, channels-last: [batch, height, width, channels]. run() overwrites
  // it.
  virtual std::span<float> input() = 0;

  // Returns the graph's outputs in ONNX's order and layout, valid until the input is next written.
  // A `scoreFloor` above 0 is the caller's promise that the first output is a detection head whose candidates
  // have their scores in the `scoreCount` fields after the box, and that it reads nothing else of a candidate
  // unless one of those exceeds the floor. The count is 1 for an end-to-end head.
  virtual std::span<const TensorView> run(float scoreFloor, int scoreCount = 0) = 0;

  // Runs on the current input, and times each step.
  virtual std::vector<LayerTime> profile(float scoreFloor, int scoreCount = 0) = 0;
};

// What one core reaches on multiply-adds in registers, with this build's instructions.
double measurePeakGflops();

}  // namespace saccade::engine
