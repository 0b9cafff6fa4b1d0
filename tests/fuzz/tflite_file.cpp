#include "tflite_file.h"

#include <tflite_generated.h>

#include <algorithm>
#include <map>

#include "targets.h"

namespace saccade::fuzz {
namespace {

using flatbuffers::Offset;
using Ints = TfliteModel::Ints;

tflite::TensorType storedType(DataType type) {
  using tflite::TensorType;
  switch (type) {
    case DataType::Float32: return TensorType::Float32;
    case DataType::Float16: return TensorType::Float16;
    case DataType::Int8: return TensorType::Int8;
    case DataType::Uint8: return TensorType::Uint8;
    case DataType::Int16: return TensorType::Int16;
    case DataType::Int32: return TensorType::Int32;
    case DataType::Int64: return TensorType::Int64;
    case DataType::Bool: return TensorType::Bool;
    default: return TensorType::String;
  }
}

class TfliteWriter {
 public:
  std::string write(const TfliteModel& model) {
    std::vector<Offset<tflite::Tensor>> tensors;
    tensors.reserve(model.tensors.size());
    for (const auto& each : model.tensors) tensors.push_back(tensor(each));
    std::vector<Offset<tflite::Operator>> operators;
    operators.reserve(model.operators.size());
    for (const auto& each : model.operators) operators.push_back(step(each));
    const std::vector graphs{
        tflite::CreateSubGraphDirect(builder_, &tensors, &model.inputs, &model.outputs, &operators)};
    std::vector<Offset<tflite::Buffer>> buffers;
    buffers.reserve(model.buffers.size());
    for (const auto& data : model.buffers) buffers.push_back(tflite::CreateBuffer(builder_, list(data)));
    buffers.push_back(tflite::CreateBuffer(builder_, 0, 64, 8));  // one that is said to lie outside
    tflite::FinishModelBuffer(builder_, tflite::CreateModelDirect(builder_, 3, &codes_, &graphs, &buffers));
    return std::string(textOf({builder_.GetBufferPointer(), builder_.GetSize()}));
  }

 private:
  template <class Element>
  Offset<flatbuffers::Vector<Element>> list(const std::vector<Element>& elements) {
    const std::string bytes(reinterpret_cast<const char*>(elements.data()),
                            elements.size() * sizeof(Element));
    flatbuffers::uoffset_t& known = lists_[{sizeof(Element), bytes}];
    if (known == 0) known = builder_.CreateVector(elements).o;
    return known;
  }

  Offset<tflite::Tensor> tensor(const TfliteModel::Tensor& tensor) {
    const Ints signature(tensor.shape.begin(), tensor.shape.end());
    Ints shape = signature;
    std::ranges::replace(shape, kDynamic, 1);
    const auto parameters = tflite::CreateQuantizationParameters(
        builder_, list(tensor.scales), list(tensor.zeroPoints), 0, tensor.quantizedAxis);
    return tflite::CreateTensor(builder_, list(shape), storedType(tensor.type), tensor.buffer,
                                builder_.CreateSharedString(tensor.name), parameters, false, 0,
                                list(signature));
  }

  Offset<tflite::Opaque> table(const std::vector<TfliteModel::Option>& fields) {
    for (const auto& field : fields) {
      if (const Ints* numbers = std::get_if<Ints>(&field)) list(*numbers);  // a table's parts come before it
    }
    const auto start = builder_.StartTable();
    for (size_t i = 0; i < fields.size(); ++i) {
      const auto place = flatbuffers::FieldIndexToOffset(static_cast<flatbuffers::voffset_t>(i));
      std::visit(
          [&]<class Value>(const Value& value) {
            if constexpr (std::is_same_v<Value, Ints>) {
              builder_.AddOffset(place, list(value));
            } else {
              builder_.AddElement(place, value);
            }
          },
          fields[i]);
    }
    return builder_.EndTable(start);
  }

  Offset<tflite::Operator> step(const TfliteModel::Operator& step) {
    const auto [known, isNew] = codeIndices_.try_emplace({step.code, step.customCode}, codes_.size());
    if (isNew) {
      const char* custom = step.customCode.empty() ? nullptr : step.customCode.c_str();
      codes_.push_back(tflite::CreateOperatorCodeDirect(
          builder_, static_cast<int8_t>(std::min(step.code, 127)), custom, step.code));
    }
    return tflite::CreateOperator(builder_, known->second, list(step.inputs), list(step.outputs),
                                  step.optionsType, step.optionsType == 0 ? 0 : table(step.options),
                                  list(step.customOptions));
  }

  flatbuffers::FlatBufferBuilder builder_;
  std::map<std::pair<size_t, std::string>, flatbuffers::uoffset_t> lists_;
  std::map<std::pair<int, std::string>, uint32_t> codeIndices_;
  std::vector<Offset<tflite::OperatorCode>> codes_;
};

}  // namespace

int TfliteModel::add(Tensor tensor) {
  tensors.push_back(std::move(tensor));
  return static_cast<int>(tensors.size() - 1);
}

int TfliteModel::constant(Tensor tensor, std::vector<uint8_t> data) {
  tensor.buffer = static_cast<uint32_t>(buffers.size());
  buffers.push_back(std::move(data));
  return add(std::move(tensor));
}

std::string TfliteModel::write() const { return TfliteWriter().write(*this); }

std::string tfliteFile(const std::vector<TensorInfo>& inputs, const std::vector<TensorInfo>& outputs,
                       bool softmax) {
  constexpr int kConvolution = 3, kDequantize = 6, kSoftmax = 25;
  TfliteModel model;
  const auto add = [&](const TensorInfo& info) {
    return model.add(
        {info.name, info.type, info.shape, {info.quantization.scale}, {info.quantization.zeroPoint}});
  };
  std::ranges::transform(inputs, std::back_inserter(model.inputs), add);
  for (const TensorInfo& output : outputs) {
    const int inner = add(output);
    model.operators.push_back({softmax ? kSoftmax : kConvolution, model.inputs, {inner}});
    model.operators.push_back({kDequantize, {inner}, {model.outputs.emplace_back(add(output))}});
  }
  return model.write();
}

}  // namespace saccade::fuzz
