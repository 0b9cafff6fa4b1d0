#include "decode/class_scores.h"

#include <algorithm>
#include <cmath>

#include "decode/nms.h"
#include "decode/outputs.h"

namespace saccade {

float sigmoid(float logit) { return 1 / (1 + std::exp(-logit)); }

std::vector<ClassScore> bestClasses(std::span<const float> scores, ScoreActivation activation, int count) {
  if (scores.empty()) failOutputShape({0});
  std::vector<Candidate> ranked(scores.size());
  for (size_t id = 0; id < scores.size(); ++id)
    ranked[id] = {requireFinite(scores[id]), static_cast<int32_t>(id)};
  keepBest(ranked, std::max(count, 1));

  const float highest = ranked[0].score;
  double total = 0;
  if (activation == ScoreActivation::Softmax) {
    for (const float score : scores) total += std::exp(score - highest);
  }
  std::vector<ClassScore> best;
  for (const Candidate& entry : ranked) {
    float confidence = entry.score;
    if (activation == ScoreActivation::Sigmoid) confidence = sigmoid(entry.score);
    if (activation == ScoreActivation::Softmax)
      confidence = static_cast<float>(std::exp(entry.score - highest) / total);
    best.push_back({entry.classId, confidence});
  }
  return best;
}

}  // namespace saccade
