#include <algorithm>
#include <cmath>
#include <cstdlib>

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
  for (int row = 0; row < rows; ++row) {
    const float* from = in.data + row * in.rowStride;
    float* to = out.data + row * out.rowStride;
    int column = 0;
    if (const int step = in.columnStride; out.columnStride == 1) {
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

struct OperandBlock {
  Rows out;
  Rows a;
  Rows b;
  int rows;
  int columns;
};

struct Work {
  void (*run)(const Work& work, const OperandBlock& block);
  int inputs;
  Activation activation;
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
      std::array<Rows, Walk::kOperands> staged;
      SACCADE_ROLLED
      for (int i = 0; i <= work.inputs; ++i) {
        places[i] = {starts[i] + row * down.strides[i] + column * across.strides[i], down.strides[i],
                     across.strides[i]};
        staged[i] = across.strides[i] == 1 ? Rows{places[i].data, down.strides[i]} : Rows{buffers[i], width};
        if (i > 0 && across.strides[i] != 1) copyStrided(places[i], {buffers[i], width, 1}, height, width);
      }
      work.run(work, {staged[0], staged[1], staged[2], height, width});
      if (across.strides[0] != 1) copyStrided({buffers[0], width, 1}, places[0], height, width);
    }
  });
}

template <auto kFunction>
void combineBlock(const Work& /*work*/, const OperandBlock& block) {
  const int whole = block.columns & -kLanes;
  const int rest = block.columns - whole;
  for (int row = 0; row < block.rows; ++row) {
    const float* a = block.a[row];
    const float* b = block.b[row];
    float* out = block.out[row];
    SACCADE_ROLLED
    for (int i = 0; i < whole; i += kLanes) store(out + i, kFunction(load(a + i), load(b + i)));
    if (rest > 0)
      storeSome(out + whole, kFunction(loadSome(a + whole, rest), loadSome(b + whole, rest)), rest);
  }
}

template <float (*kFunction)(float, float)>
SACCADE_NOINLINE Vec eachLane(Vec a, Vec b) {
  SACCADE_ROLLED
  for (int lane = 0; lane < kLanes; ++lane) a[lane] = kFunction(a[lane], b[lane]);
  return a;
}

Vec add(Vec a, Vec b) { return a + b; }
Vec subtract(Vec a, Vec b) { return a - b; }
Vec times(Vec a, Vec b) { return a * b; }
Vec divide(Vec a, Vec b) { return a / b; }
float power(float a, float b) { return std::pow(a, b); }
float quotient(float a, float b) { return static_cast<float>(std::trunc(static_cast<double>(a) / b)); }
float remainderOf(float a, float b) { return a - quotient(a, b) * b; }

// In the order of Arithmetic.
constexpr std::array kCombiners{combineBlock<add>,
                                combineBlock<subtract>,
                                combineBlock<times>,
                                combineBlock<divide>,
                                combineBlock<max>,
                                combineBlock<min>,
                                combineBlock<eachLane<power>>,
                                combineBlock<eachLane<quotient>>,
                                combineBlock<eachLane<remainderOf>>};

void mapBlock(const Work& work, const OperandBlock& block) {
  activate(work.activation, block.a, {}, {}, block.out, block.rows, block.columns);
}

}  // namespace

void map(const Activation& activation, const Array& in, const Array& out, const Workers& workers) {
  forEachBlock({mapBlock, 1, activation}, in, in, out, workers);
}

void combine(Arithmetic arithmetic, const Array& a, const Array& b, const Array& out,
             const Workers& workers) {
  forEachBlock({kCombiners[static_cast<size_t>(arithmetic)], 2}, a, b, out, workers);
}

}  // namespace saccade::engine::kernels
