#pragma once

#include <span>

#include "engine/network.h"
#include "image/image.h"

namespace saccade {

// ONNX's RoiAlign of one region, with averaging, half-pixel coordinates and a spatial scale of 1.
struct RoiAlign {
  Size size;              // of a crop
  int samplingRatio = 0;  // samples along each side of a crop's pixel; 0 takes one for each pixel it covers

  // The picture is [1, channels, height, width], the region is x1 y1 x2 y2, and the crop is channels-last.
  // Throws engine::Unsupported for a region that takes more samples than the largest picture would.
  void run(std::span<const float> picture, const engine::InputShape& layout, std::span<const float, 4> region,
           std::span<float> crop) const;
};

}  // namespace saccade
