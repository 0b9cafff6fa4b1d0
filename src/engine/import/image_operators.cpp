#include <algorithm>
#include <cmath>

#include "engine/import/call.h"

// Operators that slide over an image.
namespace saccade::engine {
namespace {

// Keeps every sum and product of a window's numbers within an int.
constexpr int64_t kLargestWindowNumber = 4096;

Shape windowNumbers(Call& call, std::string_view name, const Shape& fallback, int64_t least) {
  Shape numbers = call.integers(name, fallback);
  const auto fits = [&](int64_t number) { return number >= least && number <= kLargestWindowNumber; };
  if (numbers.size() != fallback.size() || !std::ranges::all_of(numbers, fits))
    refuse({"its ", name, " is ", numbers});
  return numbers;
}

// Reads the attributes that convolution and pooling share into the node's window and shape.
void readWindow(Call& call, const Shape& kernel, bool roundsUp, Node& node) {
  const Shape sizes = windowNumbers(call, "kernel_shape", kernel, 1);
  const Shape strides = windowNumbers(call, "strides", {1, 1}, 1);
  const Shape dilations = windowNumbers(call, "dilations", {1, 1}, 1);
  Shape pads = windowNumbers(call, "pads", {0, 0, 0, 0}, 0);
  const std::string_view mode = call.text("auto_pad", "NOTSET");
  const bool isSame = mode == "SAME_UPPER" || mode == "SAME_LOWER";
  require(mode == "NOTSET" || ((isSame || mode == "VALID") && !roundsUp && pads == Shape(4)),
          "its padding is unclear");
  for (int axis = 0; axis < 2; ++axis) {
    const int64_t size = node.inputs[0]->shape[2 + axis];
    const int64_t stride = strides[axis];
    const int64_t span = (sizes[axis] - 1) * dilations[axis] + 1;
    if (isSame) {
      const int64_t total = (size - 1) / stride * stride + span - size;
      require(total >= 0 && dilations[axis] == 1, "its padding is unclear");
      pads[axis] = (total + (mode == "SAME_LOWER" ? 1 : 0)) / 2;
      pads[2 + axis] = total - pads[axis];
    }
    const int64_t room = size + pads[axis] + pads[2 + axis] - span;
    require(room >= 0, "its window is larger than its input");
    int64_t& count = node.shape[2 + axis];
    count = room / stride + 1;
    if (roundsUp && room % stride != 0 && count * stride < size + pads[axis]) ++count;
    require(node.op == Op::Conv || (dilations[axis] == 1 && std::max(pads[axis], pads[2 + axis]) < span),
            "its window is dilated, or can miss the input");
    (axis == 0 ? node.window.y : node.window.x) = {static_cast<int>(sizes[axis]), static_cast<int>(stride),
                                                   static_cast<int>(dilations[axis]),
                                                   static_cast<int>(pads[axis])};
  }
}

// A 1x1 convolution without a bias, until the caller says otherwise.
Node convolutionOf(Node* x, const Node* weights) {
  require(weights->isConstant() && weights->rank() == 4 && weights->count() > 0,
          "its weights are no constant filters");
  Node node{.op = Op::Conv, .shape = x->shape, .inputs = {x}, .conv = {.weights = weights}};
  node.shape[1] = weights->shape[0];
  node.conv.bias.resize(weights->size(0));
  return node;
}

void readBias(Call& call, int channels, std::vector<float>& repeated) {
  if (call.optionalInput(2) == nullptr) return;
  const std::vector<float> bias = call.floatInput(2)->floats();
  require(std::ssize(bias) == channels, "its bias does not fit");
  for (size_t i = 0; i < repeated.size(); ++i) repeated[i] = bias[i % bias.size()];
}

Node* conv(Call& call) {
  const Node* weights = call.floatInput(1);
  Node node = convolutionOf(call.image(), weights);
  const int64_t groups = call.integer("group", 1);
  require(
      groups > 0 && weights->shape[0] % groups == 0 && weights->shape[1] * groups == call.image()->shape[1],
      "its weights do not fit its channels");
  node.conv.groups = static_cast<int>(groups);
  readWindow(call, {weights->shape[2], weights->shape[3]}, false, node);
  require(node.window.y.size == weights->size(2) && node.window.x.size == weights->size(3),
          "its kernel_shape does not fit");
  readBias(call, weights->size(0), node.conv.bias);
  return call.graph.add(std::move(node));
}

// Where the windows do not overlap, each input pixel gives one block of the output by a 1x1 convolution.
Node* convTranspose(Call& call) {
  Graph& graph = call.graph;
  Node* x = call.image();
  Node* weights = call.floatInput(1);
  require(weights->rank() == 4 && weights->size(0) == x->size(1), "its weights do not fit its channels");
  const int64_t outputs = weights->shape[1];
  const Shape block{weights->shape[2], weights->shape[3]};
  const auto is = [&](std::string_view name, const Shape& only) { return call.integers(name, only) == only; };
  call.expect("group", 1);
  require(call.integers("strides", {1, 1}) == block && is("kernel_shape", block) && is("dilations", {1, 1}) &&
              is("pads", Shape(4)) && is("output_padding", Shape(2)) &&
              call.text("auto_pad", "NOTSET") == "NOTSET",
          "its windows overlap or are padded");
  Node node = convolutionOf(
      x, graph.reshape(graph.transpose(weights, {2, 3, 1, 0}), {weights->countOf(1, 4), x->shape[1], 1, 1}));
  readBias(call, weights->size(1), node.conv.bias);
  const Shape& in = x->shape;
  Node* blocks =
      graph.reshape(graph.add(std::move(node)), {in[0], block[0], block[1], outputs, in[2], in[3]});
  return graph.reshape(graph.transpose(blocks, {0, 3, 4, 1, 5, 2}),
                       {in[0], outputs, in[2] * block[0], in[3] * block[1]});
}

Node* pool(Call& call, Reduction reduction) {
  Node node{.op = Op::Pool, .shape = call.image()->shape, .inputs = {call.image()}, .reduction = reduction};
  const bool roundsUp = call.flag("ceil_mode");
  call.expect("storage_order", 0);
  require(!roundsUp || reduction != Reduction::Sum, "it counts padding beyond the padded image");
  readWindow(call, {0, 0}, roundsUp, node);
  return call.graph.add(std::move(node));
}

struct Resampling {
  bool isLinear;
  std::string_view coordinates;
  std::string_view rounding;

  // In float, step by step as onnxruntime does it: a nearest neighbour may hang on the last bit.
  [[nodiscard]] float source(float at, float scale, float from, float to) const {
    if (coordinates == "asymmetric") return at / scale;
    if (coordinates == "align_corners") return to > 1 ? at * (from - 1) / (to - 1) : 0;
    require(coordinates == "half_pixel" || coordinates == "pytorch_half_pixel",
            "its coordinate mode is unknown");
    return to > 1 || coordinates == "half_pixel" ? (at + 0.5F) / scale - 0.5F : 0;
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

  [[nodiscard]] std::vector<kernels::Blend> blends(int from, int to, float scale) const {
    std::vector<kernels::Blend> result(to);
    for (int i = 0; i < to; ++i) {
      float at = std::clamp<float>(source(i, scale, from, to), 0, from - 1);
      if (!isLinear) at = nearest(at);
      const int first = std::min(static_cast<int>(at), from - 1);
      result[i] = {first, std::min(first + 1, from - 1), at - static_cast<float>(first)};
    }
    return result;
  }
};

Node* resize(Call& call) {
  constexpr float kLongestSide = 1 << 16;
  Node* x = call.image();
  const std::string_view mode = call.text("mode", "nearest");
  require(mode == "nearest" || mode == "linear", "its mode is neither nearest nor linear");
  const bool isOld = call.opset < 11;
  const Resampling how{mode == "linear",
                       call.text("coordinate_transformation_mode", isOld ? "asymmetric" : "half_pixel"),
                       call.text("nearest_mode", isOld ? "floor" : "round_prefer_floor")};
  call.expect("antialias", 0);
  call.expect("exclude_outside", 0);
  require(call.text("keep_aspect_ratio_policy", "stretch") == "stretch", "it keeps the aspect ratio");
  // These three apply only to other modes.
  call.real("cubic_coeff_a", 0);
  call.real("extrapolation_value", 0);
  call.optionalInput(1);

  const Node* sizes = isOld ? nullptr : call.optionalInput(3);
  const Node* scales = call.optionalInput(isOld ? 1 : 2);
  require((sizes != nullptr) != (scales != nullptr && scales->count() > 0),
          "it needs either sizes or scales");
  const std::vector<float> given = (sizes != nullptr ? sizes : scales)->floats();
  require(given.size() == 4, "its sizes do not fit");
  Node node{.op = Op::Resize, .shape = x->shape, .inputs = {x}};
  for (int axis = 0; axis < 4; ++axis) {
    const auto from = static_cast<float>(x->size(axis));
    const float scale = sizes != nullptr ? given[axis] / from : given[axis];
    const float to = sizes != nullptr ? given[axis] : std::floor(scale * from);
    require(
        to >= 1 && to <= kLongestSide && (scale == 1 || (axis >= 2 && to != from)) && (!isOld || scale >= 1),
        "its sizes do not fit");
    node.shape[axis] = static_cast<int64_t>(to);
    if (axis >= 2) (axis == 2 ? node.rows : node.columns) = how.blends(x->size(axis), node.size(axis), scale);
  }
  return call.graph.add(std::move(node));
}

constexpr auto kImageOperators = std::to_array<Operator>({
    {"AveragePool",
     [](Call& call) {
       return pool(call, call.flag("count_include_pad") ? Reduction::Sum : Reduction::Mean);
     }},
    {"Conv", conv},
    {"ConvTranspose", convTranspose},
    {"MaxPool", [](Call& call) { return pool(call, Reduction::Max); }},
    {"Resize", resize},
    {"Upsample", resize},
});

}  // namespace

Node* denseLayer(Graph& graph, Node* x, Node* weights) {
  require(x->rank() >= 1 && x->shape.back() == weights->shape[1], "the matrices do not fit");
  const int64_t rows = x->countOf(0, x->rank() - 1);
  Node* pixels = graph.transpose(graph.reshape(x, {1, 1, rows, weights->shape[1]}), {0, 3, 1, 2});
  Node* product =
      graph.add(convolutionOf(pixels, graph.reshape(weights, {weights->shape[0], weights->shape[1], 1, 1})));
  Shape shape = x->shape;
  shape.back() = weights->shape[0];
  return graph.reshape(graph.transpose(product, {0, 2, 3, 1}), shape);
}

std::span<const Operator> imageOperators() { return kImageOperators; }

}  // namespace saccade::engine
