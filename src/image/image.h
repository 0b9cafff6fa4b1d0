#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "base/tensor.h"

namespace saccade {

struct Size {
  int width = 0;
  int height = 0;

  bool operator==(const Size&) const = default;
};

struct Rect {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  bool operator==(const Rect&) const = default;
};

// 8-bit RGB or RGBA pixels that someone else owns. Alpha is never read.
struct ImageView {
  const uint8_t* pixels = nullptr;
  Size size;
  int channels = 3;
  size_t stride = 0;  // bytes from one row to the next

  [[nodiscard]] const uint8_t* row(int y) const { return pixels + static_cast<size_t>(y) * stride; }
  [[nodiscard]] ImageView crop(Rect area) const {
    return {
        row(area.y) + static_cast<size_t>(area.x) * channels, {area.width, area.height}, channels, stride};
  }
};

// Tightly packed pixels in a buffer that is reused from one picture to the next.
class Image {
 public:
  // Makes room, uninitialised, and returns it. Throws an ImageLoad error for an empty size or one past the
  // limit.
  std::span<uint8_t> reset(Size size, int channels);

  // Decodes a file by its content, upright, with OpenCV's colours. Throws an ImageLoad error that names the
  // format and the cause; its code is "image-format-unsupported" where another decoder might succeed.
  void decode(Bytes file);

  // Applies an EXIF orientation, for pixels that another decoder gave as they are stored.
  void turnUpright(int orientation);

  // These two are for pictures of four channels.
  [[nodiscard]] bool isOpaque() const;
  void swapRedAndBlue();

  [[nodiscard]] ImageView view() const { return view_; }

 private:
  std::unique_ptr<uint8_t[]> buffer_;
  size_t capacity_ = 0;
  ImageView view_;
};

// What a file's header says, without decoding it.
struct ImageHeader {
  const char* format = "";  // "jpeg", "png", "gif", "bmp", "webp", "avif", "heic", "tiff", ...; "" if unknown
  Size size;                // upright; empty where the format does not show it readily
  int orientation = 1;      // EXIF's, 1 to 8
  // What Image::decode lacks for this file, as in "a 12-bit JPEG"; null if nothing.
  const char* unsupported = nullptr;
};

// Throws an ImageLoad error for an empty size, or one past the limits.
Size checkedImageSize(int64_t width, int64_t height);

// Throws an ImageLoad error for a size past the limit, and for a file that is visibly cut short.
ImageHeader readImageHeader(Bytes file);

}  // namespace saccade
