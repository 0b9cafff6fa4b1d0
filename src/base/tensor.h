#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace saccade {

using Bytes = std::span<const uint8_t>;
using Shape = std::vector<int64_t>;

constexpr int64_t kDynamic = -1;  // an axis whose size the file leaves open

// The numbers are ONNX's. A file may hold others, which have no name here.
enum class DataType : int32_t {
  Unknown = 0,
  Float32 = 1,
  Uint8 = 2,
  Int8 = 3,
  Uint16 = 4,
  Int16 = 5,
  Int32 = 6,
  Int64 = 7,
  Bool = 9,
  Float16 = 10,
  Float64 = 11,
  Uint32 = 12,
  Uint64 = 13,
};

const char* typeName(DataType type);  // "float32", ...; "unknown" for the rest
size_t typeSize(DataType type);       // 0 for the rest

// The product of the axes, which times any type's size fits 32 bits. Throws if an axis is negative, or the
// tensor is past the limit.
size_t elementCount(const Shape& shape);

// real = (stored - zeroPoint) * scale. A scale of 0 means that there is no quantisation.
struct Quantization {
  float scale = 0;
  int32_t zeroPoint = 0;

  bool operator==(const Quantization&) const = default;
};

// A model's input or output, as its file declares it.
struct TensorInfo {
  std::string name;
  DataType type = DataType::Unknown;
  Shape shape;
  // For a float tensor that a DequantizeLinear node makes, this is that node's: it shows the tensor's range.
  Quantization quantization;
};

// Row-major float32 values that someone else owns.
struct TensorView {
  std::span<const float> values;
  Shape shape;
};

// Converts little-endian elements, which need not be aligned. Only integer types are dequantised.
void widenToFloat(Bytes stored, DataType type, Quantization quantization, std::span<float> out);

}  // namespace saccade
