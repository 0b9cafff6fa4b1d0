// Only the first frame is decoded. Its transparent pixels have the file's background colour, as in OpenCV.
#include <memory>
#include <vector>

#include "base/lane_operations.h"
#include "image/codec/formats.h"

#define STBI_ONLY_GIF
#include "image/codec/stb.h"

namespace saccade {
namespace {

constexpr uint64_t kFlags = 10;
constexpr uint64_t kBackground = 11;
constexpr uint64_t kPalette = 13;

uint64_t paletteBytes(uint8_t flags) { return (flags & 0x80) != 0 ? 6U << (flags & 7) : 0; }

}  // namespace

ImageHeader readGifHeader(FileBytes file) {
  if (file.size() < kPalette) failCutShort("GIF");
  const ImageHeader header{"gif", checkedImageSize(file.little(6, 2), file.little(8, 2))};
  for (uint64_t at = kPalette + paletteBytes(file[kFlags]); at < file.size(); ++at) {
    const bool isFrame = file[at] == ',';
    at += isFrame ? 11 + paletteBytes(file[at + 9]) : 2;
    while (file[at] != 0) at += 1 + file[at];
    if (isFrame && at < file.size()) return header;
  }
  failCutShort("GIF");
}

void decodeGif(FileBytes file, Image& out) {
  const uint32_t background =
      file.slice(kPalette, paletteBytes(file[kFlags])).little(3 * file[kBackground], 3);
  // With any other index, stb_image paints the background itself, with red and blue swapped.
  std::vector<uint8_t> copy(file.bytes().begin(), file.bytes().end());
  copy[kBackground] = 0;
  out = {};
  Size size;
  const std::unique_ptr<uint8_t, decltype(&stbi_image_free)> rgba(
      stbi_load_from_memory(copy.data(), static_cast<int>(copy.size()), &size.width, &size.height, nullptr,
                            4),
      stbi_image_free);
  checkStb(rgba != nullptr, "GIF");
  const std::span<uint8_t> pixels = out.reset(size, 4);
  for (size_t at = 0; at < pixels.size(); at += 4) {
    const auto pixel = lanes::load<uint32_t>(rgba.get() + at);
    lanes::store(&pixels[at], pixel >> 24 == 0 ? background : pixel);
  }
}

}  // namespace saccade
