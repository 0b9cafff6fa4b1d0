#include "image/preprocess.h"

#include <algorithm>
#include <cstring>

namespace saccade {
namespace {

Rect partOn(Size canvas, Rect content) {
  const int x = std::max(content.x, 0);
  const int y = std::max(content.y, 0);
  return {x, y, std::min(content.x + content.width, canvas.width) - x,
          std::min(content.y + content.height, canvas.height) - y};
}

}  // namespace

void Preprocessor::run(ImageView image, const Placement& placement, const InputSpec& spec,
                       std::span<uint8_t> tensor) {
  const Size canvas = placement.canvas;
  writer_.start(spec, canvas, tensor);
  if (spec.resize.fit == Fit::Reflect) return writeReflected(image, canvas, spec.channels == 1);

  Rect content = placement.content;
  if (spec.resize.fit == Fit::CropThenResize) {
    image = image.crop(centreSquare(image.size));
    content = {0, 0, canvas.width, canvas.height};
  }
  const Rect shown = partOn(canvas, content);
  const int right = shown.x + shown.width;
  const int bottom = shown.y + shown.height;
  writer_.fill({0, 0, canvas.width, shown.y});
  writer_.fill({0, shown.y, shown.x, shown.height});
  writer_.fill({right, shown.y, canvas.width - right, shown.height});
  writer_.fill({0, bottom, canvas.width, canvas.height - bottom});
  writeResized(image, content, shown, spec);
}

void Preprocessor::writeResized(ImageView image, Rect content, Rect shown, const InputSpec& spec) {
  const Size resized{content.width, content.height};
  const Rect window{shown.x - content.x, shown.y - content.y, shown.width, shown.height};
  const bool grey = spec.channels == 1;
  const Filter filter = spec.resize.filter;
  const auto writeRows = [&](auto& rows, int step) {
    for (int y = 0; y < shown.height; ++y)
      writer_.write(shown.x, shown.y + y, rows.row(y), step, shown.width);
  };

  if (resized == image.size) {
    source_.start(image.crop(window), 0, grey);
    writeRows(source_, image.channels);
  } else if (filter == Filter::OpenCvLinear) {
    linear_.start(image, resized, window, grey);
    writeRows(linear_, 4);
  } else if (filter == Filter::OpenCvLinearFloat) {
    std::array<float, 256> divided{};
    for (int value = 0; value < 256; ++value)
      divided[value] = static_cast<float>(value) / spec.pixels.divisor;
    linear_.start(image, resized, window, grey);
    floats_.resize(static_cast<size_t>(shown.width) * 3);
    for (int y = 0; y < shown.height; ++y) {
      linear_.floatRow(y, divided, floats_);
      writer_.write(shown.x, shown.y + y, floats_);
    }
  } else {
    const FilterKernel kernel =
        filter == Filter::PillowBicubic ? FilterKernel::Bicubic : FilterKernel::Bilinear;
    resampler_.start(image, resized, window, {kernel, WeightPrecision::Pillow}, grey);
    writeRows(resampler_, 4);
  }
}

void Preprocessor::writeReflected(ImageView image, Size canvas, bool grey) {
  const auto [width, height] = image.size;
  const bool mirror = canvas.width < 2 * width && canvas.height < 2 * height && width > 1 && height > 1;
  const auto inside = [&](int index, int length) {
    if (index < length) return index;
    return mirror ? 2 * (length - 1) - index : length - 1;
  };
  source_.start(image, 0, grey);
  pixels_.resize(static_cast<size_t>(canvas.width) * 3);
  for (int y = 0; y < canvas.height; ++y) {
    const uint8_t* row = source_.row(inside(y, height));
    for (int x = 0; x < canvas.width; ++x)
      std::memcpy(&pixels_[x * 3], row + inside(x, width) * image.channels, 3);
    writer_.write(0, y, pixels_.data(), 3, canvas.width);
  }
}

}  // namespace saccade
