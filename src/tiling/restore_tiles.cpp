#include "tiling/restore_tiles.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/error.h"
#include "base/limits.h"
#include "image/resampler.h"

namespace saccade {
namespace {

constexpr int kMostOverlap = 48;

Size enlarged(Size image, int upscale) {
  const int64_t width = int64_t{image.width} * upscale;
  const int64_t height = int64_t{image.height} * upscale;
  if (static_cast<double>(width) * static_cast<double>(height) > limits::kImagePixels) {
    fail(ErrorKind::ImageLoad, "image-too-large",
         {"Restored, the image would be ", width, "x", height, ", which is past the limit of ",
          limits::kImagePixels, " pixels. Crop or shrink it first."});
  }
  return {static_cast<int>(width), static_cast<int>(height)};
}

}  // namespace

RestoreTiles::Axis::Axis(int side, int canvasSide, int upscale)
    : length(std::min(side, canvasSide)), upscale(upscale), starts{0} {
  const int overlap = std::min(kMostOverlap, canvasSide * 3 / 8);
  fade = std::max(static_cast<float>(overlap * upscale) / 3, 1.0F);
  const int step = canvasSide - overlap;
  const int steps = (side - length + step - 1) / step;
  for (int64_t i = 1; i <= steps; ++i) starts.push_back(static_cast<int>(i * (side - length) / steps));
}

float RestoreTiles::Axis::takenOver(size_t index, int position) const {
  if (index == 0) return 1;
  if (index == starts.size()) return 0;
  const int64_t twiceMiddle = int64_t{starts[index - 1] + length + starts[index]} * upscale;
  const float pastMiddle = static_cast<float>(int64_t{position} * 2 + 1 - twiceMiddle) / 2;
  return std::clamp(pastMiddle / fade + 0.5F, 0.0F, 1.0F);
}

RestoreTiles::RestoreTiles(Size image, Size canvas, int upscale)
    : columns_(image.width, canvas.width, upscale),
      rows_(image.height, canvas.height, upscale),
      whole_{.mapSize = enlarged(image, upscale)} {
  whole_.rgba.resize(static_cast<size_t>(whole_.mapSize.width) * whole_.mapSize.height * 4);
}

std::vector<Rect> RestoreTiles::areas() const {
  std::vector<Rect> areas;
  for (const int y : rows_.starts) {
    for (const int x : columns_.starts) areas.push_back({x, y, columns_.length, rows_.length});
  }
  return areas;
}

// Each pixel holds the weighted mean of the tiles so far, which needs no second buffer of the picture's size.
void RestoreTiles::add(const Prediction& tile) {
  const size_t column = added_ % columns_.starts.size();
  const size_t row = added_ / columns_.starts.size();
  const Size size{columns_.length * columns_.upscale, rows_.length * rows_.upscale};
  if (row >= rows_.starts.size() || tile.mapSize != size) {
    fail(ErrorKind::Inference, "output-shape-mismatch",
         {"A restored tile does not fit its place in the picture."});
  }
  ++added_;
  const int left = columns_.starts[column] * columns_.upscale;
  const int top = rows_.starts[row] * rows_.upscale;
  std::vector<float> columnsAfter(size.width);
  std::vector<float> columnWeights(size.width);
  for (int x = 0; x < size.width; ++x) {
    columnsAfter[x] = columns_.takenOver(column + 1, left + x);
    columnWeights[x] = columns_.takenOver(column, left + x) - columnsAfter[x];
  }
  for (int y = 0; y < size.height; ++y) {
    const float rowsAbove = 1 - rows_.takenOver(row, top + y);
    const float rowWeight = rows_.takenOver(row, top + y) - rows_.takenOver(row + 1, top + y);
    if (rowWeight <= 0) continue;
    const uint8_t* from = &tile.rgba[static_cast<size_t>(y) * size.width * 4];
    uint8_t* to = &whole_.rgba[(static_cast<size_t>(top + y) * whole_.mapSize.width + left) * 4];
    for (int x = 0; x < size.width; ++x, from += 4, to += 4) {
      const float weight = rowWeight * columnWeights[x];
      if (weight <= 0) continue;
      const float total = rowsAbove + rowWeight * (1 - columnsAfter[x]);
      if (weight == total) {
        std::memcpy(to, from, 4);
        continue;
      }
      const float share = weight / total;
      for (int c = 0; c < 4; ++c) {
        const auto old = static_cast<float>(to[c]);
        to[c] = static_cast<uint8_t>(std::nearbyint(old + share * (static_cast<float>(from[c]) - old)));
      }
    }
  }
}

void RestoreTiles::takeAlphaOf(ImageView image) {
  // The resampler takes only colours, so alpha goes through it as a grey picture.
  Image grey;
  uint8_t* level = grey.reset(image.size, 3).data();
  for (int y = 0; y < image.size.height; ++y) {
    const uint8_t* row = image.row(y);
    for (int x = 0; x < image.size.width; ++x, level += 3) std::memset(level, row[4 * x + 3], 3);
  }
  const Size size = whole_.mapSize;
  Resampler resampler;
  resampler.start(grey.view(), size, {0, 0, size.width, size.height}, {FilterKernel::Bicubic});
  uint8_t* pixel = whole_.rgba.data();
  for (int y = 0; y < size.height; ++y) {
    const uint8_t* row = resampler.row(y);
    for (int x = 0; x < size.width; ++x, pixel += 4) pixel[3] = row[4 * x];
  }
}

void RestoreTiles::finish(Prediction& into) {
  added_ = columns_.starts.size() * rows_.starts.size();
  into = std::move(whole_);
}

}  // namespace saccade
