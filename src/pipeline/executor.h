#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/network.h"
#include "image/preprocess.h"
#include "pipeline/model_file.h"

namespace saccade {

// A tensor on its way to an engine outside the core.
struct Feed {
  std::string name;
  DataType type = DataType::Unknown;
  Shape shape;
  std::vector<uint8_t> bytes;
};

// One model's tensors on one engine: the builtin one, or the host's, which reads feeds() and answers through
// outputBuffer(). Every buffer is reused from one run to the next.
//
// Where the builtin engine turns down a later size or value, the Error has the code "engine-unsuitable".
// The executor still works then, and the host may give that run to another engine.
class Executor {
 public:
  // Readies the builtin engine. Returns why that cannot run the model, or nothing.
  std::string useBuiltin(engine::ThreadPool& pool, int threads);

  // Feeds an engine outside the core, which has taken the file's runnable bytes.
  void useExternal();

  [[nodiscard]] const std::vector<Feed>& feeds() const { return feeds_; }
  // Room for what the engine gave as output `index`. Fill every output, then call acceptOutputs().
  std::span<uint8_t> outputBuffer(size_t index, const Shape& shape);
  void acceptOutputs();

 protected:
  // A decoder wants every output as floats, and reads no padding rows. A user gets the file's own tensors.
  enum class Reader : uint8_t { Decoder, User };

  // The file must outlive the executor.
  Executor(ModelFile& file, Reader reader) : file_(file), reader_(reader) {}

  // Names the inputs that useBuiltin() plans for. If they are final, the model's bytes can then go.
  void expect(std::vector<engine::InputShape> shapes, bool areFinal);

  // Readies inputs of these shapes. Only the builtin engine takes any channels-last.
  void reshape(const std::vector<engine::InputShape>& shapes);
  // Floats on the builtin engine, and else elements of the declared type.
  std::span<uint8_t> input(size_t index);

  static engine::InputShape shapeOf(const InputSpec& spec, Size canvas);
  // Fills one slot of the first input's batch. Slot 0 clears the others.
  void writePicture(ImageView image, const Placement& placement, InputSpec spec, int slot);
  Preprocessor& preprocessor() { return preprocessor_; }

  // The arguments are engine::Network's.
  void run(float scoreFloor, int scoreCount);
  std::vector<engine::LayerTime> profile(float scoreFloor, int scoreCount);

  // Real values. For a user, an external engine's output has them only if it isGivenAsFloat().
  [[nodiscard]] std::span<const TensorView> outputs() const { return views_; }
  [[nodiscard]] Bytes externalOutput(size_t index) const { return outputs_.at(index).stored; }

  [[nodiscard]] bool isBuiltin() const { return network_ != nullptr; }
  [[nodiscard]] const ModelFile& file() const { return file_; }

 private:
  struct Output {
    std::vector<uint8_t> stored;  // unused for float32, which needs no conversion
    std::vector<float> values;
  };

  [[nodiscard]] std::unique_ptr<engine::Network> open(engine::ThreadPool& pool, int threads) const;
  void plan(const std::vector<engine::InputShape>& shapes);

  ModelFile& file_;
  Reader reader_;
  std::vector<engine::InputShape> shapes_;
  bool isPlanned_ = false;  // the builtin engine has a plan for shapes_, or gets one as it opens
  bool shapesAreFinal_ = false;
  std::unique_ptr<engine::Network> network_;
  Preprocessor preprocessor_;
  std::vector<Feed> feeds_;
  std::vector<Output> outputs_;
  std::vector<TensorView> views_;
};

}  // namespace saccade
