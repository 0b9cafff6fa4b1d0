#include <algorithm>

#include "engine/kernels/blocks.h"

// A convolution as one matrix product: each output pixel's patch of the input is a row.
namespace saccade::engine::kernels {
namespace {

constexpr int kRowMultiple = 20;
constexpr int kMostColumns = 256;
constexpr int kBlockFloats = 4096;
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

bool wantsAnyPixel(const Convolution& convolution, int first, int count) {
  const int width = convolution.out.width;
  for (int done = 0, run = 0; done < count; done += run) {
    const int x = (first + done) % width;
    run = std::min(count - done, width - x);
    if (wantsAnyOf(convolution, (first + done) / width, x, 1, run)) return true;
  }
  return false;
}

uint64_t packedSize(const Filters& filters) {
  return uint64_t{1} * roundUp(filters.outputs, kPanel) * filters.inputs * filters.window.taps();
}

void pack(const Filters& filters, float* packed) {
  const int taps = filters.window.taps();
  const int tapSize = filters.inputs * kPanel;
  for (int tap = 0; tap < taps; ++tap) {
    packPanels(filters.values + tap, taps, filters.outputStride, filters.inputs, filters.outputs,
               packed + tap * tapSize, taps * tapSize);
  }
}

uint64_t scratchSize(const Convolution& convolution) {
  const uint64_t patch = isPointwise(convolution) ? 0 : depthOf(convolution);
  return blockRows(convolution) * (blockColumns(convolution) + patch);
}

void run(const Convolution& convolution, const Workers& workers) {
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
    Rows patches{sums[rows], depth};
    if (isPointwise(convolution)) {
      patches = {convolution.in.at(0, first), convolution.in.pitch};
    } else {
      gatherPatches(convolution, first, count, patches);
    }
    for (int channel = begin; channel < end; channel += columns) {
      const int width = std::min(columns, end - channel);
      multiply(patches, count, depth, convolution.weights + channel * depth, width,
               convolution.bias + channel, sums);
      finishPixels(convolution, sums, first, count, channel, width);
    }
  });
}

}  // namespace

const Method kDirect{"direct", packedSize, pack, scratchSize, run};

void finishPixels(const Convolution& convolution, Rows sums, int firstPixel, int pixels, int firstChannel,
                  int channels) {
  const auto rowsOf = [&](const FeatureMap& image) {
    return Rows{image.at(0, firstPixel) + firstChannel, image.pitch};
  };
  const Rows addend = convolution.addend.data != nullptr ? rowsOf(convolution.addend) : Rows{};
  const bool after = convolution.addsAfterActivation;
  activate(convolution.activation, sums, after ? Rows{} : addend, after ? addend : Rows{},
           rowsOf(convolution.out), pixels, channels);
}

bool wantsAnyOf(const Convolution& convolution, int top, int left, int height, int width) {
  const auto& [scores, floor, radius, tileList] = convolution.wanted;
  const FeatureMap& out = convolution.out;
  for (int y = std::max(0, top - radius); y < std::min(out.height, top + height + radius); ++y) {
    for (int x = std::max(0, left - radius); x < std::min(out.width, left + width + radius); ++x) {
      if (!(scores[y * out.width + x] <= floor)) return true;
    }
  }
  return false;
}

}  // namespace saccade::engine::kernels
