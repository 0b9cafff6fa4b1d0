#include "engine/cpu/convolution.h"

#include <algorithm>

namespace saccade::engine {
namespace {

using kernels::Method;

bool takesIntegers(const Method* method) { return method == &kernels::kBytes || method == &kernels::kShorts; }

// The filters of all groups, where they lie in the file.
kernels::Filters filtersIn(const Constant& weights, const Window& window) {
  const Layout layout =
      *weights.layout.reshaped({weights.layout.sizes[0], weights.layout.sizes[1], window.taps()});
  return {.values = reinterpret_cast<const kernels::UnalignedFloat*>(weights.bytes) + layout.offset,
          .outputs = layout.sizes[0],
          .inputs = layout.sizes[1],
          .outputStride = layout.strides[0],
          .inputStride = layout.strides[1],
          .tapStride = layout.strides[2],
          .window = window};
}

}  // namespace

ConvolutionRunner::ConvolutionRunner(const Step& step, const ConvolutionRunner* previous,
                                     const MethodChoice& choice)
    : method_(&choice.methodFor(step)),
      groups_(method_ == &kernels::kDepthwise ? 1 : convOf(step).groups),
      bias_(convOf(step).bias),
      weights_(convOf(step).weights),
      scale_(convOf(step).scale),
      stride_(convOf(step).window.x.stride) {
  bias_.resize(bias_.size() + kCacheLineFloats);
  const Axes& out = step.output.layout.sizes;
  if (choice.leavesInFile(step)) return;
  groupSize_ = method_->packedSize(
      {.outputs = out[1] / groups_, .inputs = weights_.layout.sizes[1], .window = convOf(step).window});
  const bool isPackedAlready = previous != nullptr && previous->packed_ && previous->method_ == method_ &&
                               previous->groups_ == groups_ && previous->stride_ == stride_ &&
                               previous->scale_ == scale_ && previous->weights_.isSameAs(weights_);
  packed_ = isPackedAlready ? previous->packed_ : std::make_shared<AlignedFloats>();
}

void ConvolutionRunner::fill(const Step& step) {
  if (!packed_ || packed_->data() != nullptr) return;
  Constant weights = weights_;
  std::vector<float> scale = scale_;
  if (takesIntegers(method_)) {
    scale.resize(weights.layout.sizes[0], 1);
    std::vector<Quantization> entries(scale.size());
    for (size_t output = 0; output < scale.size(); ++output) {
      const Quantization& entry =
          (*weights.channels)[weights.channelLayout.offset + output * weights.channelLayout.strides[0]];
      scale[output] *= entry.scale;
      entries[output] = {1, entry.zeroPoint};
    }
    weights = weights.dequantized(std::move(entries), 0);
  }
  std::vector<float> widened;
  if (!isPlainInFile(weights)) {
    // In the order of the file, which is the quickest to read.
    const Axes& strides = weights.layout.strides;
    const Shape order = strides[0] == 1   ? Shape{2, 3, 1, 0}
                        : strides[1] == 1 ? Shape{0, 2, 3, 1}
                                          : Shape{0, 1, 2, 3};
    const Constant arranged = weights.transposed(order);
    widened = arranged.floats();
    weights = {reinterpret_cast<const uint8_t*>(widened.data()), DataType::Float32,
               Layout::rowMajor(arranged.layout.shape()).transposed(inverseOf(order))};
  }
  kernels::Filters filters = filtersIn(weights, convOf(step).window);
  filters.scale = scale.empty() ? nullptr : scale.data();
  const int outputs = filters.outputs / groups_;
  *packed_ = AlignedFloats(groupSize_ * groups_);
  for (int group = 0; group < groups_; ++group)
    method_->pack(filters.some(group * outputs, outputs), packed_->data() + group * groupSize_);
  // Computed weights may depend on the input's size, so the next plan packs its own.
  if (weights_.owner) weights_ = {.layout = weights_.layout};
}

kernels::Convolution ConvolutionRunner::sized(const Step& step) const {
  const op::Conv& conv = convOf(step);
  const Axes& in = step.inputs[0].layout.sizes;
  const Axes& out = step.output.layout.sizes;
  return {.in = {nullptr, in[2], in[3], in[1] / groups_},
          .out = {nullptr, out[2], out[3], out[1] / groups_},
          .window = conv.window,
          .unpacked = packed_ ? kernels::Filters{} : filtersIn(weights_, conv.window),
          .epilogue = conv.epilogue,
          .inputGrid = hasByteCodes(conv.inputGrid) ? conv.inputGrid : Grid{}};
}

uint64_t ConvolutionRunner::scratchFloats(const Step& step) const { return method_->scratch(sized(step)); }

void ConvolutionRunner::run(const Step& step, Frame& frame) const {
  // A gate's scores are rounded on another path than the output's.
  constexpr float kFloorMargin = 0.999F;
  const std::optional<op::Gate>& gate = convOf(step).gate;
  kernels::Convolution convolution = sized(step);
  if (gate && frame.scoreFloor > 0) {
    const View& scores = step.inputs.back();
    convolution.wanted = {frame.buffers[scores.buffer] + scores.layout.offset,
                          frame.scoreFloor * kFloorMargin, gate->radius, frame.tileList.data()};
  }
  kernels::Filters unpacked = convolution.unpacked;
  unpacked.scale = scale_.empty() ? nullptr : scale_.data();
  const int outputs = convolution.out.channels;
  for (int index = 0; index < step.output.layout.sizes[0] * groups_; ++index) {
    const int group = index % groups_;
    const auto partOf = [&](const View& view) {
      kernels::FeatureMap image = frame.image(view, index / groups_);
      image.channels /= groups_;
      image.data += group * image.channels;
      return image;
    };
    convolution.in = partOf(step.inputs[0]);
    convolution.out = partOf(step.output);
    for (size_t i = 1; i < step.inputs.size() - (gate ? 1 : 0); ++i)
      convolution.operands[i - 1] = partOf(step.inputs[i]);
    if (packed_) {
      convolution.weights = packed_->data() + group * groupSize_;
    } else {
      convolution.unpacked = unpacked.some(group * outputs, outputs);
    }
    convolution.bias = bias_.data() + group * outputs;
    method_->run(convolution, frame.workers);
  }
}

LayerTime ConvolutionRunner::describe(const Step& step) const {
  const op::Conv& conv = convOf(step);
  const auto& [y, x] = conv.window;
  return {.kernel = concat({method_->name, " ", y.size, "x", x.size, "/", x.stride,
                            conv.gate ? " gated " : " ", step.inputs[0].layout.sizes[1], " to"}),
          .flops = 2.0 * step.output.layout.count() * weights_.layout.sizes[1] * conv.window.taps()};
}

}  // namespace saccade::engine
