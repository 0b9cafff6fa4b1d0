#include "support/networks.h"
#include "support/random.h"

namespace saccade::engine {
namespace {

// A head's output as one list of fields for each candidate.
using Candidates = std::vector<std::vector<float>>;

class Gates : public testing::Test {
 protected:
  void load(const Head& head) {
    isRows_ = head.rows > 0;
    model_ = head.model();
    network_ = planned(model_, {1, 3, 44, 60}, pool_);
  }

  Network& network() { return *network_; }
  [[nodiscard]] int scoreCount() const { return isRows_ ? 1 : Head::kClasses; }

  Candidates run(int seed, float floor, int count) {
    const std::vector<float> values = runOnNoise(*network_, seed, floor, count);
    const size_t fields = isRows_ ? 6 : 4 + Head::kClasses;
    Candidates candidates(values.size() / fields);
    for (size_t i = 0; i < values.size(); ++i)
      candidates[isRows_ ? i / fields : i % candidates.size()].push_back(values[i]);
    return candidates;
  }

  [[nodiscard]] float bestScore(const std::vector<float>& fields) const {
    return std::ranges::max(std::span(fields).subspan(4, scoreCount()));
  }

  // A floor that lets `count` candidates pass.
  [[nodiscard]] float floorFor(const Candidates& candidates, int count) const {
    std::vector<float> scores;
    for (const auto& fields : candidates) scores.push_back(bestScore(fields));
    std::ranges::sort(scores, std::greater());
    return scores[count];
  }

  // Compares with the plain path, and returns how many boxes were left out.
  int skippedBoxes(int seed, const Candidates& plain, float floor) {
    const Candidates gated = run(seed, floor, scoreCount());
    int skipped = 0;
    for (size_t i = 0; i < plain.size(); ++i) {
      EXPECT_TRUE(areClose(std::span(gated[i]).subspan(4), std::span(plain[i]).subspan(4), 0));
      const auto isSame = areClose(gated[i], plain[i], 1e-5);
      EXPECT_TRUE(bestScore(plain[i]) <= floor || isSame) << isSame.message();
      skipped += isSame ? 0 : 1;
    }
    return skipped;
  }

  void expectShortcutChangesNoAnswer(const Head& head) {
    load(head);
    for (const int passing : {0, 1, 4, 25}) {
      const Candidates plain = run(passing, 0, scoreCount());
      run(99, 0, scoreCount());  // leaves other values in the arena
      EXPECT_GT(skippedBoxes(passing, plain, floorFor(plain, passing)), 0);
    }
    EXPECT_EQ(skippedBoxes(7, run(7, 0, scoreCount()), 0.001F), 0);
  }

 private:
  ThreadPool pool_;
  onnx::Model model_;
  std::unique_ptr<Network> network_;
  bool isRows_ = false;
};

TEST_F(Gates, SkipBoxesOfAGridHead) { expectShortcutChangesNoAnswer({}); }

TEST_F(Gates, SkipBoxesOfAHeadThatJoinsEachLevelFirst) {
  expectShortcutChangesNoAnswer({.joinsEachLevelFirst = true});
}

TEST_F(Gates, SkipBoxesOfAnEndToEndHead) { expectShortcutChangesNoAnswer({.rows = 60}); }

TEST_F(Gates, FollowTheThresholdOfAGraphThatSelectsItself) {
  load({});
  const Candidates plain = run(1, 0, scoreCount());
  const float threshold = floorFor(plain, 4);
  std::vector<float> expected;
  for (const auto& fields : plain) {
    if (bestScore(fields) > threshold) expected.insert(expected.end(), fields.begin(), fields.begin() + 4);
  }
  load({.threshold = threshold});
  runOnNoise(network(), 99);
  EXPECT_TRUE(areClose(runOnNoise(network(), 1), expected, 1e-5));
  const auto isGated = [](const LayerTime& step) { return step.kernel.find("gated") != std::string::npos; };
  EXPECT_EQ(std::ranges::count_if(network().profile(), isGated), 6);
}

TEST_F(Gates, StayOpenWhereAnchorsMix) {
  load({.mixesAnchors = true});
  const Candidates plain = run(1, 0, scoreCount());
  EXPECT_EQ(run(1, floorFor(plain, 2), scoreCount()), plain);
}

TEST_F(Gates, StayOpenWhereTheCallerReadsOtherScores) {
  load({});
  const Candidates plain = run(1, 0, scoreCount());
  EXPECT_EQ(run(1, floorFor(plain, 2), scoreCount() + 1), plain);
}

}  // namespace
}  // namespace saccade::engine
