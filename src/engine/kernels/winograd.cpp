#include <algorithm>
#include <utility>
#include <vector>

#include "engine/kernels/blocks.h"
#include "engine/kernels/winograd_schemes.h"

// 3x3 convolutions in tiles of 4x4 output pixels. A tile's patch of the input is transformed along both axes;
// each position of the result is multiplied by a matrix of transformed filters; and the products are
// transformed back. That takes 36 products in place of 144 at stride 1, and 81 at stride 2.
namespace saccade::engine::kernels {
namespace {

constexpr int kCacheLine = 16;

enum class Transform : uint8_t { Mix, Forward, Backward };

// Lines side by side: line i begins at rows.data + i * step, and its elements are the rows.
struct TileLines {
  Rows rows;
  int step;
};

template <class Scheme, Transform kTransform>
SACCADE_NOINLINE void transformLines(TileLines from, TileLines to, int count, int channels) {
  const Factors factors;
  if (from.step == channels && to.step == channels) channels *= std::exchange(count, 1);
  for (int line = 0; line < count; ++line) {
    Rows in{from.rows.data + line * from.step, from.rows.pitch};
    Rows out{to.rows.data + line * to.step, to.rows.pitch};
    const auto read = [&](int i) { return load(in[i]); };
    const auto write = [&](int i, Vec value) { store(out[i], value); };
    SACCADE_ROLLED
    for (const float* end = in.data + channels; in.data != end; in.data += kLanes, out.data += kLanes) {
      in.data = opaque(in.data);
      out.data = opaque(out.data);
      if constexpr (kTransform == Transform::Backward) {
        Scheme::backward(factors, read, write);
      } else {
        Scheme::forward(factors, read, write);
      }
      if constexpr (kTransform == Transform::Forward) {
        for (int i = Scheme::kMixed; i < Scheme::kSize; ++i) write(i, read(2 * (i - Scheme::kMixed) + 1));
      }
    }
  }
}

// How a layer is cut up. A block of tiles has one slot of scratch space for each position, and one more: a
// position's products overwrite the inputs of the one before it, which halves what must stay in the cache.
// The transforms take a run of neighbouring tiles at a time, through two buffers.
struct Blocking {
  explicit Blocking(const Convolution& convolution)
      : size(convolution.window.x.stride == 1 ? Stride1::kSize : Stride2::kSize),
        outputs(roundUp(convolution.out.channels, kPanel)) {
    constexpr int kBlockFloats = 48 * 1024;
    constexpr int kFewestTiles = 15;
    constexpr int kRunFloats = 5 * 1024;
    const int widest = std::max(outputs, convolution.in.channels);
    blockTiles = roundUp(std::max(kFewestTiles, kBlockFloats / (size * size) / widest), kTileRows);
    runTiles = std::max(1, kRunFloats / (kTile * size) / widest);
    slotSize = spreadOut(blockTiles * widest);
    bufferRow = spreadOut((runTiles * kTile * convolution.window.x.stride + 2) * widest);
  }

  // An odd number of cache lines spreads rows over the cache's sets.
  static int spreadOut(int floats) { return (ceilDiv(floats, kCacheLine) | 1) * kCacheLine; }

  int size;
  int outputs;
  int blockTiles;
  int runTiles;
  int slotSize;
  int bufferRow;
};

struct TileRun {
  int y;  // of its first output pixel
  int x;
  int tiles;
};

// The run's part of the input, by columns. Where that reaches past an edge, it is a padded copy in `buffer`.
TileLines patchOf(const Convolution& convolution, const TileRun& run, int height, int width, Rows buffer) {
  const FeatureMap& in = convolution.in;
  const int top = run.y * convolution.window.y.stride - convolution.window.y.padding;
  const int left = run.x * convolution.window.x.stride - convolution.window.x.padding;
  if (top >= 0 && left >= 0 && top + height <= in.height && left + width <= in.width) {
    return {{in.at(top, left), in.width * in.pitch}, in.pitch};
  }
  const int begin = std::clamp(-left, 0, width);
  for (int y = 0; y < height; ++y) {
    const int end = top + y >= 0 && top + y < in.height ? std::clamp(in.width - left, begin, width) : begin;
    const Rows pixels{buffer[y], in.channels};
    zeroRows(pixels, 1, begin * in.channels);
    if (end > begin)
      copyRows({in.at(top + y, left + begin), in.pitch}, {pixels[begin], in.channels}, end - begin,
               in.channels);
    zeroRows({pixels[end]}, 1, (width - end) * in.channels);
  }
  return {buffer, in.channels};
}

template <class Scheme>
void transformInputs(const Convolution& convolution, const TileRun& run, Rows positions, Rows buffers) {
  constexpr int kSize = Scheme::kSize;
  const int channels = convolution.in.channels;
  const int tileStep = kTile * convolution.window.x.stride;
  const int width = (run.tiles - 1) * tileStep + kSize;
  const TileLines patch = patchOf(convolution, run, kSize, width, {buffers[kSize], buffers.pitch});
  constexpr Transform kDown = Scheme::kMixed < kSize ? Transform::Mix : Transform::Forward;
  transformLines<Scheme, kDown>(patch, {buffers, channels}, width, channels);
  for (int y = 0; y < kSize; ++y) {
    const Rows pixels = y < Scheme::kMixed ? Rows{buffers[y], channels}
                                           : Rows{patch.rows[2 * (y - Scheme::kMixed) + 1], patch.step};
    transformLines<Scheme, Transform::Forward>({pixels, tileStep * pixels.pitch},
                                               {{positions[y * kSize], positions.pitch}, channels}, run.tiles,
                                               channels);
  }
}

template <class Scheme>
void transformProducts(const Convolution& convolution, const TileRun& run, Rows positions, Rows buffers) {
  constexpr int kSize = Scheme::kSize;
  const FeatureMap& out = convolution.out;
  const int channels = roundUp(out.channels, kPanel);
  const int length = run.tiles * channels;
  // Each row of the buffers takes kTile lines, one for each row of pixels.
  transformLines<Scheme, Transform::Backward>({{positions.data, kSize * positions.pitch}, positions.pitch},
                                              {{buffers.data, length}, buffers.pitch}, kSize, length);
  const Rows pixels{buffers[kSize], channels};
  for (int row = 0; row < std::min(kTile, out.height - run.y); ++row) {
    transformLines<Scheme, Transform::Backward>({{buffers.data + row * length, buffers.pitch}, channels},
                                                {pixels, kTile * channels}, run.tiles, channels);
    finishPixels(convolution, pixels, (run.y + row) * out.width + run.x,
                 std::min(run.tiles * kTile, out.width - run.x), 0, out.channels);
  }
}

void convolveTiles(const Convolution& convolution, const Blocking& blocking, int first, int count,
                   float* scratch) {
  const int inputs = convolution.in.channels;
  const int outputs = blocking.outputs;
  const int size = blocking.size;
  const int across = ceilDiv(convolution.out.width, kTile);
  const Rows buffers{scratch, blocking.bufferRow};
  const Rows slots{buffers[2 * size], blocking.slotSize};
  const auto tileAt = [&](int index) {
    return convolution.wanted.scores != nullptr ? convolution.wanted.tileList[first + index] : first + index;
  };
  const auto forEachRun = [&](auto* transform, float* positions, int channels) {
    for (int done = 0, tiles = 0; done < count; done += tiles) {
      const int tile = tileAt(done);
      const int most = std::min({blocking.runTiles, count - done, across - tile % across});
      for (tiles = 1; tiles < most && tileAt(done + tiles) == tile + tiles;) ++tiles;
      transform(convolution, {tile / across * kTile, tile % across * kTile, tiles},
                {positions + done * channels, slots.pitch}, buffers);
    }
  };

  const bool isStride1 = size == Stride1::kSize;
  forEachRun(isStride1 ? transformInputs<Stride1> : transformInputs<Stride2>, slots[1], inputs);
  for (int position = 0; position < size * size; ++position) {
    const int form = std::min(position / size, kForms - 1) * kForms + std::min(position % size, kForms - 1);
    // The product at the point (1, 1) enters every output pixel once, so the bias can ride on it.
    multiply({slots[position + 1], inputs}, count, inputs, convolution.weights + form * inputs * outputs,
             outputs, position == size + 1 ? convolution.bias : nullptr, {slots[position], outputs});
  }
  forEachRun(isStride1 ? transformProducts<Stride1> : transformProducts<Stride2>, slots[0], outputs);
}

// Lists the tiles with a wanted pixel, and clears the others: all of a patch enters each of its products, so
// no pixel may be left with a stale value.
int listWantedTiles(const Convolution& convolution) {
  const FeatureMap& out = convolution.out;
  int count = 0;
  for (int y = 0, tile = 0; y < out.height; y += kTile) {
    for (int x = 0; x < out.width; x += kTile, ++tile) {
      if (wantsAnyOf(convolution, y, x, kTile, kTile)) {
        convolution.wanted.tileList[count++] = tile;
        continue;
      }
      for (int row = y; row < std::min(y + kTile, out.height); ++row) {
        zeroRows({out.at(row, x), out.pitch}, std::min(kTile, out.width - x), out.channels);
      }
    }
  }
  return count;
}

uint64_t packedSize(const Filters& filters) {
  return uint64_t{kForms} * kForms * roundUp(filters.outputs, kPanel) * filters.inputs;
}

// Each of `out` is a weighted sum of the three of `taps`.
SACCADE_NOINLINE void mixTaps(const FilterForms& forms, Rows taps, Rows out, int length) {
  SACCADE_ROLLED
  for (int form = 0; form < kForms; ++form) {
    const Vec a = splat(forms[form][0]), b = splat(forms[form][1]), c = splat(forms[form][2]);
    SACCADE_ROLLED
    for (int i = 0; i < length; i += kLanes) {
      store(out[form] + i, a * load(taps[0] + i) + b * load(taps[1] + i) + c * load(taps[2] + i));
    }
  }
}

void pack(const Filters& filters, float* packed) {
  const FilterForms& forms = filters.window.x.stride == 1 ? Stride1::kFilterForms : Stride2::kFilterForms;
  const int panel = filters.inputs * kPanel;
  const int matrix = filters.inputs * roundUp(filters.outputs, kPanel);
  std::vector<float> space(size_t{9 + 3 * kForms} * panel);
  const Rows taps{space.data(), panel};
  const Rows halfway{taps[9], panel};
  for (int output = 0; output < filters.outputs; output += kPanel) {
    kDirect.pack(filters.some(output, std::min(kPanel, filters.outputs - output)), taps.data);
    mixTaps(forms, {taps.data, 3 * panel}, {halfway.data, 3 * panel}, 3 * panel);
    for (int y = 0; y < kForms; ++y) {
      mixTaps(forms, {halfway[3 * y], panel},
              {packed + y * kForms * matrix + output * filters.inputs, matrix}, panel);
    }
  }
}

uint64_t scratchSize(const Convolution& convolution) {
  const Blocking blocking(convolution);
  const uint64_t size = blocking.size;
  return (size * size + 1) * blocking.slotSize + 2 * size * blocking.bufferRow;
}

void run(const Convolution& convolution, const Workers& workers) {
  const Blocking blocking(convolution);
  const int tiles = convolution.wanted.scores != nullptr
                        ? listWantedTiles(convolution)
                        : ceilDiv(convolution.out.height, kTile) * ceilDiv(convolution.out.width, kTile);
  // Blocks are made of whole register tiles, and are as even as those allow.
  const int groups = ceilDiv(tiles, kTileRows);
  const int blocks = std::min(groups, roundUp(ceilDiv(tiles, blocking.blockTiles), workers.threads));
  workers.forEach(blocks, [&](int block, float* scratch) {
    const auto startOf = [&](int64_t index) {
      return std::min(tiles, static_cast<int>(groups * index / blocks) * kTileRows);
    };
    convolveTiles(convolution, blocking, startOf(block), startOf(block + 1) - startOf(block), scratch);
  });
}

}  // namespace

const Method kWinograd{"winograd", packedSize, pack, scratchSize, run};

bool fitsWinograd(const Window& window, int inputs) {
  const auto& [y, x] = window;
  return y.size == 3 && x.size == 3 && y.dilation == 1 && x.dilation == 1 && y.stride == x.stride &&
         x.stride <= 2 && inputs % kLanes == 0;
}

}  // namespace saccade::engine::kernels
