#include <algorithm>
#include <cmath>

#include "engine/kernels/blocks.h"

// Kernels whose output pixels are blends of the input's.
namespace saccade::engine::kernels {
namespace {

// out = blend(read), where read(pointer) gives the elements at the same place as those being written.
SACCADE_INLINE void blendChannels(float* out, int count, auto blend) {
  if (count < kLanes) {
    storeSome(out, blend([&](const float* from) { return loadSome(from, count); }), count);
    return;
  }
  const int last = count - kLanes;  // the last vector may overlap the one before it
  SACCADE_ROLLED
  for (int at = 0; at < last; at += kLanes)
    store(out + at, blend([&](const float* from) { return load(from + at); }));
  store(out + last, blend([&](const float* from) { return load(from + last); }));
}

SACCADE_INLINE void mix(const float* a, const float* b, float share, float* out, int count) {
  blendChannels(out, count, [&](auto read) { return multiplyAdd(read(b) - read(a), splat(share), read(a)); });
}

// Where a coordinate of the grid falls along an axis: between two pixels, with a weight for each.
struct Neighbours {
  Neighbours(const op::GridSample& how, float coordinate, int size) {
    const auto length = static_cast<float>(size);
    float at = how.alignsCorners ? (coordinate + 1) / 2 * (length - 1) : ((coordinate + 1) * length - 1) / 2;
    if (how.isNearest) at = std::nearbyint(at);
    at = how.repeatsBorder ? std::min(std::max(0.F, at), length - 1) : std::min(std::max(-1.F, at), length);
    const float below = std::floor(at);
    for (int side = 0; side < 2; ++side) {
      const int pixel = static_cast<int>(below) + side;
      pixels[side] = std::clamp(pixel, 0, size - 1);
      weights[side] = pixel != pixels[side] ? 0 : side == 0 ? below + 1 - at : at - below;
    }
  }

  std::array<int, 2> pixels;
  std::array<float, 2> weights;
};

}  // namespace

void resize(const op::Resize& how, const FeatureMap& in, const FeatureMap& out, const Workers& workers) {
  workers.forEach(out.height, [&](int y, float* scratch) {
    const Blend& row = how.rows[y];
    const int channels = out.channels;
    Rows line{in.at(row.first, 0), in.pitch};
    if (row.share != 0) {
      const bool isDense = in.pitch == channels;
      for (int x = 0; x < (isDense ? 1 : in.width); ++x)
        mix(line[x], in.at(row.second, x), row.share, scratch + x * channels,
            isDense ? in.width * channels : channels);
      line = {scratch, channels};
    }
    const Rows to{out.at(y, 0), out.pitch};
    const Blend* columns = how.columns.data();
    for (int x = 0, width = out.width; x < width; ++x) {
      const auto [first, second, share] = columns[x];
      if (share == 0) {
        blendChannels(to[x], channels, [from = line[first]](auto read) { return read(from); });
      } else {
        mix(line[first], line[second], share, to[x], channels);
      }
    }
  });
}

void gridSample(const op::GridSample& how, const FeatureMap& in, const Array& grid, const FeatureMap& out,
                const Workers& workers) {
  constexpr int kTaskPixels = 256;
  const Axes& strides = grid.layout.strides;
  const int rows = ceilDiv(kTaskPixels, out.width);
  workers.forEach(ceilDiv(out.height, rows), [&](int task, float* /*scratch*/) {
    for (int y = task * rows; y < std::min(out.height, (task + 1) * rows); ++y) {
      for (int x = 0; x < out.width; ++x) {
        const float* point = grid.base + grid.layout.offset + y * strides[1] + x * strides[2];
        const Neighbours across(how, point[0], in.width);
        const Neighbours down(how, point[strides[3]], in.height);
        blendChannels(out.at(y, x), out.channels, [&](auto read) {
          Vec sum{};
          for (int i = 0; i < 4; ++i) {
            sum = multiplyAdd(read(in.at(down.pixels[i / 2], across.pixels[i % 2])),
                              splat(down.weights[i / 2] * across.weights[i % 2]), sum);
          }
          return sum;
        });
      }
    }
  });
}

}  // namespace saccade::engine::kernels
