#include "model/tflite.h"

#include <tflite_generated.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/limits.h"

namespace saccade {
namespace {

using flatbuffers::Offset;
template <class Item>
using Tables = flatbuffers::Vector<Offset<Item>>;
using Indices = flatbuffers::Vector<int32_t>;

// Operators' numbers in the format.
constexpr int32_t kDequantize = 6, kReshape = 22, kSoftmax = 25, kCustom = 32, kSqueeze = 43, kCast = 53,
                  kQuantize = 114, kBitcast = 159;
constexpr int8_t kCodeIsLarge = 127;
constexpr size_t kWeightAlignment = 64;

[[noreturn]] void failDamaged() {
  fail(ErrorKind::ModelLoad, "model-truncated",
       {"The TFLite file is cut short or damaged. Download or copy it again."});
}

const tflite::Model& verified(Bytes file) {
  flatbuffers::Verifier verifier(file.data(), file.size());
  if (!tflite::VerifyModelBuffer(verifier)) failDamaged();
  const tflite::Model& model = *tflite::GetModel(file.data());
  if (model.subgraphs()->size() == 0) failDamaged();
  limits::checkModel(model.subgraphs()->Get(0)->operators()->size(), limits::kGraphNodes, "nodes");
  for (const tflite::Buffer* buffer : *model.buffers()) {
    if (buffer->offset() > file.size() || buffer->size() > file.size() - buffer->offset()) failDamaged();
  }
  return model;
}

template <class Item>
const Item& at(const Tables<Item>* items, int64_t index) {
  if (index < 0 || index >= items->size()) failDamaged();
  return *items->Get(static_cast<uint32_t>(index));
}

DataType typeOf(const tflite::Tensor& tensor) {
  using enum DataType;
  constexpr std::array kTypes{Float32, Float16, Int32,   Uint8, Int64,  Unknown,
                              Bool,    Int16,   Unknown, Int8,  Float64};
  const auto index = static_cast<uint8_t>(tensor.type());
  return index < kTypes.size() ? kTypes[index] : Unknown;
}

Quantization quantizationOf(const tflite::Tensor& tensor) {
  const tflite::QuantizationParameters* parameters = tensor.quantization();
  if (parameters == nullptr || flatbuffers::VectorLength(parameters->scale()) != 1) return {};
  int64_t zeroPoint = 0;
  if (flatbuffers::VectorLength(parameters->zero_point()) > 0) {
    // Converters do not always align this vector.
    std::memcpy(&zeroPoint, parameters->zero_point()->Data(), sizeof zeroPoint);
  }
  const float scale = parameters->scale()->Get(0);
  if (!std::isfinite(scale) || scale < 0 || zeroPoint < INT16_MIN || zeroPoint > UINT16_MAX) failDamaged();
  return {scale, static_cast<int32_t>(zeroPoint)};
}

std::vector<TensorInfo> describe(const tflite::SubGraph& graph, const Indices& indices) {
  if (indices.size() == 0) failDamaged();
  limits::checkModel(indices.size(), limits::kModelPorts, "inputs or outputs");
  std::vector<TensorInfo> infos;
  uint64_t nameBytes = 0;  // all may be the same long one
  for (const int32_t index : indices) {
    const tflite::Tensor& tensor = at(graph.tensors(), index);
    nameBytes += flatbuffers::VectorLength(tensor.name());
    limits::checkModel(nameBytes, limits::kMetadataBytes, "bytes of metadata");
    limits::checkModel(flatbuffers::VectorLength(tensor.shape()), limits::kTensorAxes, "axes of a tensor");
    TensorInfo info{flatbuffers::GetString(tensor.name()), typeOf(tensor), {}, quantizationOf(tensor)};
    for (uint32_t axis = 0; axis < flatbuffers::VectorLength(tensor.shape()); ++axis) {
      const int32_t size = tensor.shape()->Get(axis);
      // An open axis holds a placeholder of 1, which for the batch is the size that we want.
      const bool open = axis > 0 && size == 1 && axis < flatbuffers::VectorLength(tensor.shape_signature()) &&
                        tensor.shape_signature()->Get(axis) < 0;
      info.shape.push_back(open || size < 0 ? kDynamic : size);
    }
    infos.push_back(std::move(info));
  }
  return infos;
}

int32_t numberOf(const tflite::OperatorCode& code) {
  return std::max<int32_t>(code.small_code(), code.code());
}

struct Step {
  int32_t code = -1;
  int32_t input = -1;
};

Step stepThatMakes(const tflite::Model& model, int32_t tensor) {
  for (const tflite::Operator* step : *model.subgraphs()->Get(0)->operators()) {
    if (flatbuffers::VectorLength(step->inputs()) == 0 || flatbuffers::VectorLength(step->outputs()) == 0)
      continue;
    if (step->outputs()->Get(0) != tensor) continue;
    return {numberOf(at(model.operator_codes(), step->opcode_index())), step->inputs()->Get(0)};
  }
  return {};
}

bool endsInSoftmax(const tflite::Model& model, int32_t output) {
  constexpr std::array kTransparent{kDequantize, kQuantize, kCast, kReshape, kSqueeze};
  Step step = stepThatMakes(model, output);
  for (int depth = 0; depth < 8 && std::ranges::count(kTransparent, step.code) > 0; ++depth) {
    step = stepThatMakes(model, step.input);
  }
  return step.code == kSoftmax;
}

void checkRunnable(const TensorInfo& tensor) {
  using enum DataType;
  if (std::ranges::count(std::array{Float32, Int32, Uint8, Int8}, tensor.type) == 0) {
    fail(ErrorKind::ModelLoad, "model-unsupported",
         {"LiteRT.js cannot exchange the ", typeName(tensor.type), " tensor \"", tensor.name,
          "\". Export the model with float32 or 8-bit inputs and outputs."});
  }
  if (std::ranges::count(tensor.shape, kDynamic) > 0) {
    fail(ErrorKind::ModelLoad, "model-unsupported",
         {"LiteRT.js needs fixed sizes, and the tensor \"", tensor.name, "\" has the shape ", tensor.shape,
          ". Export the model at a fixed size, or to ONNX."});
  }
}

// LiteRT would load such a file all the same, with a stub for the operator.
void refuseCustomOperators(const tflite::Model& model) {
  for (const tflite::OperatorCode* code : *model.operator_codes()) {
    if (numberOf(*code) != kCustom) continue;
    fail(ErrorKind::ModelLoad, "model-unsupported",
         {"The model needs the custom operator \"", flatbuffers::GetString(code->custom_code()),
          "\". Export it for the CPU, with TFLite's builtin operators only."});
  }
}

// Writes a new root in front of a whole file. A FlatBuffer's references only point forwards, so the new
// tables can use all the old ones where they lie, with the fields that we know nothing of.
class NewRoot {
 public:
  explicit NewRoot(Bytes file) : file_(file), builder_(file.size() + (size_t{1} << 16)) {
    builder_.PreAlign(file.size(), kWeightAlignment);
    builder_.TrackMinAlign(kWeightAlignment);
    builder_.PushBytes(file.data(), file.size());
    fileStart_ = builder_.GetSize();
  }

  flatbuffers::FlatBufferBuilder& builder() { return builder_; }

  template <class Item>
  Offset<Item> keep(const Item* old) const {
    if (old == nullptr) return {};
    return fileStart_ - static_cast<uint32_t>(reinterpret_cast<const uint8_t*>(old) - file_.data());
  }

  // Untyped, so that one copy of the vector code serves every kind of table.
  template <class Item>
  void keepEach(const Tables<Item>& old, std::vector<Offset<void>>& list) const {
    for (const Item* item : old) list.push_back(keep(item).Union());
  }

  template <class Item>
  Offset<Tables<Item>> tables(const std::vector<Offset<void>>& list) {
    return builder_.CreateVector(list).o;
  }

  std::vector<uint8_t> finish(Offset<tflite::Model> model) {
    tflite::FinishModelBuffer(builder_, model);
    std::vector<uint8_t> out(builder_.GetBufferPointer(), builder_.GetBufferPointer() + builder_.GetSize());
    // Weights outside the FlatBuffer are found by their distance from the file's start, which has grown.
    const size_t shift = out.size() - fileStart_;
    for (const tflite::Buffer* buffer : *tflite::GetModel(file_.data())->buffers()) {
      if (buffer->offset() <= 1) continue;
      const uint8_t* field =
          reinterpret_cast<const flatbuffers::Table*>(buffer)->GetAddressOf(tflite::Buffer::VT_OFFSET);
      flatbuffers::WriteScalar(&out[shift + (field - file_.data())], buffer->offset() + shift);
    }
    return out;
  }

 private:
  Bytes file_;
  flatbuffers::FlatBufferBuilder builder_;
  uint32_t fileStart_ = 0;  // counted from the end, as the builder does
};

Offset<tflite::SubGraph> withUint8Boundary(NewRoot& root, const tflite::SubGraph& graph,
                                           uint32_t bitcastIndex) {
  flatbuffers::FlatBufferBuilder& builder = root.builder();
  std::vector<Offset<void>> tensors;
  std::vector<Offset<void>> operators;
  root.keepEach(*graph.tensors(), tensors);

  const auto wrap = [&](const Indices& old, bool isInput) {
    std::vector<int32_t> indices;
    for (const int32_t inner : old) {
      const tflite::Tensor& tensor = at(graph.tensors(), inner);
      const auto outer = static_cast<int32_t>(tensors.size());
      indices.push_back(typeOf(tensor) == DataType::Int8 ? outer : inner);
      if (indices.back() == inner) continue;
      const auto name = builder.CreateString(concat({"bytes_", outer}));
      tensors.push_back(
          tflite::CreateTensor(builder, root.keep(tensor.shape()), tflite::TensorType::Uint8, name).Union());
      const auto from = builder.CreateVector(isInput ? &outer : &inner, 1);
      const auto to = builder.CreateVector(isInput ? &inner : &outer, 1);
      operators.push_back(tflite::CreateOperator(builder, bitcastIndex, from, to).Union());
    }
    return builder.CreateVector(indices);
  };
  const auto inputs = wrap(*graph.inputs(), true);
  root.keepEach(*graph.operators(), operators);
  const auto outputs = wrap(*graph.outputs(), false);
  const auto tensorList = root.tables<tflite::Tensor>(tensors);
  return tflite::CreateSubGraph(builder, tensorList, inputs, outputs,
                                root.tables<tflite::Operator>(operators));
}

}  // namespace

ModelHeader readTfliteHeader(Bytes file) {
  const tflite::Model& model = verified(file);
  const tflite::SubGraph& graph = *model.subgraphs()->Get(0);
  ModelHeader header{.format = ModelFormat::Tflite,
                     .inputs = describe(graph, *graph.inputs()),
                     .outputs = describe(graph, *graph.outputs())};
  for (const tflite::Tensor* tensor : *graph.tensors()) {
    header.halfWeights |= typeOf(*tensor) == DataType::Float16;
    header.quantized |= typeOf(*tensor) == DataType::Int8 || typeOf(*tensor) == DataType::Uint8;
  }
  for (uint32_t i = 0; i < std::min(header.outputs.size(), kMostTracedOutputs); ++i) {
    if (header.outputs[i].type != DataType::Float32) continue;
    const Step last = stepThatMakes(model, graph.outputs()->Get(i));
    header.outputs[i].quantization =
        last.code == kDequantize ? quantizationOf(at(graph.tensors(), last.input)) : Quantization();
  }
  header.endsInSoftmax = endsInSoftmax(model, graph.outputs()->Get(0));
  return header;
}

std::vector<uint8_t> withRunnableBoundary(Bytes file) {
  const ModelHeader header = readTfliteHeader(file);
  std::ranges::for_each(header.inputs, checkRunnable);
  std::ranges::for_each(header.outputs, checkRunnable);

  const tflite::Model& model = *tflite::GetModel(file.data());
  refuseCustomOperators(model);
  NewRoot root(file);
  std::vector<Offset<void>> codes;
  root.keepEach(*model.operator_codes(), codes);
  const auto bitcastIndex = static_cast<uint32_t>(codes.size());
  codes.push_back(tflite::CreateOperatorCode(root.builder(), kCodeIsLarge, 0, kBitcast).Union());
  std::vector<Offset<void>> graphs;
  root.keepEach(*model.subgraphs(), graphs);
  graphs[0] = withUint8Boundary(root, *model.subgraphs()->Get(0), bitcastIndex).Union();

  // The signatures are left out: they name the old tensors, and may list them in another order.
  const auto codeList = root.tables<tflite::OperatorCode>(codes);
  const auto graphList = root.tables<tflite::SubGraph>(graphs);
  return root.finish(tflite::CreateModel(root.builder(), model.version(), codeList, graphList,
                                         root.keep(model.buffers()), root.keep(model.metadata())));
}

}  // namespace saccade
