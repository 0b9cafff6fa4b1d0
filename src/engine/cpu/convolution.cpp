#include "engine/cpu/convolution.h"

#include <algorithm>

namespace saccade::engine {
namespace {

using kernels::Method;

const op::Conv& convOf(const Step& step) { return *std::get_if<op::Conv>(&step.operation); }

bool isPlainInFile(const Constant& weights) {
  return !weights.owner && !weights.channels && weights.stored == DataType::Float32 &&
         weights.reshaped({weights.layout.sizes[0], weights.layout.sizes[1],
                           weights.layout.count() / weights.layout.sizes[0] / weights.layout.sizes[1]});
}

// The code of 0 must be among them, for the padding.
bool hasByteCodes(const Grid& grid) {
  return grid.exists() &&
         std::max(grid.highest, grid.zeroPoint) - std::min(grid.lowest, grid.zeroPoint) < 256;
}

// The kernel that can multiply the weights' own integers by the input's, if there is one.
const Method* integerMethodFor(const op::Conv& conv) {
  const Constant& weights = conv.weights;
  const Axes& scaleStrides = weights.channelLayout.strides;
  const bool hasScaleForEachOutput = weights.channels && typeSize(weights.stored) == 1 &&
                                     scaleStrides[1] * (weights.layout.sizes[1] - 1) == 0 &&
                                     scaleStrides[2] * (weights.layout.sizes[2] - 1) == 0 &&
                                     scaleStrides[3] * (weights.layout.sizes[3] - 1) == 0;
  // A gate changes which pixels there are, and with them the range that they would be rounded by.
  const bool hasByteInput = hasByteCodes(conv.inputGrid) || (conv.mayRoundInput && !conv.gate);
  if (!hasScaleForEachOutput || !hasByteInput || !kernels::fitsIntegers(conv.window, weights.layout.sizes[1]))
    return nullptr;
  const int middle = weights.stored == DataType::Int8 ? 0 : 128;
  const auto& channels = *weights.channels;
  const auto isByte = [&](const Quantization& entry) {
    return entry.zeroPoint >= middle - 128 && entry.zeroPoint < middle + 128;
  };
  if (!std::ranges::all_of(channels, isByte)) return nullptr;
  return kernels::multipliesBytes() ? &kernels::kBytes : &kernels::kShorts;
}

int pixelsOf(const Step& step) { return step.output.layout.sizes[2] * step.output.layout.sizes[3]; }

// Costs are in float multiply-adds. The constants are measured.
const Method& quickestMethod(const Step& step, bool allowsWinograd) {
  const op::Conv& conv = convOf(step);
  const Axes& out = step.output.layout.sizes;
  const int inputs = conv.weights.layout.sizes[1];
  const int outputs = out[1] / conv.groups;
  if (inputs == 1 && outputs == 1) return kernels::kDepthwise;

  const double pixels = pixelsOf(step);
  const double products = static_cast<double>(inputs) * outputs;
  const Method* best = &kernels::kDirect;
  double cost = 0.9 * pixels * conv.window.taps() * products;
  if (const Method* integers = integerMethodFor(conv)) {
    const double rounding = conv.inputGrid.exists() ? 2 : 4;  // of one input
    const bool hasBytes = integers == &kernels::kBytes;
    const double work =
        pixels * conv.window.taps() * roundUp(inputs, hasBytes ? 4 : 2) * outputs * (hasBytes ? 0.27 : 0.6) +
        rounding * pixels * conv.window.y.stride * conv.window.x.stride * inputs;
    if (work < cost) {
      best = integers;
      cost = work;
    }
  }
  if (!allowsWinograd || !kernels::fitsWinograd(conv.window, inputs)) return *best;
  constexpr double kTransformCost = 4;  // of one channel at one position
  constexpr double kFetchCost = 6;      // of one weight, from beyond the cache
  const double positions = conv.window.x.stride == 1 ? 36 : 81;
  const double tiles = ceilDiv(out[2], 4) * ceilDiv(out[3], 4) + 1;
  const double work =
      tiles * positions * (products + kTransformCost * (inputs + outputs)) + 36 * kFetchCost * products;
  return work < cost ? kernels::kWinograd : *best;
}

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

FilterBudget::FilterBudget(const Plan& plan) {
  // Winograd's filters are four times as large, so a very large network gets them only up to here.
  constexpr int64_t kMostWinogradFloats = int64_t{96} << 20;
  int64_t all = 0;
  int64_t inFile = 0;
  int64_t dense = 0;
  bool normalizes = false;
  for (const Step& step : plan.steps) {
    normalizes |= std::holds_alternative<op::Normalize>(step.operation);
    const auto* conv = std::get_if<op::Conv>(&step.operation);
    if (conv == nullptr) continue;
    const int count = conv->weights.layout.count();
    all += count;
    inFile += isPlainInFile(conv->weights) ? count : 0;
    dense += conv->window == Window{} ? count : 0;
  }
  // A transformer's dense layers use each weight for hundreds of tokens, so packing it each time costs
  // little. WebAssembly's memory never shrinks: a packed copy would double it for good.
  leavesWeightsInFile_ = normalizes && 4 * dense > all && 10 * inFile > 9 * all;
  const int64_t room = leavesWeightsInFile_ ? all * 2 / 5 : kMostWinogradFloats - all;
  // The largest maps gain the most from each filter.
  for (;;) {
    int64_t extra = 0;
    int fewestPixels = INT32_MAX;
    for (const Step& step : plan.steps) {
      if (!std::holds_alternative<op::Conv>(step.operation) || !affordsWinograd(step) ||
          &quickestMethod(step, true) != &kernels::kWinograd)
        continue;
      extra += int64_t{leavesWeightsInFile_ ? 4 : 3} * convOf(step).weights.layout.count();
      fewestPixels = std::min(fewestPixels, pixelsOf(step));
    }
    if (extra <= std::max<int64_t>(room, 0)) return;
    mostPixelsWithoutWinograd_ = fewestPixels + fewestPixels / 2;
  }
}

bool FilterBudget::affordsWinograd(const Step& step) const {
  return pixelsOf(step) > mostPixelsWithoutWinograd_;
}

ConvolutionRunner::ConvolutionRunner(const Step& step, const ConvolutionRunner* previous,
                                     const FilterBudget& budget)
    : method_(&quickestMethod(step, budget.affordsWinograd(step))),
      groups_(method_ == &kernels::kDepthwise ? 1 : convOf(step).groups),
      bias_(convOf(step).bias),
      weights_(convOf(step).weights),
      scale_(convOf(step).scale),
      stride_(convOf(step).window.x.stride) {
  constexpr int kFewestPixels = 32;
  bias_.resize(bias_.size() + kCacheLineFloats);
  const Axes& out = step.output.layout.sizes;
  const bool staysInFile = budget.leavesWeightsInFile() && method_ == &kernels::kDirect &&
                           isPlainInFile(weights_) &&
                           (pixelsOf(step) >= kFewestPixels || weights_.layout.count() > 1 << 16);
  if (staysInFile) return;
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
