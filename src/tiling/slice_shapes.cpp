#include "tiling/slice_shapes.h"

#include <algorithm>
#include <cmath>

namespace saccade::slicing {
namespace {

bool isRotated(const Detection& found) { return found.rotated.width > 0 && found.rotated.height > 0; }

// Positive where `point` is on the inner side of the edge.
double side(Point from, Point to, Point point) {
  return (to.x - from.x) * (point.y - from.y) - (to.y - from.y) * (point.x - from.x);
}

Point turned(Point point, double angle) {
  const double cos = std::cos(angle), sin = std::sin(angle);
  return {point.x * cos - point.y * sin, point.x * sin + point.y * cos};
}

// The smallest box around the points, on axes turned by `angle`.
Box boundsOf(const Polygon& points, double angle) {
  Box bounds{INFINITY, INFINITY, -INFINITY, -INFINITY};
  for (const Point point : points) {
    const Point along = turned(point, -angle);
    const auto x = static_cast<float>(along.x), y = static_cast<float>(along.y);
    bounds = {std::min(bounds.x1, x), std::min(bounds.y1, y), std::max(bounds.x2, x), std::max(bounds.y2, y)};
  }
  return bounds;
}

Mask united(const Mask& a, const Mask& b) {
  const int x = std::min(a.area.x, b.area.x), y = std::min(a.area.y, b.area.y);
  Mask both{{x, y, std::max(a.area.x + a.area.width, b.area.x + b.area.width) - x,
             std::max(a.area.y + a.area.height, b.area.y + b.area.height) - y}};
  // A mask's next run, from the corner of both. Past its last, one that sorts after all others.
  const auto runOf = [&](const Mask& mask, size_t index) {
    if (index == mask.runs.size()) return Run{both.area.height};
    const Run run = mask.runs[index];
    return Run{run.y + mask.area.y - y, run.begin + mask.area.x - x, run.end + mask.area.x - x};
  };
  for (size_t i = 0, j = 0; i < a.runs.size() || j < b.runs.size();) {
    const Run first = runOf(a, i), second = runOf(b, j);
    const bool fromFirst = first.y != second.y ? first.y < second.y : first.begin < second.begin;
    both.add(fromFirst ? first : second);
    ++(fromFirst ? i : j);
  }
  return both;
}

}  // namespace

Polygon polygonOf(Box box) {
  return {{box.x1, box.y1}, {box.x2, box.y1}, {box.x2, box.y2}, {box.x1, box.y2}};
}

Polygon polygonOf(const Detection& found) {
  if (!isRotated(found)) return polygonOf(found.box);
  const RotatedBox& box = found.rotated;
  Polygon corners = polygonOf(Box{-box.width / 2, -box.height / 2, box.width / 2, box.height / 2});
  for (Point& corner : corners) {
    const Point offset = turned(corner, box.angle);
    corner = {box.cx + offset.x, box.cy + offset.y};
  }
  return corners;
}

// Sutherland and Hodgman's clipping.
Polygon intersection(Polygon subject, const Polygon& clip) {
  if (clip.empty()) return {};
  for (size_t edge = 0; edge < clip.size(); ++edge) {
    const Point from = clip[edge], to = clip[(edge + 1) % clip.size()];
    Polygon kept;
    for (size_t i = 0; i < subject.size(); ++i) {
      const Point a = subject[i], b = subject[(i + 1) % subject.size()];
      const double sideA = side(from, to, a), sideB = side(from, to, b);
      if (sideA >= 0) kept.push_back(a);
      if (sideA * sideB >= 0) continue;
      const double share = sideA / (sideA - sideB);
      kept.push_back({a.x + (b.x - a.x) * share, a.y + (b.y - a.y) * share});
    }
    subject = std::move(kept);
  }
  return subject;
}

double area(const Polygon& polygon) {
  double twice = 0;
  for (size_t i = 2; i < polygon.size(); ++i) twice += side(polygon[0], polygon[i - 1], polygon[i]);
  return twice / 2;
}

void translate(Detection& found, int x, int y) {
  const auto dx = static_cast<float>(x), dy = static_cast<float>(y);
  found.box = {found.box.x1 + dx, found.box.y1 + dy, found.box.x2 + dx, found.box.y2 + dy};
  found.rotated.cx += dx;
  found.rotated.cy += dy;
  found.mask.area.x += x;
  found.mask.area.y += y;
  for (Keypoint& point : found.keypoints) point = {point.x + dx, point.y + dy, point.confidence};
}

void extend(Detection& whole, const Detection& part) {
  Polygon corners = polygonOf(whole);
  for (const Point corner : polygonOf(part)) corners.push_back(corner);
  if (isRotated(whole)) {
    const float angle = whole.rotated.angle;
    const Box bounds = boundsOf(corners, angle);
    const Point centre = turned({(bounds.x1 + bounds.x2) / 2, (bounds.y1 + bounds.y2) / 2}, angle);
    whole.rotated = {static_cast<float>(centre.x), static_cast<float>(centre.y), bounds.x2 - bounds.x1,
                     bounds.y2 - bounds.y1, angle};
    corners = polygonOf(whole);
  }
  whole.box = boundsOf(corners, 0);
  if (!part.mask.runs.empty())
    whole.mask = whole.mask.runs.empty() ? part.mask : united(whole.mask, part.mask);
  for (size_t i = 0; i < std::min(whole.keypoints.size(), part.keypoints.size()); ++i) {
    if (part.keypoints[i].confidence > whole.keypoints[i].confidence) whole.keypoints[i] = part.keypoints[i];
  }
}

}  // namespace saccade::slicing
