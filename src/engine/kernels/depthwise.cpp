#include <algorithm>

#include "engine/kernels/blocks.h"

// A convolution of each channel with a filter of its own. It takes a cache line of channels at a time, whose
// input rows it first copies, with their padding, into a ring. There the pixels are a constant distance
// apart, and no window meets an edge.
namespace saccade::engine::kernels {
namespace {

constexpr int kBlock = 16;      // channels
constexpr int kTilePixels = 8;  // of one vector of channels each

struct Ring {
  explicit Ring(const Convolution& convolution)
      : rows(convolution.window.y.span()),
        outputs(std::max(convolution.out.width, kTilePixels)),
        width(uint64_t{1} * (outputs - 1) * convolution.window.x.stride + convolution.window.x.span()) {}

  int rows;
  int outputs;  // of a row
  uint64_t width;
};

// Where the taps of one output row lie, and what they are multiplied by.
struct RowTaps {
  const float* ring;
  std::span<const int> offsets;  // in bytes
  int stride;
  const float* weights;
  const float* bias;
};

// One output row of a block. The last tile may overlap the one before it. A stride of 0 is given at run time.
template <int kStride>
SACCADE_NOINLINE void convolveRow(RowTaps taps, int pixels, int channels, Rows out, const Finish* finish) {
  const int step = (kStride != 0 ? kStride : taps.stride) * kBlock;
  const int* end = taps.offsets.data() + taps.offsets.size();
  for (int next = 0; next < pixels; next += kTilePixels) {
    const int first = std::min(next, pixels - kTilePixels);
    SACCADE_ROLLED
    for (int channel = 0; channel < channels; channel += kLanes) {
      Vec results[kTilePixels];
      for (Vec& result : results) result = load(taps.bias + channel);
      const auto* start = reinterpret_cast<const char*>(taps.ring + first * step + channel);
      const float* weight = taps.weights + channel;
      const int* offset = taps.offsets.data();
      SACCADE_ROLLED
      do {
        offset = opaque(offset);
        weight = opaque(weight);
        const auto* in = opaque(reinterpret_cast<const float*>(start + *offset));
        const Vec factor = load(weight);
        for (int i = 0; i < kTilePixels; ++i)
          results[i] = multiplyAdd(load(in + i * step), factor, results[i]);
        weight += kBlock;
      } while (++offset != end);
      storeColumn(results, finish, out, first, channel);
    }
  }
}

SACCADE_NOINLINE void copyBlock(Rows in, float* out, int pixels, int channels) {
  if (channels < kBlock) return copyRows(in, {out, kBlock}, pixels, channels);
  SACCADE_ROLLED
  for (const float* end = out + pixels * kBlock; out != end; out += kBlock, in.data += in.pitch) {
    in.data = opaque(in.data);
    out = opaque(out);
    for (int i = 0; i < kBlock; i += kLanes) store(out + i, load(in.data + i));
  }
}

uint64_t packedSize(const Filters& filters) {
  return uint64_t{1} * roundUp(filters.outputs, kBlock) * filters.window.taps();
}

void pack(const Filters& filters, float* packed) {
  const int taps = filters.window.taps();
  SACCADE_ROLLED
  for (int channel = 0; channel < roundUp(filters.outputs, kBlock); ++channel) {
    const bool exists = channel < filters.outputs;
    const float scale = exists && filters.scale != nullptr ? filters.scale[channel] : 1;
    SACCADE_ROLLED
    for (int tap = 0; tap < taps; ++tap) {
      packed[(channel / kBlock * taps + tap) * kBlock + channel % kBlock] =
          exists ? filters.values[channel * filters.outputStride + tap * filters.tapStride] * scale : 0;
    }
  }
}

uint64_t scratchSize(const Convolution& convolution) {
  const Ring ring(convolution);
  return (ring.rows * ring.width + ring.outputs) * kBlock + convolution.window.taps() + ring.rows;
}

void convolveBand(const Convolution& convolution, int top, int bottom, int firstChannel, int endChannel,
                  float* scratch) {
  const auto& [y, x] = convolution.window;
  const FeatureMap& in = convolution.in;
  const Ring ring(convolution);
  const int taps = convolution.window.taps();
  const Rows slots{scratch, static_cast<int>(ring.width) * kBlock};
  float* sums = slots[ring.rows];
  auto* offsets = reinterpret_cast<int*>(sums + ring.outputs * kBlock);
  int* heldRows = offsets + taps;  // which row each slot holds, counted from the padding's top
  const int pixels = std::min(in.width, static_cast<int>(ring.width) - x.padding);
  const auto convolve = x.stride == 1 ? convolveRow<1> : x.stride == 2 ? convolveRow<2> : convolveRow<0>;
  zeroRows(slots, 1, ring.rows * slots.pitch);
  for (int channel = firstChannel; channel < endChannel; channel += kBlock) {
    const int channels = std::min(kBlock, endChannel - channel);
    std::fill_n(heldRows, ring.rows, -1);
    for (int line = top; line < bottom; ++line) {
      int* offset = offsets;
      for (int tapY = 0, slot = line * y.stride % ring.rows; tapY < y.size; ++tapY, slot += y.dilation) {
        if (slot >= ring.rows) slot -= ring.rows;
        const int row = line * y.stride + tapY * y.dilation;
        if (heldRows[slot] != row && pixels > 0) {
          heldRows[slot] = row;
          float* to = slots[slot] + x.padding * kBlock;
          if (row >= y.padding && row - y.padding < in.height) {
            copyBlock({in.at(row - y.padding, 0) + channel, in.pitch}, to, pixels, channels);
          } else {
            zeroRows({to}, 1, pixels * kBlock);
          }
        }
        SACCADE_ROLLED
        for (int tapX = 0; tapX < x.size; ++tapX)
          *offset++ = (slot * slots.pitch + tapX * x.dilation * kBlock) * static_cast<int>(sizeof(float));
      }
      const FeatureMap& out = convolution.out;
      const bool hasWholeTiles = out.width >= kTilePixels && channels % kLanes == 0;
      const auto finish = hasWholeTiles ? Finish::of(convolution, line * out.width, channel) : std::nullopt;
      convolve({slots.data,
                {offsets, offset},
                x.stride,
                convolution.weights + channel * taps,
                convolution.bias + channel},
               ring.outputs, channels,
               finish ? Rows{out.at(line, 0) + channel, out.pitch} : Rows{sums, kBlock},
               finish ? &*finish : nullptr);
      if (!finish) finishPixels(convolution, {sums, kBlock}, line * out.width, out.width, channel, channels);
    }
  }
}

void run(const Convolution& convolution, const Workers& workers) {
  // A band's rows stay in the second-level cache from one block of channels to the next.
  constexpr int kBandFloats = 48 * 1024;
  const FeatureMap& out = convolution.out;
  const int rows = std::max(2 * convolution.window.y.span(), kBandFloats / out.width / out.channels);
  const int bands = ceilDiv(out.height, rows);
  const int blocks = ceilDiv(out.channels, kBlock);
  const int parts = workers.threads == 1 ? 1 : std::min(blocks, ceilDiv(2 * workers.threads, bands));
  workers.forEach(bands * parts, [&](int task, float* scratch) {
    const auto rowAt = [&](int64_t band) { return static_cast<int>(band * out.height / bands); };
    const auto channelAt = [&](int part) { return std::min(out.channels, part * blocks / parts * kBlock); };
    convolveBand(convolution, rowAt(task / parts), rowAt(task / parts + 1), channelAt(task % parts),
                 channelAt(task % parts + 1), scratch);
  });
}

}  // namespace

const Method kDepthwise{"depthwise", packedSize, pack, scratchSize, run};

}  // namespace saccade::engine::kernels
