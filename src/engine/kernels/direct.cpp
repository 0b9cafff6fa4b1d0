#include <algorithm>

#include "engine/kernels/blocks.h"

// A convolution as one matrix product: each output pixel's patch of the input is a row.
namespace saccade::engine::kernels {
namespace {

constexpr int kRowMultiple = 20;
constexpr int kMostColumns = 256;
constexpr int kBlockFloats = 4096;
constexpr int kCachedFloats = 48 * 1024;  // of filters, in the second-level cache
static_assert(kRowMultiple % kTileRows == 0 && kMostColumns % kPanel == 0, "multiply() writes whole tiles");

bool isPointwise(const Convolution& convolution) {
  return convolution.window == Window{} && convolution.in.width == convolution.out.width &&
         convolution.in.height == convolution.out.height;
}

int depthOf(const Convolution& convolution) { return convolution.window.taps() * convolution.in.channels; }

int blockColumns(const Convolution& convolution) {
  return std::min(kMostColumns, roundUp(convolution.out.channels, kPanel));
}

int blockRows(const Convolution& convolution) {
  const int widest = std::max(blockColumns(convolution), depthOf(convolution));
  return std::max(1, kBlockFloats / kRowMultiple / widest) * kRowMultiple;
}

// Copies the patches of `count` neighbouring pixels. More than one lie clear of the left and right edges.
void gatherRun(const Convolution& convolution, int top, int left, int count, bool isClear, Rows patches) {
  const auto& [rows, columns] = convolution.window;
  const FeatureMap& in = convolution.in;
  const int tapsAtOnce = isClear && columns.dilation == 1 && in.pitch == in.channels ? columns.size : 1;
  const int length = tapsAtOnce * in.channels;
  for (int row = 0; row < rows.size; ++row) {
    const int y = top + row * rows.dilation;
    for (int column = 0; column < columns.size; column += tapsAtOnce, patches.data += length) {
      const int x = left + column * columns.dilation;
      if (y < 0 || y >= in.height || x < 0 || x >= in.width) {
        zeroRows(patches, count, length);
      } else {
        copyRows({in.at(y, x), count > 1 ? columns.stride * in.pitch : 0}, patches, count, length);
      }
    }
  }
}

void gatherPatches(const Convolution& convolution, int first, int count, Rows patches) {
  const auto& [rows, columns] = convolution.window;
  const int width = convolution.out.width;
  const int lastLeft = convolution.in.width - 1 - (columns.size - 1) * columns.dilation;
  for (int done = 0, run = 0; done < count; done += run) {
    const int x = (first + done) % width;
    const int left = x * columns.stride - columns.padding;
    const bool isClear = left >= 0 && left <= lastLeft;
    run = isClear ? std::min({count - done, width - x, (lastLeft - left) / columns.stride + 1}) : 1;
    gatherRun(convolution, (first + done) / width * rows.stride - rows.padding, left, run, isClear,
              {patches[done], patches.pitch});
  }
}

uint64_t packedSize(const Filters& filters) {
  return uint64_t{1} * roundUp(filters.outputs, kPanel) * filters.inputs * filters.window.taps();
}

void pack(const Filters& filters, float* packed) {
  const int taps = filters.window.taps();
  const int tapSize = filters.inputs * kPanel;
  for (int tap = 0; tap < taps; ++tap) {
    packPanels(filters.values + tap * filters.tapStride, filters.inputStride, filters.outputStride,
               filters.inputs, filters.outputs, filters.scale, packed + tap * tapSize, taps * tapSize);
  }
}

// Filters that would not stay in the cache are taken a few at a time, each for many pixels. So are those that
// must be packed first.
bool goesByColumns(const Convolution& convolution) {
  return convolution.unpacked.values != nullptr ||
         (isPointwise(convolution) &&
          uint64_t{1} * depthOf(convolution) * convolution.out.channels > 2 * kCachedFloats);
}

int cachedColumns(const Convolution& convolution) {
  // Patches are gathered anew for each block of columns.
  const int fewest = isPointwise(convolution) ? 6 * kPanel : 8 * kPanel;
  const int most = std::clamp(kCachedFloats / depthOf(convolution) / kPanel * kPanel, fewest, kMostColumns);
  return roundUp(ceilDiv(convolution.out.channels, ceilDiv(convolution.out.channels, most)), kPanel);
}

uint64_t scratchSize(const Convolution& convolution) {
  const uint64_t depth = depthOf(convolution);
  const uint64_t patch = isPointwise(convolution) ? 0 : depth;
  if (!goesByColumns(convolution)) return blockRows(convolution) * (blockColumns(convolution) + patch);
  return kRowMultiple * (cachedColumns(convolution) + patch) + depth * cachedColumns(convolution);
}

Rows patchesOf(const Convolution& convolution, int first, int count, float* space) {
  if (isPointwise(convolution)) return {convolution.in.at(0, first), convolution.in.pitch};
  gatherPatches(convolution, first, count, {space, depthOf(convolution)});
  return {space, depthOf(convolution)};
}

// Makes `count` pixels' channels from `channel` on.
void convolveBlock(const Convolution& convolution, Rows patches, const float* panels, int first, int count,
                   int channel, int width, Rows sums) {
  const bool hasWholeTiles = count % kTileRows == 0 && width % kPanel == 0;
  const auto finish = hasWholeTiles ? Finish::of(convolution, first, channel) : std::nullopt;
  if (finish) sums = {convolution.out.at(0, first) + channel, convolution.out.pitch};
  multiply(patches, count, depthOf(convolution), panels, width, convolution.bias + channel, sums,
           finish ? &*finish : nullptr);
  if (!finish) finishPixels(convolution, sums, first, count, channel, width);
}

void runByColumns(const Convolution& convolution, const Workers& workers) {
  constexpr int kMostBandPixels = 800;
  const FeatureMap& out = convolution.out;
  const int pixels = out.height * out.width;
  const int depth = depthOf(convolution);
  const int columns = cachedColumns(convolution);
  const int blocks = ceilDiv(out.channels, columns);
  const int fewestBands = workers.threads == 1 ? 1 : ceilDiv(2 * workers.threads, blocks);
  const int bandPixels =
      roundUp(ceilDiv(pixels, std::max(fewestBands, ceilDiv(pixels, kMostBandPixels))), kRowMultiple);
  workers.forEach(ceilDiv(pixels, bandPixels) * blocks, [&](int task, float* scratch) {
    const int channel = task % blocks * columns;
    const int width = std::min(columns, out.channels - channel);
    const Rows sums{scratch + depth * columns, columns};
    const bool isPacked = convolution.unpacked.values == nullptr;
    if (!isPacked) pack(convolution.unpacked.some(channel, width), scratch);
    const float* panels = isPacked ? convolution.weights + channel * depth : scratch;
    const int end = std::min(pixels, (task / blocks + 1) * bandPixels);
    for (int first = task / blocks * bandPixels; first < end; first += kRowMultiple) {
      const int count = std::min(kRowMultiple, end - first);
      convolveBlock(convolution, patchesOf(convolution, first, count, sums[kRowMultiple]), panels, first,
                    count, channel, width, sums);
    }
  });
}

void run(const Convolution& convolution, const Workers& workers) {
  if (goesByColumns(convolution)) return runByColumns(convolution, workers);
  const FeatureMap& out = convolution.out;
  const bool isSparse = convolution.wanted.scores != nullptr;
  const int pixels = out.height * out.width;
  const int depth = depthOf(convolution);
  const int rows = isSparse ? kRowMultiple : blockRows(convolution);
  const int columns = blockColumns(convolution);
  const int blocks = ceilDiv(pixels, rows);
  // Where the pixels are too few to go round, the threads share out the channels as well.
  const int shares = workers.threads == 1 ? 1 : ceilDiv(3 * workers.threads, blocks);
  const int shareChannels = roundUp(ceilDiv(out.channels, shares), 2 * kPanel);
  const int parts = ceilDiv(out.channels, shareChannels);
  workers.forEach(blocks * parts, [&](int task, float* scratch) {
    const int first = task / parts * rows;
    const int count = std::min(rows, pixels - first);
    const int begin = task % parts * shareChannels;
    const int end = std::min(out.channels, begin + shareChannels);
    if (isSparse && !wantsAnyPixel(convolution, first, count)) {
      return zeroRows({out.at(0, first) + begin, out.pitch}, count, end - begin);
    }
    const Rows sums{scratch, columns};
    const Rows patches = patchesOf(convolution, first, count, sums[rows]);
    for (int channel = begin; channel < end; channel += columns) {
      convolveBlock(convolution, patches, convolution.weights + channel * depth, first, count, channel,
                    std::min(columns, end - channel), sums);
    }
  });
}

}  // namespace

const Method kDirect{"direct", packedSize, pack, scratchSize, run};

}  // namespace saccade::engine::kernels
