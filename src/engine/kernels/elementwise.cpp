#include <algorithm>
#include <cstdlib>
#include <utility>

#include "engine/kernels/blocks.h"

// Element-by-element work on any layouts. It goes in small blocks, and an operand that is not contiguous
// along a block's rows passes through a buffer that is.
namespace saccade::engine::kernels {
namespace {

constexpr int kBlockFloats = 1024;
constexpr int kTransposedColumns = 64;
static_assert(kTransposedColumns <= kBlockFloats, "a block holds at least one row");
constexpr int kBlocksPerTask = 8;

SACCADE_NOINLINE void copyStrided(Strided in, Strided out, int rows, int columns) {
  int row = 0;
  if (in.rowStride == 1 && out.columnStride == 1 && columns >= kLanes) {
    for (; row + kLanes <= rows; row += kLanes) {
      SACCADE_ROLLED
      for (int start = 0; start < columns; start += kLanes) {
        const int column =
            std::min(start, columns - kLanes);  // the last square may overlap the one before it
        const std::array<Vec, kLanes> square =
            loadTransposed(in.data + row + column * in.columnStride, in.columnStride);
        for (int i = 0; i < kLanes; ++i) store(out.data + (row + i) * out.rowStride + column, square[i]);
      }
    }
  }
  for (; row < rows; ++row) {
    const float* from = in.data + row * in.rowStride;
    float* to = out.data + row * out.rowStride;
    int column = 0;
    if (in.columnStride == 0 && out.columnStride == 1) {
      SACCADE_ROLLED
      for (const Vec value = splat(*from); column + kLanes <= columns; column += kLanes)
        store(to + column, value);
    } else if (const int step = in.columnStride; out.columnStride == 1) {
      SACCADE_ROLLED
      for (; column + kLanes <= columns; column += kLanes) {
        const float* four = from + column * step;
        store(to + column, Vec{four[0], four[step], four[2 * step], four[3 * step]});
      }
    }
    SACCADE_ROLLED
    for (; column < columns; ++column) to[column * out.columnStride] = from[column * in.columnStride];
  }
}

// out = activation(a `arithmetic` b). A reduction goes on with further b, `repeatStride` apart.
struct Work {
  Arithmetic arithmetic;
  const Activation& activation;
  int repeats = 1;
  int repeatStride = 0;
};

void forEachBlock(const Work& work, const Array& a, const Array& b, const Array& out,
                  const Workers& workers) {
  Walk walk({&out, &a, &b}, 0, 0);
  const bool isShort = walk.rank > 1 && walk.axes[0].size < kLanes && walk.axes[1].size > walk.axes[0].size;
  const Walk::Axis across = walk.remove(isShort ? 1 : 0);
  // A transposing block spans the axis along which its source is contiguous.
  const bool transposes = std::abs(across.strides[1]) > 1;
  int second = 0;
  for (int axis = 1; transposes && axis < walk.rank; ++axis) {
    if (walk.axes[axis].strides[1] == 1) second = axis;
  }
  const Walk::Axis down = walk.remove(second);
  const int columns = std::min(across.size, transposes ? kTransposedColumns : kBlockFloats);
  const int rows = kBlockFloats / columns;
  const int blocksAcross = ceilDiv(across.size, columns);
  const int blocksDown = ceilDiv(down.size, rows);
  const int blocks = walk.count() * blocksAcross * blocksDown;

  workers.forEach(ceilDiv(blocks, kBlocksPerTask), [&](int task, float* /*scratch*/) {
    alignas(Vec) float buffers[Walk::kOperands][kBlockFloats];
    for (int index = task * kBlocksPerTask; index < std::min(blocks, (task + 1) * kBlocksPerTask); ++index) {
      const int row = index % blocksDown * rows;
      const int column = index / blocksDown % blocksAcross * columns;
      const int height = std::min(rows, down.size - row);
      const int width = std::min(columns, across.size - column);
      const auto starts = walk.at(index / blocksDown / blocksAcross);
      std::array<Strided, Walk::kOperands> places;
      for (int i = 0; i < Walk::kOperands; ++i)
        places[i] = {starts[i] + row * down.strides[i] + column * across.strides[i], down.strides[i],
                     across.strides[i]};
      const auto staged = [&](int i) {
        if (across.strides[i] == 1) return Rows{places[i].data, down.strides[i]};
        // One row serves for all where they are the same.
        const bool repeatsRow = i > 0 && down.strides[i] == 0;
        if (i > 0) copyStrided(places[i], {buffers[i], width, 1}, repeatsRow ? 1 : height, width);
        return Rows{buffers[i], repeatsRow ? 0 : width};
      };
      const Rows result = staged(0);
      Rows value = staged(1);
      for (int i = 0; work.arithmetic != Arithmetic::None && i < work.repeats; ++i) {
        combineRows(work.arithmetic, std::exchange(value, result), staged(2), result, height, width);
        if (i + 1 < work.repeats) places[2].data += work.repeatStride;
      }
      if (work.arithmetic == Arithmetic::None || work.activation.kind != Activation::Kind::None)
        activate(work.activation, value, result, height, width);
      if (across.strides[0] != 1) copyStrided({buffers[0], width, 1}, places[0], height, width);
    }
  });
}

}  // namespace

void map(const op::Unary& how, const Array& in, const Array& out, const Workers& workers) {
  forEachBlock({Arithmetic::None, how.activation}, in, in, out, workers);
}

void combine(const op::Binary& how, const Array& a, const Array& b, const Array& out,
             const Workers& workers) {
  forEachBlock({how.arithmetic, how.activation}, a, b, out, workers);
}

void reduceAcross(const op::Reduce& how, const Array& in, const Array& out, const Workers& workers) {
  const int length = in.layout.sizes[how.axis];
  const auto slice = [&](int index) { return Array{in.base, in.layout.sliced(how.axis, index, 1)}; };
  const Activation none;
  forEachBlock({how.reduction == Reduction::Max ? Arithmetic::Max : Arithmetic::Add, none, length - 1,
                in.layout.strides[how.axis]},
               slice(0), slice(1), out, workers);
  if (how.reduction != Reduction::Mean) return;
  auto divisor = static_cast<float>(length);
  forEachBlock({Arithmetic::Divide, none}, out, {&divisor, {out.layout.rank, out.layout.sizes}}, out,
               workers);
}

}  // namespace saccade::engine::kernels
