#pragma once

#include <array>

#include "base/tensor.h"
#include "image/simd.h"

namespace saccade {

// The checksum of a PNG's chunks, eight bytes at a time.
class Crc32 {
 public:
  Crc32() {
    for (uint32_t byte = 0; byte < 256; ++byte) {
      uint32_t rest = byte;
      for (auto& table : tables_) {
        for (int bit = 0; bit < 8; ++bit) rest = rest >> 1 ^ (rest & 1) * kPolynomial;
        table[byte] = rest;
      }
    }
  }

  [[nodiscard]] uint32_t of(Bytes bytes) const {
    uint32_t rest = ~0U;
    for (; bytes.size() >= 8; bytes = bytes.subspan(8)) {
      const uint64_t word = lanes::load<uint64_t>(bytes.data()) ^ rest;
      rest = 0;
      for (int i = 0; i < 8; ++i) rest ^= tables_[i][word >> (56 - 8 * i) & 0xff];
    }
    for (const uint8_t byte : bytes) rest = rest >> 8 ^ tables_[0][(rest ^ byte) & 0xff];
    return ~rest;
  }

 private:
  static constexpr uint32_t kPolynomial = 0xedb88320;

  std::array<std::array<uint32_t, 256>, 8> tables_{};  // what a byte leaves, by how many bytes follow it
};

}  // namespace saccade
