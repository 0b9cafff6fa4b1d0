#include "image/filter_weights.h"

#include <algorithm>
#include <cmath>

#include "base/lane_operations.h"

namespace saccade {
namespace {

constexpr int kPillowBits = 22;

double kernelAt(FilterKernel kernel, double x) {
  x = std::abs(x);
  if (kernel == FilterKernel::Bilinear) return x < 1 ? 1 - x : 0;
  // Keys' cubic with a = -0.5.
  if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
  return x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0;
}

// One output's taps. The order of operations decides the last bit of a weight.
class Taps {
 public:
  Taps(const FilterAxis& axis, int output) : kernel_(axis.filter.kernel) {
    const double scale = static_cast<double>(axis.from) / axis.to;
    const double stretch = std::max(scale, 1.0);
    const double radius = kernel_ == FilterKernel::Bilinear ? stretch : 2 * stretch;
    centre_ = (output + 0.5) * scale;
    step_ = 1 / stretch;
    // NOLINTBEGIN(bugprone-incorrect-roundings): the reference truncates here
    begin = std::max(0, static_cast<int>(centre_ - radius + 0.5));
    end = std::min(axis.from, static_cast<int>(centre_ + radius + 0.5));
    while (end - begin > 1 && raw(begin) == 0) ++begin;
    // NOLINTEND(bugprone-incorrect-roundings)
    while (end - begin > 1 && raw(end - 1) == 0) --end;
    for (int i = begin; i < end; ++i) sum_ += raw(i);
  }

  [[nodiscard]] double weight(int index) const { return index < end ? raw(index) / sum_ : 0; }

  int begin;
  int end;

 private:
  [[nodiscard]] double raw(int index) const { return kernelAt(kernel_, (index - centre_ + 0.5) * step_); }

  FilterKernel kernel_;
  double centre_;
  double step_;
  double sum_ = 0;
};

int torchBits(const FilterAxis& axis) {
  double largest = 0;
  for (int output = 0; output < axis.to; ++output) {
    const Taps taps(axis, output);
    for (int i = taps.begin; i < taps.end; ++i) largest = std::max(largest, taps.weight(i));
  }
  int bits = 0;
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): the reference truncates here
  while (bits < kPillowBits && static_cast<int>(0.5 + largest * (2 << bits)) <= INT16_MAX) ++bits;
  return bits;
}

}  // namespace

void FilterWeights::compute(const FilterAxis& axis) {
  if (axis == axis_) return;
  axis_ = {};
  split = axis.filter.precision == WeightPrecision::Pillow;
  bits = split ? kPillowBits : torchBits(axis);
  pairs = 1;
  starts.resize(axis.count);
  for (int i = 0; i < axis.count; ++i) {
    const Taps taps(axis, axis.first + i);
    starts[i] = taps.begin;
    pairs = std::max(pairs, (taps.end - taps.begin + 1) / 2);
  }

  words.resize(static_cast<size_t>(axis.count) * pairs * (split ? 2 : 1));
  int32_t* word = words.data();
  for (int i = 0; i < axis.count; ++i) {
    const Taps taps(axis, axis.first + i);
    const auto fixed = [&](int index) {
      const double scaled = taps.weight(index) * (1 << bits);
      return static_cast<int>(scaled + std::copysign(0.5, scaled));
    };
    for (int index = taps.begin; index < taps.begin + 2 * pairs; index += 2) {
      const int a = fixed(index);
      const int b = fixed(index + 1);
      constexpr int kLow = (1 << kLowBits) - 1;
      if (split) *word++ = lanes::weightPair(a >> kLowBits, b >> kLowBits);
      *word++ = split ? lanes::weightPair(a & kLow, b & kLow) : lanes::weightPair(a, b);
    }
  }
  axis_ = axis;
}

}  // namespace saccade
