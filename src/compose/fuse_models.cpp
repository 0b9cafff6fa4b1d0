#include "compose/fuse_models.h"

#include <algorithm>

#include "compose/fusion_plan.h"
#include "compose/opset.h"
#include "compose/stage.h"

namespace saccade::compose {
namespace {

using onnx::Attribute;
using onnx::ValueInfo;

constexpr int64_t kLeastOpset = 16;  // where RoiAlign gained half_pixel
constexpr int64_t kLeastIrVersion = 8;
constexpr DataType kFloat = DataType::Float32;
constexpr const char* kBridgePrefix = "ovs_bridge_";
constexpr const char* kFloatTwinSuffix = "_ovs_fp32";

onnx::Model prepared(const Stage& stage, int64_t opset, const char* prefix, const char* role) {
  onnx::Model model = *stage.model;
  keepFirstOutput(model.graph, role);
  raiseOpset(model, opset, role);
  addPrefix(model.graph, prefix);
  return model;
}

class Assembler {
 public:
  Assembler(const FusionPlan& plan, onnx::Graph& graph)
      : plan_(plan), graph_(graph), out_(graph, kBridgePrefix, serial_) {}

  void assemble(onnx::Graph& detector, onnx::Graph& classifier) {
    declareBoundary();
    const std::string crops = buildBridge(out_, addDetector(detector), plan_.bridge);
    addClassifier(classifier, crops);
  }

 private:
  void declareBoundary() {
    const BridgeSpec& bridge = plan_.bridge;
    const int channels = plan_.detector.input.channels;
    graph_.inputs.push_back(
        {"images", kFloat, {1, channels, bridge.inputSize.height, bridge.inputSize.width}});
    if (bridge.cropsOriginal) {
      graph_.inputs.push_back({"source_image",
                               kFloat,
                               {1, channels, kDynamic, kDynamic},
                               {"", "", "source_height", "source_width"}});
      graph_.inputs.push_back({"letterbox_scale", kFloat, {1}});
      graph_.inputs.push_back({"letterbox_pad", kFloat, {2}});
    }
    const auto output = [&](const char* name, DataType type, const Shape& shape) {
      graph_.outputs.push_back({name, type, shape, {"num_detections", "num_classifier_classes"}});
      graph_.outputs.back().axisNames.resize(shape.size());
    };
    const int64_t rows = bridge.rows.value_or(kDynamic);
    output("boxes", kFloat, {rows, 4});
    output("scores", kFloat, {rows});
    output("classes", DataType::Int64, {rows});
    output("num_detections", DataType::Int64, {1});
    output("probs", kFloat, {rows, classCount()});
  }

  [[nodiscard]] int64_t classCount() const {
    return plan_.classifier.head.classCount > 0 ? plan_.classifier.head.classCount : kDynamic;
  }

  // A Cast where the stage is float16, and otherwise only a change of name.
  void seam(const char* name, const std::string& from, const std::string& to, DataType stageType,
            DataType target) {
    onnx::Node& node =
        stageType == kFloat
            ? out_.node("Identity", {from})
            : out_.node("Cast", {from}, {Attribute::ofInt("to", static_cast<int64_t>(target))});
    node.name = name;
    node.outputs[0] = to;
  }

  // Returns the name of the head, in float32.
  std::string addDetector(onnx::Graph& detector) {
    const ValueInfo& input = detector.inputs[0];
    const ValueInfo& head = detector.outputs[0];
    seam("ovs_bind_input", "images", input.name, input.type, input.type);
    append(graph_, detector);
    if (head.type == kFloat) return head.name;
    seam("ovs_cast_detector_output", head.name, head.name + kFloatTwinSuffix, head.type, kFloat);
    return head.name + kFloatTwinSuffix;
  }

  void addClassifier(onnx::Graph& classifier, std::string crops) {
    const ValueInfo& input = classifier.inputs[0];
    const ValueInfo& output = classifier.outputs[0];
    if (plan_.classifier.input.layout == AxisOrder::Nhwc) {
      crops = out_.op("Transpose", {crops}, {Attribute::ofInts("perm", {0, 2, 3, 1})});
    }
    // With a row per object the batch can be empty, which many graphs that take any other size fail on.
    const bool atOnce = plan_.bridge.rows && takesAnyBatch(classifier);
    const std::string batch = atOnce ? input.name : out_.freshName("crops");
    const std::string floats = input.type == kFloat ? batch : batch + kFloatTwinSuffix;
    out_.node("Identity", {crops}).outputs[0] = floats;
    if (input.type != kFloat) seam("ovs_cast_crops", floats, batch, input.type, input.type);

    std::string scores;
    if (atOnce) {
      append(graph_, classifier);
      scores = probabilitiesOf(output, out_);
    } else {
      scores = loopOver(batch, classifier);
    }
    seam("ovs_bind_probs", scores, "probs", output.type, kFloat);
  }

  // The classifier's output as [batch, classes]. The file format can ask its reader for a softmax, but no
  // sigmoid.
  std::string probabilitiesOf(const ValueInfo& output, GraphBuilder& out) const {
    const std::string rows = output.shape.size() == 2 ? output.name : out.op("Flatten", {output.name});
    return plan_.classifier.head.activation == ScoreActivation::Sigmoid ? out.op("Sigmoid", {rows}) : rows;
  }

  // Runs the classifier, unchanged, once per crop. That is right for any graph, wherever its batch size is
  // written.
  std::string loopOver(const std::string& crops, onnx::Graph& classifier) {
    onnx::Graph body{.name = "classify_crop"};
    GraphBuilder in(body, kBridgePrefix, serial_);
    const std::string index = in.freshName("index"), goesOn = in.freshName("goes_on");
    body.inputs.push_back({index, DataType::Int64});
    body.inputs.push_back({goesOn, DataType::Bool});
    // A classifier for larger batches gets that many copies of the crop.
    const std::string indices = in.op("Expand", {index, in.ints({plan_.classifier.input.batch})});
    in.node("Gather", {crops, indices}).outputs[0] = classifier.inputs[0].name;
    append(body, classifier);
    const ValueInfo& output = classifier.outputs[0];
    const std::string first = in.constant(onnx::Tensor::of("", {}, std::vector<int64_t>{0}));
    body.outputs.push_back({in.op("Identity", {goesOn}), DataType::Bool});
    body.outputs.push_back(
        {in.op("Gather", {probabilitiesOf(output, in), first}), output.type, {classCount()}});

    const std::string count = out_.op("Squeeze", {out_.op("Shape", {"scores"})});
    onnx::Node& loop = out_.node("Loop", {count, ""}, {{.name = "body", .kind = Attribute::Kind::Graph}});
    loop.attributes[0].graphs.push_back(std::move(body));
    return loop.outputs[0];
  }

  const FusionPlan& plan_;
  onnx::Graph& graph_;
  int serial_ = 0;
  GraphBuilder out_;
};

}  // namespace

FusedFile fuseDetectClassify(const Stage& detector, const Stage& classifier, const FuseOptions& options) {
  FusionPlan plan = planFusion(detector, classifier, options);
  const int64_t opset = std::max({detector.model->opset(), classifier.model->opset(), kLeastOpset});
  onnx::Model first = prepared(detector, opset, "det_", "detector");
  onnx::Model second = prepared(classifier, opset, "clf_", "classifier");

  onnx::Model fused{.irVersion = kLeastIrVersion,
                    .producer = "saccade-vision",
                    .metadata = std::move(plan.metadata),
                    .graph = {.name = "ort_vision_detect_classify"}};
  mergeDefinitions(fused, first);
  mergeDefinitions(fused, second);
  Assembler(plan, fused.graph).assemble(first.graph, second.graph);
  return {onnx::write(fused), std::move(plan.warnings)};
}

}  // namespace saccade::compose
