// Ultralytics' detection heads since YOLOv8, and its RT-DETR.
#include <algorithm>
#include <array>

#include "base/error.h"
#include "model/families/family.h"
#include "model/literal.h"

namespace saccade {
namespace {

using clues::BoxDecoding;

constexpr int kRowColumns = 6;  // a box, a score and a class
constexpr int kPersonKeypoints = 17;
constexpr int kPersonPoseColumns = kBoxColumns + 1 + 3 * kPersonKeypoints;

// What the graph shows of a grid head.
struct GridClues {
  bool recognised = false;
  bool isSwapped = false;  // a converter has put the anchors' axis first
  bool inPixels = false;
  bool isRotated = false;
  bool hasExtras = false;
  int classCount = 0;  // 0 where it does not show
};

GridClues gridCluesOf(const Evidence& evidence, int output) {
  const onnx::Graph& graph = evidence.graph;
  const BoxDecoding decoding = clues::boxDecodingOf(graph, output);
  if (decoding != BoxDecoding::Centre && decoding != BoxDecoding::Rotated) return {};
  std::string_view joined = graph.outputs[output].name;
  const bool isSwapped = clues::endsIn(graph, output, "Transpose");
  if (isSwapped) joined = clues::sourceOf(graph, joined)->inputs[0];
  const auto pieces = clues::piecesOf(graph, joined);
  // The class scores follow the box, whose centre and size TFLite's converter leaves as two pieces.
  const size_t scores = pieces.size() > 2 && clues::comesFrom(graph, pieces[1], {"Sub Add"}) ? 2 : 1;
  if (pieces.size() <= scores || !clues::comesFrom(graph, pieces[scores], {"Sigmoid"})) return {};
  const int64_t classCount = clues::classChannels(graph, *pieces[scores]);
  return {.recognised = true,
          .isSwapped = isSwapped,
          // Forks that prepare a model for quantisation normalise its boxes after the strides.
          .inPixels = clues::comesFrom(graph, pieces[0], {"Mul", "Concat"}),
          .isRotated = decoding == BoxDecoding::Rotated,
          .hasExtras = pieces.size() > scores + 1,
          .classCount = static_cast<int>(std::clamp<int64_t>(classCount, 0, kLargestAxis))};
}

bool declaresRows(const Evidence& evidence) {
  const std::optional<Literal> args = parseLiteral(evidence.text("args"));
  const Literal* nms = args ? args->find("nms") : nullptr;
  return evidence.number("end2end").value_or(0) != 0 || (nms != nullptr && nms->number != 0);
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
                      graph.isRotated == (spec.task == Task::Oriented) &&
                      (graph.classCount == 0 || graph.classCount == classCount);
    if (fits) return Match::Likely;
    if (!evidence.familyDeclared) return Match::No;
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

// Whether a converter has swapped a grid's last two axes. The columns may be as many as some grid has cells.
bool hasAnchorsFirst(const Shape& shape, const GridClues& graph, Size canvas) {
  if ((shape[1] == kDynamic) != (shape[2] == kDynamic)) {
    const bool lastIsOpen = shape[2] == kDynamic;
    return !lastIsOpen && (graph.isSwapped || !isCellCount(shape[2], canvas));
  }
  return graph.isSwapped || (isCellCount(shape[1], canvas) && !isCellCount(shape[2], canvas));
}

// [batch, 4 + classes + extras, anchors], or with the last two axes swapped by a converter.
Match fitGrid(const Evidence& evidence, int output, ModelSpec& spec) {
  const BoxDecoding decoding = evidence.boxDecoding(output);
  if (decoding == BoxDecoding::Corners || decoding == BoxDecoding::None) return Match::No;
  const Shape& shape = evidence.outputShape(output);
  GridClues graph = gridCluesOf(evidence, output);
  const bool anchorsFirst = hasAnchorsFirst(shape, graph, spec.input.size);
  if (anchorsFirst && !graph.isSwapped) graph = {};
  const int64_t anchors = shape[anchorsFirst ? 1 : 2];
  int columns = static_cast<int>(shape[anchorsFirst ? 2 : 1]);
  // With the anchors first, other toolkits' heads have an objectness where the first class would be.
  const bool hasOnlyClasses = !evidence.labels.empty() && columns == kBoxColumns + evidence.labelSpan();
  if (anchorsFirst && !graph.recognised && !evidence.familyDeclared && !hasOnlyClasses) return Match::No;
  const bool hasSignature = graph.recognised || (anchors == kDynamic ? evidence.hasYoloNames()
                                                                     : isCellCount(anchors, spec.input.size));
  // Unusual strides give an unusual number of anchors, so then the shape or the labels must confirm the grid.
  if (!hasSignature && anchors != kDynamic && columns >= anchors && evidence.labels.empty()) return Match::No;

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
  if (!graph.inPixels && !evidence.graph.nodes.empty()) head.units = Units::Either;
  const Match match = matchGridTask(evidence, graph, columns, spec);
  return hasSignature ? match : std::min(match, Match::Fits);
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
  // RT-DETR's rows of six look the same.
  if (evidence.isOnnx() && isRtDetr(evidence)) return Match::No;
  const BoxDecoding decoding = evidence.boxDecoding(output);
  const bool isDecoded = decoding != BoxDecoding::Unknown && decoding != BoxDecoding::None;
  if (isDecoded && (decoding == BoxDecoding::Rotated) != (spec.task == Task::Oriented)) return Match::No;
  // 84 columns would also fit 26 keypoints, so an unusual count needs the metadata or the caller to say so.
  const bool isUsualPose = head.keypointCount == kPersonKeypoints || evidence.options.kptShape.has_value();
  if (spec.task == Task::Pose && !isUsualPose && !evidence.selectsRows() && !isAskedFor(evidence, Task::Pose))
    return Match::No;
  if (evidence.hasYoloNames()) return Match::Possible;
  if (!isDecoded || !evidence.selectsRows()) return Match::Fits;
  // Tools that append NMS to an ONNX file of any toolkit give such rows too, with names of their own.
  return evidence.isOnnx() ? Match::Open : Match::Possible;
}

bool isRowForm(const Evidence& evidence, const Shape& shape, Size canvas) {
  if (declaresRows(evidence) || (evidence.text("end2end").empty() && evidence.selectsRows()))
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
  if (evidence.isOnnx()) {
    const auto pieces = clues::piecesOf(evidence.graph, evidence.header.outputs[output].name);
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
  if (evidence.familyDeclared) return Match::Likely;
  if (isRtDetr(evidence)) return evidence.hasYoloNames() ? Match::Likely : Match::Open;
  constexpr int64_t kMostQueries = 1000;
  const bool contradicts = evidence.rulesOutDetr() || evidence.boxDecoding(output) != BoxDecoding::Unknown ||
                           shape[1] > kMostQueries || isCellCount(shape[2], spec.input.size);
  return contradicts ? Match::No : Match::Fits;
}

constexpr Family yolo(Task task) {
  return {.name = "ultralytics",
          .task = task,
          .onnx = kCheckedInCi,
          .tflite = kCheckedInCi,
          .size = 640,
          .pixels = {.truncateQuantized = true},
          .iouThreshold = 0.7F,
          .head = {.nmsClassOffset = 7680,
                   .clip = task == Task::Oriented ? Clip::Never : Clip::Last,
                   .unletterbox = Unletterbox::GainPerAxis},
          .refine = refineYolo};
}

constexpr std::array kUltralyticsRows{
    yolo(Task::Detect),
    yolo(Task::Segment),
    yolo(Task::Pose),
    yolo(Task::Oriented),
    Family{.name = "ultralytics-rtdetr",
           .onnx = kCheckedInCi,
           .size = 640,
           .resize = {.fit = Fit::Stretch},
           .pixels = {.truncateQuantized = true},
           .head = {.units = Units::Normalized, .nms = false, .clip = Clip::Never},
           .refine = refineRtDetr},
};

}  // namespace

std::span<const Family> ultralyticsFamilies() { return kUltralyticsRows; }

bool isUltralyticsGrid(const Evidence& evidence, int output) {
  const GridClues graph = gridCluesOf(evidence, output);
  return graph.recognised &&
         (graph.isSwapped || evidence.outputShape(output)[1] < evidence.outputShape(output)[2]);
}

bool isRtDetr(const Evidence& evidence) {
  // Only its deformable attention samples a grid.
  if (clues::hasOp(evidence.graph, "GridSample")) return true;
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
