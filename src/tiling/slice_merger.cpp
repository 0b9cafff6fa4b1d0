// Like SAHI, this unites the pieces of an object and measures by intersection over the smaller box. It also
// uses what each view could see, so that neighbours in a crowd stay apart and an object larger than a tile
// comes together.
#include "tiling/slice_merger.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "decode/box_index.h"
#include "decode/overlap.h"
#include "tiling/slice_shapes.h"

namespace saccade {
namespace {

using slicing::area;
using slicing::intersection;
using slicing::Polygon;
using slicing::polygonOf;

// A cut object's box may stop this share of the view before its edge.
constexpr float kEdgeMargin = 0.01F;
// The least IoU of two pieces of one object, within what both views see. A fragment is easily given another
// class.
constexpr double kSameObject = 0.5;
constexpr double kSameObjectAcrossClasses = 0.7;
// The share of all an object's pieces that a complete one spans.
constexpr double kCoversObject = 0.7;
// The share of a box that lies in another when it repeats that one: if it is cut, and if it is not.
constexpr double kFragmentInside = 0.5;
constexpr double kRepeatInside = 0.7;
// Above this confidence, an object that one view shows in front of another is an object of its own.
constexpr float kSure = 0.6F;

using Pair = std::pair<uint32_t, uint32_t>;

// Indices in the order of falling keys; equal keys keep their order.
std::vector<uint32_t> orderByFalling(const std::vector<double>& keys) {
  std::vector<uint32_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  const auto before = [&](uint32_t a, uint32_t b) { return keys[a] != keys[b] ? keys[a] > keys[b] : a < b; };
  // Heap sort is a fraction of std::sort's code.
  std::make_heap(order.begin(), order.end(), before);
  std::sort_heap(order.begin(), order.end(), before);
  return order;
}

// Calls `meet(earlier, later)` for every two boxes that touch, in the order of the later one.
void forEachTouchingPair(const std::vector<Box>& boxes, const std::function<void(uint32_t, uint32_t)>& meet) {
  BoxIndex index(boxes);
  std::vector<uint32_t> earlier;
  for (uint32_t later = 0; later < boxes.size(); ++later) {
    earlier = index.touching(boxes[later]);
    std::erase_if(earlier, [=](uint32_t other) { return other >= later; });
    // The index's own order differs between standard libraries.
    std::make_heap(earlier.begin(), earlier.end());
    std::sort_heap(earlier.begin(), earlier.end());
    for (const uint32_t other : earlier) meet(other, later);
  }
}

float marginOf(Box view) { return kEdgeMargin * std::max(view.x2 - view.x1, view.y2 - view.y1); }

double sizeOf(const SlicePiece& piece) { return area(polygonOf(piece.found)); }

// Tiles without overlap share only a line, on which two cut pieces meet.
double agreementAlongSeam(const SlicePiece& a, const SlicePiece& b) {
  if (!a.cut || !b.cut) return 0;
  const Box first = a.found.box, second = b.found.box;
  if (a.view.y1 == b.view.y1) return iou({0, first.y1, 1, first.y2}, {0, second.y1, 1, second.y2});
  return a.view.x1 == b.view.x1 ? iou({first.x1, 0, first.x2, 1}, {second.x1, 0, second.x2, 1}) : 0;
}

// The IoU of two pieces within what both of their views see.
double agreement(const SlicePiece& a, const SlicePiece& b) {
  const Polygon seenByBoth = intersection(polygonOf(a.view), polygonOf(b.view));
  const Polygon first = intersection(polygonOf(a.found), seenByBoth);
  const Polygon second = polygonOf(b.found);
  if (area(seenByBoth) == 0) return agreementAlongSeam(a, b);
  const double shared = area(intersection(first, second));
  return shared > 0 ? shared / (area(first) + area(intersection(second, seenByBoth)) - shared) : 0;
}

// Higher for pieces that are more surely of one object, and 0 for those that are not.
double kinship(const SlicePiece& a, const SlicePiece& b, bool agnostic) {
  if (a.viewIndex == b.viewIndex) return 0;
  const bool sameClass = agnostic || a.found.classId == b.found.classId;
  if (!sameClass && !a.cut && !b.cut) return 0;
  const double agreed = agreement(a, b);
  if (!sameClass) return agreed > kSameObjectAcrossClasses ? agreed : 0;
  return agreed > kSameObject ? agreed + (a.cut || b.cut ? 1 : 2) : 0;
}

using Group = std::vector<uint32_t>;

bool shareView(const Group& a, const Group& b, const std::vector<SlicePiece>& pieces) {
  const auto sameView = [&](uint32_t i, uint32_t j) { return pieces[i].viewIndex == pieces[j].viewIndex; };
  return std::ranges::find_first_of(a, b, sameView) != a.end();
}

// Joins the surest pairs first, and never two things that one view told apart.
std::vector<Group> groupPieces(const std::vector<SlicePiece>& pieces, bool agnostic) {
  std::vector<Box> boxes;
  std::vector<Group> groups;
  std::vector<uint32_t> groupOf;
  for (uint32_t index = 0; index < pieces.size(); ++index) {
    const Box box = pieces[index].found.box;
    const float reach = pieces[index].cut ? marginOf(pieces[index].view) : 0;
    boxes.push_back({box.x1 - reach, box.y1 - reach, box.x2 + reach, box.y2 + reach});
    groups.push_back({index});
    groupOf.push_back(index);
  }
  std::vector<Pair> pairs;
  std::vector<double> kinships;
  forEachTouchingPair(boxes, [&](uint32_t a, uint32_t b) {
    const double value = kinship(pieces[a], pieces[b], agnostic);
    if (value == 0) return;
    pairs.emplace_back(a, b);
    kinships.push_back(value);
  });

  for (const uint32_t pair : orderByFalling(kinships)) {
    const uint32_t target = groupOf[pairs[pair].first];
    Group& into = groups[target];
    Group& from = groups[groupOf[pairs[pair].second]];
    if (&into == &from || shareView(into, from, pieces)) continue;
    for (const uint32_t index : from) {
      groupOf[index] = target;
      into.push_back(index);
    }
    from.clear();
  }
  std::erase_if(groups, [](const Group& group) { return group.empty(); });
  return groups;
}

// An object as its best complete piece shows it, or else as all its pieces do together.
SlicePiece combine(const Group& group, const std::vector<SlicePiece>& pieces) {
  const SlicePiece* largest = &pieces[group[0]];
  const SlicePiece* surest = largest;
  for (const uint32_t index : group) {
    const SlicePiece& piece = pieces[index];
    if (sizeOf(piece) > sizeOf(*largest)) largest = &piece;
    if (piece.found.confidence > surest->found.confidence) surest = &piece;
  }
  SlicePiece object = *largest;
  for (const uint32_t index : group) {
    if (&pieces[index] != largest) slicing::extend(object.found, pieces[index].found);
    object.cut = object.cut && pieces[index].cut;
  }
  const SlicePiece* complete = nullptr;
  for (const uint32_t index : group) {
    const SlicePiece& piece = pieces[index];
    if (piece.cut || sizeOf(piece) < kCoversObject * sizeOf(object)) continue;
    if (complete == nullptr || piece.found.confidence > complete->found.confidence) complete = &piece;
  }
  if (complete != nullptr) object = *complete;
  object.found.classId = surest->found.classId;
  object.found.confidence = surest->found.confidence;
  object.found.classification = (complete != nullptr ? complete : largest)->found.classification;
  return object;
}

}  // namespace

void SliceMerger::add(std::vector<Detection> detections, Rect view) {
  const auto left = static_cast<float>(view.x), right = static_cast<float>(view.x + view.width);
  const auto top = static_cast<float>(view.y), bottom = static_cast<float>(view.y + view.height);
  const float margin = marginOf({left, top, right, bottom});
  for (Detection& found : detections) {
    slicing::translate(found, view.x, view.y);
    const Box box = found.box;
    const bool cut = (view.x > 0 && box.x1 < left + margin) || (view.y > 0 && box.y1 < top + margin) ||
                     (view.x + view.width < image_.width && box.x2 > right - margin) ||
                     (view.y + view.height < image_.height && box.y2 > bottom - margin);
    pieces_.push_back({std::move(found), {left, top, right, bottom}, viewCount_, cut});
  }
  ++viewCount_;
}

std::vector<Detection> SliceMerger::merge(bool agnostic, size_t limit) const {
  std::vector<SlicePiece> objects;
  std::vector<Box> boxes;
  std::vector<double> confidences;
  const std::vector<Group> groups = groupPieces(pieces_, agnostic);
  for (const Group& group : groups) {
    const Detection& found = objects.emplace_back(combine(group, pieces_)).found;
    boxes.push_back(found.box);
    confidences.push_back(found.confidence);
  }

  std::vector<bool> absorbed(objects.size());
  forEachTouchingPair(boxes, [&](uint32_t small, uint32_t large) {
    if (!agnostic && objects[small].found.classId != objects[large].found.classId) return;
    if (sizeOf(objects[small]) > sizeOf(objects[large])) std::swap(small, large);
    const double size = sizeOf(objects[small]);
    const double shared =
        area(intersection(polygonOf(objects[small].found), polygonOf(objects[large].found)));
    const bool cut = objects[small].cut;
    if (shared <= (cut ? kFragmentInside : kRepeatInside) * size) return;
    const uint32_t weaker = cut || confidences[small] < confidences[large] ? small : large;
    const bool toldApart = confidences[weaker] > kSure && shareView(groups[small], groups[large], pieces_);
    if (!toldApart && sizeOf(objects[weaker]) < 2 * size) absorbed[weaker] = true;
  });

  std::vector<Detection> merged;
  for (const uint32_t index : orderByFalling(confidences)) {
    if (!absorbed[index] && merged.size() < limit) merged.push_back(std::move(objects[index].found));
  }
  return merged;
}

}  // namespace saccade
