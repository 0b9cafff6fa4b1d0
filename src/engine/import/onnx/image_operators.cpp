#include <algorithm>
#include <numeric>

#include "engine/import/onnx/call.h"

// Operators that slide over an image, or sample it.
namespace saccade::engine::from_onnx {
namespace {

// A tensor with one spatial axis is an image of one row.
Node* asImage(Graph& graph, Node* x) {
  require(x->rank() == 3 || x->rank() == 4, "its input does not have one or two spatial axes");
  return x->rank() == 3 ? insertAxis(graph, x, 2) : x;
}

Node* withRankOf(Graph& graph, const Node* x, Node* image) {
  return x->rank() == 3 ? squeeze(graph, image, {2}) : image;
}

// An attribute with a number for each spatial axis of x, as those for an image.
Shape sides(Call& call, const Node* x, std::string_view name, const Shape& fallback) {
  Shape numbers = call.integers(name, Shape(fallback.end() - (x->rank() - 2), fallback.end()));
  if (x->rank() == 3) numbers.insert(numbers.begin(), fallback[0]);
  require(numbers.size() == 2, "its attributes do not fit its axes");
  return numbers;
}

Sliding slidingOf(Call& call, const Node* x, const Shape& kernel) {
  Sliding sliding{sides(call, x, "kernel_shape", kernel), sides(call, x, "strides", {1, 1}),
                  sides(call, x, "dilations", {1, 1}), call.integers("pads", Shape(2 * (x->rank() - 2)))};
  require(std::ssize(sliding.pads) == 2 * (x->rank() - 2), "its attributes do not fit its axes");
  if (x->rank() == 3) sliding.pads = {0, sliding.pads[0], 0, sliding.pads[1]};
  const std::string_view mode = call.text("auto_pad", "NOTSET");
  if (mode == "NOTSET") return sliding;
  require(sliding.pads == Shape(4), "its padding is unclear");
  if (mode == "VALID") return sliding;
  // Runtimes differ where the window is dilated, or skips pixels.
  const auto skipsPixels = [&](int axis) {
    return std::max<int64_t>(sliding.strides[axis], 1) - 1 > sliding.sizes[axis];
  };
  require((mode == "SAME_UPPER" || mode == "SAME_LOWER") && sliding.dilations == Shape{1, 1} &&
              !skipsPixels(0) && !skipsPixels(1),
          "its padding is unclear");
  sliding.padding = mode == "SAME_UPPER" ? Sliding::Padding::SameUpper : Sliding::Padding::SameLower;
  return sliding;
}

Sliding slidingOfFilters(Call& call, const Node* x, const Node* weights) {
  require(x->rank() == weights->rank(), "its weights do not fit its axes");
  const Shape kernel{x->rank() == 3 ? 1 : weights->shape[2], weights->shape.back()};
  Sliding sliding = slidingOf(call, x, kernel);
  require(sliding.sizes == kernel, "its kernel_shape does not fit");
  return sliding;
}

Node* convTranspose(Call& call) {
  Graph& graph = call.graph;
  Node* x = call.input(0);
  Node* image = asImage(graph, x);
  Sliding sliding = slidingOfFilters(call, x, call.input(1));
  const Shape extra = sides(call, x, "output_padding", {0, 0});
  for (int axis = 0; axis < 2; ++axis) {
    require(extra[axis] >= 0 && extra[axis] < sliding.strides[axis] && sliding.pads[2 + axis] >= 0,
            "its padding is unclear");
    if (sliding.padding != Sliding::Padding::Given) {
      const int64_t total = sliding.sizes[axis] - sliding.strides[axis];
      require(total >= 0 && extra[axis] == 0, "its padding is unclear");
      sliding.pads[axis] = (total + (sliding.padding == Sliding::Padding::SameLower ? 1 : 0)) / 2;
      sliding.pads[2 + axis] = total - sliding.pads[axis];
    }
    sliding.pads[2 + axis] -= extra[axis];
  }
  return withRankOf(graph, x,
                    convolveTransposed(graph, image, asImage(graph, call.input(1)), call.optionalInput(2),
                                       sliding, call.integer("group", 1)));
}

Node* poolWindows(Call& call, Node* x, Reduction reduction) {
  Node* image = asImage(call.graph, x);
  Sliding sliding = slidingOf(call, x, {x->rank() == 3 ? 1 : 0, 0});
  sliding.roundsUp = call.flag("ceil_mode");
  call.expect("storage_order", 0);
  require(!sliding.roundsUp || call.text("auto_pad", "NOTSET") == "NOTSET", "its padding is unclear");
  // Without pads there is no padding to count. What rounding up adds never counts.
  if (reduction == Reduction::Sum && sliding.roundsUp) {
    require(sliding.pads == Shape(4), "it counts padding beyond the padded image");
    reduction = Reduction::Mean;
  }
  return withRankOf(call.graph, x, pool(call.graph, image, reduction, sliding));
}

Node* gridSample(Call& call) {
  Node* x = call.floatInput(0);
  Node* grid = call.floatInput(1);
  require(x->rank() == 4 && grid->rank() == 4 && grid->size(3) == 2 && grid->size(0) == x->size(0),
          "its grid does not fit");
  const std::string_view mode = call.text("mode", "linear");
  const std::string_view outside = call.text("padding_mode", "zeros");
  require(isAmong(mode, "linear bilinear nearest") && isAmong(outside, "zeros border"),
          "its mode is unknown");
  return call.graph.add({op::GridSample{mode == "nearest", call.flag("align_corners"), outside == "border"},
                         {x->shape[0], x->shape[1], grid->shape[1], grid->shape[2]},
                         {x, grid}});
}

// clang-format off
constexpr auto kImageOperators = std::to_array<Operator>({
    {"AveragePool", [](Call& call) { return averagePool(call, call.floatInput(0)); }},
    {"Conv", [](Call& call) { return conv(call, call.input(0), call.input(1), call.optionalInput(2)); }},
    {"ConvTranspose", convTranspose},
    {"GlobalAveragePool", [](Call& call) { return globalPool(call.graph, call.input(0), Summary::Mean); }},
    {"GlobalMaxPool", [](Call& call) { return globalPool(call.graph, call.input(0), Summary::Max); }},
    {"GridSample", gridSample},
    {"MaxPool", [](Call& call) { return poolWindows(call, call.input(0), Reduction::Max); }},
    {"Resize", resize},
    {"Upsample", resize},
});
// clang-format on

}  // namespace

Node* conv(Call& call, Node* x, Node* weights, Node* bias) {
  Graph& graph = call.graph;
  Node* image = asImage(graph, x);
  return withRankOf(graph, x,
                    convolve(graph, image, asImage(graph, weights), bias, slidingOfFilters(call, x, weights),
                             call.integer("group", 1)));
}

Node* averagePool(Call& call, Node* x) {
  return poolWindows(call, x, call.flag("count_include_pad") ? Reduction::Sum : Reduction::Mean);
}

Node* globalPool(Graph& graph, Node* x, Summary summary) {
  require(x->rank() >= 3, "its input has no spatial axes");
  Shape axes(x->rank() - 2);
  std::iota(axes.begin(), axes.end(), 2);
  return summarize(graph, summary, x, axes, true);
}

std::span<const Operator> imageOperators() { return kImageOperators; }

}  // namespace saccade::engine::from_onnx
