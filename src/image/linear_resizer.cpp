#include "image/linear_resizer.h"

#include <algorithm>
#include <cmath>

#include "base/lane_operations.h"

namespace saccade {
namespace {

using namespace lanes;

constexpr int kPixelsPerStep = 4;
constexpr size_t kLoadBytes = 8;

struct Sample {
  int index;
  float fraction;
};

// The order of operations, and the step down to float32, are OpenCV's.
Sample sampleAt(int position, int from, int to) {
  const double scale = 1 / (static_cast<double>(to) / from);
  const auto centre = static_cast<float>((position + 0.5) * scale - 0.5);
  const float whole = std::floor(centre);
  return {static_cast<int>(whole), centre - whole};
}

int fixedWeight(float weight) { return static_cast<int>(std::nearbyint(weight * 2048)); }

// (values * weight) >> 16, for values and weights that are not negative.
I16 multiplyHigh(I16 values, int weight) {
  const U32 even = U32(dot(values, repeatPair(weightPair(weight, 0))));
  const U32 odd = U32(dot(values, repeatPair(weightPair(0, weight))));
  return I16((even >> 16) | (odd & 0xffff0000));
}

}  // namespace

void LinearResizer::start(ImageView image, Size resized, Rect window, bool grey) {
  source_.start(image, kLoadBytes, grey);
  from_ = image.size;
  to_ = resized;
  window_ = window;

  const size_t columns =
      static_cast<size_t>(window.width + kPixelsPerStep - 1) / kPixelsPerStep * kPixelsPerStep;
  offsets_.resize(columns);
  weights_.resize(columns);
  fractions_.resize(columns);
  for (size_t x = 0; x < columns; ++x) {
    auto [index, fraction] = sampleAt(window.x + static_cast<int>(x), from_.width, to_.width);
    if (index < 0 || index >= from_.width - 1) fraction = 0;
    offsets_[x] = std::clamp(index, 0, from_.width - 1) * image.channels;
    weights_[x] = weightPair(fixedWeight(1 - fraction), fixedWeight(fraction));
    fractions_[x] = fraction;
  }
  for (WideRow& row : wide_) {
    row.source = -1;
    row.values.resize(columns * 4);
  }
  out_.resize(columns * 4);
}

const int16_t* LinearResizer::wideRow(int source, int keep) {
  for (const WideRow& row : wide_) {
    if (row.source == source) return row.values.data();
  }
  WideRow& row = wide_[wide_[0].source == keep ? 1 : 0];
  row.source = source;

  const uint8_t* pixels = source_.row(source);
  const U8 indices = pixelPairIndices(source_.channels());
  const int32_t* offsets = offsets_.data();
  const int32_t* weights = weights_.data();
  int16_t* out = row.values.data();
  const auto blend = [&](size_t x) {
    return dot(I16(swizzle(loadHalf(pixels + offsets[x]), indices)), repeatPair(weights[x])) >> 4;
  };
  for (size_t x = 0, columns = offsets_.size(); x < columns; x += kPixelsPerStep) {
    store(out + x * 4, narrow(blend(x), blend(x + 1)));
    store(out + x * 4 + 8, narrow(blend(x + 2), blend(x + 3)));
  }
  return out;
}

const uint8_t* LinearResizer::row(int y) {
  const auto [index, fraction] = sampleAt(window_.y + y, from_.height, to_.height);
  const int upperWeight = fixedWeight(1 - fraction);
  const int lowerWeight = fixedWeight(fraction);
  const int upperIndex = std::clamp(index, 0, from_.height - 1);
  const int lowerIndex = lowerWeight == 0 ? upperIndex : std::clamp(index + 1, 0, from_.height - 1);
  const int16_t* upper = wideRow(upperIndex, lowerIndex);
  const int16_t* lower = wideRow(lowerIndex, upperIndex);

  const auto blend = [&](size_t i) {
    const I16 sum =
        multiplyHigh(load<I16>(upper + i), upperWeight) + multiplyHigh(load<I16>(lower + i), lowerWeight);
    return (sum + 2) >> 2;
  };
  uint8_t* out = out_.data();
  for (size_t i = 0, count = out_.size(); i < count; i += 16) store(out + i, narrow(blend(i), blend(i + 8)));
  return out;
}

void LinearResizer::floatRow(int y, const std::array<float, 256>& values, std::span<float> out) {
  const auto [index, down] = sampleAt(window_.y + y, from_.height, to_.height);
  const uint8_t* upper = source_.row(std::clamp(index, 0, from_.height - 1), 0);
  const uint8_t* lower = source_.row(std::clamp(index + 1, 0, from_.height - 1), 1);
  const int next = source_.channels();
  for (int x = 0; x < window_.width; ++x) {
    const float across = fractions_[x];
    const auto blend = [&](const uint8_t* left) {
      return values[left[0]] * (1 - across) + values[left[next]] * across;
    };
    for (int c = 0; c < 3; ++c) {
      out[x * 3 + c] = blend(upper + offsets_[x] + c) * (1 - down) + blend(lower + offsets_[x] + c) * down;
    }
  }
}

}  // namespace saccade
