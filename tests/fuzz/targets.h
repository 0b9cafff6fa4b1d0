#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/tensor.h"

// What libFuzzer and the seeded pass in tests/cpp both run. A target may return or throw one of our own
// Errors. Anything else is a find.
namespace saccade::fuzz {

using Seeds = std::vector<std::string>;

struct Target {
  std::string_view name;
  void (*run)(Bytes input);
  Seeds (*seeds)();

  // Whether the input went all the way through.
  [[nodiscard]] bool accepts(Bytes input) const {
    try {
      run(input);
    } catch (const Error&) {
      return false;
    }
    return true;
  }
};

extern const Target kOnnx, kGraph, kTflite, kTfliteGraph, kLiteral, kSidecar, kImage, kFusion;
inline const std::vector kTargets{&kOnnx,    &kGraph,   &kTflite, &kTfliteGraph,
                                  &kLiteral, &kSidecar, &kImage,  &kFusion};

inline void check(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

inline Bytes bytesOf(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

inline std::string_view textOf(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace saccade::fuzz
