#include "decode/box_index.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

namespace saccade {
namespace {

TEST(BoxIndex, FindsWhatAPlainScanFindsAsBoxesAreRemoved) {
  std::mt19937 random(1);
  const auto randomBox = [&] {
    const auto edge = [&](int limit) {
      constexpr std::array kOdd{NAN, INFINITY, -INFINITY, 3e38F};
      return random() % 100 == 0 ? kOdd[random() % kOdd.size()] : static_cast<float>(random() % limit);
    };
    const float x = edge(60), y = edge(60);
    return Box{x, y, x + edge(20) - 3, y + edge(20) - 3};
  };
  for (const size_t count : {0, 1, 15, 16, 17, 31, 32, 33, 64, 65, 127, 300}) {
    std::vector<Box> boxes(count);
    std::ranges::generate(boxes, randomBox);
    BoxIndex index(boxes);
    std::vector<bool> removed(count);
    for (size_t round = 0; round <= count; ++round) {
      const Box area = randomBox();
      std::vector<uint32_t> expected;
      for (uint32_t id = 0; id < count; ++id) {
        const Box box = boxes[id];
        if (!removed[id] && box.x1 <= area.x2 && box.x2 >= area.x1 && box.y1 <= area.y2 && box.y2 >= area.y1)
          expected.push_back(id);
      }
      std::vector<uint32_t> found = index.touching(area);
      std::ranges::sort(found);
      ASSERT_EQ(found, expected) << count << ' ' << round;
      if (round == count) break;
      const uint32_t id = random() % count;
      index.remove(id);
      removed[id] = true;
    }
  }
}

}  // namespace
}  // namespace saccade
