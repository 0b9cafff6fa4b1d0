#pragma once

#include <stdexcept>
#include <string>

#include "base/text.h"

namespace saccade {

enum class ErrorKind : uint8_t {
#define ERROR_KIND(kind, className) kind,
#include "base/error_kinds.def"
#undef ERROR_KIND
};

// "ModelLoadError", ...
const char* errorClassName(ErrorKind kind);

class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const char* code, const std::string& message)
      : std::runtime_error(message), kind(kind), code(code) {}

  ErrorKind kind;
  const char* code;  // stable, in kebab case, and listed in docs/errors.md
};

// Throws an Error. The message says the cause and the way out.
[[noreturn]] void fail(ErrorKind kind, const char* code, std::initializer_list<TextPart> message);

}  // namespace saccade
