#pragma once

#include <random>
#include <vector>

namespace saccade::engine {

class Random {
 public:
  explicit Random(int seed) : bits_(seed) {}

  int between(int low, int high) { return low + static_cast<int>(bits_() % (high - low + 1)); }
  bool coin() { return between(0, 1) == 1; }
  float real() { return static_cast<float>(between(-10'000, 10'000)) / 10'000; }

  std::vector<float> reals(size_t count, float scale = 1) {
    std::vector<float> values(count);
    for (float& value : values) value = real() * scale;
    return values;
  }

 private:
  std::mt19937 bits_;
};

}  // namespace saccade::engine
