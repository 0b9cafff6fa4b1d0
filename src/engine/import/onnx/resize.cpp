#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/import/onnx/call.h"

namespace saccade::engine::from_onnx {
namespace {

struct ResizedAxis {
  int from;
  int to;
  float scale;
};

struct Interpolation {
  explicit Interpolation(Call& call)
      : mode(call.text("mode", "nearest")),
        coordinates(
            call.text("coordinate_transformation_mode", call.opset < 11 ? "asymmetric" : "half_pixel")),
        rounding(call.text("nearest_mode", call.opset < 11 ? "floor" : "round_prefer_floor")),
        cubicA(call.real("cubic_coeff_a", -0.75F)),
        antialiases(call.flag("antialias")),
        excludesOutside(call.flag("exclude_outside")) {
    require(isAmong(mode, "nearest linear cubic") && (mode != "nearest" || !antialiases),
            "its mode is unknown");
    require(isAmong(coordinates, "asymmetric align_corners half_pixel pytorch_half_pixel"),
            "its coordinate mode is unknown");
    require(call.text("keep_aspect_ratio_policy", "stretch") == "stretch", "it keeps the aspect ratio");
    // These two apply only to another coordinate mode.
    call.real("extrapolation_value", 0);
    call.optionalInput(1);
  }

  [[nodiscard]] bool blendsTwoAtMost() const { return mode != "cubic" && !antialiases; }

  // In float, step by step as onnxruntime does it: a nearest neighbour may hang on the last bit.
  [[nodiscard]] float source(int index, const ResizedAxis& axis) const {
    const auto at = static_cast<float>(index);
    if (coordinates == "asymmetric") return at / axis.scale;
    if (coordinates == "align_corners")
      return axis.to > 1 ? at * static_cast<float>(axis.from - 1) / static_cast<float>(axis.to - 1) : 0;
    return axis.to > 1 || coordinates == "half_pixel" ? (at + 0.5F) / axis.scale - 0.5F : 0;
  }

  [[nodiscard]] float nearest(float at) const {
    if (rounding == "floor") return std::floor(at);
    if (rounding == "ceil") return std::ceil(at);
    require(rounding == "round_prefer_floor" || rounding == "round_prefer_ceil",
            "its nearest_mode is unknown");
    const float fromTie = std::abs(at - std::floor(at) - 0.5F);
    require(fromTie == 0 || fromTie > 1e-4F, "runtimes disagree on a nearest neighbour that is all but tied");
    return rounding == "round_prefer_floor" && fromTie == 0 ? std::floor(at) : std::round(at);
  }

  [[nodiscard]] std::vector<Blend> blends(const ResizedAxis& axis) const {
    std::vector<Blend> result(axis.to);
    for (int i = 0; i < axis.to; ++i) {
      const float at = std::clamp<float>(source(i, axis), 0, axis.from - 1);
      result[i] = blendAt(mode == "nearest" ? nearest(at) : at, axis.from);
    }
    return result;
  }

  [[nodiscard]] double weightAt(double distance) const {
    if (mode == "linear") return std::max(0.0, 1 - distance);
    if (distance <= 1) return ((cubicA + 2) * distance - (cubicA + 3)) * distance * distance + 1;
    return distance < 2 ? cubicA * (((distance - 5) * distance + 8) * distance - 4) : 0;
  }

  [[nodiscard]] Resampling filter(const ResizedAxis& axis) const {
    constexpr double kWidest = 16;
    const double stretch = antialiases && axis.scale < 1 ? 1 / axis.scale : 1;
    const double reach = std::ceil((mode == "cubic" ? 2 : 1) * stretch);
    require(reach <= kWidest, "it shrinks too much");
    Resampling result{2 * static_cast<int>(reach)};
    for (int i = 0; i < axis.to; ++i) {
      const double at = source(i, axis);
      double total = 0;
      for (int tap = 0; tap < result.width; ++tap) {
        const double index = std::floor(at) - reach + 1 + tap;
        result.indices.push_back(std::clamp<double>(index, 0, axis.from - 1));
        const bool counts = !excludesOutside || result.indices.back() == index;
        total += result.weights.emplace_back(counts ? weightAt(std::abs(index - at) / stretch) : 0);
      }
      for (double& weight : std::span(result.weights).last(result.width)) weight /= total;
    }
    return result;
  }

  std::string_view mode;
  std::string_view coordinates;
  std::string_view rounding;
  double cubicA;
  bool antialiases;
  bool excludesOutside;
};

std::vector<ResizedAxis> resizedAxes(Call& call, const Node* x) {
  const bool isOld = call.opset < 11;
  const Node* sizes = isOld ? nullptr : call.optionalInput(3);
  const Node* scales = call.optionalInput(isOld ? 1 : 2);
  require((sizes != nullptr) != (scales != nullptr && scales->count() > 0),
          "it needs either sizes or scales");
  Shape all(x->rank());
  std::iota(all.begin(), all.end(), 0);
  const Shape named = call.integers("axes", all);
  const Node* list = sizes != nullptr ? sizes : scales;
  require(list->count() == std::ssize(named) && x->count() > 0, "its sizes do not fit");
  const std::vector<float> given = list->floats();
  std::vector<ResizedAxis> axes(x->rank());
  for (int axis = 0; axis < x->rank(); ++axis) axes[axis] = {x->size(axis), x->size(axis), 1};
  for (size_t i = 0; i < given.size(); ++i) {
    ResizedAxis& axis = axes[checkedAxis(named[i], x->rank())];
    const auto from = static_cast<float>(axis.from);
    axis.scale = sizes != nullptr ? given[i] / from : given[i];
    const float to = sizes != nullptr ? given[i] : std::floor(axis.scale * from);
    require(to >= 1 && to <= kLongestResizedSide && (axis.scale == 1 || to != from) &&
                (!isOld || axis.scale >= 1),
            "its sizes do not fit");
    axis.to = static_cast<int>(to);
  }
  return axes;
}

}  // namespace

Node* resize(Call& call) {
  Graph& graph = call.graph;
  Node* x = call.input(0);
  const Interpolation how(call);
  const std::vector<ResizedAxis> axes = resizedAxes(call, x);
  if (how.blendsTwoAtMost() && x->rank() == 4 && axes[0].scale == 1) {
    if (axes[1].scale == 1) return resizeImage(graph, x, how.blends(axes[2]), how.blends(axes[3]));
    if (axes[3].scale == 1) {
      Node* image =
          resizeImage(graph, graph.transpose(x, {0, 3, 1, 2}), how.blends(axes[1]), how.blends(axes[2]));
      return graph.transpose(image, {0, 2, 3, 1});
    }
  }
  for (int axis = x->rank(); axis-- > 0;) {
    if (axes[axis].scale == 1) continue;
    x = how.blendsTwoAtMost() ? resample(graph, x, axis, how.blends(axes[axis]))
                              : resample(graph, x, axis, how.filter(axes[axis]));
  }
  return x;
}

}  // namespace saccade::engine::from_onnx
