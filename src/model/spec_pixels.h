#pragma once

#include "model/families/family.h"

namespace saccade {

// The values that an 8-bit input can hold, from the lowest to the highest. Empty for any other input, and for
// one without a scale, which takes the pixels as they are.
std::optional<std::array<float, 2>> quantizedRange(const TensorInfo& input);

// Makes the rule give an 8-bit input the pixels' own bytes, counted from its lowest value.
void feedBytes(InputSpec& input);

// For a row's `refine`: takes the normalisation that a TFLite file states, unless the caller gives another.
void useStatedNormalization(const Evidence& evidence, InputSpec& input);

// Puts the caller's options in place of those parts of the family's rule. Throws where the model cannot work
// so.
void applyPixelOptions(const Evidence& evidence, ModelSpec& spec);

}  // namespace saccade
