#pragma once

#include <cstdint>

#include "base/error.h"

namespace saccade::engine {

// The graph holds something that this engine does not fully understand. The message says what.
class Unsupported : public Error {
 public:
  explicit Unsupported(const std::string& reason)
      : Error(ErrorKind::ModelLoad, "engine-unsuitable", reason) {}
};

// Both throw Unsupported.
[[noreturn]] void refuse(std::initializer_list<TextPart> reason);
void require(bool holds, const char* otherwise);

// Throws the Error for a network that needs more than limits::kTensorBytes for `what`.
void checkFloatCount(uint64_t floats, const char* what);

}  // namespace saccade::engine
