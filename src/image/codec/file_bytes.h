#pragma once

#include <string_view>

#include "base/tensor.h"

namespace saccade {

// Reads a file's fields. Whatever lies past its end reads as zero. Offsets are 64 bits even in wasm, so that
// adding a length from the file to one cannot wrap around.
class FileBytes {
 public:
  explicit FileBytes(Bytes bytes) : bytes_(bytes) {}

  [[nodiscard]] Bytes bytes() const { return bytes_; }
  [[nodiscard]] uint64_t size() const { return bytes_.size(); }
  [[nodiscard]] uint8_t operator[](uint64_t offset) const { return offset < size() ? bytes_[offset] : 0; }

  [[nodiscard]] uint32_t big(uint64_t offset, int length) const;
  [[nodiscard]] uint32_t little(uint64_t offset, int length) const;
  [[nodiscard]] bool has(uint64_t offset, std::string_view text) const;
  // The offset of the next such byte, or size().
  [[nodiscard]] uint64_t find(uint8_t byte, uint64_t from) const;
  [[nodiscard]] FileBytes slice(uint64_t offset, uint64_t length) const;
  [[nodiscard]] FileBytes from(uint64_t offset) const { return slice(offset, size()); }

 private:
  Bytes bytes_;
};

}  // namespace saccade
