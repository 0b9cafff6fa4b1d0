#pragma once

#include <vector>

#include "decode/prediction.h"
#include "model/head_spec.h"

namespace saccade {

struct MaskRecipe {
  std::vector<float> coefficients;  // one for each prototype
  Rect area;                        // inside the picture, or empty
};

// Instance masks at the picture's resolution, from prototypes that cover its centred letterbox. A pixel is
// set where the prototypes, mixed by the coefficients and resized bilinearly, are positive.
std::vector<Mask> paintMasks(const TensorView& prototypes, const MaskPrototypes& layout, int batchIndex,
                             Size image, std::span<const MaskRecipe> recipes);

}  // namespace saccade
