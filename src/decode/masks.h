#pragma once

#include <vector>

#include "decode/prediction.h"
#include "image/input_spec.h"
#include "model/head_spec.h"

namespace saccade {

struct MaskRecipe {
  std::vector<float> coefficients;  // one for each prototype
  Rect area;                        // inside the picture, or empty
};

// Instance masks at the picture's resolution, from prototypes that cover the canvas, with the whole picture
// on it. A pixel is set where the prototypes, mixed by the coefficients and resized bilinearly, are positive.
// Where the picture's edges fall inside cells, those are first divided in two or four, bilinearly too.
std::vector<Mask> paintMasks(const TensorView& prototypes, const MaskPrototypes& layout, int batchIndex,
                             const Placement& placement, std::span<const MaskRecipe> recipes);

}  // namespace saccade
