#pragma once

#include <cstdint>
#include <vector>

namespace saccade {

enum class FilterKernel : uint8_t { Bilinear, Bicubic };

// How many fraction bits a filter's integer weights keep.
enum class WeightPrecision : uint8_t {
  Pillow,  // 22
  Torch,   // as many as let the axis's largest weight fit 16 bits
};

struct Antialiasing {
  FilterKernel kernel = FilterKernel::Bilinear;
  WeightPrecision precision = WeightPrecision::Pillow;

  bool operator==(const Antialiasing&) const = default;
};

// The antialiasing filter along one axis: outputs `first` to `first + count` of a resize `from` -> `to`.
struct FilterAxis {
  Antialiasing filter;
  int from = 0;
  int to = 0;
  int first = 0;
  int count = 0;

  bool operator==(const FilterAxis&) const = default;
};

// Integer weights, packed two to a word for a 16-bit dot product. Every output has the same number of them,
// filled up with zeros, which may reach past the source's end.
class FilterWeights {
 public:
  // A weight too wide for 16 bits is (high << kLowBits) + low.
  static constexpr int kLowBits = 11;

  // Does nothing if the axis is that of the last call.
  void compute(const FilterAxis& axis);

  int bits = 0;                 // after the binary point
  int pairs = 0;                // for each output
  bool split = false;           // whether each pair is two words, high then low
  std::vector<int32_t> starts;  // each output's first source index
  std::vector<int32_t> words;

  [[nodiscard]] const int32_t* wordsOf(int output) const {
    return words.data() + static_cast<std::size_t>(output) * pairs * (split ? 2 : 1);
  }

 private:
  FilterAxis axis_;
};

}  // namespace saccade
