#include <algorithm>
#include <bit>
#include <limits>
#include <vector>

#include "base/lane_operations.h"
#include "engine/kernels/integer_band.h"

// Convolutions of quantised layers, in integers. One instruction multiplies and sums all channels of a word.
namespace saccade::engine::kernels {
namespace {

using lanes::I16;
using lanes::I32;

constexpr int kRows = 5;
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
    const auto [scale, offset] = roundBand(convolution, band, top, rows, lowest, codes);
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
