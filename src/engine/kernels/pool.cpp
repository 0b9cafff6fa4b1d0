#include <algorithm>
#include <limits>

#include "engine/kernels/blocks.h"

namespace saccade::engine::kernels {
namespace {

// The pixels of a window that lie inside the image, along one axis.
struct InsideTaps {
  InsideTaps(const Window::Axis& axis, int output, int size)
      : first(std::max(0, output * axis.stride - axis.padding)),
        count(std::min(size, output * axis.stride - axis.padding + axis.size) - first) {}

  int first;
  int count;
};

// One output pixel's window.
struct Patch {
  const float* first;
  int rows;
  int columns;
  int rowStride;
  int columnStride;
};

template <int kVectors>
SACCADE_INLINE void foldChannels(const Patch& patch, int channel, Vec start, auto fold, auto read,
                                 auto write) {
  Vec results[kVectors];
  for (Vec& result : results) result = start;
  SACCADE_ROLLED
  for (int y = 0; y < patch.rows; ++y) {
    const float* value = patch.first + y * patch.rowStride + channel;
    SACCADE_ROLLED
    for (int x = patch.columns;;) {
      value = opaque(value);
      for (int i = 0; i < kVectors; ++i) results[i] = fold(results[i], read(value + i * kLanes));
      if (--x == 0) break;
      value += patch.columnStride;
    }
  }
  for (int i = 0; i < kVectors; ++i) write(i * kLanes, results[i]);
}

SACCADE_NOINLINE void foldPixel(Patch patch, float start, auto fold, float* out, int channels) {
  int at = 0;
  const auto inRunsOf = [&]<int kVectors>() {
    for (; at + kVectors * kLanes <= channels; at += kVectors * kLanes) {
      foldChannels<kVectors>(
          patch, at, splat(start), fold, [](const float* from) { return load(from); },
          [to = opaque(out + at)](int lane, Vec value) { store(to + lane, value); });
    }
  };
  inRunsOf.template operator()<8>();
  inRunsOf.template operator()<4>();
  inRunsOf.template operator()<1>();
  if (at == channels) return;
  foldChannels<1>(
      patch, at, splat(start), fold, [&](const float* from) { return loadSome(from, channels - at); },
      [&](int /*lane*/, Vec value) { storeSome(out + at, value, channels - at); });
}

}  // namespace

void pool(const op::Pool& how, const FeatureMap& in, const FeatureMap& out, const Workers& workers) {
  workers.forEach(out.height, [&](int y, float* /*scratch*/) {
    const InsideTaps rows(how.window.y, y, in.height);
    for (int x = 0; x < out.width; ++x) {
      const InsideTaps columns(how.window.x, x, in.width);
      const Patch patch{in.at(rows.first, columns.first), rows.count, columns.count, in.width * in.pitch,
                        in.pitch};
      float* to = out.at(y, x);
      if (how.reduction == Reduction::Max) {
        foldPixel(
            patch, -std::numeric_limits<float>::infinity(),
            [](Vec best, Vec value) { return max(value, best); }, to, out.channels);
        continue;
      }
      foldPixel(patch, 0, [](Vec sum, Vec value) { return sum + value; }, to, out.channels);
      const int count = how.reduction == Reduction::Mean ? rows.count * columns.count : how.window.taps();
      scaleRow(to, 1 / static_cast<float>(count), to, out.channels);
    }
  });
}

}  // namespace saccade::engine::kernels
