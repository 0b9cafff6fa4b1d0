#include "pipeline/elements.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/half.h"
#include "base/lane_operations.h"

namespace saccade {
namespace {

template <class Stored>
void storeEach(std::span<const float> values, std::span<uint8_t> out, auto convert) {
  for (size_t i = 0; i < values.size(); ++i)
    lanes::store(&out[i * sizeof(Stored)], static_cast<Stored>(convert(values[i])));
}

}  // namespace

bool isQuantized(const TensorInfo& tensor) {
  using enum DataType;
  return tensor.quantization.scale != 0 &&
         (tensor.type == Uint8 || tensor.type == Int8 || tensor.type == Int16);
}

Quantization scaleOf(const TensorInfo& tensor) {
  return isQuantized(tensor) ? tensor.quantization : Quantization();
}

bool isGivenAsFloat(const TensorInfo& tensor) {
  return tensor.type == DataType::Float32 || tensor.type == DataType::Float16 || isQuantized(tensor);
}

bool convertsToFloat(DataType type) {
  using enum DataType;
  return std::ranges::count(std::array{Float32, Float16, Uint8, Int8, Int16, Int32, Int64, Bool}, type) > 0;
}

void narrowFromFloat(std::span<const float> values, DataType type, Quantization quantization,
                     std::span<uint8_t> out) {
  const float scale = quantization.scale == 0 ? 1 : quantization.scale;
  const auto zero = static_cast<float>(quantization.zeroPoint);
  const auto within = [=](float lowest, float highest) {
    // In this order, NaN becomes `lowest`.
    return [=](float value) {
      return std::min(std::max(lowest, std::nearbyint(value / scale) + zero), highest);
    };
  };
  switch (type) {
    case DataType::Float16: return storeEach<uint16_t>(values, out, floatToHalf);
    case DataType::Bool: return storeEach<uint8_t>(values, out, [](float value) { return value != 0; });
    case DataType::Uint8: return storeEach<uint8_t>(values, out, within(0, UINT8_MAX));
    case DataType::Int8: return storeEach<int8_t>(values, out, within(INT8_MIN, INT8_MAX));
    case DataType::Int16: return storeEach<int16_t>(values, out, within(INT16_MIN, INT16_MAX));
    case DataType::Int32: return storeEach<int32_t>(values, out, within(-0x1p31F, 0x1.fffffep30F));
    case DataType::Int64: return storeEach<int64_t>(values, out, within(-0x1p63F, 0x1.fffffep62F));
    default: return storeEach<float>(values, out, [](float value) { return value; });
  }
}

}  // namespace saccade
