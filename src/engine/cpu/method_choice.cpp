#include "engine/cpu/method_choice.h"

#include <algorithm>

namespace saccade::engine {
namespace {

using kernels::Method;

// The kernel that can multiply the weights' own integers by the input's, if there is one.
const Method* integerMethodFor(const op::Conv& conv) {
  const Constant& weights = conv.weights;
  const Axes& scaleStrides = weights.channelLayout.strides;
  const bool hasScaleForEachOutput = weights.channels && typeSize(weights.stored) == 1 &&
                                     scaleStrides[1] * (weights.layout.sizes[1] - 1) == 0 &&
                                     scaleStrides[2] * (weights.layout.sizes[2] - 1) == 0 &&
                                     scaleStrides[3] * (weights.layout.sizes[3] - 1) == 0;
  // A gate changes which pixels there are, and with them the range that they would be rounded by.
  // A picture's few channels are on a grid of 256 levels already, which another would only blur.
  const bool roundsByRange = conv.mayRoundInput && !conv.gate && weights.layout.sizes[1] > 4;
  const bool hasByteInput = hasByteCodes(conv.inputGrid) || roundsByRange;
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

}  // namespace

bool isPlainInFile(const Constant& weights) {
  return !weights.owner && !weights.channels && weights.stored == DataType::Float32 &&
         weights.reshaped({weights.layout.sizes[0], weights.layout.sizes[1],
                           weights.layout.count() / weights.layout.sizes[0] / weights.layout.sizes[1]});
}

bool hasByteCodes(const Grid& grid) {
  return grid.exists() &&
         std::max(grid.highest, grid.zeroPoint) - std::min(grid.lowest, grid.zeroPoint) < 256;
}

MethodChoice::MethodChoice(const Plan& plan) {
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

bool MethodChoice::affordsWinograd(const Step& step) const {
  return pixelsOf(step) > mostPixelsWithoutWinograd_;
}

const Method& MethodChoice::methodFor(const Step& step) const {
  return quickestMethod(step, affordsWinograd(step));
}

bool MethodChoice::leavesInFile(const Step& step) const {
  // Small filters that meet few pixels are worth a copy.
  constexpr int kFewestPixels = 32;
  constexpr int kMostCopied = 1 << 16;
  const Constant& weights = convOf(step).weights;
  return leavesWeightsInFile_ && &methodFor(step) == &kernels::kDirect && isPlainInFile(weights) &&
         (pixelsOf(step) >= kFewestPixels || weights.layout.count() > kMostCopied);
}

}  // namespace saccade::engine
