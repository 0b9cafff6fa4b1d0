#include "engine/graph/constant.h"

#include <algorithm>
#include <cstring>

#include "base/half.h"

namespace saccade::engine {
namespace {

template <class Stored>
Stored storedAt(const uint8_t* bytes, int offset) {
  Stored value;
  std::memcpy(&value, bytes + static_cast<size_t>(offset) * sizeof value, sizeof value);
  return value;
}

double elementOf(const Constant& constant, int offset) {
  const uint8_t* bytes = constant.bytes;
  switch (constant.stored) {
    case DataType::Float32: return storedAt<float>(bytes, offset);
    case DataType::Float16: return halfToFloat(storedAt<uint16_t>(bytes, offset));
    case DataType::Float64: return storedAt<double>(bytes, offset);
    case DataType::Int8: return storedAt<int8_t>(bytes, offset);
    case DataType::Uint16: return storedAt<uint16_t>(bytes, offset);
    case DataType::Int16: return storedAt<int16_t>(bytes, offset);
    case DataType::Int32: return storedAt<int32_t>(bytes, offset);
    case DataType::Int64: return static_cast<double>(storedAt<int64_t>(bytes, offset));
    case DataType::Bool: return bytes[offset] != 0 ? 1 : 0;
    default: return bytes[offset];
  }
}

float dequantize(float code, Quantization entry) {
  return (code - static_cast<float>(entry.zeroPoint)) * entry.scale;
}

// Evenly spaced elements, and their entries among the channels.
struct Run {
  int length = 1;
  int step = 0;
  int channelStep = 0;
};

// Calls visit(index, run) for each run of the last axes, with the row-major index of its first element.
void forEachRun(const Constant& constant, const auto& visit) {
  const Layout& layout = constant.layout;
  const Axes& channelStrides = constant.channelLayout.strides;
  Run run;
  for (int axis = layout.rank - 1; axis >= 0; --axis) {
    if (layout.sizes[axis] == 1) continue;
    if (run.length == 1) run = {1, layout.strides[axis], channelStrides[axis]};
    if (layout.strides[axis] != int64_t{run.step} * run.length ||
        channelStrides[axis] != int64_t{run.channelStep} * run.length)
      break;
    run.length *= layout.sizes[axis];
  }
  for (int index = 0, count = layout.count(); index < count; index += run.length) visit(index, run);
}

}  // namespace

Constant Constant::of(const Shape& shape, const std::vector<double>& values, DataType type) {
  // Doubles hold whole numbers of any type.
  const DataType stored = type == DataType::Float32 ? type : DataType::Float64;
  auto owner = std::make_shared<std::vector<uint8_t>>(values.size() * typeSize(stored));
  if (stored == DataType::Float32) {
    std::ranges::copy(values, reinterpret_cast<float*>(owner->data()));
  } else {
    std::ranges::copy(values, reinterpret_cast<double*>(owner->data()));
  }
  return {owner->data(), stored, Layout::rowMajor(shape), std::move(owner)};
}

Constant Constant::transposed(const Shape& permutation) const {
  return viewed([&](const Layout& old) { return old.transposed(permutation); });
}

Constant Constant::sliced(int axis, int start, int size) const {
  return viewed([&](const Layout& old) { return old.sliced(axis, start, size); });
}

std::optional<Constant> Constant::reshaped(const Shape& shape) const {
  if (layout.count() == 0) return of(shape, {}, stored);
  if (!layout.reshaped(shape) || (channels && !channelLayout.reshaped(shape))) return std::nullopt;
  return viewed([&](const Layout& old) { return *old.reshaped(shape); });
}

Constant Constant::distinct() const {
  Constant view = *this;
  for (int axis = 0; axis < layout.rank; ++axis) {
    if (layout.sizes[axis] > 1 && layout.strides[axis] == 0 && channelLayout.strides[axis] == 0)
      view = view.sliced(axis, 0, 1);
  }
  return view;
}

Constant Constant::dequantized(std::vector<Quantization> entries, int axis) const {
  Constant view = *this;
  view.channelLayout = {layout.rank, layout.sizes};
  if (entries.size() > 1) view.channelLayout.strides[axis] = 1;
  view.channels = std::make_shared<const std::vector<Quantization>>(std::move(entries));
  return view;
}

double Constant::at(int index) const {
  const double value = elementOf(*this, layout.offsetOf(index));
  return channels ? dequantize(value, (*channels)[channelLayout.offsetOf(index)]) : value;
}

std::vector<double> Constant::values() const {
  if (channels || stored == DataType::Float32) {
    const std::vector<float> reals = floats();
    return {reals.begin(), reals.end()};
  }
  std::vector<double> result(layout.count());
  forEachRun(*this, [&](int index, Run run) {
    const int first = layout.offsetOf(index);
    for (int i = 0; i < run.length; ++i) result[index + i] = elementOf(*this, first + i * run.step);
  });
  return result;
}

std::vector<float> Constant::floats() const {
  std::vector<float> result(layout.count());
  forEachRun(*this, [&](int index, Run run) {
    float* out = &result[index];
    const auto convert = [&, first = layout.offsetOf(index)](auto read) {
      for (int i = 0; i < run.length; ++i) out[i] = read(first + i * run.step);
    };
    // Weights have one of these types, so each has a loop of its own.
    switch (stored) {
      case DataType::Float32: convert([from = bytes](int at) { return storedAt<float>(from, at); }); break;
      case DataType::Float16:
        convert([from = bytes](int at) { return halfToFloat(storedAt<uint16_t>(from, at)); });
        break;
      case DataType::Int8: convert([from = bytes](int at) { return storedAt<int8_t>(from, at); }); break;
      case DataType::Uint8: convert([from = bytes](int at) { return from[at]; }); break;
      default: convert([&](int at) { return elementOf(*this, at); });
    }
    if (!channels) return;
    const Quantization* entry = &(*channels)[channelLayout.offsetOf(index)];
    for (int i = 0; i < run.length; ++i) out[i] = dequantize(out[i], entry[i * run.channelStep]);
  });
  return result;
}

bool Constant::isSameAs(const Constant& other) const {
  return bytes == other.bytes && stored == other.stored && layout == other.layout &&
         channelLayout == other.channelLayout &&
         (channels && other.channels ? *channels == *other.channels : channels == other.channels);
}

}  // namespace saccade::engine
