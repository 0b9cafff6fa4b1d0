#include "model/spec_labels.h"

namespace saccade {

Labels fileLabels(const Evidence& evidence) {
  return labelsIn(evidence.text(evidence.text("ovs.kind").empty() ? "names" : "ovs.detector_names"));
}

void nameClasses(const Evidence& evidence, ModelSpec& spec) {
  if (spec.task == Task::Embed || spec.task == Task::Edge || spec.task == Task::Restore) return;
  int& classCount = spec.head.classCount;
  const std::optional<GivenLabels>& given = evidence.options.labels;
  if (classCount == 0 && given) {
    // The head gives class ids, so only the file's own names say how many there are.
    classCount = static_cast<int>(completeLabels(fileLabels(evidence), 0, "").size());
  }
  spec.labels = given ? completeLabels(*given, classCount)
                      : completeLabels(evidence.labels, classCount, "The file's list of names");
  classCount = static_cast<int>(spec.labels.size());
}

}  // namespace saccade
