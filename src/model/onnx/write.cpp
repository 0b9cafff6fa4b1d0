#include <algorithm>
#include <protozero/pbf_writer.hpp>

#include "model/onnx/fields.h"
#include "model/onnx/onnx.h"

namespace saccade::onnx {
namespace {

using protozero::pbf_writer;

void addText(pbf_writer& out, uint32_t number, const std::string& text) {
  if (!text.empty()) out.add_string(number, text);
}

void addPairs(pbf_writer& out, uint32_t number, const Pairs& pairs) {
  for (const auto& [key, value] : pairs) {
    pbf_writer pair(out, number);
    pair.add_string(field::pair::kKey, key);
    pair.add_string(field::pair::kValue, value);
  }
}

// Protobuf takes fields in any order, so the ones that we did not read go back in by appending to the buffer.
class Writer {
 public:
  std::string writeModel(const Model& model) {
    pbf_writer out(buffer_);
    // From version 4 on, initializers need not be listed among the inputs, and we never list them.
    out.add_int64(field::model::kIrVersion, std::max<int64_t>(model.irVersion, 4));
    addText(out, field::model::kProducer, model.producer);
    buffer_ += model.rest;
    writeGraph({out, field::model::kGraph}, model.graph);
    for (const Opset& opset : model.opsets) {
      pbf_writer entry(out, field::model::kOpset);
      entry.add_string(field::opset::kDomain, opset.domain);
      entry.add_int64(field::opset::kVersion, opset.version);
    }
    addPairs(out, field::model::kMetadata, model.metadata);
    for (const std::string& function : model.functions) out.add_message(field::model::kFunction, function);
    return std::move(buffer_);
  }

 private:
  void writeGraph(pbf_writer out, const Graph& graph) {
    for (const Node& node : graph.nodes) writeNode({out, field::graph::kNode}, node);
    addText(out, field::graph::kName, graph.name);
    for (const Tensor& tensor : graph.initializers) writeTensor({out, field::graph::kInitializer}, tensor);
    for (const ValueInfo& value : graph.inputs) writeValueInfo({out, field::graph::kInput}, value);
    for (const ValueInfo& value : graph.outputs) writeValueInfo({out, field::graph::kOutput}, value);
    for (const ValueInfo& value : graph.valueInfo) writeValueInfo({out, field::graph::kValueInfo}, value);
    buffer_ += graph.rest;
  }

  void writeNode(pbf_writer out, const Node& node) {
    for (const std::string& input : node.inputs) out.add_string(field::node::kInput, input);
    for (const std::string& output : node.outputs) out.add_string(field::node::kOutput, output);
    addText(out, field::node::kName, node.name);
    out.add_string(field::node::kOp, node.op);
    for (const Attribute& attribute : node.attributes)
      writeAttribute({out, field::node::kAttribute}, attribute);
    addText(out, field::node::kDomain, node.domain);
    buffer_ += node.rest;
  }

  void writeAttribute(pbf_writer out, const Attribute& attribute) {
    using Kind = Attribute::Kind;
    out.add_string(field::attribute::kName, attribute.name);
    for (const float value : attribute.floats) {
      out.add_float(attribute.kind == Kind::Floats ? field::attribute::kFloats : field::attribute::kFloat,
                    value);
    }
    for (const int64_t value : attribute.ints) {
      out.add_int64(attribute.kind == Kind::Ints ? field::attribute::kInts : field::attribute::kInt, value);
    }
    if (attribute.kind == Kind::String) out.add_string(field::attribute::kText, attribute.text);
    for (const Tensor& tensor : attribute.tensors) writeTensor({out, field::attribute::kTensor}, tensor);
    for (const Graph& graph : attribute.graphs) writeGraph({out, field::attribute::kGraph}, graph);
    out.add_int32(field::attribute::kKind, static_cast<int32_t>(attribute.kind));
    buffer_ += attribute.rest;
  }

  void writeTensor(pbf_writer out, const Tensor& tensor) {
    for (const int64_t size : tensor.shape) out.add_int64(field::tensor::kDims, size);
    out.add_int32(field::tensor::kType, static_cast<int32_t>(tensor.type));
    addText(out, field::tensor::kName, tensor.name);
    const Bytes data = tensor.data();
    if (!data.empty())
      out.add_bytes(field::tensor::kRaw, reinterpret_cast<const char*>(data.data()), data.size());
    addPairs(out, field::tensor::kExternal, tensor.external);
    if (!tensor.external.empty()) out.add_enum(field::tensor::kLocation, 1);
    buffer_ += tensor.rest;
  }

  void writeValueInfo(pbf_writer out, const ValueInfo& value) {
    out.add_string(field::value::kName, value.name);
    if (value.type != DataType::Unknown) {
      pbf_writer type(out, field::value::kType);
      pbf_writer tensor(type, field::type::kTensor);
      tensor.add_int32(field::type::kElement, static_cast<int32_t>(value.type));
      if (value.hasShape) tensor.add_message(field::type::kShape, encodeShape(value));
    }
    buffer_ += value.rest;
  }

  // protozero drops a nested message that stays empty, and a scalar's shape and a nameless dynamic axis are
  // empty.
  static std::string encodeShape(const ValueInfo& value) {
    std::string shape;
    for (size_t axis = 0; axis < value.shape.size(); ++axis) {
      std::string encoded;
      pbf_writer dim(encoded);
      if (value.shape[axis] >= 0) {
        dim.add_int64(field::type::kDimValue, value.shape[axis]);
      } else if (axis < value.axisNames.size()) {
        addText(dim, field::type::kDimName, value.axisNames[axis]);
      }
      pbf_writer(shape).add_message(field::type::kDim, encoded);
    }
    return shape;
  }

  std::string buffer_;
};

}  // namespace

std::string write(const Model& model) { return Writer().writeModel(model); }

}  // namespace saccade::onnx
