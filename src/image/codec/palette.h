#pragma once

#include <array>
#include <cstring>

#include "image/codec/file_bytes.h"

namespace saccade {

// Up to 256 colours. An index past those that the file gives is black.
class Palette {
 public:
  // Red, green and blue, or with `bgr` the reverse, start every `step` bytes.
  explicit Palette(FileBytes entries, int step = 3, bool bgr = false) {
    for (int index = 0; index < 256; ++index) {
      for (int c = 0; c < 3; ++c) colours_[index][c] = entries[index * step + (bgr ? 2 - c : c)];
    }
  }

  void paint(uint8_t* rgb, uint8_t index) const { std::memcpy(rgb, colours_[index].data(), 3); }

  void fill(std::span<uint8_t> rgb, uint8_t index) const {
    for (size_t i = 0; i < rgb.size(); i += 3) paint(&rgb[i], index);
  }

 private:
  std::array<std::array<uint8_t, 3>, 256> colours_{};
};

// Value `x` of a row of 1, 2, 4 or 8 bits each, highest bits first.
inline uint8_t packedValue(const uint8_t* row, int x, int bits) {
  const unsigned at = x * bits;
  return row[at / 8] >> (8 - bits - at % 8) & ((1 << bits) - 1);
}

}  // namespace saccade
