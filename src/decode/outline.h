#pragma once

#include <array>
#include <vector>

#include "decode/prediction.h"

namespace saccade {

using Outline = std::vector<std::array<int, 2>>;

// The outer border of each part of a mask, through its edge pixels in the picture's coordinates, with a point
// wherever the border turns. Holes, and parts inside them, are left out. Points and parts are in the order of
// OpenCV's findContours with RETR_EXTERNAL and CHAIN_APPROX_SIMPLE.
std::vector<Outline> traceOutlines(const Mask& mask);

}  // namespace saccade
