// All masks advance together through the prototypes' rows, so that each row is read from memory once. Pixels
// are looked at only where the mixed cells change sign, so the time goes by a mask's outline, not its area.
#include "decode/masks.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "decode/lanes.h"
#include "decode/outputs.h"
#include "decode/taps.h"

namespace saccade {
namespace {

using lanes::Floats;

// Cells are mixed this many at a time, in sums that do not wait for each other.
constexpr size_t kBlock = 4 * lanes::kCount;

Size cellsOf(const TensorView& output, const MaskPrototypes& layout) {
  const Shape& shape = output.shape;
  if (shape.size() != 4 || shape[layout.channelsLast ? 3 : 1] != layout.count || output.values.empty()) {
    failOutputShape(shape);
  }
  const size_t heightAxis = layout.channelsLast ? 1 : 2;
  return {static_cast<int>(shape[heightAxis + 1]), static_cast<int>(shape[heightAxis])};
}

// The cells of one axis that show the picture. Taps count them from `first`.
struct Axis {
  Axis(int cells, int pixels, double gain) {
    const double pad = (cells - pixels * gain) / 2;
    first = std::clamp(static_cast<int>(std::nearbyint(pad - 0.1)), 0, cells - 1);
    count = std::clamp(cells - static_cast<int>(std::nearbyint(pad + 0.1)) - first, 1, cells - first);
    taps = tapsFor(count, pixels, false);
    firstPixel = firstPixels(taps, count);
  }

  int first;
  int count;
  std::vector<Tap> taps;
  std::vector<int> firstPixel;
};

// One row of every prototype, side by side.
struct PrototypeRow {
  PrototypeRow(int cells, int channels) : step(cells + kBlock), values(step * channels) {}

  size_t step;  // from one prototype to the next, with room to read a whole block from the last cell
  std::vector<float> values;
};

// One mask, from its top row down.
class Painter {
 public:
  Painter(const MaskRecipe& recipe, const Axis& columns, const Axis& rows)
      : recipe_(recipe), columns_(columns), rows_(rows) {
    const Rect area = recipe.area;
    if (area.width <= 0 || area.height <= 0) return;
    mask.area = area;
    left_ = columns.taps[area.x].before;
    width_ = columns.taps[area.x + area.width - 1].after - left_ + 1;
    top_ = rows.taps[area.y].before;
    bottom_ = rows.taps[area.y + area.height - 1].after;
    above_.resize(width_ + kBlock);
    below_.resize(width_ + kBlock);
  }

  [[nodiscard]] bool needs(int row) const { return row >= top_ && row <= bottom_; }

  // Paints the pixels between the row of cells before and this one. `mixed` is room to work in.
  void advance(int row, const PrototypeRow& prototypes, std::vector<int>& mixed) {
    above_.swap(below_);
    mix(prototypes);
    if (row > top_) paintBand(row - 1, mixed);
    if (row + 1 < rows_.count) return;
    above_ = below_;
    paintBand(row, mixed);
  }

  Mask mask;

 private:
  void mix(const PrototypeRow& prototypes) {
    const size_t step = prototypes.step;
    for (int x = 0; x < width_; x += kBlock) {
      const float* cells = &prototypes.values[left_ + x];
      Floats a{}, b{}, c{}, d{};
      for (const float coefficient : recipe_.coefficients) {
        a += lanes::load<Floats>(cells) * coefficient;
        b += lanes::load<Floats>(cells + 4) * coefficient;
        c += lanes::load<Floats>(cells + 8) * coefficient;
        d += lanes::load<Floats>(cells + 12) * coefficient;
        cells += step;
      }
      lanes::store(&below_[x], std::array{a, b, c, d});
    }
    requireFinite(std::span(below_).first(width_));
  }

  // Lists each cell that, with the next one and the two under them, is not all of one sign.
  void findMixed(std::vector<int>& mixed) const {
    mixed.resize(width_ + lanes::kCount);
    size_t count = 0;
    for (int x = 0; x + 1 < width_; x += lanes::kCount) {
      const lanes::Flags a = lanes::load<Floats>(&above_[x]) > 0, b = lanes::load<Floats>(&above_[x + 1]) > 0;
      const lanes::Flags c = lanes::load<Floats>(&below_[x]) > 0, d = lanes::load<Floats>(&below_[x + 1]) > 0;
      const lanes::Flags differs = (a ^ b) | (a ^ c) | (a ^ d);
      if (!lanes::any(differs)) continue;
      for (int lane = 0; lane < 4; ++lane) {
        mixed[count] = x + lane;
        count += differs[lane] & static_cast<int>(x + lane + 1 < width_);
      }
    }
    mixed.resize(count);
  }

  // The pixel rows that lie on this row of cells, or between it and the next.
  void paintBand(int row, std::vector<int>& mixed) {
    const Rect area = mask.area;
    const int top = std::max(rows_.firstPixel[row], area.y);
    const int bottom = std::min(rows_.firstPixel[row + 1], area.y + area.height);
    if (top < bottom) findMixed(mixed);
    for (int y = top; y < bottom; ++y) {
      const Tap down = rows_.taps[y];
      bool inside = down.blend(above_[0], below_[0]) > 0;
      int begin = 0;
      for (const int cell : mixed) {
        if ((down.blend(above_[cell + 1], below_[cell + 1]) > 0) == inside) continue;
        const int x = std::clamp(crossing(cell, down, inside) - area.x, 0, area.width);
        if (inside) mask.add({y - area.y, begin, x});
        begin = x;
        inside = !inside;
      }
      if (inside) mask.add({y - area.y, begin, area.width});
    }
  }

  // The first pixel after a cell that is on the other side of the outline.
  [[nodiscard]] int crossing(int cell, Tap down, bool inside) const {
    const float a = above_[cell], b = above_[cell + 1], c = below_[cell], d = below_[cell + 1];
    const auto hasCrossed = [&](int x) __attribute__((always_inline)) {
      const Tap across = columns_.taps[x];
      return (down.blend(across.blend(a, b), across.blend(c, d)) > 0) != inside;
    };
    const int first = columns_.firstPixel[left_ + cell], end = columns_.firstPixel[left_ + cell + 1];
    // The straight line gives a guess, and the pixels themselves the answer.
    const float from = down.blend(a, c), share = from / (from - down.blend(b, d));
    int x = first;
    if (share > 0 && share < 1)
      x += static_cast<int>(std::nearbyint(share * static_cast<float>(end - first)));
    x = std::min(x, end);
    while (x > first && hasCrossed(x - 1)) --x;
    while (x < end && !hasCrossed(x)) ++x;
    return x;
  }

  const MaskRecipe& recipe_;
  const Axis& columns_;
  const Axis& rows_;
  // The cells under the mask.
  int left_ = 0;
  int width_ = 0;
  int top_ = 0;
  int bottom_ = -1;
  // The last two rows of them, mixed.
  std::vector<float> above_;
  std::vector<float> below_;
};

}  // namespace

std::vector<Mask> paintMasks(const TensorView& prototypes, const MaskPrototypes& layout, int batchIndex,
                             Size image, std::span<const MaskRecipe> recipes) {
  const float* values = itemOf(prototypes, batchIndex).data();
  const Size cells = cellsOf(prototypes, layout);
  const double gain = std::min(static_cast<double>(cells.width) / image.width,
                               static_cast<double>(cells.height) / image.height);
  const Axis columns(cells.width, image.width, gain);
  const Axis rows(cells.height, image.height, gain);
  std::vector<Painter> painters;
  painters.reserve(recipes.size());
  for (const MaskRecipe& recipe : recipes) painters.emplace_back(recipe, columns, rows);

  PrototypeRow gathered(columns.count, layout.count);
  const auto gather = [&](int row) {
    const size_t cell = static_cast<size_t>(rows.first + row) * cells.width + columns.first;
    for (size_t channel = 0; channel < static_cast<size_t>(layout.count); ++channel) {
      float* out = &gathered.values[channel * gathered.step];
      if (layout.channelsLast) {
        for (int x = 0; x < columns.count; ++x) out[x] = values[(cell + x) * layout.count + channel];
      } else {
        std::copy_n(values + channel * cells.width * cells.height + cell, columns.count, out);
      }
    }
  };
  std::vector<int> mixed;
  for (int row = 0; row < rows.count; ++row) {
    bool isGathered = false;
    for (Painter& painter : painters) {
      if (!painter.needs(row)) continue;
      if (!std::exchange(isGathered, true)) gather(row);
      painter.advance(row, gathered, mixed);
    }
  }

  std::vector<Mask> masks;
  masks.reserve(painters.size());
  for (Painter& painter : painters) masks.push_back(std::move(painter.mask));
  return masks;
}

}  // namespace saccade
