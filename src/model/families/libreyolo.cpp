#include "model/families/libreyolo.h"

#include <algorithm>

#include "base/error.h"

namespace saccade::libreyolo {
namespace {

std::string_view classCountKey(const Evidence& evidence) {
  return evidence.text("nc").empty() ? "nb_classes" : "nc";
}

void expect(const Evidence& evidence, std::string_view key, int actual) {
  if (evidence.text(key).empty() || evidence.sizes(key) == std::vector{actual}) return;
  failEntry(evidence, key, concat({"the model's tensors say ", actual}));
}

}  // namespace

void failEntry(const Evidence& evidence, std::string_view key, std::string_view problem) {
  fail(ErrorKind::ModelLoad, "metadata-mismatch",
       {"The metadata says that `", key, "` is ", evidence.text(key), ", but ", problem,
        ". Use the metadata that was exported with this model."});
}

int declaredClasses(const Evidence& evidence) {
  const std::vector<int> count = evidence.sizes(classCountKey(evidence));
  return count.empty() ? evidence.labelSpan() : count[0];
}

Match confirmed(const Evidence& evidence, const ModelSpec& spec, Match match) {
  // Its exports have standard operators only.
  if (!evidence.header.customOperator.empty()) return Match::No;
  if (!evidence.familyKnown || match == Match::No) return match;
  if (spec.head.classCount > 0) expect(evidence, classCountKey(evidence), spec.head.classCount);
  // A sidecar is a file of its own, so it may be another export's. ONNX metadata travels inside its model.
  if (evidence.header.format == ModelFormat::Tflite) {
    const Size size = spec.input.size;
    expect(evidence, "imgsz_w", size.width);
    expect(evidence, "imgsz_h", size.height);
    if (evidence.sizes("imgsz").size() == 1) expect(evidence, "imgsz", std::max(size.width, size.height));
  }
  return match;
}

Match byOutputName(const Evidence& evidence, std::string_view output) {
  if (evidence.hasNames("images", output)) return Match::Possible;
  return evidence.familyDeclared || !evidence.isOnnx() ? Match::Fits : Match::No;
}

}  // namespace saccade::libreyolo
