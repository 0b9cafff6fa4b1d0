// The builtin engine from a TFLite file, whose tables or bytes may be damaged.
#include "model/tflite/tflite.h"
#include "networks.h"
#include "tflite_file.h"

namespace saccade::fuzz {
namespace {

void damageTensor(TfliteModel::Tensor& tensor, Choices& choices) {
  switch (choices.below(6)) {
    case 0: tensor.type = static_cast<DataType>(choices.below(12)); break;
    case 1: tensor.scales.resize(choices.below(4), choices.oddReal()); break;
    case 2: tensor.zeroPoints.assign(choices.below(4), choices.oddInteger()); break;
    case 3: tensor.quantizedAxis = static_cast<int>(choices.oddInteger()); break;
    case 4: tensor.buffer = choices.below(12); break;
    default: damageShape(tensor.shape, choices);
  }
}

void damageOperator(TfliteModel::Operator& step, Choices& choices) {
  const int tensor = choices.between(-1, 30);
  switch (choices.below(6)) {
    case 0: step.code = choices.below(170); break;
    case 1: step.inputs.resize(choices.below(6), tensor); break;
    case 2: step.outputs.resize(choices.below(4), tensor); break;
    case 3: step.options.resize(choices.below(9), static_cast<int32_t>(choices.oddInteger())); break;
    case 4: step.optionsType = 0; break;
    default:
      if (!step.inputs.empty()) choices.among(step.inputs) = tensor;
  }
}

void runTfliteGraph(Bytes bytes) {
  Choices choices(bytes);
  TfliteModel model = randomTflite(choices);
  for (int count = choices.pick({0, 0, 0, 1, 3}); count > 0; --count) {
    if (choices.coin() || model.operators.empty()) {
      damageTensor(choices.among(model.tensors), choices);
    } else {
      damageOperator(choices.among(model.operators), choices);
    }
  }
  const std::string written = model.write();
  // Of the file's own size, so that ASan sees a read past its end.
  std::vector<uint8_t> file(written.begin(), written.end());
  for (int count = choices.pick({0, 0, 0, 0, 0, 0, 1, 3}); count > 0; --count) {
    const size_t high = choices.below(256);
    file[(high * 256 + choices.below(256)) % file.size()] ^= choices.between(1, 255);
  }
  const std::vector<TensorInfo> inputs = readTfliteHeader(file).inputs;
  exercise(Bytes(file), inputs, declaredShapes(inputs), choices);
}

}  // namespace

const Target kTfliteGraph{"tflite_graph", runTfliteGraph, noiseSeeds};

}  // namespace saccade::fuzz
