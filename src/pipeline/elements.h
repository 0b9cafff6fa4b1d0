#pragma once

#include <span>

#include "base/tensor.h"

// How the elements of a model's inputs and outputs relate to floats.
namespace saccade {

// Whether the tensor's integers stand for real values.
bool isQuantized(const TensorInfo& tensor);

// Its quantisation if it isQuantized(), and else none.
Quantization scaleOf(const TensorInfo& tensor);

// Whether users give and get the tensor as float32.
bool isGivenAsFloat(const TensorInfo& tensor);

// Whether float32 can stand in for the type, as long as its whole numbers are small.
bool convertsToFloat(DataType type);

// The inverse of widenToFloat(), for such a type. Integers are rounded, halves to even, and clamped.
void narrowFromFloat(std::span<const float> values, DataType type, Quantization quantization,
                     std::span<uint8_t> out);

inline std::span<uint8_t> bytesOfFloats(std::span<float> values) {
  return {reinterpret_cast<uint8_t*>(values.data()), values.size_bytes()};
}

inline std::span<float> floatsOfBytes(std::span<uint8_t> bytes) {
  return {reinterpret_cast<float*>(bytes.data()), bytes.size() / sizeof(float)};
}

}  // namespace saccade
