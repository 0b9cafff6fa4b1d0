#pragma once

#include <memory>

#include "engine/plan/plan.h"

namespace saccade::engine {

// Uninitialised floats that start on a cache line.
class AlignedFloats {
 public:
  AlignedFloats() = default;
  explicit AlignedFloats(size_t count)
      : storage_(std::make_unique_for_overwrite<float[]>(count + kCacheLineFloats)) {}

  [[nodiscard]] float* data() const {
    return storage_.get() + -(reinterpret_cast<uintptr_t>(storage_.get()) / sizeof(float)) % kCacheLineFloats;
  }

 private:
  std::unique_ptr<float[]> storage_;
};

}  // namespace saccade::engine
