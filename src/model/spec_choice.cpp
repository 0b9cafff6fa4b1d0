#include "model/spec_choice.h"

#include <algorithm>

#include "base/error.h"
#include "model/spec_input.h"
#include "model/spec_refusals.h"

namespace saccade {
namespace {

// The rows of the named family and task, where either is named, that run in the file's format.
std::vector<const Family*> rowsFor(const Evidence& evidence, std::string_view family) {
  std::vector<const Family*> rows;
  std::vector<std::string> known;
  std::vector<std::string> tasks;
  const char* reason = nullptr;
  for (const Family* row : families()) {
    if (row->refine != nullptr) addQuoted(known, row->name);
    if (!family.empty() && family != row->name) continue;
    addQuoted(tasks, taskName(row->task));
    if (evidence.task && row->task != evidence.task) continue;
    const char* refusal = row->support(evidence.header.format).reason;
    if (refusal != nullptr) reason = refusal;
    if (refusal == nullptr && row->refine != nullptr) rows.push_back(row);
  }
  if (family.empty() || !rows.empty()) return rows;
  if (tasks.empty()) {
    fail(ErrorKind::ModelLoad, "family-unknown",
         {"The model family \"", family, "\" is not known. The known ones are ", join(known), "."});
  }
  if (reason != nullptr) {
    fail(ErrorKind::ModelLoad, "family-unsupported",
         {"The family \"", family, "\" does not run from ",
          evidence.header.format == ModelFormat::Onnx ? "ONNX" : "TFLite", ": ", reason,
          ". `saccade formats` lists what does."});
  }
  fail(ErrorKind::ModelLoad, "family-unsupported",
       {"The family \"", family, "\" is supported for the tasks ", join(tasks),
        " only, and this file's is \"", taskName(evidence.task.value_or(Task::Detect)), "\"."});
}

Reading tryRow(const Family& row, const Evidence& evidence, const InputSpec& input) {
  ModelSpec spec{.task = row.task,
                 .family = row.name,
                 .input = input,
                 .head = row.head,
                 .defaults = {row.confThreshold, row.iouThreshold, row.maxDetections}};
  spec.input.resize = row.resize;
  spec.input.pixels = row.pixels;
  if (input.size.width == 0) spec.input.size.width = row.size;
  if (input.size.height == 0) spec.input.size.height = row.size;
  const Match match = row.refine(evidence, spec);
  const bool feedsAll = evidence.header.inputs.size() == 1 || spec.needsSourceImage;
  // No head with boxes ends in a softmax.
  const bool contradicts = !feedsAll || (hasBoxHead(row.task) && evidence.header.endsInSoftmax);
  return {contradicts ? Match::No : match, std::move(spec)};
}

// Whether LibreYOLO, whose TFLite files say what they are only in a sidecar, exports this row.
bool needsSidecar(const Family* row) {
  const auto isIn = [&](std::span<const Family> part) {
    return std::ranges::any_of(part, [&](const Family& other) { return &other == row; });
  };
  return isIn(libreyoloBoxFamilies()) || isIn(libreyoloPictureFamilies());
}

// Keeps the readings that match best.
void offer(std::vector<Reading>& best, const Reading& reading) {
  if (!best.empty() && reading.match > best[0].match) best.clear();
  if (best.empty() || reading.match == best[0].match) best.push_back(reading);
}

}  // namespace

bool serves(Task model, std::optional<Task> wanted) {
  return !wanted || wanted == model ||
         (wanted == Task::Detect && (model == Task::Segment || model == Task::Pose));
}

ModelSpec chooseFamily(const Evidence& evidence, std::string_view family) {
  const std::vector<const Family*> rows = rowsFor(evidence, family);
  const InputSpec input = readInput(evidence);
  const std::optional<Task> wanted = evidence.options.wanted;
  std::vector<Reading> best;
  std::vector<Reading> serving;
  std::string_view sidecarAdvice;
  for (const Family* row : rows) {
    Reading reading = tryRow(*row, evidence, input);
    if (reading.match == Match::No) continue;
    if (!evidence.familyKnown && needsSidecar(row) && serves(row->task, wanted))
      sidecarAdvice = evidence.options.missingSidecar;
    // Naming a family settles an ambiguous signature, but not how a classifier's pixels are prepared.
    const bool lacksPixels = reading.match == Match::Open && reading.spec.family == kCustomFamily;
    if (evidence.familyKnown && !lacksPixels) reading.match = std::max(reading.match, Match::Possible);
    if (reading.match == Match::Fits) continue;
    offer(best, reading);
    if (serves(row->task, wanted)) offer(serving, reading);
  }
  if (best.empty()) failUnknownHead(evidence, family, sidecarAdvice);
  // The class that was called settles a tie, but does not overrule a graph that shows boxes of another kind.
  const bool overruled = best[0].match == Match::Likely && best[0].spec.task != Task::Classify &&
                         !serving.empty() && serving[0].match != Match::Likely;
  if (serving.empty() || overruled) {
    const Task task = best[0].spec.task;
    fail(ErrorKind::ModelLoad, "task-mismatch",
         {"This ", evidence.familyKnown ? "is" : "looks like", " a model for the task \"", taskName(task),
          "\", which ", taskClassName(*wanted), " cannot run. Use ", taskClassName(task), ", or load()."});
  }
  if (serving.size() > 1 || serving[0].match == Match::Open) failAmbiguous(evidence, serving, sidecarAdvice);
  return std::move(serving[0].spec);
}

}  // namespace saccade
