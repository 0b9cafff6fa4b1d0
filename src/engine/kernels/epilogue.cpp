#include <algorithm>

#include "engine/kernels/blocks.h"

// What all methods of convolution do with their sums, and which of those they need.
namespace saccade::engine::kernels {

std::optional<Finish> Finish::of(const Convolution& convolution, int firstPixel, int firstChannel) {
  Finish finish;
  if (convolution.epilogue.empty()) return finish;
  const auto& [arithmetic, activation] = convolution.epilogue[0];
  if (convolution.epilogue.size() > 1 || (arithmetic != Arithmetic::None && arithmetic != Arithmetic::Add))
    return std::nullopt;
  const FeatureMap& addend = convolution.operands[0];
  if (arithmetic == Arithmetic::Add) finish.addend = {addend.at(0, firstPixel) + firstChannel, addend.pitch};
  const Grid& grid = activation.grid;
  switch (activation.kind) {
    case Activation::Kind::None: return finish;
    case Activation::Kind::Clip: return Finish{finish.addend, true, activation.alpha, activation.beta};
    case Activation::Kind::Quantize:
      return Finish{finish.addend,
                    true,
                    kRounder + static_cast<float>(grid.lowest - grid.zeroPoint),
                    kRounder + static_cast<float>(grid.highest - grid.zeroPoint),
                    grid.scale,
                    1 / grid.scale};
    default: return std::nullopt;
  }
}

void finishPixels(const Convolution& convolution, Rows sums, int firstPixel, int pixels, int firstChannel,
                  int channels) {
  const auto rowsOf = [&](const FeatureMap& image) {
    return Rows{image.at(0, firstPixel) + firstChannel, image.pitch};
  };
  const Rows out = rowsOf(convolution.out);
  if (convolution.epilogue.empty()) return activate({}, sums, out, pixels, channels);
  const FeatureMap* operand = convolution.operands.data();
  for (const op::Binary& stage : convolution.epilogue) {
    const Rows result = &stage == &convolution.epilogue.back() ? out : sums;
    const bool activates = stage.activation.kind != Activation::Kind::None;
    if (stage.arithmetic != Arithmetic::None)
      combineRows(stage.arithmetic, sums, rowsOf(*operand++), activates ? sums : result, pixels, channels);
    if (activates) activate(stage.activation, sums, result, pixels, channels);
  }
}

bool wantsAnyPixel(const Convolution& convolution, int first, int count) {
  const int width = convolution.out.width;
  for (int done = 0, run = 0; done < count; done += run) {
    const int x = (first + done) % width;
    run = std::min(count - done, width - x);
    if (wantsAnyOf(convolution, (first + done) / width, x, 1, run)) return true;
  }
  return false;
}

bool wantsAnyOf(const Convolution& convolution, int top, int left, int height, int width) {
  const auto& [scores, floor, radius, tileList] = convolution.wanted;
  const FeatureMap& out = convolution.out;
  for (int y = std::max(0, top - radius); y < std::min(out.height, top + height + radius); ++y) {
    for (int x = std::max(0, left - radius); x < std::min(out.width, left + width + radius); ++x) {
      if (!(scores[y * out.width + x] <= floor)) return true;
    }
  }
  return false;
}

}  // namespace saccade::engine::kernels
