#pragma once

// A private copy of stb_image for the file that includes this, after choosing its format with STBI_ONLY_*.

#include <cstdlib>
#include <new>
#include <string_view>
#include <utility>

#include "image/codec/failure.h"

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#define STBI_NO_SIMD
#define STBI_ASSERT(condition) ((void)0)
// Zeroed, so that no file can show what an earlier picture left in memory.
#define STBI_MALLOC(size) std::calloc(size, 1)
#define STBI_REALLOC std::realloc
#define STBI_FREE std::free
#include <stb_image.h>

namespace saccade {

static void checkStb(bool succeeded, const char* format) {
  if (succeeded) return;
  const char* reason = std::exchange(stbi__g_failure_reason, nullptr);
  if (reason != nullptr && std::string_view(reason) == "outofmem") throw std::bad_alloc();
  failDamaged(format, reason != nullptr ? reason : "bad data");
}

}  // namespace saccade
