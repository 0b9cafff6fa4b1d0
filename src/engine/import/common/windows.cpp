#include <algorithm>

#include "engine/import/common/common.h"

// Operators that slide a window over an image.
namespace saccade::engine {
namespace {

void checkSliding(const Node* x, const Sliding& sliding) {
  // Keeps every sum and product of a window's numbers within an int.
  constexpr int64_t kLargest = 4096;
  require(x->rank() == 4 && x->count() > 0, "its input does not have two spatial axes");
  for (const Shape* numbers : {&sliding.sizes, &sliding.strides, &sliding.dilations, &sliding.pads}) {
    const bool arePads = numbers == &sliding.pads;
    const auto fits = [&](int64_t number) { return number >= (arePads ? 0 : 1) && number <= kLargest; };
    if (numbers->size() != (arePads ? 4 : 2) || !std::ranges::all_of(*numbers, fits))
      refuse({"its window has the numbers ", *numbers});
  }
}

// Gives the window, and sets the sides of `shape` to the output's.
Window placeWindow(const Sliding& sliding, bool mustTouchInput, Shape& shape) {
  Window window;
  for (int axis = 0; axis < 2; ++axis) {
    Window::Axis& along = axis == 0 ? window.y : window.x;
    along = {static_cast<int>(sliding.sizes[axis]), static_cast<int>(sliding.strides[axis]),
             static_cast<int>(sliding.dilations[axis]), static_cast<int>(sliding.pads[axis])};
    const auto size = static_cast<int>(shape[2 + axis]);
    auto after = static_cast<int>(sliding.pads[2 + axis]);
    if (sliding.padding != Sliding::Padding::Given) {
      const int total = std::max(0, (size - 1) / along.stride * along.stride + along.span() - size);
      along.padding = (total + (sliding.padding == Sliding::Padding::SameLower ? 1 : 0)) / 2;
      after = total - along.padding;
    }
    const int room = size + along.padding + after - along.span();
    require(room >= 0, "its window is larger than its input");
    int count = room / along.stride + 1;
    if (sliding.roundsUp && room % along.stride != 0 && count * along.stride < size + along.padding) ++count;
    require(!mustTouchInput || (along.dilation == 1 && std::max(along.padding, after) < along.size),
            "its window is dilated, or can miss the input");
    shape[2 + axis] = count;
  }
  return window;
}

// Zeros that were joined to the image's sides become the window's padding.
Node* absorbPadding(Node* x, Window& window) {
  constexpr int kMostPadding = 64;
  for (int round = 0; round < 2 && x->is<op::Concat>() && x->as<op::Concat>()->axis >= 2; ++round) {
    const int axis = x->as<op::Concat>()->axis;
    const auto isImage = [](const Node* part) { return part->uniformValue() != 0; };
    if (std::ranges::count_if(x->inputs, isImage) != 1) break;
    Node* image = *std::ranges::find_if(x->inputs, isImage);
    if (x->size(axis) - image->size(axis) > kMostPadding) break;
    for (size_t i = 0; x->inputs[i] != image; ++i)
      (axis == 2 ? window.y : window.x).padding += x->inputs[i]->size(axis);
    x = image;
  }
  return x;
}

}  // namespace

Node* convolve(Graph& graph, Node* x, Node* weights, Node* bias, Sliding sliding, int64_t groups) {
  require(x->isFloat() && weights->isFloat(), "its input is no float");
  require(weights->isConstant() && weights->rank() == 4 && weights->count() > 0,
          "its weights are no constant filters");
  sliding.sizes = {weights->shape[2], weights->shape[3]};
  checkSliding(x, sliding);
  const int outputs = weights->size(0);
  require(groups > 0 && outputs % groups == 0 && weights->shape[1] * groups == x->shape[1],
          "its weights do not fit its channels");
  require(bias == nullptr || (bias->isFloat() && bias->count() == outputs), "its bias does not fit");
  graph.spend(outputs);
  Shape shape = x->shape;
  shape[1] = outputs;
  Window window = placeWindow(sliding, false, shape);
  x = absorbPadding(x, window);
  // Several filters for each channel are one each for a repeated channel, which has the faster kernel.
  if (groups > 1 && weights->size(1) == 1 && outputs > groups) {
    const Shape& in = x->shape;
    x = graph.reshape(graph.expand(insertAxis(graph, x, 2), {in[0], groups, outputs / groups, in[2], in[3]}),
                      {in[0], outputs, in[2], in[3]});
    groups = outputs;
  }
  op::Layer layer{.weights = weights->constant(),
                  .bias = bias != nullptr ? bias->floats() : std::vector<float>(outputs),
                  .inputGrid = x->grid};
  return graph.add({op::Conv{std::move(layer), window, static_cast<int>(groups)}, shape, {x}});
}

// The output pixels at each place within a stride come from a plain convolution, with the taps that reach it.
Node* convolveTransposed(Graph& graph, Node* x, Node* weights, Node* bias, const Sliding& sliding,
                         int64_t groups) {
  require(weights->rank() == 4 && x->rank() == 4 && weights->size(0) == x->size(1) && groups > 0 &&
              x->size(1) % groups == 0,
          "its weights do not fit its channels");
  Sliding plain{.sizes = {weights->shape[2], weights->shape[3]}, .strides = sliding.strides};
  checkSliding(x, plain);
  const Shape& stride = sliding.strides;
  const int64_t outputs = weights->shape[1];
  require(sliding.dilations == Shape{1, 1}, "its window is dilated");
  Shape taps(2);
  Shape kept(2);
  for (int axis = 0; axis < 2; ++axis) {
    const int64_t before = sliding.pads[axis];
    const int64_t after = sliding.pads[2 + axis];
    require(before >= 0 && before <= 4096 && std::abs(after) <= 4096, "its pads do not fit");
    taps[axis] = (plain.sizes[axis] - 1) / stride[axis] + 1;
    weights = pad(graph, weights, 2 + axis, 0, taps[axis] * stride[axis] - plain.sizes[axis]);
    kept[axis] = (x->shape[2 + axis] - 1) * stride[axis] + plain.sizes[axis] - before - after;
    require(kept[axis] > 0, "its pads do not fit");
    plain.pads[axis] = taps[axis] - 1;
    plain.pads[2 + axis] =
        std::max<int64_t>(0, (before + kept[axis] - 1) / stride[axis] + 1 - x->shape[2 + axis]);
  }
  const int64_t inputs = x->shape[1] / groups;
  weights = graph.reshape(weights, {groups, inputs, outputs, taps[0], stride[0], taps[1], stride[1]});
  weights = graph.transpose(reversed(graph, reversed(graph, weights, 3), 5), {0, 4, 6, 2, 1, 3, 5});
  const int64_t channels = groups * stride[0] * stride[1] * outputs;
  if (bias != nullptr)
    bias = graph.expand(graph.reshape(bias, {groups, 1, outputs}), {groups, stride[0] * stride[1], outputs});
  plain.strides = {1, 1};
  Node* blocks =
      convolve(graph, x, graph.reshape(weights, {channels, inputs, taps[0], taps[1]}), bias, plain, groups);
  const Shape in = blocks->shape;
  blocks = graph.reshape(blocks, {in[0], groups, stride[0], stride[1], outputs, in[2], in[3]});
  x = graph.reshape(graph.transpose(blocks, {0, 1, 4, 5, 2, 6, 3}),
                    {in[0], groups * outputs, in[2] * stride[0], in[3] * stride[1]});
  for (int axis = 0; axis < 2; ++axis)
    x = graph.slice(x, 2 + axis, static_cast<int>(sliding.pads[axis]), static_cast<int>(kept[axis]));
  return x;
}

Node* pool(Graph& graph, Node* x, Reduction reduction, const Sliding& sliding) {
  checkSliding(x, sliding);
  Shape shape = x->shape;
  const Window window = placeWindow(sliding, true, shape);
  return graph.add({op::Pool{reduction, window}, shape, {x}, x->type});
}

}  // namespace saccade::engine
