#pragma once

#include <initializer_list>
#include <string_view>

#include "targets.h"

namespace saccade::fuzz {

// Turns a fuzzer's bytes into decisions. Once they run out, each decision is the first and plainest.
class Choices {
 public:
  explicit Choices(Bytes bytes) : rest_(bytes) {}

  [[nodiscard]] bool spent() const { return rest_.empty(); }

  int below(size_t count);  // of at most 256
  int between(int low, int high) { return low + below(high - low + 1); }
  bool coin() { return below(2) == 1; }
  bool rarely() { return below(32) == 31; }

  template <class Item>
  Item pick(std::initializer_list<Item> items) {
    return items.begin()[below(items.size())];
  }
  auto& among(auto& items) { return items[below(items.size())]; }
  std::string word(std::string_view words);  // one of those between the spaces

  // Near zero, or near a power of two at which arithmetic overflows.
  int64_t oddInteger();
  float oddReal();
  int64_t mostly(int64_t usual) { return rarely() ? oddInteger() : usual; }
  float real() { return rarely() ? oddReal() : static_cast<float>(between(1, 32)) / 8; }

  Shape some(size_t count, int low, int high);
  Shape mostly(Shape usual);
  Shape order(int rank);
  Shape broadcastTo(const Shape& shape);  // a shape that can be
  // A constant's elements. A large one gets too few.
  std::vector<float> reals(const Shape& shape);
  std::vector<uint8_t> bytes(const Shape& shape, DataType type);

 private:
  Bytes rest_;
};

void damageShape(Shape& shape, Choices& choices);

// 1 for an axis that the shape lacks. A negative one counts from the end. Sums and small multiples of
// the result do not overflow.
int64_t sizeAlong(const Shape& shape, int axis);

// Seeds for a target that only makes Choices of its input.
Seeds noiseSeeds();

}  // namespace saccade::fuzz
