#pragma once

#include "model/families/evidence.h"

namespace saccade {

// The class names in the file's metadata.
Labels fileLabels(const Evidence& evidence);

// Gives each of the spec's classes a name. Throws a LabelMap error where the names do not fit the head.
void nameClasses(const Evidence& evidence, ModelSpec& spec);

}  // namespace saccade
