#pragma once

#include <vector>

#include "image/codec/jpeg_frame.h"

// The arithmetic from a JPEG's coefficients to pixels is ours, because stb_image's differs from libjpeg's,
// which OpenCV, Pillow and browsers use, by enough to move a box.
namespace saccade {

// The accurate integer transform of libjpeg: 64 dequantised coefficients to 8x8 samples.
void inverseDct(uint8_t* samples, int stride, const int16_t* coefficients);

// Holds a plane's latest two rows of units, and gives their samples at the picture's size. Like libjpeg, it
// interpolates a doubling and repeats otherwise.
class JpegSamples {
 public:
  explicit JpegSamples(const JpegPlane& plane);

  void putBlock(int x, int y, const int16_t* coefficients) {
    inverseDct(stored(8 * y) + 8 * x, stride_, coefficients);
  }

  // Valid until the next call.
  const uint8_t* row(int y);

 private:
  uint8_t* stored(int y) { return ring_.data() + y % (16 * plane_.unit.height) * stride_; }

  JpegPlane plane_;
  int stride_;
  std::vector<uint8_t> ring_;
  std::vector<int16_t> sums_;  // three times the near row plus the far one, with one more at each end
  std::vector<uint8_t> out_;
};

// Turns blocks into RGBA, a row of units at a time, from the top down.
class JpegPixels {
 public:
  // With `hasChroma` the first three planes are Y, Cb and Cr.
  JpegPixels(const JpegFrame& frame, bool hasChroma, Image& out);

  JpegSamples& plane(int index) { return planes_[index]; }

  // Call it when every plane has the blocks of the next row of units.
  void finishUnitRow();

 private:
  std::vector<JpegSamples> planes_;
  bool hasChroma_;
  Size size_;
  int unitHeight_;
  uint8_t* rgba_;
  std::vector<uint8_t> line_;
  int decodedRows_ = 0;
  int writtenRows_ = 0;
};

}  // namespace saccade
