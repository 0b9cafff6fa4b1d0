#pragma once

#include <array>

#include "base/tensor.h"
#include "image/image.h"

namespace saccade {

enum class Filter : uint8_t {
  OpenCvLinear,       // cv2.resize with INTER_LINEAR on uint8
  OpenCvLinearFloat,  // the same on float32, with no rounding
  PillowBilinear,     // antialiased
  PillowBicubic,
};

enum class Fit : uint8_t {
  Letterbox,       // scale to fit inside, and fill the rest
  Stretch,         // scale each axis on its own
  ResizeThenCrop,  // short side to floor(canvas / cropFraction), long side truncated, then the centre
  CropThenResize,  // the centre square, then stretch
  Reflect,         // no scaling: top-left, and mirrored (or, if too small, repeated) into the rest
};

// How a picture reaches the model's canvas.
struct ResizeRule {
  Fit fit = Fit::Letterbox;
  Filter filter = Filter::OpenCvLinear;
  bool truncateSides = false;  // Letterbox: else they round, halves to even
  bool centered = true;        // Letterbox: else top-left
  int longSideLimit = 0;       // Letterbox: if set, the long side becomes min(this, canvas)
  int trimToStride = 0;        // Letterbox, Reflect: the canvas shrinks until its padding is below this
  double cropFraction = 1;     // ResizeThenCrop
  uint8_t fill = 114;
};

// How a pixel becomes a number: (value / divisor - mean) / std in float32, then quantised if the type is an
// integer.
struct PixelRule {
  bool bgr = false;
  float divisor = 255;
  std::array<float, 3> mean{0, 0, 0};  // in the tensor's channel order
  std::array<float, 3> std{1, 1, 1};
  bool truncateQuantized = false;  // else round, halves to even; clamped either way
};

enum class AxisOrder : uint8_t { Nchw, Nhwc };

// What a model wants to be fed.
struct InputSpec {
  Size size;
  int channels = 3;  // or 1, for OpenCV's grey
  int batch = 1;
  AxisOrder layout = AxisOrder::Nchw;
  DataType type = DataType::Float32;  // or Float16, Uint8, Int8
  Quantization quantization;
  // The tensor holds float32: the real values of the type's integers, or values never rounded to float16.
  bool writesFloats = false;
  ResizeRule resize;
  PixelRule pixels;
};

// Where a picture lies on the canvas: all that decoding needs to map results onto the picture.
struct Placement {
  Size image;
  Size canvas;
  Rect content;     // the whole resized picture; it reaches outside the canvas where it was cropped
  double gain = 1;  // Letterbox: the scale before the sides were rounded
};

Placement place(Size image, const InputSpec& spec);

// What CropThenResize keeps.
Rect centreSquare(Size image);

}  // namespace saccade
