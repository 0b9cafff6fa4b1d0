#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "pipeline/roi_align.h"

namespace saccade::fixtures {

// ONNX's definition, sample by sample, of a row-major picture [1, channels, height, width] into a crop like
// it.
inline std::vector<float> plainRoiAlign(const RoiAlign& rule, std::span<const float> picture,
                                        const Shape& shape, std::span<const float> region) {
  const int64_t height = shape[2], width = shape[3];
  const auto sampleAt = [&](int64_t channel, double y, double x) {
    if (y < -1 || y > static_cast<double>(height) || x < -1 || x > static_cast<double>(width)) return 0.0;
    const auto pixel = [&](double row, double column) -> double {
      return picture[(channel * height + std::clamp<int64_t>(std::lround(row), 0, height - 1)) * width +
                     std::clamp<int64_t>(std::lround(column), 0, width - 1)];
    };
    const double top = std::floor(y), left = std::floor(x);
    return std::lerp(std::lerp(pixel(top, left), pixel(top, left + 1), x - left),
                     std::lerp(pixel(top + 1, left), pixel(top + 1, left + 1), x - left), y - top);
  };
  const double binWidth = (double{region[2]} - region[0]) / rule.size.width;
  const double binHeight = (double{region[3]} - region[1]) / rule.size.height;
  const int across = rule.samplingRatio > 0 ? rule.samplingRatio : static_cast<int>(std::ceil(binWidth));
  const int down = rule.samplingRatio > 0 ? rule.samplingRatio : static_cast<int>(std::ceil(binHeight));
  std::vector<float> crop;
  for (int64_t channel = 0; channel < shape[1]; ++channel) {
    for (int y = 0; y < rule.size.height; ++y) {
      for (int x = 0; x < rule.size.width; ++x) {
        double sum = 0;
        for (int i = 0; i < down; ++i) {
          for (int j = 0; j < across; ++j) {
            sum += sampleAt(channel, region[1] - 0.5 + (y + (i + 0.5) / down) * binHeight,
                            region[0] - 0.5 + (x + (j + 0.5) / across) * binWidth);
          }
        }
        crop.push_back(static_cast<float>(sum / std::max(down * across, 1)));
      }
    }
  }
  return crop;
}

inline std::vector<float> channelsLast(std::span<const float> planes, size_t channels) {
  const size_t pixels = planes.size() / channels;
  std::vector<float> values(planes.size());
  for (size_t at = 0; at < values.size(); ++at) values[at] = planes[at % channels * pixels + at / channels];
  return values;
}

}  // namespace saccade::fixtures
