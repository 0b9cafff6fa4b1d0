#pragma once

#include <cstdint>

namespace saccade {

// Where each candidate's values lie: from column `first` on, in an output of [batch, candidates, columns].
struct Field {
  int output = 0;
  int columns = 0;
  bool transposed = false;  // the output is [batch, columns, candidates]
  int first = 0;

  [[nodiscard]] constexpr Field from(int column) const { return {output, columns, transposed, column}; }
};

enum class BoxFormat : uint8_t {
  Centre,       // cx, cy, width, height
  Corners,      // x1, y1, x2, y2
  GridOffsets,  // the centre from its cell and the logarithm of the size, in cells of stride 8, 16, 32
};

enum class Units : uint8_t {
  Pixels,      // of the canvas
  Normalized,  // divided by the canvas's width and height
  Either,      // converters differ and the file does not say, so the size of the values decides
};

enum class ScoreFormat : uint8_t {
  BestClass,      // a score per class; the best one makes the candidate
  EveryClass,     // a score per class; each one above the threshold makes a candidate
  Objectness,     // objectness, then a score per class; the best product makes the candidate
  ScoreAndClass,  // a score, then the class's id
};

// What turns the file's scores into probabilities. Softmax is for classifiers only.
enum class ScoreActivation : uint8_t { None, Sigmoid, Softmax };

enum class Clip : uint8_t {
  Never,
  Last,
  BeforeNms,  // and a box with nothing left is dropped
};

// How a toolkit undoes its letterbox. They differ by the rounding of the resized picture's sides.
enum class Unletterbox : uint8_t {
  GainPerAxis,    // each axis by its rounded side
  OneGain,        // both by the scale before rounding
  FractionalPad,  // likewise, and the padding counts as it was before rounding
};

struct MaskPrototypes {
  int output = 0;
  int count = 0;
  bool channelsLast = false;
};

// The outputs of a fused pipeline, by index; -1 for one that it lacks.
struct FusedOutputs {
  int boxes = -1;
  int scores = -1;
  int classes = -1;
  int count = -1;
  int probabilities = -1;
  int masks = -1;
};

// How a model's outputs are laid out.
struct HeadSpec {
  // 0 where the head gives class ids and nothing says how many there are.
  int classCount = 0;
  ScoreActivation activation = ScoreActivation::None;

  BoxFormat boxFormat = BoxFormat::Centre;
  Units units = Units::Pixels;
  ScoreFormat scoreFormat = ScoreFormat::BestClass;
  bool nms = true;             // else the best candidates are kept as they are
  int candidateLimit = 30000;  // the best this many go on
  float nmsClassOffset = 0;    // see NmsRule
  Clip clip = Clip::Last;
  Unletterbox unletterbox = Unletterbox::OneGain;
  bool cocoCategoryIds = false;  // 91 scores by COCO's category id, of which classCount = 80 are in use

  Field boxes;
  Field scores;  // a classifier has only `output`
  Field extras;  // mask coefficients, keypoints or the angle
  MaskPrototypes prototypes;
  int keypointCount = 0;
  int keypointValues = 0;  // 2, or 3 with a confidence

  FusedOutputs fused;

  // The decoder reads only the class scores of an anchor unless one of them passes the threshold.
  bool readsScoresFirst = false;
  int upscale = 1;  // Restore: output pixels per input pixel
};

}  // namespace saccade
