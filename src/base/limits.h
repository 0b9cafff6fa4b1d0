#pragma once

#include <cstdint>

namespace saccade::limits {

#define LIMIT(name, value) constexpr int64_t k##name = value;
#include "base/limits.def"
#undef LIMIT

// Throws the ModelLoad error "The model is past the limit of `limit` `what`."
void checkModel(uint64_t amount, int64_t limit, const char* what);

}  // namespace saccade::limits
