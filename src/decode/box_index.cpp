#include "decode/box_index.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

namespace saccade {
namespace {

constexpr size_t kLeafSize = 16;
constexpr size_t kRoot = 1;
constexpr std::array kEdges{&Box::x1, &Box::y1, &Box::x2, &Box::y2};

[[gnu::always_inline]] inline bool touches(const Box& box, const Box& area) {
  return (box.x1 <= area.x2) & (box.x2 >= area.x1) & (box.y1 <= area.y2) & (box.y2 >= area.y1);
}

}  // namespace

BoxIndex::BoxIndex(std::span<const Box> boxes) : homes_(boxes.size()) {
  entries_.reserve(boxes.size());
  for (uint32_t id = 0; id < boxes.size(); ++id) {
    const Box& box = boxes[id];
    if (!std::isunordered(box.x1, box.x2) && !std::isunordered(box.y1, box.y2)) entries_.push_back({box, id});
  }
  bounds_.resize(2 * std::bit_ceil(entries_.size() / kLeafSize + 1));
  left_.resize(bounds_.size());
  if (!entries_.empty()) build(kRoot, 0, entries_.size());
}

void BoxIndex::build(size_t node, size_t begin, size_t end) {
  Box least = entries_[begin].box;
  Box most = least;
  for (size_t i = begin; i < end; ++i) {
    const Box& box = entries_[i].box;
    least = {std::min(least.x1, box.x1), std::min(least.y1, box.y1), std::min(least.x2, box.x2),
             std::min(least.y2, box.y2)};
    most = {std::max(most.x1, box.x1), std::max(most.y1, box.y1), std::max(most.x2, box.x2),
            std::max(most.y2, box.y2)};
  }
  bounds_[node] = {least.x1, least.y1, most.x2, most.y2};
  left_[node] = end - begin;
  if (end - begin <= kLeafSize) {
    for (size_t i = begin; i < end; ++i)
      homes_[entries_[i].id] = {static_cast<uint32_t>(node), static_cast<uint32_t>(i)};
    return;
  }
  const auto widest = std::ranges::max(kEdges, {}, [&](auto edge) { return most.*edge - least.*edge; });
  const size_t middle = (begin + end) / 2;
  Entry* entries = entries_.data();
  std::nth_element(entries + begin, entries + middle, entries + end,
                   [=](const Entry& a, const Entry& b) { return a.box.*widest < b.box.*widest; });
  build(2 * node, begin, middle);
  build(2 * node + 1, middle, end);
}

const std::vector<uint32_t>& BoxIndex::touching(const Box& area) {
  found_.clear();
  search(kRoot, 0, entries_.size(), area);
  return found_;
}

void BoxIndex::search(size_t node, size_t begin, size_t end, const Box& area) {
  if (left_[node] == 0 || !touches(bounds_[node], area)) return;
  if (end - begin <= kLeafSize) {
    for (size_t i = begin; i < end; ++i) {
      if (touches(entries_[i].box, area)) found_.push_back(entries_[i].id);
    }
    return;
  }
  search(2 * node, begin, (begin + end) / 2, area);
  search(2 * node + 1, (begin + end) / 2, end, area);
}

void BoxIndex::remove(uint32_t id) {
  const Home home = std::exchange(homes_[id], {});
  if (home.leaf < kRoot) return;
  entries_[home.entry].box.x1 = NAN;
  for (size_t node = home.leaf; node >= kRoot; node /= 2) --left_[node];
}

}  // namespace saccade
