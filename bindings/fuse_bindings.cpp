#include <emscripten/bind.h>

#include "compose/fuse_models.h"
#include "model_values.h"
#include "pipeline/model_file.h"

namespace saccade::js {
namespace {

compose::FuseOptions toFuseOptions(const val& options) {
  return {.cropsOriginal = options["cropsOriginal"].as<bool>(),
          .maxDetections = optional<int>(options, "maxDetections"),
          .confThreshold = options["confThreshold"].as<float>(),
          .iouThreshold = options["iouThreshold"].as<float>(),
          .maxBoxesPerClass = optional<int>(options, "maxBoxesPerClass"),
          .normalization = options["normalization"].as<std::string>(),
          .inputScale = options["inputScale"].as<float>(),
          .samplingRatio = options["samplingRatio"].as<int>()};
}

val fuse(const ModelFile& detector, const ModelFile& classifier, const val& options) {
  const compose::FusedFile fused = compose::fuseDetectClassify(
      {detector.header(), detector.onnx(), toSpecOptions(options["detector"])},
      {classifier.header(), classifier.onnx(), toSpecOptions(options["classifier"])}, toFuseOptions(options));
  const Bytes bytes(reinterpret_cast<const uint8_t*>(fused.bytes.data()), fused.bytes.size());
  return object(
      {{"bytes", view(bytes).call<val>("slice")}, {"warnings", array(fused.warnings, std::identity())}});
}

}  // namespace

EMSCRIPTEN_BINDINGS(fuse) { emscripten::function("fuseDetectClassify", &fuse); }

}  // namespace saccade::js
