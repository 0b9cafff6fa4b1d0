#pragma once

#include <span>
#include <vector>

#include "decode/prediction.h"

namespace saccade {

// Finds the boxes near a place without looking at the others. It is a k-d tree over the four edges, so it
// needs no unit of length, and a few huge or distant boxes do not slow down the search for the rest.
class BoxIndex {
 public:
  // Boxes are known by their position here. One that holds NaN is never found.
  explicit BoxIndex(std::span<const Box> boxes);

  // In no particular order, the boxes that begin no later than `area` ends, and end no sooner than it begins,
  // on both axes. The list is valid until the next search.
  const std::vector<uint32_t>& touching(const Box& area);

  // Leaves a box out of later searches.
  void remove(uint32_t id);

 private:
  struct Entry {
    Box box;
    uint32_t id;
  };

  void build(size_t node, size_t begin, size_t end);
  void search(size_t node, size_t begin, size_t end, const Box& area);

  std::vector<Entry> entries_;  // each node's are a range, which its two children halve
  std::vector<Box> bounds_;     // of each node; the children of n are 2n and 2n + 1
  std::vector<uint32_t> left_;  // how many boxes each node still has
  struct Position {
    uint32_t leaf = 0;
    uint32_t entry = 0;
  };
  std::vector<Position> positions_;  // by id
  std::vector<uint32_t> found_;
};

}  // namespace saccade
