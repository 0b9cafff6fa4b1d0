#include "model/spec.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "model/spec_choice.h"
#include "model/spec_input.h"
#include "model/spec_labels.h"
#include "model/spec_pixels.h"
#include "model/spec_refusals.h"

namespace saccade {
namespace {

void checkOptions(const SpecOptions& options) {
  const auto require = [](bool holds, const char* rule) {
    if (!holds) fail(ErrorKind::Argument, "invalid-option", {rule});
  };
  const auto isSize = [](int value) { return value >= 1 && value <= kLargestAxis; };
  if (const auto& size = options.inputSize) {
    require(isSize(size->width) && isSize(size->height), "`inputSize` must be positive.");
  }
  if (const auto& shape = options.kptShape) {
    require(isSize((*shape)[0]) && ((*shape)[1] == 2 || (*shape)[1] == 3),
            "`kptShape` must be [keypoints, 2] or [keypoints, 3].");
  }
  const PixelOptions& pixels = options.pixels;
  for (size_t channel = 0; channel < 3; ++channel) {
    require(!pixels.mean || std::isfinite((*pixels.mean)[channel]), "`mean` must hold finite numbers.");
    require(!pixels.std || std::isnormal((*pixels.std)[channel]),
            "`std` must hold finite numbers other than 0.");
  }
}

void checkTensors(const ModelHeader& header) {
  if (header.inputs.empty() || header.outputs.empty()) {
    fail(ErrorKind::ModelLoad, "model-invalid", {"The model has no input or no output. Export it again."});
  }
  for (const auto* tensors : {&header.inputs, &header.outputs}) {
    for (const TensorInfo& tensor : *tensors) {
      const auto isAxis = [](int64_t size) {
        return size == kDynamic || (size >= 1 && size <= kLargestAxis);
      };
      if (!std::ranges::all_of(tensor.shape, isAxis)) {
        fail(ErrorKind::ModelLoad, "model-invalid",
             {"The tensor \"", tensor.name, "\" has the impossible shape ", tensor.shape,
              ". Export the model again."});
      }
      Shape least = tensor.shape;
      std::ranges::replace(least, kDynamic, 1);
      elementCount(least);  // refuses one past the limit before an engine tries to make it
    }
  }
}

void requireOneInput(const ModelHeader& header) {
  if (header.inputs.size() == 1) return;
  std::vector<std::string> names;
  for (const TensorInfo& input : header.inputs) addQuoted(names, input.name);
  fail(ErrorKind::ModelLoad, "input-unsupported",
       {"A picture fills one input, and the model has ", names.size(), ": ", join(names),
        ". Give `run` a tensor for each, and `create` no pixel options."});
}

// The family that the caller or the metadata names, if either does.
std::string_view namedFamily(const Evidence& evidence, std::string_view declared) {
  const std::string_view given = evidence.options.family;
  if (given.empty()) return declared;
  const bool isKnown =
      std::ranges::any_of(families(), [&](const Family* row) { return declared == row->name; });
  // Ultralytics' metadata does not always tell an RT-DETR.
  const bool refines = declared == "ultralytics" && given == "ultralytics-rtdetr";
  if (isKnown && given != declared && !refines) {
    fail(ErrorKind::ModelLoad, "family-mismatch",
         {"`family` is \"", given, "\", but the model's metadata says \"", declared,
          "\". Leave the option out."});
  }
  return given;
}

// The task that the metadata names.
std::optional<Task> declaredTask(const Evidence& evidence, std::string_view family) {
  if (!evidence.text("ovs.kind").empty()) return Task::DetectClassify;
  const std::string_view name = evidence.text("task");
  const std::optional<Task> task = taskNamed(name);
  if (!task && !name.empty() && !family.empty() && !evidence.options.task) {
    fail(ErrorKind::ModelLoad, "family-unsupported",
         {"The model's task, \"", name, "\", is not supported. `saccade formats` lists those that are."});
  }
  return task;
}

void finishBoxHead(const Evidence& evidence, Task task, HeadSpec& head) {
  if (task == Task::Pose && head.keypointCount == 0) {
    fail(ErrorKind::ModelLoad, "model-ambiguous",
         {"The file does not say how many keypoints the model has. Pass `kptShape`, such as [17, 3]."});
  }
  constexpr float kCoarsestScoreStep = 0.1F;
  const float step = evidence.header.outputs[head.scores.output].quantization.scale;
  if (head.activation == ScoreActivation::None && step > kCoarsestScoreStep) {
    fail(ErrorKind::ModelLoad, "quantization-too-coarse",
         {"The model's scores are quantised in steps of ", step,
          ", which leaves nothing of values between 0 and 1. They share a scale with the box coordinates: "
          "quantise the model again with its head's last nodes left in float, or with normalised boxes."});
  }
  // An anchor that the engine skips lies at its own cell or at 0, so it still shows the head's units.
  head.readsScoresFirst = head.scores.output == 0 && head.scores.transposed &&
                          head.activation == ScoreActivation::None &&
                          head.scoreFormat == ScoreFormat::BestClass;
}

}  // namespace

// LiteRT would load such a file all the same, with a stub for the operator.
void refuseCustomOperator(const ModelHeader& header) {
  const std::string& name = header.customOperator;
  const bool isBuiltIn = header.format == ModelFormat::Tflite &&
                         isAmong(name, "Convolution2DTransposeBias TFLite_Detection_PostProcess");
  if (name.empty() || isBuiltIn) return;
  fail(ErrorKind::ModelLoad, "model-unsupported",
       {"The model needs the custom operator \"", name,
        "\", which no engine here has. Export it for the CPU, with standard operators only."});
}

InputSpec resolvePicture(const ModelHeader& header, const SpecOptions& options) {
  checkOptions(options);
  requireOneInput(header);
  checkTensors(header);
  const Evidence evidence{header, header.outline, options};
  ModelSpec spec{.family = kCustomFamily, .input = readInput(evidence)};
  spec.input.resize.fit = Fit::Stretch;
  useStatedNormalization(evidence, spec.input);
  applyPixelOptions(evidence, spec);
  checkInputSize(spec.input);
  return spec.input;
}

void failWithoutPixelOptions(const ModelHeader& header) {
  requireOneInput(header);
  fail(ErrorKind::ModelLoad, "model-ambiguous",
       {"How the model's pixels are prepared is not known, and a wrong guess would give wrong answers. Give "
        "`create` the `resize`, `colorOrder`, `pixelRange`, `mean` and `std` that it was trained with, or "
        "give "
        "`run` a tensor."});
}

ModelSpec resolveSpec(const ModelHeader& header, const onnx::Graph* graph, const SpecOptions& options) {
  checkOptions(options);
  checkTensors(header);
  refuseCustomOperator(header);
  Evidence evidence{header, graph != nullptr ? *graph : header.outline, options};
  evidence.labels = options.labels ? options.labels->names : fileLabels(evidence);

  const std::string_view inMetadata = declaredFamily(evidence);
  const std::string_view family = namedFamily(evidence, inMetadata);
  evidence.familyKnown = !family.empty();
  evidence.familyDeclared = evidence.familyKnown && family == inMetadata;
  const std::optional<Task> declared = declaredTask(evidence, family);
  if (declared && !serves(*declared, options.task)) {
    fail(ErrorKind::ModelLoad, "task-mismatch",
         {"`task` is \"", taskName(*options.task), "\", but the file says \"", taskName(*declared),
          "\". Leave the option out, and use ", taskClassName(*declared), " or load()."});
  }
  evidence.task = declared ? declared : options.task;

  ModelSpec spec = chooseFamily(evidence, family);
  const Task headTask = spec.task;
  if (options.wanted == Task::Detect || options.task == Task::Detect)
    spec.task = options.wanted.value_or(Task::Detect);
  applyPixelOptions(evidence, spec);
  checkInputSize(spec.input);
  if (hasBoxHead(headTask)) finishBoxHead(evidence, headTask, spec.head);
  if (options.applySoftmax && (spec.task == Task::Classify || spec.task == Task::DetectClassify)) {
    spec.head.activation =
        *options.applySoftmax && !header.endsInSoftmax ? ScoreActivation::Softmax : ScoreActivation::None;
  }
  nameClasses(evidence, spec);
  return spec;
}

}  // namespace saccade
