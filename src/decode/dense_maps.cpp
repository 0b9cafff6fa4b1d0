#include "decode/dense_maps.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/lane_operations.h"
#include "decode/outputs.h"
#include "decode/taps.h"

namespace saccade {
namespace {

std::span<const float> batchItem(const TensorView& output, int batchIndex) {
  const std::span<const float> values = itemOf(output, batchIndex);
  if (values.empty()) failOutputShape(output.shape);
  return requireFinite(values);
}

// One picture's part of an output that holds `channels` values per pixel, in either layout.
struct PixelMap {
  PixelMap(const TensorView& output, int batchIndex, int channels, AxisOrder inputLayout)
      : values(batchItem(output, batchIndex)) {
    const Shape& shape = output.shape;
    if (shape.size() != 4 || (shape[1] != channels && shape[3] != channels)) failOutputShape(shape);
    // Where both readings fit, the converter that turned the input has turned the output too.
    const bool channelsLast =
        shape[3] == channels && (shape[1] != channels || inputLayout == AxisOrder::Nhwc);
    size = {static_cast<int>(shape[channelsLast ? 2 : 3]), static_cast<int>(shape[channelsLast ? 1 : 2])};
    pixelStep = channelsLast ? channels : 1;
    channelStep = channelsLast ? 1 : values.size() / channels;
  }

  [[nodiscard, gnu::always_inline]] float at(int x, int y, int channel) const {
    return values[(static_cast<size_t>(y) * size.width + x) * pixelStep + channel * channelStep];
  }

  std::span<const float> values;
  Size size;
  size_t pixelStep;
  size_t channelStep;
};

void blendRows(Tap tap, const float* above, const float* below, std::span<float> out) {
  using lanes::Floats;
  size_t i = 0;
  for (; i + lanes::kCount <= out.size(); i += lanes::kCount)
    lanes::store(&out[i], tap.blend(lanes::load<Floats>(above + i), lanes::load<Floats>(below + i)));
  for (; i < out.size(); ++i) out[i] = tap.blend(above[i], below[i]);
}

// Gives the rows of a map that is resized vertically. `read(y, row)` fills in one of the map's own.
class RowResizer {
 public:
  using Reader = std::function<void(int, std::span<float>)>;

  RowResizer(size_t length, Reader read) : read_(std::move(read)), above_(length), below_(length) {}

  void blend(Tap tap, std::span<float> out) {
    if (tap.before != held_.before) {
      if (tap.before == held_.after) {
        above_.swap(below_);
      } else {
        read_(tap.before, above_);
      }
      read_(tap.after, below_);
      held_ = tap;
    }
    blendRows(tap, above_.data(), below_.data(), out);
  }

 private:
  Reader read_;
  Tap held_{-1, -1, 0};
  std::vector<float> above_;
  std::vector<float> below_;
};

uint16_t bestClass(std::span<const float> scores) {
  return static_cast<uint16_t>(std::max_element(scores.begin(), scores.end()) - scores.begin());
}

// The pixels of one row that lie between two cells.
struct Stretch {
  // A class that wins at two pixels wins all the way between them, so only the changes are searched for.
  void fillBetween(int left, uint16_t leftClass, int right, uint16_t rightClass) const {
    if (leftClass == rightClass || left + 1 >= right) {
      std::fill(out + left + 1, out + right, leftClass);
      return;
    }
    const int middle = (left + right) / 2;
    blendRows(taps[middle], before, after, scores);
    out[middle] = bestClass(scores);
    fillBetween(left, leftClass, middle, out[middle]);
    fillBetween(middle, out[middle], right, rightClass);
  }

  const Tap* taps;
  const float* before;
  const float* after;
  std::span<float> scores;
  uint16_t* out;
};

// Works a row at a time, as the scores at the picture's full size could take gigabytes.
std::vector<uint16_t> classMapOf(const PixelMap& map, int classes, const Placement& placement) {
  const Size image = placement.image;
  const auto covered = [&](int side, int mapSide, int canvasSide) {
    const double cells = side * placement.gain * (static_cast<double>(mapSide) / canvasSide);
    return static_cast<int>(std::clamp<double>(std::nearbyint(cells), 1, mapSide));
  };
  const int width = covered(image.width, map.size.width, placement.canvas.width);
  const int height = covered(image.height, map.size.height, placement.canvas.height);
  const std::vector<Tap> columns = tapsFor(width, image.width, true);
  const std::vector<int> firstPixel = firstPixels(columns, width);
  std::vector<float> row(static_cast<size_t>(width) * classes);
  RowResizer rows(row.size(), [&](int y, std::span<float> cells) {
    for (int c = 0; c < classes; ++c) {
      for (int x = 0; x < width; ++x) cells[x * classes + c] = map.at(x, y, c);
    }
  });
  const auto scoresAt = [&](int x) {
    return std::span(row).subspan(static_cast<size_t>(x) * classes, classes);
  };
  std::vector<float> scores(classes);
  std::vector<uint16_t> classMap(static_cast<size_t>(image.width) * image.height);
  uint16_t* out = classMap.data();
  for (const Tap rowTap : tapsFor(height, image.height, true)) {
    rows.blend(rowTap, row);
    uint16_t winner = bestClass(scoresAt(0));
    for (int x = 0; x < width; ++x) {
      const std::span<const float> after = scoresAt(std::min(x + 1, width - 1));
      const uint16_t next = bestClass(after);
      const Stretch stretch{columns.data(), scoresAt(x).data(), after.data(), scores, out};
      stretch.fillBetween(firstPixel[x] - 1, winner, firstPixel[x + 1], next);
      winner = next;
    }
    out += image.width;
  }
  return classMap;
}

[[gnu::always_inline]] inline lanes::Floats clampToUnit(lanes::Floats values) {
  values = values > 0 ? values : 0;
  return values < 1 ? values : 1;
}

std::vector<float> edgesOf(const PixelMap& map, Size image) {
  const std::vector<Tap> columns = tapsFor(map.size.width, image.width, false);
  RowResizer rows(columns.size(), [&](int y, std::span<float> row) {
    for (size_t x = 0; x < row.size(); ++x)
      row[x] = columns[x].blend(map.at(columns[x].before, y, 0), map.at(columns[x].after, y, 0));
  });
  std::vector<float> row(columns.size() + lanes::kCount);
  std::vector<float> edges;
  edges.reserve(columns.size() * image.height);
  for (const Tap rowTap : tapsFor(map.size.height, image.height, false)) {
    rows.blend(rowTap, std::span(row).first(columns.size()));
    for (size_t x = 0; x < columns.size(); x += lanes::kCount)
      lanes::store(&row[x], clampToUnit(lanes::load<lanes::Floats>(&row[x])));
    edges.insert(edges.end(), row.begin(), row.begin() + image.width);
  }
  return edges;
}

std::vector<float> unitVector(std::span<const float> values) {
  double squares = 0;
  for (const float value : values) squares += static_cast<double>(value) * value;
  const double length = std::max(std::sqrt(squares), 1e-12);
  std::vector<float> unit(values.size());
  std::ranges::transform(values, unit.begin(),
                         [&](float value) { return static_cast<float>(value / length); });
  return unit;
}

std::vector<uint8_t> rgbaOf(const PixelMap& map, Size size) {
  // Added to this, a value rounds to a whole number, halves to even, which is then the float's lowest byte.
  constexpr float kRounder = 1 << 23;
  std::vector<uint8_t> rgba(static_cast<size_t>(size.width) * size.height * 4);
  uint8_t* out = rgba.data();
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x, out += 4) {
      const lanes::Floats pixel{map.at(x, y, 0), map.at(x, y, 1), map.at(x, y, 2), 1};
      const auto bytes = lanes::U8(clampToUnit(pixel) * 255 + kRounder);
      lanes::store(out, __builtin_shufflevector(bytes, bytes, 0, 4, 8, 12));
    }
  }
  return rgba;
}

}  // namespace

Prediction decodeDenseMap(const ModelSpec& spec, const TensorView& output, int batchIndex,
                          const Placement& placement) {
  const Size image = placement.image;
  if (spec.task == Task::Embed) {
    if (output.shape.size() != 2) failOutputShape(output.shape);
    return {.values = unitVector(batchItem(output, batchIndex))};
  }
  if (spec.task == Task::Edge) {
    return {.mapSize = image, .values = edgesOf({output, batchIndex, 1, spec.input.layout}, image)};
  }
  if (spec.task == Task::Semantic) {
    const int classes = spec.head.classCount;
    return {.mapSize = image,
            .classMap = classMapOf({output, batchIndex, classes, spec.input.layout}, classes, placement)};
  }
  const PixelMap map(output, batchIndex, 3, spec.input.layout);
  const int64_t upscale = spec.head.upscale;
  const Size canvas = placement.canvas;
  if (map.size.width != canvas.width * upscale || map.size.height != canvas.height * upscale ||
      image.width > canvas.width || image.height > canvas.height) {
    failOutputShape(output.shape);
  }
  const Size size{image.width * spec.head.upscale, image.height * spec.head.upscale};
  return {.mapSize = size, .rgba = rgbaOf(map, size)};
}

}  // namespace saccade
