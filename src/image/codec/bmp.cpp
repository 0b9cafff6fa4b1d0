// stb_image is not used for BMP: it gives wrong colours for OS/2 palettes, 16 bits and some masks, and reads
// uninitialised memory for an index past the palette.
#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <optional>

#include "image/codec/failure.h"
#include "image/codec/formats.h"

namespace saccade {
namespace {

enum Compression : uint8_t { kPlain, kRuns8, kRuns4, kMasks };

constexpr uint64_t kFileHeaderBytes = 14;
constexpr int kAlpha = 3;

// Up to 256 colours. An index past those that the file gives is black.
class Palette {
 public:
  // Blue, green and red start every `step` bytes.
  Palette(FileBytes entries, int step) {
    for (int index = 0; index < 256; ++index) {
      for (int c = 0; c < 3; ++c) colours_[index][c] = entries[index * step + 2 - c];
    }
  }

  void paint(uint8_t* rgb, uint8_t index) const { std::memcpy(rgb, colours_[index].data(), 3); }

 private:
  std::array<std::array<uint8_t, 3>, 256> colours_{};
};

// Value `x` of a row of 1, 4 or 8 bits each, highest bits first.
uint8_t packedValue(const uint8_t* row, int x, int bits) {
  const unsigned at = x * bits;
  return row[at / 8] >> (8 - bits - at % 8) & ((1 << bits) - 1);
}

struct Bmp {
  explicit Bmp(FileBytes file) : file(file), headerBytes(file.little(14, 4)), os2(headerBytes == 12) {
    if (file.size() < (os2 ? 26 : 54)) failCutShort("BMP");
    const auto side = [&](int index) -> int64_t {
      return static_cast<int32_t>(os2 ? file.little(18 + 2 * index, 2) : file.little(18 + 4 * index, 4));
    };
    size = checkedImageSize(side(0), std::abs(side(1)));
    topDown = side(1) < 0;
    bits = static_cast<int>(file.little(os2 ? 24 : 28, 2));
    compression = os2 ? 0 : file.little(30, 4);
    data = file.from(file.little(10, 4));
    // As in browsers and Pillow, the fourth byte of a pixel is padding unless the header has a mask for it.
    channels = compression == kMasks && headerBytes >= 56 && mask(kAlpha) != 0 ? 4 : 3;
  }

  [[nodiscard]] bool isSupported() const {
    if (!os2 && headerBytes < 40) return false;
    switch (compression) {
      case kPlain: return bits == 1 || bits == 4 || bits == 8 || bits == 16 || bits == 24 || bits == 32;
      case kRuns8: return bits == 8;
      case kRuns4: return bits == 4;
      case kMasks: return bits == 16 || bits == 32;
      default: return false;
    }
  }
  [[nodiscard]] uint32_t mask(int channel) const { return file.little(54 + 4 * channel, 4); }
  [[nodiscard]] bool hasRuns() const { return compression == kRuns8 || compression == kRuns4; }
  [[nodiscard]] uint64_t rowBits() const { return static_cast<uint64_t>(bits) * size.width; }
  [[nodiscard]] uint64_t rowOffset(int stored) const { return (rowBits() + 31) / 32 * 4 * stored; }
  [[nodiscard]] size_t pixelOffset(int x, int stored) const {
    return (static_cast<size_t>(topDown ? stored : size.height - 1 - stored) * size.width + x) * channels;
  }
  [[nodiscard]] Palette palette() const {
    const int step = os2 ? 3 : 4;
    const uint64_t used = os2 ? 0 : file.little(46, 4);
    return {file.slice(kFileHeaderBytes + headerBytes, (used != 0 ? used : 256) * step), step};
  }

  FileBytes file;
  uint32_t headerBytes;
  bool os2;
  Size size;
  bool topDown = false;
  int bits = 0;
  uint32_t compression = 0;
  int channels = 3;
  FileBytes data = file;
};

// One channel of a pixel of 16 or 32 bits. OpenCV shifts a colour of the first kind up to a byte, and scales
// one of the second.
class Channel {
 public:
  Channel(const Bmp& bmp, int index) {
    const uint32_t usual = bmp.bits == 16 ? 0x7c00 >> 5 * index : 0xff0000 >> 8 * index;
    mask_ = bmp.compression == kMasks ? bmp.mask(index) : usual;
    if (mask_ == 0) failDamaged("BMP", "a colour has no bits");
    shift_ = std::countr_zero(mask_);
    const auto largest = static_cast<float>(mask_ >> shift_);
    scale_ = bmp.bits == 16 ? 256 / (largest + 1) : 255 / largest;
    if (index == kAlpha) scale_ = 255.5F / largest;  // so that the largest value is sure to be opaque
  }

  [[nodiscard]] uint8_t of(uint32_t pixel) const {
    return static_cast<uint8_t>(static_cast<float>((pixel & mask_) >> shift_) * scale_);
  }

 private:
  uint32_t mask_;
  int shift_;
  float scale_;
};

void readRows(const Bmp& bmp, uint8_t* pixels, auto paint) {
  const int step = bmp.channels;
  for (int y = 0; y < bmp.size.height; ++y) {
    const uint8_t* row = bmp.data.bytes().data() + bmp.rowOffset(y);
    uint8_t* rgb = pixels + bmp.pixelOffset(0, y);
    for (int x = 0, width = bmp.size.width; x < width; ++x, rgb += step) paint(rgb, row, x);
  }
}

// Pixels that the runs step over get the palette's first colour.
void readRuns(const Bmp& bmp, std::span<uint8_t> pixels) {
  enum Escape : uint8_t { kEndOfRow, kEndOfPicture, kStep };
  const Palette palette = bmp.palette();
  for (size_t i = 0; i < pixels.size(); i += 3) palette.paint(&pixels[i], 0);
  const auto [width, height] = bmp.size;
  int x = 0;
  int y = 0;
  uint64_t at = 0;
  const auto take = [&](uint64_t count) {
    if (at + count > bmp.data.size()) failCutShort("BMP");
    at += count;
    return bmp.data.bytes().data() + (at - count);
  };
  const auto paint = [&](int count, const uint8_t* indices, int period) {
    // Some encoders code a row's padding too.
    for (int i = 0; i < count && x < width; ++i)
      palette.paint(&pixels[bmp.pixelOffset(x++, y)], packedValue(indices, i % period, bmp.bits));
  };
  while (y < height - 1 || (y < height && x < width)) {
    const uint8_t* code = take(2);
    if (code[0] != 0) {
      paint(code[0], code + 1, 8 / bmp.bits);
    } else if (code[1] == kEndOfPicture) {
      return;
    } else if (code[1] == kEndOfRow) {
      x = 0;
      ++y;
    } else if (code[1] == kStep) {
      const uint8_t* step = take(2);
      x = std::min(x + step[0], width);
      y += step[1];
    } else {
      paint(code[1], take((code[1] * bmp.bits + 15) / 16 * 2), code[1]);
    }
  }
}

}  // namespace

ImageHeader readBmpHeader(FileBytes file) {
  const Bmp bmp(file);
  if (!bmp.isSupported()) return {.format = "bmp", .size = bmp.size, .unsupported = "an unusual kind of BMP"};
  const uint64_t needed = bmp.rowOffset(bmp.size.height - 1) + (bmp.rowBits() + 7) / 8;
  if (!bmp.hasRuns() && needed > bmp.data.size()) failCutShort("BMP");
  return {"bmp", bmp.size};
}

void decodeBmp(FileBytes file, Image& out) {
  const Bmp bmp(file);
  const std::span<uint8_t> pixels = out.reset(bmp.size, bmp.channels);
  if (bmp.hasRuns()) {
    readRuns(bmp, pixels);
  } else if (bmp.bits <= 8) {
    readRows(bmp, pixels.data(),
             [palette = bmp.palette(), bits = bmp.bits](uint8_t* rgb, const uint8_t* row, int x) {
               palette.paint(rgb, packedValue(row, x, bits));
             });
  } else if (bmp.bits == 24) {
    readRows(bmp, pixels.data(), [](uint8_t* rgb, const uint8_t* row, int x) {
      for (int c = 0; c < 3; ++c) rgb[c] = row[3 * x + 2 - c];
    });
  } else {
    const std::array<Channel, 3> colours{{{bmp, 0}, {bmp, 1}, {bmp, 2}}};
    const auto alpha = bmp.channels == 4 ? std::optional(Channel(bmp, kAlpha)) : std::nullopt;
    readRows(bmp, pixels.data(),
             [colours, alpha, bytes = bmp.bits / 8](uint8_t* rgb, const uint8_t* row, int x) {
               uint32_t pixel = 0;
               for (int i = 0; i < bytes; ++i) pixel |= uint32_t{row[bytes * x + i]} << 8 * i;
               for (int c = 0; c < 3; ++c) rgb[c] = colours[c].of(pixel);
               if (alpha) rgb[kAlpha] = alpha->of(pixel);
             });
  }
}

}  // namespace saccade
