#pragma once

#include "model/families/family.h"

namespace saccade {

// What the file and the caller say of the image input. The size is empty where neither gives one.
// Throws a ModelLoad error for an input that is no image.
InputSpec readInput(const Evidence& evidence);

// Throws a ModelLoad error unless the input has a size, within the limit.
void checkInputSize(const InputSpec& input);

}  // namespace saccade
