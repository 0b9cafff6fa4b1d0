// A TFLite file's bytes: the header, and the new boundary that is put around it.
#include "model/tflite/tflite.h"
#include "models.h"
#include "tflite_file.h"

namespace saccade::fuzz {
namespace {

void runTflite(Bytes bytes) {
  ModelFile file;
  addFile(file, bytes);
  file.parse();
  if (file.onnx() != nullptr) return;
  file.makeRunnable();
  ModelHeader wrapped;
  try {
    wrapped = readTfliteHeader(file.runnable());
  } catch (const Error&) {
    check(false, "the wrapped file can be read");
  }
  const auto same = [](const TensorInfo& outer, const TensorInfo& inner) {
    return outer.shape == inner.shape &&
           outer.type == (inner.type == DataType::Int8 ? DataType::Uint8 : inner.type);
  };
  check(std::ranges::equal(wrapped.inputs, file.header().inputs, same) &&
            std::ranges::equal(wrapped.outputs, file.header().outputs, same),
        "the boundary keeps its shapes, and has no int8");
  // The seeds with two outputs have no graph that would show a segmentation head, so metadata says it.
  if (file.header().outputs.size() == 2) {
    file.setMetadata("task", "segment");
    file.setMetadata("stride", "32");
  }
  Choices plain({});
  predict(file, plain);
}

Seeds tfliteSeeds() {
  Seeds files;
  for (const DataType type : {DataType::Int8, DataType::Uint8, DataType::Float32}) {
    const Quantization scale{1.0F / 255, type == DataType::Int8 ? -128 : 0};
    files.push_back(tfliteFile({{"in", type, {1, 8, 8, 3}, scale}}, {{"out", type, {1, 5}, scale}}, true));
    files.push_back(tfliteFile({{"in", type, {1, 32, 32, 3}, scale}},
                               {{"a", DataType::Float32, {1, 38, 21}}, {"b", type, {1, 8, 8, 32}, scale}},
                               false));
  }
  return files;
}

}  // namespace

const Target kTflite{"tflite", runTflite, tfliteSeeds};

}  // namespace saccade::fuzz
