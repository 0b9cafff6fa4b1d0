#include "choices.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <random>

namespace saccade::fuzz {
namespace {

size_t fewElements(const Shape& shape) {
  constexpr double kMostElements = 8192;
  const double count = std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies<double>());
  return static_cast<size_t>(count > 0 ? std::min(count, kMostElements) : 0);
}

}  // namespace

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

Shape Choices::some(size_t count, int low, int high) {
  Shape numbers(count);
  for (int64_t& number : numbers) number = between(low, high);
  return numbers;
}

Shape Choices::mostly(Shape usual) {
  for (int64_t& number : usual) number = mostly(number);
  return usual;
}

Shape Choices::order(int rank) {
  Shape axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  for (int64_t& each : axes) std::swap(each, among(axes));
  return axes;
}

Shape Choices::broadcastTo(const Shape& shape) {
  Shape smaller(shape.begin() + below(shape.size() + 1), shape.end());
  for (int64_t& each : smaller) each = coin() ? each : 1;
  return smaller;
}

std::vector<float> Choices::reals(const Shape& shape) {
  std::vector<float> elements(fewElements(shape));
  for (size_t i = 0; i < elements.size(); ++i)
    elements[i] = static_cast<float>((i * 7 + rest_.size()) % 11) / 8 - 0.3F;
  if (!elements.empty()) elements[0] = real();
  return elements;
}

std::vector<uint8_t> Choices::bytes(const Shape& shape, DataType type) {
  std::vector<uint8_t> elements(fewElements(shape) * typeSize(type));
  const int first = below(256);
  for (size_t i = 0; i < elements.size(); i += typeSize(type))
    elements[i] = static_cast<uint8_t>(first + i * 37);
  return elements;
}

void damageShape(Shape& shape, Choices& choices) {
  if (shape.empty() || choices.below(4) == 3) {
    shape.resize(choices.below(10), 1);
  } else {
    const int64_t size = choices.oddInteger();
    choices.among(shape) = size;
  }
}

int64_t sizeAlong(const Shape& shape, int axis) {
  const auto rank = static_cast<int>(shape.size());
  if (axis < -rank || axis >= rank) return 1;
  return std::clamp<int64_t>(shape[axis < 0 ? axis + rank : axis], 0, INT32_MAX);
}

Seeds noiseSeeds() {
  std::mt19937 bits(1);  // NOLINT(bugprone-random-generator-seed)
  Seeds seeds(200, std::string(400, ' '));
  for (std::string& seed : seeds) std::ranges::generate(seed, [&] { return static_cast<char>(bits()); });
  return seeds;
}

}  // namespace saccade::fuzz
