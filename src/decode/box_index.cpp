#include "decode/box_index.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "base/lanes.h"

namespace saccade {
namespace {

constexpr size_t kLeafSize = 16;
constexpr size_t kRoot = 1;
constexpr std::array kEdges{&Box::x1, &Box::y1, &Box::x2, &Box::y2};

[[gnu::always_inline]] inline bool touches(const Box& box, const Box& area) {
  return (box.x1 <= area.x2) & (box.x2 >= area.x1) & (box.y1 <= area.y2) & (box.y2 >= area.y1);
}

}  // namespace

BoxIndex::BoxIndex(std::span<const Box> boxes) : positions_(boxes.size()) {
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
  auto least = std::bit_cast<lanes::Floats>(entries_[begin].box);
  auto most = least;
  for (size_t i = begin; i < end; ++i) {
    const auto edges = std::bit_cast<lanes::Floats>(entries_[i].box);
    least = edges < least ? edges : least;
    most = most < edges ? edges : most;
  }
  bounds_[node] = {least[0], least[1], most[2], most[3]};
  left_[node] = end - begin;
  if (end - begin <= kLeafSize) {
    for (size_t i = begin; i < end; ++i)
      positions_[entries_[i].id] = {static_cast<uint32_t>(node), static_cast<uint32_t>(i)};
    return;
  }
  const auto spread = std::bit_cast<std::array<float, 4>>(most - least);
  const auto widest = kEdges[std::ranges::max_element(spread) - spread.begin()];
  const size_t middle = (begin + end) / 2;
  Entry* entries = entries_.data();
  std::nth_element(entries + begin, entries + middle, entries + end,
                   [=](const Entry& a, const Entry& b)
                       __attribute__((always_inline)) { return a.box.*widest < b.box.*widest; });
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
  const Position position = std::exchange(positions_[id], {});
  if (position.leaf < kRoot) return;
  entries_[position.entry].box.x1 = NAN;
  for (size_t node = position.leaf; node >= kRoot; node /= 2) --left_[node];
}

}  // namespace saccade
