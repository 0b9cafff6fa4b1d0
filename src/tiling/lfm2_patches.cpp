#include "tiling/lfm2_patches.h"

#include <bit>
#include <cstring>

#include "base/lane_operations.h"

namespace saccade {

using lanes::Floats;

// With both steps on, Transformers folds the rescaling into the mean and the deviation, in float32.
Lfm2Patcher::Lfm2Patcher(int patchSize, const Lfm2Pixels& settings)
    : patchSize_(patchSize), kernel_(settings.kernel) {
  if (!settings.normalizes) {
    if (settings.rescales) factor_ = static_cast<float>(settings.rescaleFactor);
    return;
  }
  const float range = settings.rescales ? static_cast<float>(1 / settings.rescaleFactor) : 1;
  for (int channel = 0; channel < 3; ++channel) {
    mean_[channel] = settings.mean[channel] * range;
    deviation_[channel] = settings.std[channel] * range;
  }
}

void Lfm2Patcher::start(ImageView image, const Lfm2View& view) {
  resampler_.start(image, view.resized, view.window, {kernel_, WeightPrecision::Torch});
  view_ = {view.window.width, view.window.height};
  nextRow_ = 0;
  patches_.resize(static_cast<size_t>(view_.width) * patchSize_ * 3);
}

std::span<const float> Lfm2Patcher::nextPatchRow() {
  if (nextRow_ == view_.height) return {};
  const size_t lineValues = static_cast<size_t>(patchSize_) * 3;
  const size_t patchValues = lineValues * patchSize_;
  const auto normalize = [factor = factor_, mean = std::bit_cast<Floats>(mean_),
                          deviation = std::bit_cast<Floats>(deviation_)](const uint8_t* pixel) {
    const lanes::I16 channels = lanes::widenLow(lanes::U8(lanes::U32{lanes::load<uint32_t>(pixel)}));
    const auto values = __builtin_convertvector(lanes::I32(lanes::zipLow(channels, lanes::I16{})), Floats);
    return (values * factor - mean) / deviation;
  };
  for (int y = 0; y < patchSize_; ++y) {
    const uint8_t* pixel = resampler_.row(nextRow_++);
    for (size_t line = y * lineValues; line < patches_.size(); line += patchValues, pixel += 4) {
      // Each pixel's fourth value is overwritten by the next pixel; the line's last has no room for it.
      float* out = &patches_[line];
      for (const float* last = out + lineValues - 3; out != last; out += 3, pixel += 4) {
        lanes::store(out, normalize(pixel));
      }
      const Floats values = normalize(pixel);
      std::memcpy(out, &values, 3 * sizeof(float));
    }
  }
  return patches_;
}

std::vector<uint8_t> Lfm2Patcher::picture() {
  std::vector<uint8_t> rgba(static_cast<size_t>(view_.width) * view_.height * 4);
  for (uint8_t* out = rgba.data(); nextRow_ < view_.height; ++nextRow_) {
    const uint8_t* row = resampler_.row(nextRow_);
    for (int i = 0; i < view_.width * 4; ++i) *out++ = i % 4 == 3 ? 255 : row[i];
  }
  return rgba;
}

}  // namespace saccade
