#include <algorithm>
#include <unordered_set>

#include "base/error.h"
#include "base/limits.h"
#include "model/onnx/fields.h"
#include "model/onnx/message.h"
#include "model/onnx/onnx.h"

namespace saccade::onnx {
namespace {

std::string domainOf(std::string name) { return name == "ai.onnx" ? "" : std::move(name); }

std::pair<std::string, std::string> readPair(Fields fields) {
  std::pair<std::string, std::string> pair;
  while (fields.next()) {
    if (fields.number() == field::pair::kKey) {
      pair.first = fields.text();
    } else if (fields.number() == field::pair::kValue) {
      pair.second = fields.text();
    } else {
      fields.skip();
    }
  }
  return pair;
}

Opset readOpset(Fields fields) {
  Opset opset;
  while (fields.next()) {
    if (fields.number() == field::opset::kDomain) {
      opset.domain = domainOf(fields.text());
    } else if (fields.number() == field::opset::kVersion) {
      opset.version = fields.integer();
    } else {
      fields.skip();
    }
  }
  return opset;
}

void appendData(Tensor& tensor, Bytes data) {
  if (tensor.data().empty()) {
    tensor.view = data;
    return;
  }
  if (tensor.owned.empty()) tensor.owned.assign(tensor.view.begin(), tensor.view.end());
  tensor.owned.insert(tensor.owned.end(), data.begin(), data.end());
}

// The integer lists hold one element each, even of a narrow type. Types that we have no size for take one
// byte, except bfloat16.
void storeIntegers(Tensor& tensor, const std::vector<int64_t>& values) {
  constexpr auto kBfloat16 =
      static_cast<DataType>(16);  // NOLINT(clang-analyzer-optin.core.EnumCastOutOfRange)
  const size_t width = tensor.type == kBfloat16 ? 2 : std::max<size_t>(typeSize(tensor.type), 1);
  tensor.owned.reserve(values.size() * width);
  for (const int64_t value : values) {
    for (size_t byte = 0; byte < width; ++byte)
      tensor.owned.push_back(static_cast<uint8_t>(value >> (8 * byte)));
  }
}

void checkAxes(const Shape& shape) {
  limits::checkModel(shape.size(), limits::kTensorAxes, "axes of a tensor");
}

class Reader {
 public:
  Model readModel(Fields fields) {
    constexpr int kPairBytes = 24;  // what even an empty one takes
    Model model;
    uint64_t metadataBytes = 0;
    while (fields.next()) {
      switch (fields.number()) {
        case field::model::kIrVersion: model.irVersion = fields.integer(); break;
        case field::model::kProducer: model.producer = fields.text(); break;
        case field::model::kGraph: model.graph = readGraph(fields.message()); break;
        case field::model::kOpset: add(model.opsets, readOpset(fields.message())); break;
        case field::model::kFunction: add(model.functions, fields.text()); break;
        case field::model::kMetadata:
          metadataBytes += Fields(fields).view().size() + kPairBytes;
          limits::checkModel(metadataBytes, limits::kMetadataBytes, "bytes of metadata");
          model.metadata.push_back(readPair(fields.message()));
          break;
        default: fields.keep(model.rest);
      }
    }
    return model;
  }

 private:
  // Two bytes of a file can make a far larger value here, so every list counts towards one limit.
  template <class Item>
  void add(std::vector<Item>& list, Item item) {
    limits::checkModel(++parts_, limits::kGraphParts, "connections, attributes and tensors");
    list.push_back(std::move(item));
  }

  Tensor readTensor(Fields fields) {
    Tensor tensor;
    std::vector<int64_t> integers;
    while (fields.next()) {
      switch (fields.number()) {
        case field::tensor::kDims:
          fields.appendIntegers(tensor.shape);
          checkAxes(tensor.shape);
          break;
        case field::tensor::kType: tensor.type = static_cast<DataType>(fields.integer()); break;
        case field::tensor::kName: tensor.name = fields.text(); break;
        case field::tensor::kRaw:
        case field::tensor::kFloats:
        case field::tensor::kDoubles: appendData(tensor, fields.fixedWidthNumbers()); break;
        case field::tensor::kInt32s:
        case field::tensor::kInt64s:
        case field::tensor::kUint64s: fields.appendIntegers(integers); break;
        case field::tensor::kExternal: add(tensor.external, readPair(fields.message())); break;
        case field::tensor::kLocation: fields.skip(); break;
        default: fields.keep(tensor.rest);
      }
    }
    if (tensor.data().empty()) storeIntegers(tensor, integers);
    if (!tensor.data().empty()) tensor.external.clear();
    return tensor;
  }

  void readAxis(Fields fields, ValueInfo& value) {
    value.shape.push_back(kDynamic);
    checkAxes(value.shape);
    add(value.axisNames, {});
    while (fields.next()) {
      if (fields.number() == field::type::kDimValue) {
        value.shape.back() = std::max(fields.integer(), kDynamic);
      } else if (fields.number() == field::type::kDimName) {
        value.axisNames.back() = fields.text();
      } else {
        fields.skip();
      }
    }
  }

  void readTensorType(Fields fields, ValueInfo& value) {
    while (fields.next()) {
      if (fields.number() == field::type::kElement) {
        value.type = static_cast<DataType>(fields.integer());
      } else if (fields.number() == field::type::kShape) {
        value.hasShape = true;
        for (Fields axes = fields.message(); axes.next();) readAxis(axes.message(), value);
      } else {
        fields.skip();
      }
    }
  }

  ValueInfo readValueInfo(Fields fields) {
    ValueInfo value{.hasShape = false};
    while (fields.next()) {
      if (fields.number() == field::value::kName) {
        value.name = fields.text();
        continue;
      }
      if (fields.number() == field::value::kType) {
        Fields type = Fields(fields).message();
        if (type.next() && type.number() == field::type::kTensor) {
          readTensorType(type.message(), value);
          fields.skip();
          continue;
        }
      }
      fields.keep(value.rest);
    }
    return value;
  }

  Graph readGraph(Fields fields) {
    limits::checkModel(++depth_, limits::kNesting, "levels of nested graphs");
    Graph graph;
    while (fields.next()) {
      switch (fields.number()) {
        case field::graph::kNode: graph.nodes.push_back(readNode(fields.message())); break;
        case field::graph::kName: graph.name = fields.text(); break;
        case field::graph::kInitializer: add(graph.initializers, readTensor(fields.message())); break;
        case field::graph::kInput: add(graph.inputs, readValueInfo(fields.message())); break;
        case field::graph::kOutput: add(graph.outputs, readValueInfo(fields.message())); break;
        case field::graph::kValueInfo: add(graph.valueInfo, readValueInfo(fields.message())); break;
        default: fields.keep(graph.rest);
      }
    }
    std::unordered_set<std::string_view> constants;
    for (const Tensor& tensor : graph.initializers) constants.insert(tensor.name);
    std::erase_if(graph.inputs, [&](const ValueInfo& input) { return constants.contains(input.name); });
    --depth_;
    return graph;
  }

  Node readNode(Fields fields) {
    limits::checkModel(++nodes_, limits::kGraphNodes, "nodes");
    Node node;
    while (fields.next()) {
      switch (fields.number()) {
        case field::node::kInput: add(node.inputs, fields.text()); break;
        case field::node::kOutput: add(node.outputs, fields.text()); break;
        case field::node::kName: node.name = fields.text(); break;
        case field::node::kOp: node.op = fields.text(); break;
        case field::node::kAttribute: add(node.attributes, readAttribute(fields.message())); break;
        case field::node::kDomain: node.domain = domainOf(fields.text()); break;
        default: fields.keep(node.rest);
      }
    }
    return node;
  }

  Attribute readAttribute(Fields fields) {
    Attribute attribute;
    Tensor floats{.type = DataType::Float32};
    while (fields.next()) {
      switch (fields.number()) {
        case field::attribute::kName: attribute.name = fields.text(); break;
        case field::attribute::kKind: attribute.kind = static_cast<Attribute::Kind>(fields.integer()); break;
        case field::attribute::kFloat:
        case field::attribute::kFloats: appendData(floats, fields.fixedWidthNumbers()); break;
        case field::attribute::kInt:
        case field::attribute::kInts: fields.appendIntegers(attribute.ints); break;
        case field::attribute::kText: attribute.text = fields.text(); break;
        case field::attribute::kTensor:
          attribute.tensors.clear();
          add(attribute.tensors, readTensor(fields.message()));
          break;
        case field::attribute::kGraph:
          attribute.graphs.clear();
          add(attribute.graphs, readGraph(fields.message()));
          break;
        default: fields.keep(attribute.rest);
      }
    }
    floats.shape = {static_cast<int64_t>(floats.data().size() / sizeof(float))};
    attribute.floats = floats.floats();
    return attribute;
  }

  int depth_ = 0;
  int64_t nodes_ = 0;
  int64_t parts_ = 0;
};

[[noreturn]] void failCutShort(size_t size) {
  fail(ErrorKind::ModelLoad, "model-truncated",
       {"The ONNX file is cut short after ", size, " bytes. Download or copy it again."});
}

}  // namespace

Model read(Bytes file) {
  Model model;
  try {
    model = Reader().readModel(Fields({reinterpret_cast<const char*>(file.data()), file.size()}));
  } catch (const protozero::end_of_buffer_exception&) {
    failCutShort(file.size());
  } catch (const protozero::exception&) {
    failInvalid("its bytes are no protobuf message");
  }
  // Writers put the graph before the opsets, so a file that ends between two fields lacks those.
  if (model.opsets.empty()) failCutShort(file.size());
  if (model.graph.outputs.empty()) failInvalid("it has no graph with an output");
  limits::checkModel(std::max({model.graph.inputs.size(), model.graph.outputs.size(), model.opsets.size()}),
                     limits::kModelPorts, "inputs, outputs or operator sets");
  return model;
}

}  // namespace saccade::onnx
