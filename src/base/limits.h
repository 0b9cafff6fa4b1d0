#pragma once

#include <cstdint>

// What the package refuses to work on. docs/errors.md lists these for users.
namespace saccade::limits {

constexpr int64_t kImagePixels = 150'000'000;
constexpr int64_t kImageSide = 1'000'000;
constexpr int64_t kModelBytes = int64_t{1} << 30;
constexpr int64_t kWeightFiles = 4096;
constexpr int64_t kGraphNodes = 200'000;
constexpr int64_t kGraphParts = 12 * kGraphNodes;  // connections, attributes, tensors, axes and the like
constexpr int64_t kModelPorts = 1024;              // inputs, outputs, or operator sets
constexpr int64_t kTensorAxes = 64;
constexpr int kNesting = 32;
constexpr int64_t kMetadataBytes = int64_t{16} << 20;
constexpr int64_t kMetadataValues = 1 << 20;
constexpr int64_t kClasses = 200'000;
constexpr int64_t kTensorBytes = int64_t{1}
                                 << 30;  // one tensor as float32, and all that the builtin engine plans

// Throws the ModelLoad error "The model is past the limit of `limit` `what`."
void checkModel(uint64_t amount, int64_t limit, const char* what);

}  // namespace saccade::limits
