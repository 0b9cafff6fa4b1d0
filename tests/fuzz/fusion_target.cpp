// Fusing a detector and a classifier, either of which may be damaged.
#include "compose/fuse_models.h"
#include "models.h"

namespace saccade::fuzz {
namespace {

void open(ModelFile& file, onnx::Model model, Choices& choices) {
  damage(model, choices);
  addFile(file, bytesOf(onnx::write(model)));
  file.parse();
}

// Fusing never reads weights, and copying them would take most of the time.
std::vector<onnx::Model> lightDetectors() {
  std::vector<onnx::Model> models;
  for (int variant = 0; variant < kVariants; ++variant) {
    for (onnx::Tensor& tensor : models.emplace_back(smallDetector(variant)).graph.initializers) {
      if (tensor.type == DataType::Float32) tensor.owned.resize(4);
    }
  }
  return models;
}

void runFusion(Bytes bytes) {
  Choices choices(bytes);
  static const std::vector<onnx::Model> detectors = lightDetectors();
  ModelFile detector;
  ModelFile classifier;
  open(detector, choices.among(detectors), choices);
  open(classifier, smallClassifier(choices.below(kVariants)), choices);
  compose::FuseOptions options{.cropsOriginal = choices.coin(),
                               .confThreshold = 0.25F,
                               .iouThreshold = 0.5F,
                               .normalization = choices.word("auto imagenet ultralytics none")};
  if (choices.coin()) options.maxDetections = choices.pick({20, 1, 100'000, INT32_MAX});
  SpecOptions sized;
  if (choices.below(4) == 3) sized.inputSize = {static_cast<int>(choices.mostly(32)), 32};
  const compose::FusedFile fused = compose::fuseDetectClassify(
      {detector.header(), detector.onnx(), sized}, {classifier.header(), classifier.onnx(), sized}, options);
  try {
    const onnx::Model model = onnx::read(bytesOf(fused.bytes));
    check(resolveSpec(headerOf(model), &model.graph, {}).task == Task::DetectClassify,
          "a fused file is a pipeline");
  } catch (const Error& error) {
    check(false, concat({"a fused file opens: ", error.what()}).c_str());
  }
}

}  // namespace

const Target kFusion{"fusion", runFusion, noiseSeeds};

}  // namespace saccade::fuzz
