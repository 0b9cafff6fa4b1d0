#include "image/image.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "base/lane_operations.h"
#include "base/limits.h"

namespace saccade {
namespace {

// Packs `count` pixels that lie `step` bytes apart.
template <int Channels>
void gather(const uint8_t* in, ptrdiff_t step, int count, uint8_t* out) {
  for (int x = 0; x < count; ++x) std::memcpy(out + x * Channels, in + x * step, Channels);
}

}  // namespace

Size checkedImageSize(int64_t width, int64_t height) {
  if (width <= 0 || height <= 0) {
    fail(ErrorKind::ImageLoad, "image-empty",
         {"The image is ", width, "x", height, ", so it has no pixels."});
  }
  if (width > limits::kImagePixels / height) {
    fail(ErrorKind::ImageLoad, "image-too-large",
         {"The image is ", width, "x", height, ", past the limit of ", limits::kImagePixels / 1'000'000,
          " megapixels. Scale it down first."});
  }
  if (std::max(width, height) > limits::kImageSide) {
    fail(ErrorKind::ImageLoad, "image-too-large",
         {"The image is ", width, "x", height, ", past the limit of ", limits::kImageSide,
          " pixels to a side. Crop it first."});
  }
  return {static_cast<int>(width), static_cast<int>(height)};
}

std::span<uint8_t> Image::reset(Size size, int channels) {
  checkedImageSize(size.width, size.height);
  const size_t stride = static_cast<size_t>(size.width) * channels;
  const size_t bytes = stride * size.height;
  if (bytes > capacity_) {
    *this = {};
    buffer_ = std::make_unique_for_overwrite<uint8_t[]>(bytes);
    capacity_ = bytes;
  }
  view_ = {buffer_.get(), size, channels, stride};
  hasAlpha_ = channels == 4;
  return {buffer_.get(), bytes};
}

void Image::swapRedAndBlue() {
  uint8_t* pixels = buffer_.get();
  for (size_t i = 0, count = view_.stride / 4 * view_.size.height; i < count; ++i) {
    const auto pixel = lanes::load<uint32_t>(pixels + 4 * i);
    lanes::store(pixels + 4 * i, (pixel & 0xff00ff00) | (pixel >> 16 & 0xff) | (pixel & 0xff) << 16);
  }
}

void Image::turnUpright(int orientation) {
  if (orientation == 1) return;
  const int channels = isOpaque() ? 3 : 4;
  const Image stored = std::exchange(*this, {});
  const ImageView from = stored.view();
  const bool transposed = orientation >= 5;
  const bool fromRight = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool fromBottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;

  const uint8_t* origin =
      from.row(fromBottom ? from.size.height - 1 : 0) + (fromRight ? from.stride - from.channels : 0);
  ptrdiff_t across = fromRight ? -from.channels : from.channels;
  ptrdiff_t down = static_cast<ptrdiff_t>(from.stride) * (fromBottom ? -1 : 1);
  Size size = from.size;
  if (transposed) {
    std::swap(across, down);
    std::swap(size.width, size.height);
  }

  uint8_t* pixels = reset(size, channels).data();
  // In strips, so that a transposition finds the source's lines in the cache.
  constexpr int kStrip = 64;
  for (int left = 0; left < size.width; left += kStrip) {
    const int count = std::min(kStrip, size.width - left);
    for (int y = 0; y < size.height; ++y) {
      const uint8_t* in = origin + y * down + left * across;
      uint8_t* out = pixels + y * view_.stride + left * channels;
      (channels == 3 ? gather<3> : gather<4>)(in, across, count, out);
    }
  }
}

}  // namespace saccade
