#pragma once

#include <vector>

#include "image/codec/file_bytes.h"
#include "image/image.h"

namespace saccade {

struct JpegPlane {
  uint8_t id = 0;
  uint8_t quantizer = 0;
  Size unit;    // its 8x8 blocks in one unit of the frame
  Size step;    // how many pixels one sample covers
  Size size;    // in samples
  Size blocks;  // with those that fill up the last units
};

// How a picture is cut into planes of samples, and into the units in which their blocks take turns.
struct JpegFrame {
  JpegFrame() = default;
  explicit JpegFrame(FileBytes segment);

  Size size;
  Size units;
  int unitHeight = 0;             // in pixels
  std::vector<JpegPlane> planes;  // one, three or four
};

}  // namespace saccade
