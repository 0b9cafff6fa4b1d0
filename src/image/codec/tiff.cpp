#include <algorithm>

#include "image/codec/formats.h"

namespace saccade {
namespace {

enum Tag : uint16_t { kWidth = 0x100, kHeight = 0x101, kOrientation = 0x112 };

// A number in the first directory; 0 if it is not there.
uint32_t valueOf(FileBytes tiff, Tag tag) {
  constexpr uint32_t kLong = 4;
  const bool little = tiff.has(0, "II");
  const auto read = [&](uint64_t offset, int length) {
    return little ? tiff.little(offset, length) : tiff.big(offset, length);
  };
  if (read(2, 2) != 42) return 0;
  const uint64_t directory = read(4, 4);
  const uint64_t end = std::min(tiff.size(), directory + 2 + 12 * read(directory, 2));
  for (uint64_t entry = directory + 2; entry < end; entry += 12) {
    if (read(entry, 2) == tag) return read(entry + 8, read(entry + 2, 2) == kLong ? 4 : 2);
  }
  return 0;
}

}  // namespace

int exifOrientation(FileBytes block) {
  const uint32_t orientation = valueOf(block.from(block.has(0, "Exif") ? 6 : 0), kOrientation);
  return orientation >= 1 && orientation <= 8 ? static_cast<int>(orientation) : 1;
}

ImageHeader readTiffHeader(FileBytes file) {
  ImageHeader header{.format = "tiff", .unsupported = "a TIFF"};
  if (const uint32_t width = valueOf(file, kWidth))
    header.size = checkedImageSize(width, valueOf(file, kHeight));
  return header;
}

}  // namespace saccade
