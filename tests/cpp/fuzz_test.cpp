// A short, seeded pass over the targets that `npm run fuzz` runs at length.
#include <gtest/gtest.h>

#include "fuzz/targets.h"
#include "support/random.h"

namespace saccade::fuzz {
namespace {

std::vector<uint8_t> mutated(const std::string& seed, engine::Random& random) {
  std::string text = seed;
  for (int count = random.between(1, 3); count > 0 && !text.empty(); --count) {
    const auto place = [&] { return random.between(0, static_cast<int>(text.size()) - 1); };
    const int at = place();
    switch (random.between(0, 7)) {
      case 0: text.erase(at, random.between(1, 8)); break;
      case 1: text.insert(at, text.substr(place(), 8)); break;
      case 2: text.replace(at, 4, random.coin() ? "\xff\xff\xff\xff" : "\xff\xff\xff\x7f"); break;
      default: text[at] = static_cast<char>(random.between(0, 255));
    }
  }
  return {text.begin(), text.end()};
}

class Fuzz : public testing::TestWithParam<const Target*> {};

TEST_P(Fuzz, GivesAResultOrANamedError) {
  constexpr int kInputs = 300;
  const Seeds seeds = GetParam()->seeds();
  int accepted = 0;
  engine::forSeeds(kInputs, [&](engine::Random& random) {
    const std::string& seed = seeds[random.between(0, static_cast<int>(seeds.size()) - 1)];
    EXPECT_NO_THROW(accepted += GetParam()->accepts(mutated(seed, random)) ? 1 : 0);
  });
  // A target that refuses everything at the door tests nothing behind it.
  EXPECT_GT(accepted, kInputs / 50);
}

INSTANTIATE_TEST_SUITE_P(, Fuzz, testing::ValuesIn(kTargets),
                         [](const auto& each) { return std::string(each.param->name); });

}  // namespace
}  // namespace saccade::fuzz
