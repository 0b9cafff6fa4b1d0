#pragma once

#include <span>
#include <vector>

#include "decode/prediction.h"
#include "model/head_spec.h"

namespace saccade {

float sigmoid(float logit);

// The `count` best classes, best first. Throws an Inference error for scores that are not finite.
std::vector<ClassScore> bestClasses(std::span<const float> scores, ScoreActivation activation, int count);

}  // namespace saccade
