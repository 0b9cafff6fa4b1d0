#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <span>

#include "support/seeded.h"

namespace saccade::engine {

void forSeeds(int count, auto test) {
  for (int seed = 1; seed <= count; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    test(random);
  }
}

inline testing::AssertionResult areClose(std::span<const float> actual, std::span<const float> expected,
                                         double tolerance) {
  if (actual.size() != expected.size()) return testing::AssertionFailure() << "the sizes differ";
  for (size_t i = 0; i < actual.size(); ++i) {
    if (!(std::abs(actual[i] - expected[i]) <= tolerance * (1 + std::abs(expected[i])))) {
      return testing::AssertionFailure() << "element " << i << " is " << actual[i] << ", not " << expected[i];
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace saccade::engine
