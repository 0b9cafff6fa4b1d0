#pragma once

#include "base/error.h"

namespace saccade {

[[noreturn]] inline void failCutShort(const char* format) {
  fail(ErrorKind::ImageLoad, "image-truncated",
       {"The ", format, " file is cut short. Download or save it again."});
}

[[noreturn]] inline void failDamaged(const char* format, const char* reason) {
  fail(ErrorKind::ImageLoad, "image-corrupt",
       {"The ", format, " file is damaged (", reason, "). Download or save it again."});
}

}  // namespace saccade
