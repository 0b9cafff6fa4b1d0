#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "base/lane_operations.h"
#include "engine/kernels/blocks.h"

// Convolutions of quantised layers, in integers. A band of the input is rounded to its codes, with the
// padding around it, so that several channels share each 32-bit word. One instruction then multiplies as many
// pairs.
namespace saccade::engine::kernels {
namespace {

using lanes::I16;
using lanes::I32;

constexpr int kRows = 5;
constexpr int kBlockPixels = 20;
constexpr int kMostColumns = 128;
static_assert(kBlockPixels % kRows == 0 && kMostColumns % kPanel == 0, "multiplyWords() writes whole tiles");

// Two channels in a word.
struct Shorts {
  static constexpr int kChannels = 2;
  static SACCADE_INLINE I32 multiplyAdd(I32 inputs, I32 weights, I32 sums) {
    return sums + lanes::dot(I16(inputs), I16(weights));
  }
  static int lowestCode() { return 0; }
};

// Four channels in a word. What the instruction makes of inputs past 7 bits differs by processor.
struct Bytes {
  static constexpr int kChannels = 4;

  static SACCADE_INLINE I32 multiplyAdd(I32 inputs, I32 weights, I32 sums) {
#ifdef __wasm_relaxed_simd__
    return I32(wasm_i32x4_relaxed_dot_i8x16_i7x16_add(v128_t(weights), v128_t(inputs), v128_t(sums)));
#else
    // Never chosen in this build. The tests run it.
    using Signed = int8_t __attribute__((vector_size(16)));
    SACCADE_ROLLED
    for (int i = 0; i < 16; ++i) sums[i / 4] += Signed(weights)[i] * Signed(inputs)[i];
    return sums;
#endif
  }

  // The sum of four products of these two bytes.
  static SACCADE_NOINLINE int probe(uint8_t input, uint8_t weight) {
    const volatile uint32_t words[] = {input * 0x01010101U, weight * 0x01010101U};
    return multiplyAdd(I32(Bits{} + words[0]), I32(Bits{} + words[1]), I32{})[0];
  }

  // x86 takes inputs as unsigned, and Arm as signed.
  static int lowestCode() { return probe(0xff, 1) > 0 ? 0 : -128; }
};

// The sizes of a band, which depend on the layer alone: so does the result, where each band has its own
// range.
struct Band {
  Band(const Convolution& convolution, int channelsInWord)
      : words(ceilDiv(convolution.in.channels, channelsInWord)),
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

  int words;  // of one pixel
  bool isFlat;
  int outWidth;
  int outHeight;
  int width;  // with the padding
  int outRows;
  int count;
  uint64_t size;
};

// Packed filters are the panels, and then a list of each of these with an entry for each column. Bytes hold
// weights with a zero point less a shift, which is made up for by the sum of the inputs. A last panel of ones
// gives that sum.
enum List : uint8_t { Scales, Totals, Shifts, Lists };

int columnsFor(int outputs) { return roundUp(outputs, kPanel) + kPanel; }

template <class Word>
uint64_t packedSize(const Filters& filters) {
  return (uint64_t{1} * ceilDiv(filters.inputs, Word::kChannels) * filters.window.taps() + Lists) *
         columnsFor(filters.outputs);
}

template <class Word>
void pack(const Filters& filters, float* packed) {
  using Element = std::conditional_t<Word::kChannels == 4, int8_t, int16_t>;
  const int words = ceilDiv(filters.inputs, Word::kChannels);
  const int taps = filters.window.taps();
  const int columns = columnsFor(filters.outputs);
  const Rows lists{packed + columns * words * taps, columns};
  zeroRows({packed}, 1, static_cast<int>(packedSize<Word>(filters)));
  std::vector<int> weights(taps * filters.inputs);
  for (int column = 0; column < columns; ++column) {
    const bool isOutput = column < filters.outputs;
    if (!isOutput && column != columns - kPanel) continue;
    int lowest = 0;
    int highest = 0;
    for (int tap = 0, i = 0; tap < taps; ++tap) {
      SACCADE_ROLLED
      for (int input = 0; input < filters.inputs; ++input, ++i) {
        weights[i] =
            isOutput ? static_cast<int>(filters.values[column * filters.outputStride +
                                                       tap * filters.tapStride + input * filters.inputStride])
                     : 1;
        lowest = std::min(lowest, weights[i]);
        highest = std::max(highest, weights[i]);
      }
    }
    const int shift = std::min(0, lowest - std::numeric_limits<Element>::min()) +
                      std::max(0, highest - std::numeric_limits<Element>::max());
    int total = 0;
    for (int tap = 0, i = 0; tap < taps; ++tap) {
      auto* to =
          reinterpret_cast<char*>(packed + (column / kPanel * taps + tap) * words * kPanel + column % kPanel);
      SACCADE_ROLLED
      for (size_t input = 0; input < static_cast<size_t>(filters.inputs); ++input, ++i) {
        const auto weight = static_cast<Element>(weights[i] - shift);
        total += weight;
        lanes::store(
            to + input / Word::kChannels * kPanel * sizeof(float) + input % Word::kChannels * sizeof weight,
            weight);
      }
    }
    lists[Scales][column] = isOutput ? filters.scale[column] : 1;
    lists[Totals][column] = std::bit_cast<float>(total);
    lists[Shifts][column] = static_cast<float>(shift) * lists[Scales][column];
  }
}

template <class Word>
uint64_t scratchSize(const Convolution& convolution) {
  return Band(convolution, Word::kChannels).size + kBlockPixels * (kMostColumns + kPanel) +
         2 * columnsFor(convolution.out.channels);
}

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
template <class Word>
SACCADE_NOINLINE void roundPixels(Rows in, int count, int channels, float scale, int offset, int lowest,
                                  float* out, int words) {
  constexpr int kAtOnce = kLanes * Word::kChannels;
  if (in.pitch == channels && channels == words * Word::kChannels) channels *= std::exchange(count, 1);
  const Vec inverse = splat(1 / scale);
  const Vec rounder = held(kRounder);
  // Narrowing clamps to 0 to 255, from where the top bit gives signed bytes.
  const I32 base = I32(rounder) - (offset - lowest);
  const auto flip = I32(Bits{} + (lowest < 0 ? 0x80808080U : 0));
  const auto codesOf = [&](Vec values) { return I32(multiplyAdd(values, inverse, rounder)) - base; };
  const auto convert = [&](auto read) {
    const I16 first = lanes::narrow(codesOf(read(0)), codesOf(read(kLanes)));
    if constexpr (Word::kChannels == 2) {
      return Vec(first);
    } else {
      return Vec(
          I32(lanes::narrow(first, lanes::narrow(codesOf(read(2 * kLanes)), codesOf(read(3 * kLanes))))) ^
          flip);
    }
  };
  int pixel = 0;
  if (Word::kChannels == kLanes && channels == 3) {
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

// The words that a row of windows covers: `runs` runs of `length` words, `pitch` apart.
struct Patches {
  int runs;
  int length;
  int pitch;
};

// What turns the sums of products into real values.
struct Rescaling {
  const float* starts;  // integers, which cancel the input's offset
  const float* scales;
  const float* bias;
};

template <class Word>
SACCADE_NOINLINE void multiplyWords(std::span<const float* const> pixels, Patches patches, const float* panel,
                                    int columns, Rescaling rescaling, Rows out, const Finish* finish) {
  const int skip = patches.pitch - patches.length;
  const int runWords = patches.length * kPanel;
  for (int column = 0; column < columns; column += kPanel, panel += patches.runs * runWords) {
    for (size_t first = 0; first < pixels.size(); first += kRows) {
      std::array<const float*, kRows> a;
      I32 left[kRows];
      I32 right[kRows];
      for (int row = 0; row < kRows; ++row) {
        a[row] = pixels[first + row];
        left[row] = I32(load(rescaling.starts + column));
        right[row] = I32(load(rescaling.starts + column + kLanes));
      }
      const float* weights = panel;
      SACCADE_ROLLED
      for (int runs = patches.runs;;) {
        const float* end = weights + runWords;
        SACCADE_ROLLED
        do {
          weights = opaque(weights);
          const auto leftWeights = I32(load(weights));
          const auto rightWeights = I32(load(weights + kLanes));
          for (int row = 0; row < kRows; ++row) {
            a[row] = opaque(a[row]);
            const I32 word = I32{} + lanes::load<int32_t>(a[row]++);
            left[row] = Word::multiplyAdd(word, leftWeights, left[row]);
            right[row] = Word::multiplyAdd(word, rightWeights, right[row]);
          }
          weights += kPanel;
        } while (weights != end);
        if (--runs == 0) break;
        for (const float*& start : a) start += skip;
      }
      const auto rescale = [&](const I32* sums, int at) __attribute__((always_inline)) {
        const Vec scale = load(rescaling.scales + at);
        const Vec bias = load(rescaling.bias + at);
        Vec reals[kRows];
        for (int row = 0; row < kRows; ++row)
          reals[row] = multiplyAdd(__builtin_convertvector(sums[row], Vec), scale, bias);
        storeColumn(reals, finish, out, static_cast<int>(first), at);
      };
      rescale(left, column);
      rescale(right, column + kLanes);
    }
  }
}

SACCADE_NOINLINE void addShifts(Rows inputSums, const float* shifts, Rows sums, int pixels) {
  for (int pixel = 0; pixel < pixels; ++pixel) {
    const Vec total = splat(*inputSums[pixel]);
    float* row = sums[pixel];
    SACCADE_ROLLED
    for (int i = 0; i < sums.pitch; i += kLanes)
      store(row + i, multiplyAdd(total, load(shifts + i), load(row + i)));
  }
}

// Fills `codes` with the input of the band's rows from `top` on. Returns the scale, and the code of 0.
template <class Word>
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
  Grid grid = convolution.inputGrid;
  if (!grid.exists())
    grid = gridFor(rowAt(std::min(begin, inHeight - 1)), (end - begin) * inWidth, in.channels);
  const int offset = lowest + grid.zeroPoint - std::min(grid.lowest, grid.zeroPoint);
  if (band.isFlat) {
    roundPixels<Word>(rowAt(begin), end - begin, in.channels, grid.scale, offset, lowest, codes, band.words);
    return {grid.scale, offset};
  }
  const auto zero = std::bit_cast<float>(Word::kChannels == 4 ? static_cast<uint8_t>(offset) * 0x01010101U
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
      roundPixels<Word>(rowAt(row), pixels, in.channels, grid.scale, offset, lowest,
                        codes + left * band.words, band.words);
    pad(codes + (left + pixels) * band.words, band.width - left - pixels);
  }
  return {grid.scale, offset};
}

template <class Word>
void run(const Convolution& convolution, const Workers& workers) {
  const FeatureMap& out = convolution.out;
  const auto& [y, x] = convolution.window;
  const Band band(convolution, Word::kChannels);
  const Patches patches{y.size, x.size * band.words, band.width * band.words};
  const int columns = columnsFor(out.channels);
  const int depth = patches.runs * patches.length;
  const auto list = [&](List which) { return convolution.weights + columns * (depth + which); };
  const bool hasShifts = std::any_of(list(Shifts), list(Lists), [](float shift) { return shift != 0; });
  const int lowest = Word::lowestCode();
  const bool isSparse = convolution.wanted.scores != nullptr;
  workers.forEach(band.count, [&, y = y, x = x](int index, float* scratch) {
    const int top = index * band.outRows;
    const int rows = std::min(band.outRows, band.outHeight - top);
    const int begin = top * band.outWidth;
    const int end = begin + rows * band.outWidth;
    if (isSparse && !wantsAnyPixel(convolution, begin, end - begin))
      return zeroRows({out.at(0, begin), out.pitch}, end - begin, out.channels);
    const Rows inputSums{scratch + kBlockPixels * kMostColumns, kPanel};
    float* starts = inputSums[kBlockPixels];
    float* scales = starts + columns;
    float* codes = scales + columns;
    const auto [scale, offset] = roundBand<Word>(convolution, band, top, rows, lowest, codes);
    SACCADE_ROLLED
    for (int i = 0; i < columns; i += kLanes) {
      store(scales + i, load(list(Scales) + i) * scale);
      store(starts + i, Vec(I32(load(list(Totals) + i)) * -offset));
    }
    std::array<const float*, kBlockPixels> pixels;
    const float* line = codes;
    for (int first = begin, column = 0; first < end; first += kBlockPixels) {
      const int count = std::min(kBlockPixels, end - first);
      SACCADE_ROLLED
      for (int i = 0; i < kBlockPixels; ++i) {
        pixels[i] = i < count ? line + column * x.stride * band.words : codes;
        if (i >= count || ++column < band.outWidth) continue;
        column = 0;
        line += y.stride * patches.pitch;
      }
      if (isSparse && !wantsAnyPixel(convolution, first, count)) {
        zeroRows({out.at(0, first), out.pitch}, count, out.channels);
        continue;
      }
      const auto multiplyColumns = [&](int column, int width, const float* bias, Rows sums,
                                       const Finish* finish = nullptr) {
        multiplyWords<Word>(std::span(pixels).first(roundUp(count, kRows)), patches,
                            convolution.weights + column * depth, width,
                            {starts + column, scales + column, bias}, sums, finish);
      };
      if (hasShifts) multiplyColumns(columns - kPanel, 1, kZeros.data(), inputSums);
      for (int channel = 0; channel < out.channels; channel += kMostColumns) {
        const int width = std::min(kMostColumns, out.channels - channel);
        const bool mayFinish = !hasShifts && count % kRows == 0 && width % kPanel == 0;
        if (const auto finish = mayFinish ? Finish::of(convolution, first, channel) : std::nullopt) {
          multiplyColumns(channel, width, convolution.bias + channel, {out.at(0, first) + channel, out.pitch},
                          &*finish);
          continue;
        }
        const Rows sums{scratch, roundUp(width, kPanel)};
        multiplyColumns(channel, width, convolution.bias + channel, sums);
        if (hasShifts) addShifts(inputSums, list(Shifts) + channel, sums, count);
        finishPixels(convolution, sums, first, count, channel, width);
      }
    }
  });
}

}  // namespace

const Method kShorts{"int16", packedSize<Shorts>, pack<Shorts>, scratchSize<Shorts>, run<Shorts>};
const Method kBytes{"int8", packedSize<Bytes>, pack<Bytes>, scratchSize<Bytes>, run<Bytes>};

bool fitsIntegers(const Window& window, int inputs) {
  // No sum, with what cancels the input's offset, can then overflow.
  constexpr int kMostProducts = INT32_MAX / (2 * 255 * 255);
  return window.y.dilation == 1 && window.x.dilation == 1 && window.taps() <= kMostProducts / inputs;
}

bool multipliesBytes() {
#ifdef __wasm_relaxed_simd__
  // Without a true dot product, pairs of products are summed in 16 bits first, where these would not fit.
  const bool isUnsigned = Bytes::lowestCode() == 0;
  return Bytes::probe(isUnsigned ? 0xff : 0x80, 0x80) == 4 * -128 * (isUnsigned ? 255 : -128);
#else
  return false;
#endif
}

}  // namespace saccade::engine::kernels
