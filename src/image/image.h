#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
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

// 8-bit RGB or RGBA pixels that someone else owns. Resizing and preprocessing read only the colours.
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
  // limit. A fourth channel is alpha, by which the colours have not been multiplied.
  std::span<uint8_t> reset(Size size, int channels);

  // Takes raw pixels, of which `copy(offset, part)` gives each part in turn. A fourth channel that is 0
  // throughout is the padding of RGBX, and no alpha.
  void assign(Size size, int channels, const std::function<void(size_t, std::span<uint8_t>)>& copy);

  // Decodes a file by its content, upright, with OpenCV's colours and any alpha. Throws an ImageLoad error
  // that names the format and the cause; its code is "image-format-unsupported" where another decoder might
  // succeed.
  void decode(Bytes file);

  // Applies an EXIF orientation, for pixels that another decoder gave as they are stored.
  void turnUpright(int orientation);

  // For a picture of four channels.
  void swapRedAndBlue();

  // Makes the picture count as opaque, whatever its fourth channel holds.
  void ignoreAlpha() { hasAlpha_ = false; }
  // An opaque picture is searched only once.
  bool isOpaque();
  // Whether the colours could have been multiplied by alpha: some pixel is not opaque, and no colour is above
  // its alpha.
  bool mayBePremultiplied();
  // Makes the picture opaque, with the pixels of Pillow's alpha_composite.
  void blendOntoWhite();
  // Gives each fully transparent pixel the colour of the nearest one that shows, so that a filter smears no
  // hidden colour into the edges.
  void bleedColours();

  [[nodiscard]] ImageView view() const { return view_; }

 private:
  [[nodiscard]] std::span<uint8_t> bytes() { return {buffer_.get(), view_.stride * view_.size.height}; }

  std::unique_ptr<uint8_t[]> buffer_;
  size_t capacity_ = 0;
  ImageView view_;
  bool hasAlpha_ = false;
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
