#include "base/limits.h"

#include "base/error.h"

namespace saccade::limits {

void checkModel(uint64_t amount, int64_t limit, const char* what) {
  if (amount <= static_cast<uint64_t>(limit)) return;
  fail(ErrorKind::ModelLoad, "model-too-large", {"The model is past the limit of ", limit, " ", what, "."});
}

}  // namespace saccade::limits
