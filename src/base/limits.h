#pragma once

#include <cstdint>

// What the package refuses to work on. docs/errors.md lists these for users.
namespace saccade::limits {

constexpr int64_t kImagePixels = 150'000'000;
constexpr int64_t kImageSide = 1'000'000;
constexpr int64_t kModelBytes = int64_t{1} << 30;
constexpr int64_t kGraphNodes = 200'000;
constexpr int kNesting = 32;
constexpr int64_t kMetadataBytes = int64_t{16} << 20;
constexpr int64_t kTensorBytes = int64_t{1} << 30;  // one tensor, and the builtin engine's whole arena

}  // namespace saccade::limits
