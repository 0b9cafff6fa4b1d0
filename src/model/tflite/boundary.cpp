#include <algorithm>
#include <array>

#include "base/error.h"
#include "model/tflite/tables.h"
#include "model/tflite/tflite.h"

namespace saccade {
namespace {

using flatbuffers::Offset;
using tflite::Indices;
using tflite::Tables;

constexpr int32_t kBitcast = 159;  // the operator's number in the format
constexpr int8_t kCodeIsLarge = 127;
constexpr size_t kWeightAlignment = 64;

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
          tflite::CreateTensor(builder, root.keep(tensor.shape()), tflite::TensorType::Uint8, 0, name)
              .Union());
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

std::vector<uint8_t> withRunnableBoundary(Bytes file) {
  const ModelHeader header = readTfliteHeader(file);
  std::ranges::for_each(header.inputs, checkRunnable);
  std::ranges::for_each(header.outputs, checkRunnable);

  const tflite::Model& model = *tflite::GetModel(file.data());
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
