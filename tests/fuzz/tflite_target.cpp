// A TFLite file's bytes: the header, and the new boundary that is put around it.
#include <tflite_generated.h>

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

std::string tfliteFile(const std::vector<TensorInfo>& inputs, const std::vector<TensorInfo>& outputs,
                       bool softmax) {
  using Ints = std::vector<int32_t>;
  using tflite::TensorType;
  flatbuffers::FlatBufferBuilder builder;
  std::vector<flatbuffers::Offset<tflite::Tensor>> tensors;
  const auto add = [&](const TensorInfo& info) {
    const Ints signature(info.shape.begin(), info.shape.end());
    Ints shape = signature;
    std::ranges::replace(shape, kDynamic, 1);
    const std::vector scales{info.quantization.scale};
    const std::vector<int64_t> zeroPoints{info.quantization.zeroPoint};
    const TensorType type = info.type == DataType::Int8    ? TensorType::Int8
                            : info.type == DataType::Uint8 ? TensorType::Uint8
                            : info.type == DataType::Int64 ? TensorType::Int64
                                                           : TensorType::Float32;
    const auto parameters = tflite::CreateQuantizationParametersDirect(builder, &scales, &zeroPoints);
    tensors.push_back(
        tflite::CreateTensorDirect(builder, &shape, type, info.name.c_str(), parameters, &signature));
    return static_cast<int32_t>(tensors.size() - 1);
  };
  Ints ins;
  Ints outs;
  std::ranges::transform(inputs, std::back_inserter(ins), add);
  std::vector<flatbuffers::Offset<tflite::Operator>> operators;
  for (const TensorInfo& output : outputs) {
    const Ints inner{add(output)};
    const Ints outer{outs.emplace_back(add(output))};
    operators.push_back(tflite::CreateOperatorDirect(builder, 0, &ins, &inner));
    operators.push_back(tflite::CreateOperatorDirect(builder, 1, &inner, &outer));
  }
  constexpr int8_t kConvolution = 3, kDequantize = 6, kSoftmax = 25;
  const std::vector graphs{tflite::CreateSubGraphDirect(builder, &tensors, &ins, &outs, &operators)};
  const std::vector codes{tflite::CreateOperatorCode(builder, softmax ? kSoftmax : kConvolution),
                          tflite::CreateOperatorCode(builder, kDequantize)};
  const std::vector buffers{tflite::CreateBuffer(builder), tflite::CreateBuffer(builder, 0, 64, 8)};
  tflite::FinishModelBuffer(builder, tflite::CreateModelDirect(builder, 3, &codes, &graphs, &buffers));
  return std::string(textOf({builder.GetBufferPointer(), builder.GetSize()}));
}

}  // namespace saccade::fuzz
