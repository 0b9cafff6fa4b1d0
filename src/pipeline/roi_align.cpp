#include "pipeline/roi_align.h"

#include <algorithm>
#include <cmath>

#include "base/lane_operations.h"
#include "base/limits.h"

namespace saccade {
namespace {

using lanes::Floats;

// The mean of a grid of bilinear samples is separable, so each axis has weights of its own.
struct RoiAxis {
  struct Weight {
    int pixel;
    float share;
  };

  // The samples' places are computed in onnxruntime's order, so that they round alike.
  RoiAxis(float from, float to, int cropSide, int pictureSide, int samplingRatio) {
    const float start = from - 0.5F;
    const float bin = (to - 0.5F - start) / static_cast<float>(cropSide);
    const float samples = samplingRatio > 0 ? static_cast<float>(samplingRatio) : std::ceil(bin);
    engine::require(!(samples * static_cast<float>(cropSide) > 4 * limits::kImageSide),
                    "A crop of this fused model takes too many samples.");
    for (int index = 0; index < cropSide; ++index) {
      for (int sample = 0; static_cast<float>(sample) < samples; ++sample) {
        const float place =
            start + static_cast<float>(index) * bin + (static_cast<float>(sample) + 0.5F) * bin / samples;
        if (!(place >= -1 && place <= static_cast<float>(pictureSide))) continue;
        const float inside = std::clamp(place, 0.0F, static_cast<float>(pictureSide - 1));
        const auto pixel = static_cast<int>(inside);
        const float fraction = inside - static_cast<float>(pixel);
        add(pixel, (1 - fraction) / samples);
        if (fraction > 0) add(pixel + 1, fraction / samples);
      }
      starts.push_back(weights.size());
    }
  }

  [[nodiscard]] std::span<const Weight> of(int index) const {
    return {weights.data() + starts[index], weights.data() + starts[index + 1]};
  }

  void add(int pixel, float share) {
    first = std::min(first, pixel);
    last = std::max(last, pixel);
    // Only the samples just before can have met this pixel.
    for (size_t at = weights.size(); at > starts.back() && at + 3 > weights.size(); --at) {
      if (weights[at - 1].pixel != pixel) continue;
      weights[at - 1].share += share;
      return;
    }
    weights.push_back({pixel, share});
  }

  std::vector<Weight> weights;
  std::vector<size_t> starts{0};  // of the weights of each of the crop's pixels
  int first = INT32_MAX, last = -1;
};

void addScaled(const float* from, float share, float* to, size_t count) {
  size_t at = 0;
  for (; at + lanes::kCount <= count; at += lanes::kCount)
    lanes::store(to + at, lanes::load<Floats>(to + at) + lanes::load<Floats>(from + at) * share);
  for (; at < count; ++at) to[at] += from[at] * share;
}

}  // namespace

void RoiAlign::run(std::span<const float> picture, const engine::InputShape& layout,
                   std::span<const float, 4> region, std::span<float> crop) const {
  const auto channels = static_cast<size_t>(layout.shape[1]);
  const auto height = static_cast<int>(layout.shape[2]), width = static_cast<int>(layout.shape[3]);
  const RoiAxis across(region[0], region[2], size.width, width, samplingRatio);
  const RoiAxis down(region[1], region[3], size.height, height, samplingRatio);
  if (across.weights.empty()) {
    std::ranges::fill(crop, 0);
    return;
  }
  // One row of the crop at the picture's width, in the picture's layout.
  const size_t columns = across.last - across.first + 1;
  const size_t pixelStep = layout.isChannelsLast ? channels : 1;
  const size_t channelStep = layout.isChannelsLast ? 1 : columns;
  std::vector<float> row(columns * (channels + lanes::kCount));
  float* out = crop.data();
  for (int y = 0; y < size.height; ++y) {
    std::fill_n(row.begin(), columns * channels, 0);
    for (const auto [line, share] : down.of(y)) {
      for (size_t plane = 0; plane < channels / pixelStep; ++plane) {
        addScaled(&picture[((plane * height + line) * width + across.first) * pixelStep], share,
                  &row[plane * columns], columns * pixelStep);
      }
    }
    for (int x = 0; x < size.width; ++x, out += channels) {
      for (size_t channel = 0; channel < channels; channel += lanes::kCount) {
        Floats sum{};
        for (const auto [column, share] : across.of(x)) {
          const float* at = &row[(column - across.first) * pixelStep + channel * channelStep];
          sum += Floats{at[0], at[channelStep], at[2 * channelStep], at[3 * channelStep]} * share;
        }
        // The lanes past the last channel land on the next pixel, which is written later.
        if (const size_t room = crop.data() + crop.size() - (out + channel); room >= lanes::kCount) {
          lanes::store(out + channel, sum);
        } else {
          std::memcpy(out + channel, &sum, room * sizeof(float));
        }
      }
    }
  }
}

}  // namespace saccade
