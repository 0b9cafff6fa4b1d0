#include "choices.h"

#include <algorithm>
#include <limits>
#include <random>

namespace saccade::fuzz {

int Choices::below(size_t count) {
  if (spent()) return 0;
  const uint8_t byte = rest_.front();
  rest_ = rest_.subspan(1);
  return static_cast<int>(byte % count);
}

std::string Choices::word(std::string_view words) {
  for (int skipped = below(std::ranges::count(words, ' ') + 1); skipped > 0; --skipped)
    words.remove_prefix(words.find(' ') + 1);
  return std::string(words.substr(0, words.find(' ')));
}

int64_t Choices::oddInteger() {
  const uint64_t power = uint64_t{1} << pick({0, 1, 2, 3, 8, 12, 16, 24, 27, 28, 30, 31, 32, 53, 62, 63});
  const uint64_t near = power + below(3) - 1;
  return static_cast<int64_t>(below(4) == 3 ? -near : near);
}

float Choices::oddReal() {
  using Limits = std::numeric_limits<float>;
  const float size = pick({0.F, 0.5F, 1.F, 3.F, 1e5F, 3e9F, 1e20F, 1e-20F, Limits::denorm_min(),
                           Limits::max(), Limits::infinity(), Limits::quiet_NaN()});
  return coin() ? -size : size;
}

Seeds noiseSeeds() {
  std::mt19937 bits(1);  // NOLINT(bugprone-random-generator-seed)
  Seeds seeds(200, std::string(400, ' '));
  for (std::string& seed : seeds) std::ranges::generate(seed, [&] { return static_cast<char>(bits()); });
  return seeds;
}

}  // namespace saccade::fuzz
