// Ultralytics' detection heads since YOLOv8, and its RT-DETR.
#include <algorithm>
#include <array>

#include "base/error.h"
#include "model/family.h"
#include "model/graph_clues.h"
#include "model/literal.h"

namespace saccade {
namespace {

constexpr int kBoxColumns = 4;
constexpr int kRowColumns = 6;  // a box, a score and a class
constexpr int kPersonKeypoints = 17;
constexpr int kPersonPoseColumns = kBoxColumns + 1 + 3 * kPersonKeypoints;

// What the graph shows of a grid head.
struct GridClues {
  bool recognised = false;
  bool hasExtras = false;
  int classCount = 0;  // 0 where it does not show
};

GridClues gridCluesOf(const Evidence& evidence, int output) {
  if (evidence.graph == nullptr) return {};
  const onnx::Graph& graph = *evidence.graph;
  const auto pieces = clues::piecesOf(graph, evidence.header.outputs[output].name);
  // The box is (centre, size) times the strides, and a centre is a sum that is halved or moved to its anchor.
  const bool recognised = pieces.size() >= 2 && clues::comesFrom(graph, pieces[1], {"Sigmoid"}) &&
                          clues::comesFrom(graph, pieces[0], {"Mul", "Concat", "Div Mul Add"});
  if (!recognised) return {};
  const int64_t classCount = std::clamp<int64_t>(clues::classChannels(graph, *pieces[1]), 0, kLargestAxis);
  return {true, pieces.size() > 2, static_cast<int>(classCount)};
}

bool declaresRows(const Evidence& evidence) {
  const std::optional<Literal> args = parseLiteral(evidence.text("args"));
  const Literal* nms = args ? args->find("nms") : nullptr;
  return evidence.number("end2end").value_or(0) != 0 || (nms != nullptr && nms->number != 0);
}

bool selectsRows(const Evidence& evidence) {
  return evidence.graph != nullptr &&
         (clues::hasOp(*evidence.graph, "TopK") || clues::hasOp(*evidence.graph, "NonMaxSuppression"));
}

// Sets the keypoints' shape, from the caller, the metadata, or `columns` if only one shape has that many.
void findKeypoints(const Evidence& evidence, int columns, HeadSpec& head) {
  std::vector<int> shape = evidence.sizes("kpt_shape");
  if (const auto& given = evidence.options.kptShape) shape = {(*given)[0], (*given)[1]};
  if (shape.size() != 2 && columns > 0 && (columns % 2 == 0) != (columns % 3 == 0)) {
    const int values = columns % 2 == 0 ? 2 : 3;
    shape = {columns / values, values};
  }
  if (shape.size() != 2 || (shape[1] != 2 && shape[1] != 3)) return;
  head.keypointCount = shape[0];
  head.keypointValues = shape[1];
}

// The columns that the task adds. `spare` is how many the head seems to have, or 0 where that does not show.
int extraColumns(const Evidence& evidence, int spare, ModelSpec& spec) {
  if (spec.task == Task::Segment) return spec.head.prototypes.count;
  if (spec.task == Task::Oriented) return 1;
  if (spec.task != Task::Pose) return 0;
  spec.head.keypointCount = spec.head.keypointValues = 0;
  findKeypoints(evidence, spare, spec.head);
  // resolveSpec asks for `kptShape` if this row is chosen without one.
  constexpr int kFewestColumns = 2;
  return spec.head.keypointCount > 0 ? spec.head.keypointCount * spec.head.keypointValues
                                     : std::max(spare, kFewestColumns);
}

bool isAskedFor(const Evidence& evidence, Task task) {
  return evidence.task == task || evidence.options.wanted == task;
}

// A grid's shape does not tell class scores from keypoints or an angle, so something else has to.
Match matchGridTask(const Evidence& evidence, const GridClues& graph, int columns, const ModelSpec& spec) {
  const int classCount = spec.head.classCount;
  if (graph.recognised) {
    const bool fits = graph.hasExtras == (spec.task != Task::Detect) &&
                      (graph.classCount == 0 || graph.classCount == classCount);
    if (fits) return Match::Likely;
    if (!evidence.task) return Match::No;
  }
  if (evidence.task || spec.task == Task::Segment) return Match::Possible;
  const bool labelsFit = evidence.labelSpan() == classCount;
  const bool isPersonPose = columns == kPersonPoseColumns && evidence.labelSpan() <= 1;
  const bool hasKeypoints = evidence.options.kptShape.has_value() || !evidence.sizes("kpt_shape").empty();
  bool fits = isAskedFor(evidence, spec.task) || (labelsFit && spec.task == Task::Oriented);
  if (spec.task == Task::Pose) fits = fits || hasKeypoints || isPersonPose;
  if (spec.task == Task::Detect) fits = !hasKeypoints && !(isPersonPose && evidence.labelSpan() == 1);
  return fits ? Match::Possible : Match::No;
}

// [batch, 4 + classes + extras, anchors], or with the last two axes swapped by a converter.
Match fitGrid(const Evidence& evidence, int output, ModelSpec& spec) {
  const Shape& shape = evidence.outputShape(output);
  const bool anchorsLast = isCellCount(shape[2], spec.input.size);
  const bool anchorsFirst = !anchorsLast && isCellCount(shape[1], spec.input.size);
  // A head with strides of its own is taken on the word of the metadata or the caller.
  const bool plausible = evidence.familyKnown && (shape[1] < shape[2] || !evidence.labels.empty());
  if (!anchorsLast && !anchorsFirst && shape[2] != kDynamic && !plausible) return Match::No;
  int columns = static_cast<int>(shape[anchorsFirst ? 2 : 1]);

  const GridClues graph = gridCluesOf(evidence, output);
  int knownClasses = graph.classCount > 0 ? graph.classCount : evidence.labelSpan();
  if (knownClasses == 0 && columns == kPersonPoseColumns) knownClasses = 1;
  const int extras =
      extraColumns(evidence, knownClasses > 0 ? columns - kBoxColumns - knownClasses : 0, spec);
  if (columns == kDynamic) columns = kBoxColumns + knownClasses + extras;

  HeadSpec& head = spec.head;
  head.classCount = columns - kBoxColumns - extras;
  if (head.classCount < 1) return Match::No;
  head.boxes = {output, columns, !anchorsFirst};
  head.scores = head.boxes.from(kBoxColumns);
  head.extras = head.boxes.from(kBoxColumns + head.classCount);
  // Forks that prepare a model for quantisation normalise its boxes, in place of the last multiplication.
  if (evidence.graph != nullptr && !graph.recognised) head.units = Units::Either;
  return matchGridTask(evidence, graph, columns, spec);
}

// [batch, detections, 6 + extras], from an end-to-end head or from NMS in the graph.
Match fitRows(const Evidence& evidence, int output, ModelSpec& spec) {
  const auto declared = static_cast<int>(evidence.outputShape(output)[2]);
  const int columns = kRowColumns + extraColumns(evidence, declared - kRowColumns, spec);
  if (declared != kDynamic && declared != columns) return Match::No;

  HeadSpec& head = spec.head;
  head.classCount = 0;
  head.boxFormat = spec.task == Task::Oriented ? BoxFormat::Centre : BoxFormat::Corners;
  head.scoreFormat = ScoreFormat::ScoreAndClass;
  head.nms = false;
  head.boxes = {output, columns};
  head.scores = head.boxes.from(kBoxColumns);
  head.extras = head.boxes.from(kRowColumns);
  // RT-DETR's rows of six look the same, and 84 columns are no 26 keypoints unless someone says so.
  if (evidence.graph != nullptr && isRtDetr(evidence)) return Match::No;
  if (evidence.familyKnown && evidence.task) return Match::Possible;
  const bool isUsualPose = head.keypointCount == kPersonKeypoints || evidence.options.kptShape.has_value();

  const bool fits =
      spec.task != Task::Pose || isUsualPose || selectsRows(evidence) || isAskedFor(evidence, Task::Pose);
  return fits ? Match::Possible : Match::No;
}

bool isRowForm(const Evidence& evidence, const Shape& shape, Size canvas) {
  if (declaresRows(evidence) || (evidence.text("end2end").empty() && selectsRows(evidence)))
    return shape[2] == kDynamic || !isCellCount(shape[2], canvas) || shape[2] < shape[1];
  if (shape[2] == kDynamic || isCellCount(shape[2], canvas)) return false;
  if (evidence.number("end2end").has_value()) return false;
  // Older files do not say. A grid's channels follow from its classes; rows are no grid of cells.
  if (evidence.task == Task::Detect)
    return shape[2] == kRowColumns && shape[1] != kBoxColumns + evidence.labelSpan() &&
           !isCellCount(shape[1], canvas);
  constexpr int64_t kMostRows = 1000;
  return shape[1] > shape[2] && shape[1] <= kMostRows && !isCellCount(shape[1], canvas);
}

// Python pads a dynamic model's input only up to a multiple of its stride.
void fitDynamicCanvas(const Evidence& evidence, InputSpec& input) {
  if (std::ranges::count(std::span(evidence.header.inputs[0].shape).subspan(1), kDynamic) < 2) return;
  constexpr int kUsualStride = 32;
  const std::vector<int> strides = evidence.sizes("stride");
  const int stride = strides.empty() ? kUsualStride : std::ranges::max(strides);
  for (int* side : {&input.size.width, &input.size.height}) *side = (*side + stride - 1) / stride * stride;
  input.resize.trimToStride = stride;
}

// Converters to TFLite and to int8 divide coordinates by the canvas, or do not, and no entry records which.
Units unitsOf(const Evidence& evidence, int output) {
  const bool converted = evidence.header.format == ModelFormat::Tflite ||
                         evidence.header.outputs[output].quantization.scale != 0;
  return converted ? Units::Either : Units::Pixels;
}

Match refineYolo(const Evidence& evidence, ModelSpec& spec) {
  fitDynamicCanvas(evidence, spec.input);
  const int output = locateHead(evidence, spec);
  if (output < 0) return Match::No;
  spec.head.units = unitsOf(evidence, output);
  const bool rows = isRowForm(evidence, evidence.outputShape(output), spec.input.size);
  return rows ? fitRows(evidence, output, spec) : fitGrid(evidence, output, spec);
}

// With two classes, both of RT-DETR's forms have six columns.
bool givesClassIds(const Evidence& evidence, int output, int columns) {
  if (columns != kRowColumns) return false;
  if (evidence.graph != nullptr) {
    const auto pieces = clues::piecesOf(*evidence.graph, evidence.header.outputs[output].name);
    if (!pieces.empty()) return pieces.size() > 2;
  }
  if (evidence.labelSpan() == 2 && evidence.familyKnown) {
    fail(ErrorKind::ModelLoad, "model-ambiguous",
         {"This two-class RT-DETR's six columns may end in two scores, or in a score and a class, and the "
          "file does not show which. Export it to ONNX."});
  }
  return true;
}

Match refineRtDetr(const Evidence& evidence, ModelSpec& spec) {
  const int output = locateHead(evidence, spec);
  if (output < 0) return Match::No;
  const Shape& shape = evidence.outputShape(output);
  int columns = static_cast<int>(shape[2]);
  if (columns == kDynamic) {
    columns = givesClassIds(evidence, output, kRowColumns) ? kRowColumns : kBoxColumns + evidence.labelSpan();
  }
  if (columns <= kBoxColumns) return Match::No;

  HeadSpec& head = spec.head;
  head.boxes = {output, columns};
  head.scores = head.boxes.from(kBoxColumns);
  if (givesClassIds(evidence, output, columns)) {
    head.scoreFormat = ScoreFormat::ScoreAndClass;
  } else {
    head.classCount = columns - kBoxColumns;
  }
  if (evidence.familyKnown || isRtDetr(evidence)) return Match::Likely;
  constexpr int64_t kQueries = 300;
  const bool isYolo = evidence.graph != nullptr && (columns == kRowColumns || selectsRows(evidence));
  return shape[1] == kQueries && !isYolo ? Match::Possible : Match::No;
}

constexpr Family yolo(Task task) {
  return {.name = "ultralytics",
          .task = task,
          .onnx = kChecked,
          .tflite = kChecked,
          .size = 640,
          .pixels = {.truncateQuantized = true},
          .iouThreshold = 0.7F,
          .head = {.nmsClassOffset = 7680, .clip = task == Task::Oriented ? Clip::Never : Clip::Last},
          .refine = refineYolo};
}

constexpr std::array kRows{
    yolo(Task::Detect),
    yolo(Task::Segment),
    yolo(Task::Pose),
    yolo(Task::Oriented),
    Family{.name = "ultralytics-rtdetr",
           .onnx = kChecked,
           .size = 640,
           .resize = {.fit = Fit::Stretch},
           .pixels = {.truncateQuantized = true},
           .head = {.units = Units::Normalized, .nms = false, .clip = Clip::Never},
           .refine = refineRtDetr},
};

}  // namespace

std::span<const Family> ultralyticsFamilies() { return kRows; }

bool isRtDetr(const Evidence& evidence) {
  // Only its deformable attention samples a grid.
  if (evidence.graph != nullptr && clues::hasOp(*evidence.graph, "GridSample")) return true;
  if (!evidence.text("head").empty()) return evidence.text("head") == "RTDETRDecoder";
  // The description names the architecture, and then the path of the data set, which may hold any word.
  const std::string_view description = evidence.text("description");
  const std::string_view architecture = description.substr(0, description.find(" model"));
  for (const char* name : {"rt-detr", "rtdetr", "RT-DETR", "RTDETR"}) {
    if (architecture.find(name) != std::string_view::npos) return true;
  }
  const int output = evidence.outputOfRank(3);
  if (output < 0 || evidence.text("task") != "detect") return false;
  const Shape& shape = evidence.outputShape(output);
  return shape[1] == 300 && shape[2] != kRowColumns && shape[2] == kBoxColumns + evidence.labelSpan();
}

}  // namespace saccade
