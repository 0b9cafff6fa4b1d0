#include "engine/kernels/integer_band.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/lane_operations.h"

namespace saccade::engine::kernels {
namespace {

using lanes::I16;
using lanes::I32;

// Codes from 0 to 255 for these pixels' values, and for 0.
SACCADE_NOINLINE Grid gridFor(Rows pixels, int count, int channels) {
  if (pixels.pitch == channels) channels *= std::exchange(count, 1);
  Vec lows[2]{};
  Vec highs[2]{};
  const auto take = [&](int side, Vec values) {
    lows[side] = min(lows[side], values);
    highs[side] = max(highs[side], values);
  };
  for (int pixel = 0; pixel < count; ++pixel) {
    const float* values = pixels[pixel];
    int i = 0;
    SACCADE_ROLLED
    for (; i + 2 * kLanes <= channels; i += 2 * kLanes) {
      take(0, load(values + i));
      take(1, load(values + i + kLanes));
    }
    SACCADE_ROLLED
    for (; i < channels; ++i) take(0, splat(values[i]));
  }
  const float low = acrossLanes(min(lows[0], lows[1]), min)[0];
  const float scale = std::clamp((acrossLanes(max(highs[0], highs[1]), max)[0] - low) / 255, 1e-30F, 1e30F);
  return {scale, static_cast<int>(std::min(255.F, 0.5F - low / scale)), 0, 255};
}

// Writes each pixel's codes as `words` words, and up to a vector past the last. `offset` is the code of 0.
template <int kChannelsInWord>
SACCADE_NOINLINE void roundPixels(Rows in, int count, int channels, float scale, int offset, int lowest,
                                  float* out, int words) {
  constexpr int kAtOnce = kLanes * kChannelsInWord;
  if (in.pitch == channels && channels == words * kChannelsInWord) channels *= std::exchange(count, 1);
  const Vec inverse = splat(1 / scale);
  const Vec rounder = held(kRounder);
  // Narrowing clamps to 0 to 255, from where the top bit gives signed bytes.
  const I32 base = I32(rounder) - (offset - lowest);
  const auto flip = I32(Bits{} + (lowest < 0 ? 0x80808080U : 0));
  const auto codesOf = [&](Vec values) { return I32(multiplyAdd(values, inverse, rounder)) - base; };
  const auto convert = [&](auto read) {
    const I16 first = lanes::narrow(codesOf(read(0)), codesOf(read(kLanes)));
    if constexpr (kChannelsInWord == 2) {
      return Vec(first);
    } else {
      return Vec(
          I32(lanes::narrow(first, lanes::narrow(codesOf(read(2 * kLanes)), codesOf(read(3 * kLanes))))) ^
          flip);
    }
  };
  int pixel = 0;
  if (kChannelsInWord == kLanes && channels == 3) {
    // A picture: each vector is a pixel, and the start of the next.
    SACCADE_ROLLED
    for (; pixel + kLanes < count && in.pitch == channels; pixel += kLanes, out += kLanes)
      store(out, convert([&, from = opaque(in[pixel])](int at) { return load(from + at / kLanes * 3); }));
  }
  for (; pixel < count; ++pixel, out += words) {
    const float* from = in[pixel];
    float* to = out;
    int left = channels;
    SACCADE_ROLLED
    for (; left >= kAtOnce; left -= kAtOnce, from += kAtOnce, to += kLanes) {
      from = opaque(from);
      store(to, convert([&](int at) { return load(from + at); }));
    }
    // The channels past the last meet weights of 0.
    if (left > 0) {
      store(
          to, convert([&](int at) {
            return at + kLanes <= left ? load(from + at) : at < left ? loadSome(from + at, left - at) : Vec{};
          }));
    }
  }
}

}  // namespace

Band::Band(const Convolution& convolution, int channelsInWord)
    : channelsInWord(channelsInWord),
      words(ceilDiv(convolution.in.channels, channelsInWord)),
      isFlat(convolution.window == Window{} && convolution.in.width == convolution.out.width &&
             convolution.in.height == convolution.out.height) {
  constexpr int kBandWords = 16 * 1024;
  const FeatureMap& out = convolution.out;
  const auto& [y, x] = convolution.window;
  // A 1x1 layer's pixels count as one column.
  outWidth = isFlat ? 1 : out.width;
  outHeight = isFlat ? out.height * out.width : out.height;
  width = (outWidth - 1) * x.stride + x.size;
  const int most = isFlat ? 4 * kBlockPixels : std::max(2, kBandWords / words / width / y.stride);
  count = std::max(ceilDiv(outHeight, most), std::min(2, outHeight));
  outRows = roundUp(ceilDiv(outHeight, count), isFlat ? kBlockPixels : 1);
  count = ceilDiv(outHeight, outRows);
  // Rounding writes whole vectors.
  size = uint64_t{1} * ((outRows - 1) * y.stride + y.size) * width * words + kLanes;
}

Quantization roundBand(const Convolution& convolution, const Band& band, int top, int rows, int lowest,
                       float* codes) {
  const FeatureMap& in = convolution.in;
  const auto& [y, x] = convolution.window;
  const int inWidth = band.isFlat ? 1 : in.width;
  const int inHeight = band.isFlat ? band.outHeight : in.height;
  const int first = top * y.stride - y.padding;
  const int height = (rows - 1) * y.stride + y.size;
  const int begin = std::clamp(first, 0, inHeight);
  const int end = std::clamp(first + height, begin, inHeight);
  const auto rowAt = [&](int row) { return Rows{in.data + row * inWidth * in.pitch, in.pitch}; };
  const auto round = band.channelsInWord == 4 ? roundPixels<4> : roundPixels<2>;
  Grid grid = convolution.inputGrid;
  if (!grid.exists())
    grid = gridFor(rowAt(std::min(begin, inHeight - 1)), (end - begin) * inWidth, in.channels);
  const int offset = lowest + grid.zeroPoint - std::min(grid.lowest, grid.zeroPoint);
  if (band.isFlat) {
    round(rowAt(begin), end - begin, in.channels, grid.scale, offset, lowest, codes, band.words);
    return {grid.scale, offset};
  }
  const auto zero = std::bit_cast<float>(band.channelsInWord == 4 ? static_cast<uint8_t>(offset) * 0x01010101U
                                                                  : offset * 0x10001U);
  const int left = std::min(x.padding, band.width);
  const auto pad = [&](float* to, int pixels) {
    SACCADE_ROLLED
    for (int i = 0; i < pixels * band.words; i += kLanes) store(to + i, splat(zero));
  };
  // In the order of memory, since each part writes past its end.
  for (int row = first; row < first + height; ++row, codes += band.width * band.words) {
    const int pixels = row >= begin && row < end ? std::min(inWidth, band.width - left) : 0;
    pad(codes, left);
    if (pixels > 0)
      round(rowAt(row), pixels, in.channels, grid.scale, offset, lowest, codes + left * band.words,
            band.words);
    pad(codes + (left + pixels) * band.words, band.width - left - pixels);
  }
  return {grid.scale, offset};
}

}  // namespace saccade::engine::kernels
