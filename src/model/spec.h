#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "image/preprocess.h"
#include "model/head_spec.h"
#include "model/header.h"
#include "model/labels.h"
#include "model/task.h"

namespace saccade {

// What one call may change. A ModelSpec holds the defaults of the toolkit that exported the model.
struct DecodeOptions {
  float confThreshold = 0.25F;
  float iouThreshold = 0.7F;
  int maxDetections = 300;
  std::optional<std::vector<int>> classes;  // keep only these
  bool agnostic = false;
  int topK = 5;
};

enum class Resize : uint8_t { Stretch, Letterbox, LetterboxTopLeft, CenterCrop };

// How the caller says that pixels are prepared. Each replaces that part of a family's rule.
struct PixelOptions {
  std::optional<Resize> resize;
  std::optional<bool> bgr;
  std::optional<std::array<float, 2>> range;  // what black and white become
  // In RGB order, and in the units of the range.
  std::optional<std::array<float, 3>> mean;
  std::optional<std::array<float, 3>> std;

  [[nodiscard]] bool givesValues() const { return range || mean || std; }
  [[nodiscard]] bool givesAny() const { return resize || bgr || givesValues(); }
};

// The caller's `create` options.
struct SpecOptions {
  std::optional<Task> wanted;  // the task class that was called; empty for load()
  std::optional<Task> task;    // what the caller says that the file is
  std::string family;
  std::optional<GivenLabels> labels;
  std::optional<GivenLabels> classifierLabels;
  std::optional<Size> inputSize;
  std::optional<std::array<int, 2>> kptShape;
  PixelOptions pixels;
  std::optional<bool> applySoftmax;
  // Added to the message of an error that a sidecar, which was not found, could have prevented.
  std::string missingSidecar;
};

// What a model wants and gives. Nothing after this asks which toolkit exported the file.
struct ModelSpec {
  // What the results hold: Detect for a segmentation file that was given to Detector.
  Task task = Task::Detect;
  std::string family;
  InputSpec input;
  HeadSpec head;
  DecodeOptions defaults;
  // A fused graph drops the boxes below its own threshold, so no call can see them.
  double confFloor = 0;
  Labels labels;            // a name for every class, "class_7" where none is known
  Labels classifierLabels;  // DetectClassify only
  // DetectClassify: the graph crops from the full-size picture, and so also has the inputs source_image,
  // letterbox_scale and letterbox_pad.
  bool needsSourceImage = false;
};

// `graph` is an ONNX file's, and null for others. Throws ModelLoad and LabelMap errors.
ModelSpec resolveSpec(const ModelHeader& header, const onnx::Graph* graph, const SpecOptions& options);

// How a picture reaches the only input of a model with no family. Throws ModelLoad errors, as do the next
// two.
InputSpec resolvePicture(const ModelHeader& header, const SpecOptions& options);

// For a picture that comes with no options to prepare it by.
[[noreturn]] void failWithoutPixelOptions(const ModelHeader& header);

void refuseCustomOperator(const ModelHeader& header);

}  // namespace saccade
