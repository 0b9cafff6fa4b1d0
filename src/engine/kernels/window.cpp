#include <algorithm>
#include <limits>

#include "engine/kernels/blocks.h"

// Kernels in which a channel of the output depends on the same channel of the input alone.
namespace saccade::engine::kernels {
namespace {

// The taps of a window that fall inside the image, along one axis.
struct InsideTaps {
  InsideTaps(const Window::Axis& axis, int output, int size) {
    const int start = output * axis.stride - axis.padding;
    const bool isInside = start >= 0 && start + (axis.size - 1) * axis.dilation < size;
    first = start < 0 ? ceilDiv(-start, axis.dilation) : 0;
    count = isInside ? axis.size : std::min(axis.size, ceilDiv(size - start, axis.dilation)) - first;
    pixel = start + first * axis.dilation;
  }

  int first;
  int count;  // not positive if there is none
  int pixel;  // of the first
};

// One output pixel's window.
struct Patch {
  int rows;
  int columns;
  int rowStride;
  int columnStride;
  int weightRowStride;
  int weightColumnStride;
};

struct Weighted {
  static Vec start(const float* bias, auto read) { return read(bias); }
  static Vec add(Vec sum, Vec value, const float* weight, auto read) {
    return multiplyAdd(value, read(weight), sum);
  }
};

struct Largest {
  static Vec start(const float* /*bias*/, auto /*read*/) {
    return splat(-std::numeric_limits<float>::infinity());
  }
  static Vec add(Vec best, Vec value, const float* /*weight*/, auto /*read*/) { return max(value, best); }
};

struct Total {
  static Vec start(const float* /*bias*/, auto /*read*/) { return Vec{}; }
  static Vec add(Vec sum, Vec value, const float* /*weight*/, auto /*read*/) { return sum + value; }
};

template <class Fold, int kVectors>
SACCADE_INLINE void foldChannels(const Patch& patch, const float* in, const float* weights, const float* bias,
                                 auto read, auto write) {
  Vec sums[kVectors];
  for (int i = 0; i < kVectors; ++i) sums[i] = Fold::start(bias + i * kLanes, read);
  SACCADE_ROLLED
  for (int y = patch.rows, rowAt = 0, weightRowAt = 0; y > 0; --y) {
    const float* value = in + rowAt;
    const float* weight = weights + weightRowAt;
    SACCADE_ROLLED
    for (int x = patch.columns;;) {
      value = opaque(value);
      weight = opaque(weight);
      for (int i = 0; i < kVectors; ++i)
        sums[i] = Fold::add(sums[i], read(value + i * kLanes), weight + i * kLanes, read);
      if (--x == 0) break;
      value += patch.columnStride;
      weight += patch.weightColumnStride;
    }
    rowAt += patch.rowStride;
    weightRowAt += patch.weightRowStride;
  }
  for (int i = 0; i < kVectors; ++i) write(i * kLanes, sums[i]);
}

template <class Fold>
SACCADE_NOINLINE void foldPixel(Patch patch, const float* in, const float* weights, const float* bias,
                                float* out, int channels) {
  int at = 0;
  const auto read = [](const float* from) { return load(from); };
  const auto inRunsOf = [&]<int kVectors>() {
    for (; at + kVectors * kLanes <= channels; at += kVectors * kLanes) {
      foldChannels<Fold, kVectors>(patch, in + at, weights + at, opaque(bias + at), read,
                                   [to = opaque(out + at)](int lane, Vec value) { store(to + lane, value); });
    }
  };
  inRunsOf.template operator()<8>();
  inRunsOf.template operator()<4>();
  inRunsOf.template operator()<1>();
  if (at == channels) return;
  foldChannels<Fold, 1>(
      patch, in + at, weights + at, bias + at,
      [&](const float* from) { return loadSome(from, channels - at); },
      [&](int /*lane*/, Vec value) { storeSome(out + at, value, channels - at); });
}

// Calls visit(x, patch, its first pixel, the index of its first tap) along one row of the output.
void slide(const Window& window, const FeatureMap& in, int y, int width, auto visit) {
  const InsideTaps rows(window.y, y, in.height);
  for (int x = 0; x < width; ++x) {
    const InsideTaps columns(window.x, x, in.width);
    if (rows.count <= 0 || columns.count <= 0) {
      visit(x, Patch{}, in.data, 0);
      continue;
    }
    const Patch patch{rows.count, columns.count, rows.count > 1 ? window.y.dilation * in.width * in.pitch : 0,
                      columns.count > 1 ? window.x.dilation * in.pitch : 0};
    visit(x, patch, in.at(rows.pixel, columns.pixel), rows.first * window.x.size + columns.first);
  }
}

uint64_t packedSize(const Filters& filters) { return uint64_t{1} * filters.outputs * filters.window.taps(); }

void pack(const Filters& filters, float* packed) {
  for (int tap = 0; tap < filters.window.taps(); ++tap) {
    SACCADE_ROLLED
    for (int channel = 0; channel < filters.outputs; ++channel) {
      *packed++ = filters.values[channel * filters.outputStride + tap];
    }
  }
}

uint64_t scratchSize(const Convolution& /*convolution*/) { return 0; }

void run(const Convolution& convolution, const Workers& workers) {
  const FeatureMap& out = convolution.out;
  workers.forEach(out.height, [&](int y, float* /*scratch*/) {
    slide(convolution.window, convolution.in, y, out.width,
          [&](int x, Patch patch, const float* in, int tap) {
            patch.weightRowStride = convolution.window.x.size * out.channels;
            patch.weightColumnStride = out.channels;
            foldPixel<Weighted>(patch, in, convolution.weights + tap * out.channels, convolution.bias,
                                out.at(y, x), out.channels);
          });
    finishPixels(convolution, {out.at(y, 0), out.pitch}, y * out.width, out.width, 0, out.channels);
  });
}

// out = a + (b - a) * share
SACCADE_INLINE Vec mix(Vec a, Vec b, float share) { return multiplyAdd(b - a, splat(share), a); }

}  // namespace

const Method kDepthwise{"depthwise", packedSize, pack, scratchSize, run};

void pool(Reduction reduction, const Window& window, const FeatureMap& in, const FeatureMap& out,
          const Workers& workers) {
  workers.forEach(out.height, [&](int y, float* /*scratch*/) {
    slide(window, in, y, out.width, [&](int x, const Patch& patch, const float* from, int /*tap*/) {
      float* to = out.at(y, x);
      // These folds read neither weights nor bias.
      if (reduction == Reduction::Max) return foldPixel<Largest>(patch, from, from, from, to, out.channels);
      foldPixel<Total>(patch, from, from, from, to, out.channels);
      const int count = reduction == Reduction::Mean ? patch.rows * patch.columns : window.taps();
      for (int channel = 0; channel < out.channels; ++channel) to[channel] /= static_cast<float>(count);
    });
  });
}

void resize(std::span<const Blend> rows, std::span<const Blend> columns, const FeatureMap& in,
            const FeatureMap& out, const Workers& workers) {
  workers.forEach(out.height, [&](int y, float* /*scratch*/) {
    const Blend& row = rows[y];
    for (int x = 0; x < out.width; ++x) {
      const Blend& column = columns[x];
      float* to = out.at(y, x);
      if (row.share == 0 && column.share == 0) {
        copyRows({in.at(row.first, column.first)}, {to}, 1, out.channels);
        continue;
      }
      const auto blend = [&](auto read) {
        const auto along = [&](int line) {
          return mix(read(in.at(line, column.first)), read(in.at(line, column.second)), column.share);
        };
        return mix(along(row.first), along(row.second), row.share);
      };
      int at = 0;
      SACCADE_ROLLED
      for (; at + kLanes <= out.channels; at += kLanes) {
        store(to + at, blend([&](const float* from) { return load(from + at); }));
      }
      const int rest = out.channels - at;
      if (rest > 0)
        storeSome(to + at, blend([&](const float* from) { return loadSome(from + at, rest); }), rest);
    }
  });
}

}  // namespace saccade::engine::kernels
