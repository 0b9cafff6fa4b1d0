#include <algorithm>
#include <cmath>
#include <cstring>

#include "engine/import/tflite/instruction.h"

// The layers, and the other operators on images. TFLite's images and filters are channels-last.
namespace saccade::engine::from_tflite {
namespace {

Node* channelsFirst(Instruction& step, size_t index) { return step.graph.transpose(step.input(index), {0, 3, 1, 2}); }

Node* channelsLast(Instruction& step, Node* image) { return step.graph.transpose(image, {0, 2, 3, 1}); }

// Whatever scales a bias of integers states, it counts in steps of the input's scale times the weights'.
Node* biasAt(Instruction& step, size_t index, size_t inputIndex) {
  Node* bias = step.optionalInput(index);
  if (bias == nullptr || bias->isFloat()) return bias;
  const std::vector<Quantization> input = quantizationOf(step.inputTensor(inputIndex));
  std::vector<Quantization> entries = quantizationOf(step.inputTensor(1));
  require(input.size() == 1, "its bias is no float");
  for (Quantization& entry : entries) entry = {entry.scale * input[0].scale};
  return decode(step.graph, step.graph.reshape(bias, {bias->count()}), entries, 0);
}

// Integer weights with a float input are TFLite's way to ask for dynamic quantisation.
Node* withInputAsStated(const Instruction& step, Node* layer) {
  const bool isDynamic = typeOf(step.inputTensor(0)) == DataType::Float32 && typeOf(step.inputTensor(1)) == DataType::Int8;
  return isDynamic ? withRoundedInput(layer) : layer;
}

// The first three options of each operator with a window.
Sliding slidingOf(Instruction& step) {
  require(step.byte(0) <= 1, "its padding is unclear");
  return {.strides = {step.integer(2), step.integer(1)},
          .padding = step.byte(0) == 0 ? Sliding::Padding::SameUpper : Sliding::Padding::Given};
}

// The options from the activation on have the same order in both kinds of convolution.
Node* convolution(Instruction& step, Node* weights, int activationField) {
  Node* x = channelsFirst(step, 0);
  Sliding sliding = slidingOf(step);
  sliding.dilations = {step.integer(activationField + 2, 1), step.integer(activationField + 1, 1)};
  const int groups = x->size(1) / std::max(1, weights->size(1));
  x = withInputAsStated(step, convolve(step.graph, x, weights, biasAt(step, 2, 0), sliding, groups));
  return channelsLast(step, step.activated(x, activationField));
}

Node* conv(Instruction& step) {
  step.byte(6);  // the bias's type, which its tensor has too
  return convolution(step, channelsFirst(step, 1), 3);
}

Node* depthwiseConv(Instruction& step) {
  step.integer(3);  // the filters for each channel, which the shapes give too
  return convolution(step, step.graph.transpose(step.input(1), {3, 0, 1, 2}), 4);
}

// It undoes a convolution of an image with these `sides`.
Node* transposedConvolution(Instruction& step, size_t inputIndex, Node* bias, Sliding sliding, const Shape& sides) {
  Node* x = channelsFirst(step, inputIndex);
  Node* weights = step.graph.transpose(step.input(1), {3, 0, 1, 2});
  for (int axis = 0; axis < 2; ++axis) {
    const int64_t stride = sliding.strides[axis];
    const int64_t size = weights->shape[2 + axis];
    const int64_t reach = sliding.padding == Sliding::Padding::Given ? size : 1;
    require(stride > 0 && sides[axis] >= reach && (sides[axis] - reach) / stride + 1 == x->shape[2 + axis],
            "its output's size does not fit");
    const int64_t excess = (x->shape[2 + axis] - 1) * stride + size - sides[axis];
    sliding.pads[axis] = std::max<int64_t>(excess, 0) / 2;
    sliding.pads[2 + axis] = excess - sliding.pads[axis];
  }
  return channelsLast(step, convolveTransposed(step.graph, x, weights, bias, sliding, 1));
}

Node* transposeConv(Instruction& step) {
  const Shape shape = integersOf(step.input(0));
  require(shape.size() == 4, "its output's size does not fit");
  step.byte(4);  // the bias's type
  Node* result = transposedConvolution(step, 2, biasAt(step, 3, 2), slidingOf(step), {shape[1], shape[2]});
  require(result->shape == shape, "its output's size does not fit");
  return step.activated(result, 3);
}

// MediaPipe's operator. Its options are a C struct.
Node* transposeConvWithBias(Instruction& step) {
  struct {
    int32_t padding, strideX, strideY;
  } options{};
  constexpr int32_t kSame = 1;
  constexpr int32_t kValid = 2;
  const auto* declared = step.outputTensor().shape();
  require(step.customOptions().size() == sizeof options && flatbuffers::VectorLength(declared) == 4,
          "its options have an unknown form");
  std::memcpy(&options, step.customOptions().data(), sizeof options);
  require(options.padding == kSame || options.padding == kValid, "its padding is unclear");
  const Sliding sliding{.strides = {options.strideY, options.strideX},
                        .padding = options.padding == kSame ? Sliding::Padding::SameUpper : Sliding::Padding::Given};
  return transposedConvolution(step, 0, step.input(2), sliding, {declared->Get(1), declared->Get(2)});
}

Node* fullyConnected(Instruction& step) {
  Graph& graph = step.graph;
  Node* x = step.input(0);
  Node* weights = step.input(1);
  require(step.byte(1) == 0 && weights->rank() == 2, "its weights have an unknown form");
  step.flag(3);  // how it would quantise its input dynamically
  step.byte(4);  // the bias's type
  if (!step.flag(2)) x = reshapeOpen(graph, x, {-1, weights->shape[1]});
  // Its input stays floats: TFLite would round each row by its own range, where our kernel has one for many rows.
  x = matrixProduct(graph, x, graph.transpose(weights, {1, 0}));
  if (Node* bias = biasAt(step, 2, 0)) x = graph.binary(Arithmetic::Add, x, graph.reshape(bias, {weights->shape[0]}));
  return step.activated(x, 0);
}

Node* pooling(Instruction& step, Reduction reduction) {
  Sliding sliding = slidingOf(step);
  sliding.sizes = {step.integer(4), step.integer(3)};
  return channelsLast(step, step.activated(pool(step.graph, channelsFirst(step, 0), reduction, sliding), 5));
}

Node* resize(Instruction& step, bool isNearest) {
  Node* x = channelsFirst(step, 0);
  const Shape sides = integersOf(step.input(1));
  if (!isNearest) {
    // Old files repeat the size here.
    step.integer(0);
    step.integer(1);
  }
  const bool alignsCorners = step.flag(isNearest ? 0 : 2);
  const float centre = step.flag(isNearest ? 1 : 3) ? 0.5F : 0;
  require(sides.size() == 2 && x->count() > 0, "its sizes do not fit");
  require(!alignsCorners || centre == 0, "it both aligns corners and centres pixels");
  const auto blends = [&](int from, int64_t to) {
    require(to >= 1 && to <= kLongestResizedSide, "its sizes do not fit");
    const int ends = alignsCorners && to > 1 ? 1 : 0;
    const float scale = static_cast<float>(from - ends) / static_cast<float>(to - ends);
    std::vector<Blend> result(to);
    for (int i = 0; i < to; ++i) {
      const float at = (static_cast<float>(i) + centre) * scale;
      result[i] = blendAt(!isNearest ? at - centre : alignsCorners ? std::round(at) : std::floor(at), from);
    }
    return result;
  };
  return channelsLast(step, resizeImage(step.graph, x, blends(x->size(2), sides[0]), blends(x->size(3), sides[1])));
}

// These two surround a convolution that old converters could not dilate.
struct Blocks {
  explicit Blocks(Instruction& step)
      : size(integersOf(step.input(1))), margins(integersOf(step.graph.reshape(step.input(2), {4}))) {
    require(step.input(0)->rank() == 4 && size.size() == 2 && std::ranges::min(size) > 0 &&
                std::ranges::max(size) <= 4096 && std::ranges::min(margins) >= 0,
            "its block does not fit");
  }

  Shape size;
  Shape margins;
};

Node* spaceToBatch(Instruction& step) {
  Graph& graph = step.graph;
  const auto [block, pads] = Blocks(step);
  Node* x = pad(graph, pad(graph, step.input(0), 1, pads[0], pads[1]), 2, pads[2], pads[3]);
  const Shape in = x->shape;
  x = graph.reshape(x, {in[0], in[1] / block[0], block[0], in[2] / block[1], block[1], in[3]});
  return reshapeOpen(graph, graph.transpose(x, {2, 4, 0, 1, 3, 5}), {-1, x->shape[1], x->shape[3], in[3]});
}

Node* batchToSpace(Instruction& step) {
  Graph& graph = step.graph;
  const auto [block, crops] = Blocks(step);
  const Shape& in = step.input(0)->shape;
  Node* x = reshapeOpen(graph, step.input(0), {block[0], block[1], -1, in[1], in[2], in[3]});
  x = reshapeOpen(graph, graph.transpose(x, {2, 3, 0, 4, 1, 5}), {-1, in[1] * block[0], in[2] * block[1], in[3]});
  return pad(graph, pad(graph, x, 1, -crops[0], -crops[1]), 2, -crops[2], -crops[3]);
}

// clang-format off
constexpr auto kImageOperators = std::to_array<Operator>({
    {1, "AVERAGE_POOL_2D", [](Instruction& step) { return pooling(step, Reduction::Mean); }, 5, Operator::CopiesCodes},
    {3, "CONV_2D", conv, 1},
    {4, "DEPTHWISE_CONV_2D", depthwiseConv, 2},
    {5, "DEPTH_TO_SPACE", [](Instruction& step) { return channelsLast(step, depthToSpace(step.graph, channelsFirst(step, 0), step.integer(0), false)); }, 94, Operator::CopiesCodes},
    {9, "FULLY_CONNECTED", fullyConnected, 8},
    {17, "MAX_POOL_2D", [](Instruction& step) { return pooling(step, Reduction::Max); }, 5, Operator::CopiesCodes},
    {23, "RESIZE_BILINEAR", [](Instruction& step) { return resize(step, false); }, 15, Operator::CopiesCodes},
    {26, "SPACE_TO_DEPTH", [](Instruction& step) { return channelsLast(step, spaceToDepth(step.graph, channelsFirst(step, 0), step.integer(0))); }, 19, Operator::CopiesCodes},
    {32, "Convolution2DTransposeBias", transposeConvWithBias},
    {37, "BATCH_TO_SPACE_ND", batchToSpace, 24, Operator::CopiesCodes},
    {38, "SPACE_TO_BATCH_ND", spaceToBatch, 25, Operator::CopiesCodes},
    {67, "TRANSPOSE_CONV", transposeConv, 49},
    {97, "RESIZE_NEAREST_NEIGHBOR", [](Instruction& step) { return resize(step, true); }, 74, Operator::CopiesCodes},
});
// clang-format on

}  // namespace

std::span<const Operator> imageOperators() { return kImageOperators; }

}  // namespace saccade::engine::from_tflite
