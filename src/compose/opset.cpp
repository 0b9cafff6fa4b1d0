#include "compose/opset.h"

#include <algorithm>

#include "base/error.h"
#include "compose/graph_builder.h"

namespace saccade::compose {
namespace {

using onnx::Attribute;
using onnx::Node;

// The span of opsets whose changes are all handled here.
constexpr int64_t kOldestOpset = 7;
constexpr int64_t kNewestOpset = 29;

// An attribute that became an input.
struct Move {
  std::string_view op;  // "Reduce" stands for every reduction
  int64_t opset;
  std::string_view attribute;
  size_t input;
  bool takesDataType = false;
};

constexpr Move kMoves[] = {
    {"Upsample", 9, "scales", 1}, {"Slice", 10, "starts", 1},   {"Slice", 10, "ends", 2},
    {"Slice", 10, "axes", 3},     {"TopK", 10, "k", 1},         {"Clip", 11, "min", 1, true},
    {"Clip", 11, "max", 2, true}, {"Pad", 11, "pads", 1},       {"Pad", 11, "value", 2, true},
    {"Dropout", 12, "ratio", 1},  {"ReduceSum", 13, "axes", 1}, {"Split", 13, "split", 1},
    {"Squeeze", 13, "axes", 1},   {"Unsqueeze", 13, "axes", 1}, {"Reduce", 18, "axes", 1},
    {"DFT", 20, "axis", 2},
};

// Operators that were withdrawn, or whose inputs took another meaning, and in which opset.
constexpr std::pair<std::string_view, int64_t> kBreaks[] = {
    {"Scan", 9},          {"Affine", 10},
    {"ConstantFill", 10}, {"Crop", 10},
    {"DynamicSlice", 10}, {"GivenTensorFill", 10},
    {"GRUUnit", 10},      {"ImageScaler", 10},
    {"Scale", 10},        {"ParametricSoftplus", 10},
    {"ScaledTanh", 10},   {"GroupNormalization", 21},
};

void dropAttribute(Node& node, std::string_view name) {
  std::erase_if(node.attributes, [&](const Attribute& attribute) { return attribute.name == name; });
}

void setText(Node& node, const char* name, const char* value) {
  dropAttribute(node, name);
  node.attributes.push_back(Attribute::ofText(name, value));
}

class Raiser {
 public:
  Raiser(int64_t from, int64_t to, const char* role) : from_(from), to_(to), role_(role) {}

  void raise(onnx::Graph& graph) {
    onnx::Graph raised;
    const onnx::Constants constants(graph);
    GraphBuilder out(raised, "raised_", serial_);
    for (Node node : graph.nodes) {
      for (Attribute& attribute : node.attributes) {
        for (onnx::Graph& inner : attribute.graphs) raise(inner);
      }
      if (node.domain.empty()) {
        refuseBreaks(node);
        keepOldDefaults(node);
        moveAttributes(node, out);
        if (node.op == "Upsample" || node.op == "Resize") raiseResize(node, constants);
        if (node.op == "Softmax" || node.op == "LogSoftmax" || node.op == "Hardmax") raiseSoftmax(node, out);
      }
      raised.nodes.push_back(std::move(node));
    }
    graph.nodes = std::move(raised.nodes);
    for (onnx::Tensor& tensor : raised.initializers) graph.initializers.push_back(std::move(tensor));
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    fail(ErrorKind::Fusion, "fusion-opset",
         {"The ", role_, " has opset ", from_, " and the fused file needs opset ", to_,
          ", to which it cannot be raised: ", cause, ". Export both models with one opset, 16 or later."});
  }

 private:
  [[nodiscard]] bool crosses(int64_t opset) const { return from_ < opset && opset <= to_; }

  void refuseBreaks(const Node& node) const {
    bool broken = node.op == "BatchNormalization" && crosses(14) &&
                  (node.intOr("spatial", 1) == 0 || node.outputs.size() > 1);
    for (const auto& [op, opset] : kBreaks) broken = broken || (node.op == op && crosses(opset));
    if (broken) refuse(concat({"its ", node.op, " node has no equal there"}));
  }

  void keepOldDefaults(Node& node) const {
    if (node.op == "BatchNormalization") dropAttribute(node, "spatial");
    if (node.op == "Scatter") node.op = "ScatterElements";
    if (node.op == "RoiAlign" && crosses(16))
      setText(node, "coordinate_transformation_mode", "output_half_pixel");
    if (node.op == "GridSample" && crosses(20)) {
      const std::string mode = node.textOr("mode", "bilinear");
      if (mode != "nearest") setText(node, "mode", mode == "bicubic" ? "cubic" : "linear");
    }
    if (node.op == "DFT" && crosses(20) && node.attribute("axis") == nullptr) {
      node.attributes.push_back(Attribute::ofInt("axis", 1));
    }
    const bool splitsEvenly = node.op == "Split" && node.attribute("split") == nullptr &&
                              (node.inputs.size() < 2 || node.inputs[1].empty());
    if (splitsEvenly && crosses(18)) {
      node.inputs.resize(1);
      node.attributes.push_back(Attribute::ofInt("num_outputs", static_cast<int64_t>(node.outputs.size())));
    }
  }

  void moveAttributes(Node& node, GraphBuilder& out) const {
    for (const Move& move : kMoves) {
      const bool applies = node.op == move.op || (move.op == "Reduce" && node.op.starts_with(move.op));
      const Attribute* held = applies && crosses(move.opset) ? node.attribute(move.attribute) : nullptr;
      if (held == nullptr) continue;
      std::string value = constantOf(node, *held, out);
      node.inputs.resize(std::max(node.inputs.size(), move.input + 1));
      if (move.takesDataType) value = out.op("CastLike", {value, node.inputs[0]});
      node.inputs[move.input] = value;
      dropAttribute(node, move.attribute);
    }
  }

  static std::string constantOf(const Node& node, const Attribute& held, GraphBuilder& out) {
    switch (held.kind) {
      case Attribute::Kind::Float:
        return out.constant(onnx::Tensor::of("", {}, std::vector{node.floatOr(held.name, 0)}));
      case Attribute::Kind::Int:
        return out.constant(onnx::Tensor::of("", node.op == "TopK" ? Shape{1} : Shape{},
                                             std::vector{node.intOr(held.name, 0)}));
      case Attribute::Kind::Floats: return out.floats(held.floats);
      default: return out.ints(held.ints);
    }
  }

  void raiseResize(Node& node, const onnx::Constants& constants) const {
    if (crosses(11)) {
      node.inputs.resize(2);
      const bool nearest = node.textOr("mode", "nearest") == "nearest";
      setText(node, "mode", nearest ? "nearest" : "linear");
      setText(node, "coordinate_transformation_mode", "asymmetric");
      if (nearest)
        setText(node, "nearest_mode", node.op == "Upsample" ? "floor" : oldRounding(node, constants));
      node.op = "Resize";
      node.inputs.insert(node.inputs.begin() + 1, "");
    } else if (crosses(13)) {
      if (node.textOr("coordinate_transformation_mode", "") == "tf_half_pixel_for_nn") {
        refuse("its Resize node uses tf_half_pixel_for_nn, which was withdrawn");
      }
      // Beside `sizes`, the scales had to be an empty tensor, and now have to be absent.
      if (node.inputs.size() == 4 && !node.inputs[3].empty()) node.inputs[2].clear();
    }
  }

  // Opset 10 rounds down along an axis that grows, and up along one that shrinks.
  [[nodiscard]] const char* oldRounding(const Node& node, const onnx::Constants& constants) const {
    if (const onnx::Tensor* held = constants.findSmall(node.inputs[1])) {
      const std::vector<float> scales = held->floats();
      if (std::ranges::all_of(scales, [](float scale) { return scale >= 1; })) return "floor";
      if (std::ranges::all_of(scales, [](float scale) { return scale <= 1; })) return "ceil";
    }
    refuse("the rounding of its Resize node depends on the scales");
  }

  // Before opset 13 these worked on all the axes from `axis` on, taken as one. The node becomes the last of
  // four.
  void raiseSoftmax(Node& node, GraphBuilder& out) const {
    const int64_t axis = node.intOr("axis", 1);
    if (!crosses(13) || axis == -1 || node.inputs.empty()) return;
    const std::string rows =
        out.op(node.op, {out.op("Flatten", {node.inputs[0]}, {Attribute::ofInt("axis", axis)})});
    node.inputs = {rows, out.op("Shape", {node.inputs[0]})};
    node.op = "Reshape";
    node.attributes.clear();
  }

  int64_t from_;
  int64_t to_;
  const char* role_;
  int serial_ = 0;
};

}  // namespace

void raiseOpset(onnx::Model& model, int64_t target, const char* role) {
  const int64_t opset = model.opset();
  if (opset == target) return;
  Raiser raiser(opset, target, role);
  if (opset < kOldestOpset || target > kNewestOpset) {
    raiser.refuse(concat({"only opsets from ", kOldestOpset, " to ", kNewestOpset, " are converted"}));
  }
  if (!model.functions.empty()) raiser.refuse("it defines functions of its own");
  raiser.raise(model.graph);
  std::ranges::find(model.opsets, std::string_view(), &onnx::Opset::domain)->version = target;
}

}  // namespace saccade::compose
