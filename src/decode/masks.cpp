// All masks advance together through the prototypes' rows, so that each row is read from memory once. Pixels
// are looked at only where the mixed cells change sign, so the time goes by a mask's outline, not its area.
#include "decode/masks.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/lane_operations.h"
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

// Into how many parts a cell's side must be divided, for the picture's edges to lie between parts.
int divisionsFor(const Placement& placement) {
  const Rect content = placement.content;
  const int edges = content.x | content.y | (placement.canvas.width - content.width) |
                    (placement.canvas.height - content.height);
  constexpr int kPixelsPerCell = 4;
  return kPixelsPerCell / std::gcd(kPixelsPerCell, edges);
}

// One axis: from the prototypes' cells to the divided cells that show the picture, and from those to its
// pixels.
struct MaskAxis {
  MaskAxis(int prototypeCells, int divisions, int canvas, int start, int length, int pixels)
      : isDivided(divisions > 1) {
    const int cells = prototypeCells * divisions;
    const auto inCells = [&](int position) {
      return static_cast<int>(std::lround(static_cast<double>(position) * cells / canvas));
    };
    const int first = std::clamp(inCells(start), 0, cells - 1);
    count = std::clamp(inCells(length), 1, cells - first);
    const std::vector<Tap> all = tapsFor(prototypeCells, cells, false);
    sources.assign(all.begin() + first, all.begin() + first + count);
    for (Tap& source : sources) {
      if (source.weight == 0) source.after = source.before;
    }
    taps = tapsFor(count, pixels, false);
    firstPixel = firstPixels(taps, count);
  }

  bool isDivided;
  int count;
  std::vector<Tap> sources;  // for each cell, among the prototypes' cells
  std::vector<Tap> taps;     // for each pixel, among the cells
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
  Painter(const MaskRecipe& recipe, const MaskAxis& columns, const MaskAxis& rows)
      : recipe_(recipe), columns_(columns), rows_(rows) {
    const Rect area = recipe.area;
    if (area.width <= 0 || area.height <= 0) return;
    mask.area = area;
    left_ = columns.taps[area.x].before;
    width_ = columns.taps[area.x + area.width - 1].after - left_ + 1;
    top_ = next_ = rows.taps[area.y].before;
    bottom_ = rows.taps[area.y + area.height - 1].after;
    for (std::vector<float>* row : {&above_, &below_, &mixed_, &earlier_, &latest_})
      row->resize(width_ + 2 * kBlock);
  }

  [[nodiscard]] bool needs(int prototypeRow) const {
    return next_ <= bottom_ && prototypeRow >= rows_.sources[top_].before;
  }

  // Paints all that this row of the prototypes completes. `changes` is room to work in.
  void advance(int prototypeRow, const PrototypeRow& prototypes, std::vector<int>& changes) {
    earlier_.swap(latest_);
    mix(prototypes);
    for (; next_ <= bottom_ && rows_.sources[next_].after == prototypeRow; ++next_) {
      above_.swap(below_);
      const Tap down = rows_.sources[next_];
      const float* upper = down.before == prototypeRow ? latest_.data() : earlier_.data();
      for (int x = 0; x < width_; x += lanes::kCount)
        lanes::store(&below_[x],
                     down.blend(lanes::load<Floats>(upper + x), lanes::load<Floats>(&latest_[x])));
      if (next_ > top_) paintBand(next_ - 1, changes);
      if (next_ + 1 < rows_.count) continue;
      above_ = below_;
      paintBand(next_, changes);
    }
  }

  Mask mask;

 private:
  void mix(const PrototypeRow& prototypes) {
    const Tap* sources = &columns_.sources[left_];
    const int first = sources[0].before;
    const int count = sources[width_ - 1].after - first + 1;
    const size_t step = prototypes.step;
    for (int x = 0; x < count; x += kBlock) {
      const float* cells = &prototypes.values[first + x];
      Floats a{}, b{}, c{}, d{};
      for (const float coefficient : recipe_.coefficients) {
        a += lanes::load<Floats>(cells) * coefficient;
        b += lanes::load<Floats>(cells + 4) * coefficient;
        c += lanes::load<Floats>(cells + 8) * coefficient;
        d += lanes::load<Floats>(cells + 12) * coefficient;
        cells += step;
      }
      lanes::store(&mixed_[x], std::array{a, b, c, d});
    }
    requireFinite(std::span(mixed_).first(count));
    if (!columns_.isDivided) return latest_.swap(mixed_);
    const float* from = mixed_.data();
    float* to = latest_.data();
    for (int x = 0; x < width_; ++x)
      to[x] = sources[x].blend(from[sources[x].before - first], from[sources[x].after - first]);
  }

  // Lists each cell that, with the next one and the two under them, is not all of one sign.
  void findChanges(std::vector<int>& changes) const {
    changes.resize(width_ + lanes::kCount);
    size_t count = 0;
    for (int x = 0; x + 1 < width_; x += lanes::kCount) {
      const lanes::Flags a = lanes::load<Floats>(&above_[x]) > 0, b = lanes::load<Floats>(&above_[x + 1]) > 0;
      const lanes::Flags c = lanes::load<Floats>(&below_[x]) > 0, d = lanes::load<Floats>(&below_[x + 1]) > 0;
      const lanes::Flags differs = (a ^ b) | (a ^ c) | (a ^ d);
      if (!lanes::any(differs)) continue;
      for (int lane = 0; lane < 4; ++lane) {
        changes[count] = x + lane;
        count += differs[lane] & static_cast<int>(x + lane + 1 < width_);
      }
    }
    changes.resize(count);
  }

  // The pixel rows that lie on this row of cells, or between it and the next.
  void paintBand(int row, std::vector<int>& changes) {
    const Rect area = mask.area;
    const int top = std::max(rows_.firstPixel[row], area.y);
    const int bottom = std::min(rows_.firstPixel[row + 1], area.y + area.height);
    if (top < bottom) findChanges(changes);
    for (int y = top; y < bottom; ++y) {
      const Tap down = rows_.taps[y];
      bool inside = down.blend(above_[0], below_[0]) > 0;
      int begin = 0;
      for (const int cell : changes) {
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
  const MaskAxis& columns_;
  const MaskAxis& rows_;
  // The cells under the mask.
  int left_ = 0;
  int width_ = 0;
  int top_ = 0;
  int bottom_ = -1;
  int next_ = 0;  // the row of them that is made next
  // The last two rows of them.
  std::vector<float> above_;
  std::vector<float> below_;
  // A row of the prototypes, mixed; and the last two such rows, with their cells divided.
  std::vector<float> mixed_;
  std::vector<float> earlier_;
  std::vector<float> latest_;
};

}  // namespace

std::vector<Mask> paintMasks(const TensorView& prototypes, const MaskPrototypes& layout, int batchIndex,
                             const Placement& placement, std::span<const MaskRecipe> recipes) {
  const float* values = itemOf(prototypes, batchIndex).data();
  const Size cells = cellsOf(prototypes, layout);
  const auto [image, canvas, content, gain] = placement;
  const int divisions = divisionsFor(placement);
  const MaskAxis columns(cells.width, divisions, canvas.width, content.x, content.width, image.width);
  const MaskAxis rows(cells.height, divisions, canvas.height, content.y, content.height, image.height);
  std::vector<Painter> painters;
  painters.reserve(recipes.size());
  for (const MaskRecipe& recipe : recipes) painters.emplace_back(recipe, columns, rows);

  PrototypeRow gathered(cells.width, layout.count);
  const auto gather = [&](int row) {
    const size_t cell = static_cast<size_t>(row) * cells.width;
    for (size_t channel = 0; channel < static_cast<size_t>(layout.count); ++channel) {
      float* out = &gathered.values[channel * gathered.step];
      if (layout.channelsLast) {
        for (int x = 0; x < cells.width; ++x) out[x] = values[(cell + x) * layout.count + channel];
      } else {
        std::copy_n(values + channel * cells.width * cells.height + cell, cells.width, out);
      }
    }
  };
  std::vector<int> changes;
  for (int row = 0; row < cells.height; ++row) {
    bool isGathered = false;
    for (Painter& painter : painters) {
      if (!painter.needs(row)) continue;
      if (!std::exchange(isGathered, true)) gather(row);
      painter.advance(row, gathered, changes);
    }
  }

  std::vector<Mask> masks;
  masks.reserve(painters.size());
  for (Painter& painter : painters) masks.push_back(std::move(painter.mask));
  return masks;
}

}  // namespace saccade
