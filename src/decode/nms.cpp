#include "decode/nms.h"

#include <algorithm>
#include <cmath>

#include "decode/box_index.h"
#include "decode/overlap.h"

namespace saccade {
namespace {

constexpr float kEpsilon = 1e-7F;

// A rotated box as a centre and the covariance [[a, c], [c, b]].
struct Gaussian {
  explicit Gaussian(const RotatedBox& box) : x(box.cx), y(box.cy) {
    const float along = box.width * box.width / 12;
    const float across = box.height * box.height / 12;
    const float cos = std::cos(box.angle);
    const float sin = std::sin(box.angle);
    a = along * (cos * cos) + across * (sin * sin);
    b = along * (sin * sin) + across * (cos * cos);
    c = (along - across) * cos * sin;
  }

  [[nodiscard]] float determinant() const { return std::max(a * b - c * c, 0.0F); }

  float x, y, a, b, c;
};

float probiou(const Gaussian& p, const Gaussian& q) {
  const float a = p.a + q.a;
  const float b = p.b + q.b;
  const float c = p.c + q.c;
  const float dx = p.x - q.x;
  const float dy = p.y - q.y;
  const float determinant = a * b - c * c;
  const float apart = (a * dy * dy + b * dx * dx - 2 * c * dx * dy) / (4 * (determinant + kEpsilon));
  const float unlike =
      std::log(determinant / (4 * std::sqrt(p.determinant() * q.determinant()) + kEpsilon) + kEpsilon) / 2;
  return 1 - std::sqrt(1 - std::exp(-std::clamp(apart + unlike, kEpsilon, 100.0F)) + kEpsilon);
}

// Where the rule compares a candidate: see NmsRule::classOffset.
float offsetOf(const Candidate& candidate, const NmsRule& rule) {
  return rule.agnostic ? 0 : static_cast<float>(candidate.classId) * rule.classOffset;
}

// Each kind of box says where it lies, where those that it may suppress lie, and whether it does. Both kinds
// widen that area by 1%, for rounding.
struct Upright {
  static constexpr bool kSuppressesWhenDropped = false;

  Upright(const Candidate& candidate, const NmsRule& rule) : threshold(rule.iouThreshold) {
    const float offset = offsetOf(candidate, rule);
    const auto [x1, y1, x2, y2] = candidate.box;
    extent = {x1 + offset, y1 + offset, x2 + offset, y2 + offset};
  }

  // An IoU above the threshold takes more than that share of this box's width, and of its height.
  [[nodiscard]] Box range() const {
    const float x = 0.99F * threshold * (extent.x2 - extent.x1);
    const float y = 0.99F * threshold * (extent.y2 - extent.y1);
    return {extent.x1 + x, extent.y1 + y, extent.x2 - x, extent.y2 - y};
  }

  [[nodiscard]] bool suppresses(const Upright& other) const { return iou(extent, other.extent) > threshold; }

  Box extent;
  float threshold;
};

struct Rotated {
  static constexpr bool kSuppressesWhenDropped = true;

  // The Bhattacharyya distance is at least the centres' squared distance over four times the summed
  // variances, which bounds how far apart two boxes can be.
  Rotated(const Candidate& candidate, const NmsRule& rule)
      : shape(candidate.rotated()), threshold(rule.iouThreshold) {
    shape.x += offsetOf(candidate, rule);
    shape.y += offsetOf(candidate, rule);
    const float miss = 1 - threshold;
    squaredReach = std::fmin(4.04F * (0.001F - std::log(1 - miss * miss)) * (shape.a + shape.b), INFINITY);
    const float reach = std::sqrt(squaredReach);
    extent = {shape.x - reach, shape.y - reach, shape.x + reach, shape.y + reach};
  }

  [[nodiscard]] Box range() const { return extent; }

  [[nodiscard]] bool suppresses(const Rotated& other) const {
    const float dx = shape.x - other.shape.x;
    const float dy = shape.y - other.shape.y;
    return dx * dx + dy * dy <= squaredReach + other.squaredReach && probiou(shape, other.shape) >= threshold;
  }

  Gaussian shape;
  float threshold;
  float squaredReach;
  Box extent;
};

// Takes the candidates in growing batches, so that those after the limit cost nothing.
template <class Kind>
void suppressAs(std::vector<Candidate>& candidates, const NmsRule& rule) {
  constexpr size_t kFirstBatch = 512;
  std::vector<Kind> shapes;
  std::vector<bool> dropped(candidates.size());
  std::vector<Candidate> kept;
  while (shapes.size() < candidates.size() && kept.size() < rule.limit) {
    const size_t first = shapes.size();
    std::vector<Box> extents;
    for (size_t i = first; i < std::min(std::max(4 * first, kFirstBatch), candidates.size()); ++i)
      extents.push_back(shapes.emplace_back(candidates[i], rule).extent);
    BoxIndex undecided(extents);
    for (size_t i = 0; i < shapes.size() && kept.size() < rule.limit; ++i) {
      if (i >= first && !dropped[i]) {
        undecided.remove(i - first);
        kept.push_back(candidates[i]);
      }
      if (dropped[i] && !Kind::kSuppressesWhenDropped) continue;
      for (const uint32_t id : undecided.touching(shapes[i].range())) {
        const bool compete = rule.agnostic || candidates[i].classId == candidates[first + id].classId;
        if (!compete || !shapes[i].suppresses(shapes[first + id])) continue;
        undecided.remove(id);
        dropped[first + id] = true;
      }
    }
  }
  candidates = std::move(kept);
}

}  // namespace

float probiou(const RotatedBox& a, const RotatedBox& b) { return probiou(Gaussian(a), Gaussian(b)); }

void keepBest(std::vector<Candidate>& candidates, size_t limit) {
  const auto end = candidates.begin() + static_cast<ptrdiff_t>(std::min(limit, candidates.size()));
  std::partial_sort(candidates.begin(), end, candidates.end(), [](const Candidate& a, const Candidate& b) {
    if (a.score != b.score) return a.score > b.score;
    return a.index != b.index ? a.index < b.index : a.classId < b.classId;
  });
  candidates.erase(end, candidates.end());
}

void suppress(std::vector<Candidate>& candidates, const NmsRule& rule) {
  suppressAs<Upright>(candidates, rule);
}

void suppressRotated(std::vector<Candidate>& candidates, const NmsRule& rule) {
  suppressAs<Rotated>(candidates, rule);
}

}  // namespace saccade
