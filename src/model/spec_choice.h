#pragma once

#include "model/families/family.h"

namespace saccade {

// Tries each row of the family table on a file, and returns the spec of the one that explains it. `family` is
// the name that the caller or the metadata gave, if any. Throws a ModelLoad error where none does, or
// several.
ModelSpec chooseFamily(const Evidence& evidence, std::string_view family);

// Whether a model of one task can serve the class of another: boxes can be had without masks or keypoints.
bool serves(Task model, std::optional<Task> wanted);

}  // namespace saccade
