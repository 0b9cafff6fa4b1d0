#include "engine/plan/plan.h"

#include <algorithm>

namespace saccade::engine {

View Plan::allocate(const Shape& shape, int innermost) {
  const Layout layout = Layout::dense(shape, innermost);
  buffers.push_back({.size = roundUp(layout.count(), kCacheLineFloats)});
  return {static_cast<int>(buffers.size()) - 1, layout};
}

void Plan::touch(const View& view) {
  if (!view.exists()) return;
  Buffer& buffer = buffers[view.buffer];
  buffer.lastStep = static_cast<int>(steps.size());
  if (buffer.firstStep < 0) buffer.firstStep = buffer.lastStep;
}

void planArena(Plan& plan) {
  // The largest first, each into the lowest gap that it fits.
  std::vector<uint64_t> order;
  for (size_t index = 0; index < plan.buffers.size(); ++index) {
    const Buffer& buffer = plan.buffers[index];
    if (!buffer.constant && buffer.firstStep >= 0)
      order.push_back(uint64_t{~static_cast<uint32_t>(buffer.size)} << 32 | index);
  }
  std::ranges::make_heap(order, std::greater());
  struct Placed {
    int offset, end, firstStep, lastStep;
  };
  std::vector<Placed> placed;  // by offset
  for (; !order.empty(); order.pop_back()) {
    std::ranges::pop_heap(order, std::greater());
    Buffer& buffer = plan.buffers[static_cast<uint32_t>(order.back())];
    Placed place{0, buffer.size, buffer.firstStep, buffer.lastStep};
    for (const Placed& other : placed) {
      if (place.end <= other.offset) break;
      if (other.lastStep < place.firstStep || place.lastStep < other.firstStep || other.end <= place.offset)
        continue;
      place.offset = other.end;
      place.end = other.end + buffer.size;
    }
    buffer.arenaOffset = place.offset;
    plan.arenaSize = std::max<size_t>(plan.arenaSize, place.end);
    checkFloatCount(plan.arenaSize, "The working memory");
    placed.insert(std::ranges::upper_bound(placed, place.offset, {}, &Placed::offset), place);
  }
}

}  // namespace saccade::engine
