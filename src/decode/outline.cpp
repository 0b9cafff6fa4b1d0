// A border goes down the left ends of runs and up their right ends, so following it needs no pixels.
#include "decode/outline.h"

#include <algorithm>
#include <utility>

namespace saccade {
namespace {

using Pixel = std::array<int, 2>;

// Collects a closed path of straight and diagonal moves, and keeps the points where it turns.
class Path {
 public:
  explicit Path(Pixel start) : at_(start) {}

  void moveTo(int x, int y) {
    const int dx = x - at_[0], dy = y - at_[1];
    const int heading = 3 * dy + (dx > 0) - (dx < 0);
    if (heading == 0) return;
    if (heading != heading_) corners_.push_back(at_);
    heading_ = heading;
    at_ = {x, y};
  }

  Outline finish() {
    if (corners_.empty()) corners_.push_back(at_);
    return std::move(corners_);
  }

 private:
  Pixel at_;
  int heading_ = 0;
  Outline corners_;
};

// The ends of run n are numbered 2n, on the left, and 2n + 1. This gives the end that follows each one on its
// border. Runs that meet only at a corner are joined.
std::vector<uint32_t> linkEnds(const std::vector<Run>& runs) {
  std::vector<uint32_t> next(2 * runs.size());
  const auto touch = [&](size_t upper, size_t lower) __attribute__((always_inline)) {
    return runs[upper].y + 1 == runs[lower].y && runs[upper].begin <= runs[lower].end &&
           runs[lower].begin <= runs[upper].end;
  };
  for (uint32_t end = 0; end < next.size(); ++end) next[end] = end ^ 1;
  // Visits each pair of touching runs, from left to right.
  for (size_t upper = 0, lower = 0; lower < runs.size();) {
    if (touch(upper, lower)) {
      if (upper > 0 && touch(upper - 1, lower)) {
        next[2 * upper] = 2 * upper - 1;
      } else if (next[2 * upper] == 2 * upper + 1) {
        next[2 * upper] = 2 * lower;
      }
      const bool joinsTwo = lower + 1 < runs.size() && touch(upper, lower + 1);
      next[2 * lower + 1] = joinsTwo ? 2 * lower + 2 : 2 * upper + 1;
    }
    const int rowsApart = runs[lower].y - runs[upper].y;
    ++(rowsApart > 1 || (rowsApart == 1 && runs[upper].end < runs[lower].end) ? upper : lower);
  }
  return next;
}

}  // namespace

std::vector<Outline> traceOutlines(const Mask& mask) {
  const std::vector<Run>& runs = mask.runs;
  std::vector<uint32_t> next = linkEnds(runs);
  constexpr uint32_t kFollowed = UINT32_MAX;
  const auto pixelAt = [&](uint32_t end) __attribute__((always_inline)) {
    const Run& run = runs[end / 2];
    return Pixel{mask.area.x + (end % 2 == 0 ? run.begin : run.end - 1), mask.area.y + run.y};
  };
  const auto follow = [&](uint32_t end) {
    Path path(pixelAt(end));
    while (next[end] != kFollowed) {
      const uint32_t onward = std::exchange(next[end], kFollowed);
      const auto [x, y] = pixelAt(end);
      const auto [toX, toY] = pixelAt(onward);
      // Down and to the right from a left end, and the reverse from a right one.
      const int way = end % 2 == 0 ? 1 : -1;
      if (toY == y && onward / 2 != end / 2) {
        // Around a gap, along the run that closes it.
        path.moveTo(x - way, y + way);
        path.moveTo(toX + way, y + way);
      } else if (toY != y && (toX - x) * way > 0) {
        path.moveTo(toX - way, y);
      } else if (toY != y && toX != x) {
        path.moveTo(x - way, toY);
      }
      path.moveTo(toX, toY);
      end = onward;
    }
    return path.finish();
  };

  std::vector<Outline> outlines;
  for (uint32_t run = 0; run < runs.size(); ++run) {
    // The right end of a row's last run is always on an outer border, and one in or beside a hole never is.
    const bool enclosed = run > 0 && next[2 * run - 1] != kFollowed;
    if (!enclosed && next[2 * run] != kFollowed) outlines.push_back(follow(2 * run));
  }
  std::ranges::reverse(outlines);
  return outlines;
}

}  // namespace saccade
