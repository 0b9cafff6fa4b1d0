#include "image/tensor_writer.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "base/error.h"
#include "base/half.h"
#include "base/lane_operations.h"

namespace saccade {

void TensorWriter::start(const InputSpec& spec, Size canvas, std::span<uint8_t> tensor) {
  const bool knownType = spec.type == DataType::Float32 || spec.type == DataType::Float16 ||
                         spec.type == DataType::Uint8 || spec.type == DataType::Int8;
  const Shape shape{spec.channels, canvas.height, canvas.width};
  elementSize_ = spec.writesFloats ? sizeof(float) : typeSize(spec.type);
  if (!knownType || (spec.channels != 1 && spec.channels != 3) ||
      tensor.size() / elementSize_ < elementCount(shape)) {
    fail(ErrorKind::Inference, "input-unsupported",
         {"An image cannot be written as ", typeName(spec.type), shape, " into ", tensor.size(), " bytes."});
  }
  spec_ = spec;
  canvas_ = canvas;
  tensor_ = tensor.data();
  interleaved_ = spec.layout == AxisOrder::Nhwc && spec.channels == 3;
  for (int channel = 0; channel < spec.channels; ++channel) {
    for (int value = 0; value < 256; ++value) {
      table_[channel][value] = encode(static_cast<float>(value) / spec.pixels.divisor, channel);
    }
  }
}

uint32_t TensorWriter::encode(float divided, int channel) const {
  float value = (divided - spec_.pixels.mean[channel]) / spec_.pixels.std[channel];
  if (spec_.type == DataType::Float16 && !spec_.writesFloats) return floatToHalf(value);
  if (spec_.type == DataType::Float32 || spec_.type == DataType::Float16)
    return std::bit_cast<uint32_t>(value);

  const auto [scale, zeroPoint] = spec_.quantization;
  if (scale != 0) value = value / scale + static_cast<float>(zeroPoint);
  const float lowest = spec_.type == DataType::Int8 ? -128 : 0;
  value = std::min(std::max(lowest, value), lowest + 255);  // in this order, NaN becomes `lowest`
  const auto stored = static_cast<int>(spec_.pixels.truncateQuantized ? value : std::nearbyint(value));
  if (!spec_.writesFloats) return stored;
  return std::bit_cast<uint32_t>(scale != 0 ? static_cast<float>(stored - zeroPoint) * scale
                                            : static_cast<float>(stored));
}

uint8_t* TensorWriter::at(int x, int y, int channel) const {
  const size_t pixel = static_cast<size_t>(y) * canvas_.width + x;
  const size_t plane = static_cast<size_t>(canvas_.height) * canvas_.width;
  return tensor_ + (interleaved_ ? pixel * 3 + channel : channel * plane + pixel) * elementSize_;
}

template <typename Element>
void TensorWriter::lookUp(int x, int y, const uint8_t* pixels, int step, int count) const {
  if (interleaved_) {
    const int first = sourceChannel(0);
    const int last = sourceChannel(2);
    auto* out = reinterpret_cast<Element*>(at(x, y, 0));
    for (const Element* end = out + count * 3; out != end; out += 3, pixels += step) {
      out[0] = table_[0][pixels[first]];
      out[1] = table_[1][pixels[1]];
      out[2] = table_[2][pixels[last]];
    }
    return;
  }
  for (int channel = 0; channel < spec_.channels; ++channel) {
    const uint8_t* in = pixels + sourceChannel(channel);
    auto* out = reinterpret_cast<Element*>(at(x, y, channel));
    for (int i = 0; i < count; ++i) out[i] = table_[channel][in[i * step]];
  }
}

void TensorWriter::write(int x, int y, const uint8_t* pixels, int step, int count) {
  switch (elementSize_) {
    case 4: return lookUp<uint32_t>(x, y, pixels, step, count);
    case 2: return lookUp<uint16_t>(x, y, pixels, step, count);
    default: return lookUp<uint8_t>(x, y, pixels, step, count);
  }
}

void TensorWriter::write(int x, int y, std::span<const float> pixels) {
  const size_t step = elementSize_ * (interleaved_ ? 3 : 1);
  for (int channel = 0; channel < spec_.channels; ++channel) {
    uint8_t* out = at(x, y, channel);
    for (size_t i = sourceChannel(channel); i < pixels.size(); i += 3, out += step) {
      const uint32_t bits = encode(pixels[i], channel);
      switch (elementSize_) {
        case 4: lanes::store<uint32_t>(out, bits); break;
        case 2: lanes::store<uint16_t>(out, bits); break;
        default: *out = bits;
      }
    }
  }
}

void TensorWriter::fill(Rect area) {
  if (area.width <= 0 || area.height <= 0) return;
  const uint8_t grey[] = {spec_.resize.fill, spec_.resize.fill, spec_.resize.fill};
  write(area.x, area.y, grey, 0, area.width);
  const size_t rowBytes = area.width * elementSize_ * (interleaved_ ? 3 : 1);
  for (int plane = 0; plane < (interleaved_ ? 1 : spec_.channels); ++plane) {
    for (int y = 1; y < area.height; ++y) {
      std::memcpy(at(area.x, area.y + y, plane), at(area.x, area.y, plane), rowBytes);
    }
  }
}

}  // namespace saccade
