#include "decode/candidates.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/lane_operations.h"
#include "decode/class_scores.h"
#include "decode/outputs.h"

namespace saccade {
namespace {

using lanes::Flags;
using lanes::Floats;

constexpr int kCocoCategories = 91;

int32_t classOfCocoCategory(int32_t category) {
  constexpr std::array<uint8_t, 11> kUnused{0, 12, 26, 29, 30, 45, 66, 68, 69, 71, 83};
  if (std::ranges::count(kUnused, category) > 0) return kUnusedClass;
  return category -
         static_cast<int32_t>(std::ranges::count_if(kUnused, [=](int id) { return id < category; }));
}

// For each candidate, whether all its scores are at most `floor`, which NaN is not. Nearly all of a head's
// values are read here and nowhere else.
std::vector<int32_t> markQuiet(const Columns& scores, float floor) {
  std::vector<int32_t> quiet(scores.count, -1);
  const auto below = [floor](const float* at)
                         __attribute__((always_inline)) { return lanes::load<Floats>(at) <= floor; };
  size_t done = 0;
  if (scores.candidateStep == 1) {
    // Four classes per pass, so that the flags are not loaded and stored for each.
    done = scores.count - scores.count % lanes::kCount;
    for (size_t first = 0; first < scores.width && done > 0; first += 4) {
      std::array<const float*, 4> rows{};
      for (size_t i = 0; i < 4; ++i)
        rows[i] = scores.values + std::min(first + i, scores.width - 1) * scores.columnStep;
      const auto [a, b, c, d] = rows;
      int32_t* flags = quiet.data();
      for (size_t i = 0; i < done; i += lanes::kCount) {
        const Flags all = (below(a + i) & below(b + i)) & (below(c + i) & below(d + i));
        lanes::store(flags + i, lanes::load<Flags>(flags + i) & all);
      }
    }
  } else if (scores.width >= lanes::kCount) {
    for (; done < scores.count; ++done) {
      const float* row = scores.values + done * scores.candidateStep;
      Flags all = below(row + scores.width - lanes::kCount);
      for (size_t i = 0; i + lanes::kCount <= scores.width; i += lanes::kCount) all &= below(row + i);
      quiet[done] = all[0] & all[1] & all[2] & all[3];
    }
  }
  for (; done < scores.count; ++done) {
    for (size_t column = 0; column < scores.width; ++column)
      quiet[done] &= scores.at(done, column) <= floor ? -1 : 0;
  }
  return quiet;
}

// The first of the highest columns from `first` on.
size_t bestColumn(const Columns& scores, size_t candidate, size_t first) {
  size_t best = first;
  float highest = scores.at(candidate, first);
  for (size_t column = first; column < scores.width; ++column) {
    const float value = scores.at(candidate, column);
    if (value <= highest) continue;
    highest = requireFinite(value);
    best = column;
  }
  return best;
}

int scoreColumns(const HeadSpec& head) {
  if (head.scoreFormat == ScoreFormat::ScoreAndClass) return 2;
  if (head.scoreFormat == ScoreFormat::Objectness) return 1 + head.classCount;
  return head.cocoCategoryIds ? kCocoCategories : head.classCount;
}

}  // namespace

int32_t classIdFrom(float value, int classCount) {
  const float rounded = std::round(requireFinite(value));
  constexpr float kLargestId = 1 << 24;
  if (rounded < 0 || rounded > kLargestId || std::abs(value - rounded) > 0.1F)
    failMisread("a class id", value);
  const auto classId = static_cast<int32_t>(rounded);
  if (classCount > 0 && classId >= classCount) {
    fail(ErrorKind::LabelMap, "label-count-mismatch",
         {"The model gave class ", classId, ", but has only ", classCount,
          " names. Give one name for each class."});
  }
  return classId;
}

bool isWanted(int32_t classId, const DecodeOptions& options) {
  return !options.classes || std::ranges::count(*options.classes, classId) > 0;
}

std::vector<Candidate> findCandidates(const HeadSpec& head, std::span<const TensorView> outputs,
                                      int batchIndex, const DecodeOptions& options) {
  const Columns scores(outputs, head.scores, scoreColumns(head), batchIndex);
  const float threshold = options.confThreshold;
  const bool logits = head.activation == ScoreActivation::Sigmoid;
  const auto probability = [&](size_t candidate, size_t column) {
    const float value = scores.at(candidate, column);
    return logits ? sigmoid(requireFinite(value)) : requireScore(value);
  };
  std::vector<Candidate> candidates;
  const auto offer = [&](size_t candidate, size_t column, float score) {
    const auto id = static_cast<int32_t>(column);
    const int32_t classId = head.cocoCategoryIds ? classOfCocoCategory(id) : id;
    if (score > threshold && (classId == kUnusedClass || isWanted(classId, options))) {
      candidates.push_back({score, classId, static_cast<int32_t>(candidate)});
    }
  };

  // Objectness, or a row's single score, decides on its own whether the rest is worth a look.
  Columns gate = scores;
  if (head.scoreFormat == ScoreFormat::Objectness || head.scoreFormat == ScoreFormat::ScoreAndClass)
    gate.width = 1;
  const float floor = logits ? std::log(threshold / (1 - threshold)) - 0.01F : threshold;
  const std::vector<int32_t> quiet = markQuiet(gate, floor);

  for (size_t i = 0; i < scores.count; ++i) {
    if (quiet[i] != 0) continue;
    switch (head.scoreFormat) {
      case ScoreFormat::BestClass: {
        const size_t best = bestColumn(scores, i, 0);
        offer(i, best, probability(i, best));
        break;
      }
      case ScoreFormat::EveryClass:
        for (size_t column = 0; column < scores.width; ++column) {
          if (!(scores.at(i, column) <= floor)) offer(i, column, probability(i, column));
        }
        break;
      case ScoreFormat::Objectness: {
        const size_t best = bestColumn(scores, i, 1);
        offer(i, best - 1, probability(i, 0) * probability(i, best));
        break;
      }
      case ScoreFormat::ScoreAndClass:
        const float score = probability(i, 0);
        offer(i, classIdFrom(scores.at(i, 1), head.classCount), score);
    }
  }
  return candidates;
}

}  // namespace saccade
