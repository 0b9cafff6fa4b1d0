#pragma once

#include "engine/kernels/blocks.h"

// The input of an integer convolution, a band of rows at a time: rounded to its codes, with the padding
// around it, and with two or four channels in each 32-bit word.
namespace saccade::engine::kernels {

// The pixels that are multiplied, and then finished, together.
constexpr int kBlockPixels = 20;

// The sizes of a band, which depend on the layer alone: so does the result, where each band has its own
// range.
struct Band {
  Band(const Convolution& convolution, int channelsInWord);

  int channelsInWord;
  int words;  // of one pixel
  bool isFlat;
  int outWidth;
  int outHeight;
  int width;  // with the padding
  int outRows;
  int count;
  uint64_t size;
};

// Fills `codes` with the input of `rows` output rows from `top` on, as codes from `lowest` on. Returns their
// scale, and the code of 0.
Quantization roundBand(const Convolution& convolution, const Band& band, int top, int rows, int lowest,
                       float* codes);

}  // namespace saccade::engine::kernels
