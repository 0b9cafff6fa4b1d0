#include "engine/unsupported.h"

#include "base/limits.h"

namespace saccade::engine {

void refuse(std::initializer_list<TextPart> reason) { throw Unsupported(concat(reason)); }

void require(bool holds, const char* otherwise) {
  if (!holds) refuse({otherwise});
}

void checkFloatCount(uint64_t floats, const char* what) {
  if (floats <= limits::kTensorBytes / sizeof(float)) return;
  fail(ErrorKind::ModelLoad, "model-too-large",
       {what, " of this model would be past the limit of ", limits::kTensorBytes,
        " bytes. Use a smaller model or input size."});
}

}  // namespace saccade::engine
