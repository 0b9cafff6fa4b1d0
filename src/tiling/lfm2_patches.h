#pragma once

#include <array>
#include <span>
#include <vector>

#include "image/resampler.h"
#include "tiling/lfm2_layout.h"

namespace saccade {

// The settings of Transformers' Lfm2VlImageProcessor that decide values.
struct Lfm2Pixels {
  FilterKernel kernel = FilterKernel::Bilinear;
  bool rescales = true;
  double rescaleFactor = 1.0 / 255;
  bool normalizes = true;
  std::array<float, 3> mean{0.5F, 0.5F, 0.5F};
  std::array<float, 3> std{0.5F, 0.5F, 0.5F};
};

// Makes a view's part of pixel_values. It does so one row of patches at a time, which stays in the cache on
// its way to the caller's tensor.
class Lfm2Patcher {
 public:
  Lfm2Patcher(int patchSize, const Lfm2Pixels& settings);

  // The image must outlive the calls that follow.
  void start(ImageView image, const Lfm2View& view);

  // Each patch is ordered by y, x and channel. Valid until the next call; empty after the last row.
  std::span<const float> nextPatchRow();

  // Instead of the patches: the whole view as opaque RGBA, for people to look at.
  std::vector<uint8_t> picture();

 private:
  int patchSize_;
  FilterKernel kernel_;
  // value = (byte * factor - mean) / deviation, with a fourth channel that is never kept
  float factor_ = 1;
  std::array<float, 4> mean_{0, 0, 0, 0};
  std::array<float, 4> deviation_{1, 1, 1, 1};
  Resampler resampler_;
  Size view_;
  int nextRow_ = 0;
  std::vector<float> patches_;
};

}  // namespace saccade
