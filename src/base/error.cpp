#include "base/error.h"

#include <array>

namespace saccade {

const char* errorClassName(ErrorKind kind) {
  static constexpr std::array kNames{
#define ERROR_KIND(kind, className) className,
#include "base/error_kinds.def"
#undef ERROR_KIND
  };
  return kNames[static_cast<size_t>(kind)];
}

void fail(ErrorKind kind, const char* code, std::initializer_list<TextPart> message) {
  throw Error(kind, code, concat(message));
}

}  // namespace saccade
