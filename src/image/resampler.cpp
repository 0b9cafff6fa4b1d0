#include "image/resampler.h"

#include <algorithm>
#include <array>

#include "base/lane_operations.h"

namespace saccade {
namespace {

using namespace lanes;

constexpr int kRows = SourceRows::kSlots;  // that go across together, to share their weights

// Sixteen weighted sums, as four vectors.
template <bool Split>
class Sums {
 public:
  static constexpr int kWords = Split ? 2 : 1;

  explicit Sums(int bits) : bits_(bits) { low_.fill(I32{} + (1 << (bits - 1))); }

  void add(const std::array<I16, 4>& pairs, const int32_t* words) {
    for (int i = 0; i < 4; ++i) {
      if constexpr (Split) high_[i] += dot(pairs[i], repeatPair(words[0]));
      low_[i] += dot(pairs[i], repeatPair(words[kWords - 1]));
    }
  }

  [[nodiscard]] U8 bytes() const {
    const auto sum = [&](int i) { return (high_[i] * (1 << FilterWeights::kLowBits) + low_[i]) >> bits_; };
    return narrow(narrow(sum(0), sum(1)), narrow(sum(2), sum(3)));
  }

 private:
  int bits_;
  std::array<I32, 4> high_{};
  std::array<I32, 4> low_;
};

template <bool Split>
void passAcross(const FilterWeights& weights, std::array<const uint8_t*, kRows> rows, int channels,
                std::array<uint8_t*, kRows> out) {
  const U8 indices = pixelPairIndices(channels);
  const int32_t* words = weights.words.data();
  const int pairs = weights.pairs;
  const int bits = weights.bits;
  size_t column = 0;
  for (const int32_t start : weights.starts) {
    Sums<Split> sums(bits);
    size_t offset = static_cast<size_t>(start) * channels;
    for (int pair = 0; pair < pairs; ++pair, offset += 2 * channels, words += sums.kWords) {
      const auto pixels = [&](int row) { return I16(swizzle(loadHalf(rows[row] + offset), indices)); };
      sums.add({pixels(0), pixels(1), pixels(2), pixels(3)}, words);
    }
    const U32 pixels = U32(sums.bytes());
    for (int row = 0; row < kRows; ++row) store<uint32_t>(out[row] + column, pixels[row]);
    column += 4;
  }
}

template <bool Split>
void passDown(const FilterWeights& weights, int y, const uint8_t* const* rows, std::span<uint8_t> out) {
  const int32_t* words = weights.wordsOf(y);
  const int pairs = weights.pairs;
  const int bits = weights.bits;
  for (size_t i = 0; i < out.size(); i += 16) {
    Sums<Split> sums(bits);
    for (int pair = 0; pair < pairs; ++pair) {
      const U8 upper = load<U8>(rows[2 * pair] + i);
      const U8 lower = load<U8>(rows[2 * pair + 1] + i);
      const U8 left = zipLow(upper, lower);
      const U8 right = zipHigh(upper, lower);
      sums.add({widenLow(left), widenHigh(left), widenLow(right), widenHigh(right)},
               words + pair * sums.kWords);
    }
    store(out.data() + i, sums.bytes());
  }
}

}  // namespace

void Resampler::start(ImageView image, Size resized, Rect window, Antialiasing filter, bool grey) {
  const auto [width, height] = image.size;
  const bool downFirst = filter.precision == WeightPrecision::Pillow && height > resized.height &&
                         height - resized.height > 2 * (width - resized.width);
  if (!downFirst) return startAcrossFirst(image, resized, window, filter, grey);

  startAcrossFirst(image, {width, resized.height}, {0, window.y, width, window.height}, filter, grey);
  uint8_t* pixels = flattened_.reset({width, window.height}, 4).data();
  const size_t stride = flattened_.view().stride;
  for (int y = 0; y < window.height; ++y) std::memcpy(pixels + y * stride, row(y), stride);
  window.y = 0;
  startAcrossFirst(flattened_.view(), {resized.width, window.height}, window, filter, false);
}

void Resampler::startAcrossFirst(ImageView image, Size resized, Rect window, Antialiasing filter, bool grey) {
  across_.compute({filter, image.size.width, resized.width, window.x, window.width});
  down_.compute({filter, image.size.height, resized.height, window.y, window.height});
  source_.start(image, static_cast<size_t>(across_.pairs) * 8, grey);
  sourceHeight_ = image.size.height;
  // Dropping a zero weight can put one row's start a little after the next row's, hence the spare rows.
  ringRows_ = 2 * down_.pairs + 2 * kRows;
  nextSource_ = *std::min_element(down_.starts.begin(), down_.starts.end());
  taps_.resize(static_cast<size_t>(down_.pairs) * 2);
  out_.resize(static_cast<size_t>(window.width + 3) / 4 * 16);
  ring_.resize(elementCount({ringRows_, static_cast<int64_t>(out_.size())}));
}

void Resampler::resampleNextRows() {
  std::array<const uint8_t*, kRows> rows{};
  std::array<uint8_t*, kRows> out{};
  for (int i = 0; i < kRows; ++i, ++nextSource_) {
    rows[i] = source_.row(std::min(nextSource_, sourceHeight_ - 1), i);
    out[i] = ringRow(nextSource_);
  }
  (across_.split ? passAcross<true> : passAcross<false>)(across_, rows, source_.channels(), out);
}

const uint8_t* Resampler::row(int y) {
  const int start = down_.starts[y];
  const int count = 2 * down_.pairs;
  while (nextSource_ < std::min(start + count, sourceHeight_)) resampleNextRows();
  for (int i = 0; i < count; ++i) taps_[i] = ringRow(start + i);
  (down_.split ? passDown<true> : passDown<false>)(down_, y, taps_.data(), out_);
  return out_.data();
}

}  // namespace saccade
