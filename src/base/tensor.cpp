#include "base/tensor.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.h"
#include "base/half.h"
#include "base/limits.h"

namespace saccade {
namespace {

struct TypeFacts {
  const char* name;
  size_t size;
};

constexpr std::array<TypeFacts, 14> kTypes{{{"unknown", 0},
                                            {"float32", 4},
                                            {"uint8", 1},
                                            {"int8", 1},
                                            {"uint16", 2},
                                            {"int16", 2},
                                            {"int32", 4},
                                            {"int64", 8},
                                            {"string", 0},
                                            {"bool", 1},
                                            {"float16", 2},
                                            {"float64", 8},
                                            {"uint32", 4},
                                            {"uint64", 8}}};

const TypeFacts& factsOf(DataType type) {
  const auto index = static_cast<size_t>(type);
  return kTypes[index < kTypes.size() ? index : 0];
}

template <class Stored>
void convertEach(Bytes stored, std::span<float> out, auto convert) {
  for (size_t i = 0; i < out.size(); ++i) {
    Stored value;
    std::memcpy(&value, stored.data() + i * sizeof(Stored), sizeof(Stored));
    out[i] = convert(value);
  }
}

}  // namespace

const char* typeName(DataType type) { return factsOf(type).name; }

size_t typeSize(DataType type) { return factsOf(type).size; }

size_t elementCount(const Shape& shape) {
  constexpr int64_t kMost = limits::kTensorBytes / sizeof(float);
  int64_t count = 1;
  for (const int64_t size : shape) {
    if (size < 0) fail(ErrorKind::ModelLoad, "model-invalid", {"A tensor has a negative size."});
    if (size > kMost || count * size > kMost) {
      fail(ErrorKind::ModelLoad, "model-too-large",
           {"A tensor of shape ", shape, " is past the limit of ", limits::kTensorBytes, " bytes."});
    }
    count *= size;
  }
  return static_cast<size_t>(count);
}

void widenToFloat(Bytes stored, DataType type, Quantization quantization, std::span<float> out) {
  if (stored.size() != uint64_t{out.size()} * typeSize(type)) {
    fail(ErrorKind::ModelLoad, "model-invalid", {"A tensor's data does not match its shape."});
  }
  const float scale = quantization.scale == 0 ? 1 : quantization.scale;
  const auto zero = static_cast<float>(quantization.zeroPoint);
  const auto dequantize = [=](auto value) { return (static_cast<float>(value) - zero) * scale; };
  switch (type) {
    case DataType::Float32: std::ranges::copy(stored, reinterpret_cast<uint8_t*>(out.data())); return;
    case DataType::Float16:
      return convertEach<uint16_t>(stored, out, [](uint16_t half) { return halfToFloat(half); });
    case DataType::Float64:
      return convertEach<double>(stored, out, [](double value) { return static_cast<float>(value); });
    case DataType::Bool:
    case DataType::Uint8: return convertEach<uint8_t>(stored, out, dequantize);
    case DataType::Int8: return convertEach<int8_t>(stored, out, dequantize);
    case DataType::Int16: return convertEach<int16_t>(stored, out, dequantize);
    case DataType::Int32: return convertEach<int32_t>(stored, out, dequantize);
    case DataType::Int64: return convertEach<int64_t>(stored, out, dequantize);
    default:
      fail(ErrorKind::ModelLoad, "model-unsupported",
           {"Tensors of type ", typeName(type), " are not supported."});
  }
}

}  // namespace saccade
