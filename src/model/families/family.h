#pragma once

#include <span>
#include <vector>

#include "model/families/evidence.h"
#include "model/spec.h"

namespace saccade {

// How well a family's row explains a file. Of several rows, only those with the best match count.
enum class Match : uint8_t {
  No,    // the file contradicts it
  Fits,  // the shapes merely fit, which counts only for a family that is named
  Open,  // its signature, but one that other toolkits share: offered to the caller, and never taken unasked
  Possible,  // its signature
  Likely,    // and the graph or the metadata points to this row rather than to others with that signature
};

// What compares our results with Python's on a real export, one that the family's own toolkit wrote.
enum class CheckedBy : uint8_t {
  Nothing,
  Ci,               // tests/reference, on every change
  LibreYoloScript,  // scripts/libreyolo/check-exports.mjs, which is too slow for CI
};

// The release that the script last passed with. A test fails when its requirements.txt names another.
constexpr const char* kCheckedLibreYolo = "LibreYOLO 1.6.0";

// What the package does with one file format of a family.
struct Support {
  CheckedBy checkedBy = CheckedBy::Nothing;
  const char* reason = nullptr;  // why it does not run; null where it does
};

constexpr Support kCheckedInCi{.checkedBy = CheckedBy::Ci};
constexpr Support kCheckedByScript{.checkedBy = CheckedBy::LibreYoloScript};

// One task of one model family, as data.
struct Family {
  const char* name = "";
  Task task = Task::Detect;
  Support onnx;
  Support tflite;
  int size = 0;  // of the canvas, where neither the graph nor the metadata nor the caller gives one
  ResizeRule resize;
  PixelRule pixels;
  float confThreshold = 0.25F;
  float iouThreshold = 0.45F;
  int maxDetections = 300;
  HeadSpec head;
  // Completes a spec that holds this row's values and the file's input: finds the head's fields among the
  // outputs, counts the classes, and applies what the metadata says. It is also tried on files of other
  // families, so it throws only where evidence.familyKnown. Null for a row that runs in neither format.
  Match (*refine)(const Evidence& evidence, ModelSpec& spec) = nullptr;

  [[nodiscard]] const Support& support(ModelFormat format) const {
    return format == ModelFormat::Onnx ? onnx : tflite;
  }
};

constexpr int kBoxColumns = 4;

constexpr PixelRule kImageNetPixels{.mean = {0.485F, 0.456F, 0.406F}, .std = {0.229F, 0.224F, 0.225F}};

// The family of classifiers and embedders whose pixels the caller or the file itself describes.
constexpr const char* kCustomFamily = "custom";

// Of the fused files that this release writes and reads.
constexpr int kFusionVersion = 1;

// Every row, in the order in which users see them.
std::vector<const Family*> families();

// The family that a file's metadata names; empty if it names none.
std::string_view declaredFamily(const Evidence& evidence);

// Whether the only output is [batch, values], perhaps with further axes of 1.
bool givesOneVector(const Evidence& evidence);

// For a row's `refine`: such an output, as class scores. Gives No or Fits.
Match fitClassScores(const Evidence& evidence, ModelSpec& spec);

// The parts of the table.
std::span<const Family> ultralyticsFamilies();
std::span<const Family> objectnessFamilies();
std::span<const Family> classifierFamilies();
std::span<const Family> fusedFamilies();
std::span<const Family> libreyoloBoxFamilies();
std::span<const Family> libreyoloPictureFamilies();

// Whether the graph shows an output to be boxes and class scores as Ultralytics joins them, with no
// objectness.
bool isUltralyticsGrid(const Evidence& evidence, int output);

// Whether an Ultralytics file is an RT-DETR, which its `task` does not say.
bool isRtDetr(const Evidence& evidence);

// For a row's `refine`: finds a segmentation head's prototypes, and checks that the other tasks have none.
// Returns the index of the output of rank 3; -1 where the outputs do not fit the task.
int locateHead(const Evidence& evidence, ModelSpec& spec);

}  // namespace saccade
