#include "models.h"

#include <algorithm>

#include "support/networks.h"

namespace saccade::fuzz {
namespace {

using onnx::Attribute;

onnx::Model declared(onnx::Model model, const Shape& output, const char* task) {
  model.graph.inputs[0].shape = {1, 3, 32, 32};
  model.graph.outputs[0].type = DataType::Float32;
  model.graph.outputs[0].shape = output;
  model.metadata = {{"task", task}, {"names", "{0: 'a', 1: 'b', 2: 'c'}"}, {"imgsz", "[32, 32]"}};
  return model;
}

DataType anyType(Choices& choices) { return static_cast<DataType>(choices.below(18)); }

Attribute anyAttribute(const onnx::Graph& graph, Choices& choices) {
  const std::string name = choices.word(
      "axis axes perm pads strides dilations group kernel_shape split starts ends k to min max value mode "
      "scales "
      "ratio spatial keepdims auto_pad coordinate_transformation_mode body");
  switch (choices.below(5)) {
    case 0: return Attribute::ofInt(name, choices.oddInteger());
    case 1: return Attribute::ofInts(name, Shape(choices.below(5), 2));
    case 2: return Attribute::ofFloat(name, choices.oddReal());
    case 3: return Attribute::ofText(name, choices.word("nearest bicubic SAME_UPPER tf_half_pixel_for_nn"));
    default: break;
  }
  onnx::Node inner = choices.among(graph.nodes);
  const onnx::ValueInfo output{inner.outputs.empty() ? "" : inner.outputs[0]};
  return {.name = name, .kind = Attribute::Kind::Graph, .graphs = {{.nodes = {inner}, .outputs = {output}}}};
}

void damageNode(onnx::Graph& graph, Choices& choices) {
  onnx::Node& node = choices.among(graph.nodes);
  const std::vector<std::string> others = choices.among(graph.nodes).outputs;
  switch (choices.below(7)) {
    case 0:
      node.op = choices.word(
          "Add Mul Sub Div Relu Sigmoid Identity Cast Concat Split Slice Reshape Transpose Softmax TopK "
          "Gather "
          "GatherElements ReduceMax ReduceSum MaxPool Conv MatMul Upsample Resize Clip Pad Squeeze Dropout "
          "DFT "
          "GridSample RoiAlign Scatter BatchNormalization DequantizeLinear Constant NonMaxSuppression Exp "
          "If NonZero QuantizeLinear ConvInteger GatherND ScatterND Where Erf LayerNormalization ArgMax");
      break;
    case 1:
      if (!node.inputs.empty() && !others.empty()) choices.among(node.inputs) = others.back();
      break;
    case 2: node.inputs.resize(choices.below(5), others.empty() ? "" : others[0]); break;
    case 3: node.outputs.resize(choices.below(4)); break;
    case 4: node.attributes.push_back(anyAttribute(graph, choices)); break;
    case 5:
      if (!others.empty()) graph.outputs.push_back({others[0]});
      break;
    default:
      if (!node.attributes.empty()) damageShape(choices.among(node.attributes).ints, choices);
  }
}

void damageConstant(onnx::Tensor& tensor, Choices& choices) {
  if (choices.rarely()) {
    tensor.type = anyType(choices);
  } else if (tensor.type != DataType::Int64 || choices.rarely()) {
    damageShape(tensor.shape, choices);
  } else {
    Shape values = tensor.ints();
    damageShape(values, choices);
    tensor = onnx::Tensor::of(tensor.name, {std::ssize(values)}, values);
  }
}

}  // namespace

onnx::Model smallDetector(int variant) {
  const engine::Head head{(variant & 1) != 0, variant == 2, variant >= 6 ? 5 : 0};
  onnx::Model model = declared(head.model(), head.rows > 0 ? Shape{1, 5, 6} : Shape{1, 7, 320}, "detect");
  if (variant == 3) model.graph.inputs[0].shape = {kDynamic, 3, kDynamic, kDynamic};
  if (variant == 4) model.metadata.clear();
  return model;
}

onnx::Model smallClassifier(int variant) {
  engine::ModelWriter w;
  const auto pooled = w.node("GlobalAveragePool", {w.node("Relu", {w.conv("x", 3, 3, 3, 2)})});
  const auto logits = w.reshape(pooled, {(variant & 1) != 0 ? -1 : 1, 3});
  onnx::Model model = declared(w.finish({w.node("Softmax", {logits})}), {1, 3}, "classify");
  if ((variant & 2) != 0) model.graph.inputs[0].shape[0] = kDynamic;
  if ((variant & 4) != 0) model.opsets[0].version = 9;
  return model;
}

void damage(onnx::Model& model, Choices& choices) {
  onnx::Graph& graph = model.graph;
  for (int count = choices.below(5); count > 0; --count) {
    onnx::ValueInfo& value = choices.coin() ? graph.inputs[0] : graph.outputs[0];
    switch (choices.below(16)) {
      case 0: model.opsets[0].version = choices.mostly(choices.between(6, 30)); break;
      case 1: damageShape(value.shape, choices); break;
      case 2: value.type = choices.coin() ? DataType::Float16 : anyType(choices); break;
      case 3:
        model.opsets.push_back({choices.word("ai.onnx.ml com.microsoft "), choices.oddInteger()});
        break;
      case 4:
        model.functions.push_back(choices.word("\x0a\x01g \x0a\x01g\x52\x01h \x0a\x01g\x22\x01x \x0a\x7f"));
        break;
      case 5:
      case 6:
      case 7:
        if (!graph.initializers.empty()) damageConstant(choices.among(graph.initializers), choices);
        break;
      default:
        if (!graph.nodes.empty()) damageNode(graph, choices);
    }
  }
}

void addFile(ModelFile& file, Bytes bytes) {
  std::ranges::copy(bytes, file.addFile(static_cast<double>(bytes.size())).begin());
}

}  // namespace saccade::fuzz
