#include <algorithm>

#include "engine/kernels/blocks.h"

namespace saccade::engine::kernels {
namespace {

// The pieces of a matMul().
constexpr int kBlockRows = 20;
constexpr int kBlockColumns = 64;
static_assert(kBlockRows % kTileRows == 0 && kBlockColumns % kPanel == 0, "multiply() writes whole tiles");

SACCADE_INLINE void multiplyTile(std::array<const float*, kTileRows> a, int depth, const float* panel,
                                 const float* bias, const Finish* finish, Rows out, int firstRow,
                                 int column) {
  Vec left[kTileRows];
  Vec right[kTileRows];
  for (int row = 0; row < kTileRows; ++row) {
    left[row] = load(bias);
    right[row] = load(bias + kLanes);
  }
  const float* end = panel + depth * kPanel;
  SACCADE_ROLLED
  do {
    panel = opaque(panel);
    const Vec leftWeights = load(panel);
    const Vec rightWeights = load(panel + kLanes);
    for (int row = 0; row < kTileRows; ++row) {
      a[row] = opaque(a[row]);
      const Vec value = splat(*a[row]++);
      left[row] = multiplyAdd(value, leftWeights, left[row]);
      right[row] = multiplyAdd(value, rightWeights, right[row]);
    }
    panel += kPanel;
  } while (panel != end);
  storeColumn(left, finish, out, firstRow, column);
  storeColumn(right, finish, out, firstRow, column + kLanes);
}

// Four rows of four columns, from a matrix whose columns are contiguous.
SACCADE_INLINE void packTransposed(const UnalignedFloat* from, int columnStride, Vec scale, float* to) {
  const std::array<Vec, kLanes> rows = loadTransposed(from, columnStride);
  for (int row = 0; row < kLanes; ++row) store(to + row * kPanel, rows[row] * scale);
}

}  // namespace

SACCADE_NOINLINE void packPanels(const UnalignedFloat* matrix, int rowStride, int columnStride, int rows,
                                 int columns, const float* scale, float* panels, int panelStride) {
  const Vec one = held(1);
  const auto scaleAt = [&](int column) { return scale != nullptr ? load(scale + column) : one; };
  int first = 0;
  if (columnStride == 1) {
    // Row by row, so that each of the matrix's cache lines is read once.
    first = columns - columns % kPanel;
    for (int row = 0; row < rows; ++row) {
      const UnalignedFloat* from = matrix + row * rowStride;
      float* to = panels + row * kPanel;
      SACCADE_ROLLED
      for (int column = 0; column < first; column += kPanel, to += panelStride) {
        store(to, load(from + column) * scaleAt(column));
        store(to + kLanes, load(from + column + kLanes) * scaleAt(column + kLanes));
      }
    }
  }
  for (; first < columns; first += kPanel) {
    const UnalignedFloat* from = matrix + first * columnStride;
    float* panel = panels + first / kPanel * panelStride;
    const int width = std::min(kPanel, columns - first);
    int row = 0;
    if (rowStride == 1 && width == kPanel) {
      const Vec left = scaleAt(first);
      const Vec right = scaleAt(first + kLanes);
      SACCADE_ROLLED
      for (; row + kLanes <= rows; row += kLanes) {
        packTransposed(from + row, columnStride, left, panel + row * kPanel);
        packTransposed(from + row + kLanes * columnStride, columnStride, right,
                       panel + row * kPanel + kLanes);
      }
    }
    if (width < kPanel) zeroRows({panel}, 1, rows * kPanel);
    SACCADE_ROLLED
    for (int i = 0; i < width; ++i) {
      const float factor = scale != nullptr ? scale[first + i] : 1;
      SACCADE_ROLLED
      for (int rest = row; rest < rows; ++rest)
        panel[rest * kPanel + i] = from[rest * rowStride + i * columnStride] * factor;
    }
  }
}

SACCADE_NOINLINE void multiply(Rows a, int rows, int depth, const float* panels, int columns,
                               const float* bias, Rows out, const Finish* finish) {
  for (int row = 0; row < rows; row += kTileRows) {
    std::array<const float*, kTileRows> starts;
    for (int i = 0; i < kTileRows; ++i) starts[i] = a[std::min(row + i, rows - 1)];
    for (int column = 0; column < columns; column += kPanel) {
      multiplyTile(starts, depth, panels + column * depth, bias != nullptr ? bias + column : kZeros.data(),
                   finish, out, row, column);
    }
  }
}

uint64_t matMulScratch(int depth) { return (uint64_t{kBlockRows} + depth) * kBlockColumns; }

void matMul(const op::MatMul& /*how*/, const Array& a, const Array& b, const Array& out,
            const Workers& workers) {
  const int rowAxis = out.layout.rank - 2;
  const int rows = out.layout.sizes[rowAxis];
  const int columns = out.layout.sizes[rowAxis + 1];
  const int depth = b.layout.sizes[rowAxis];
  const int columnStride = b.layout.strides[rowAxis + 1];
  const Walk matrices({&out, &a, &b}, rowAxis, kMaxRank);
  const int blocks = ceilDiv(columns, kBlockColumns);
  const int bands = ceilDiv(workers.threads, matrices.count() * blocks);
  const int bandRows = roundUp(ceilDiv(rows, bands), kBlockRows);
  workers.forEach(matrices.count() * blocks * bands, [&](int task, float* scratch) {
    const auto [product, left, right] = matrices.at(task / bands / blocks);
    const int column = task / bands % blocks * kBlockColumns;
    const int width = std::min(kBlockColumns, columns - column);
    const Rows from{left, a.layout.strides[rowAxis]};
    const Rows to{product + column, out.layout.strides[rowAxis]};
    const Rows sums{scratch, kBlockColumns};
    float* panels = sums[kBlockRows];
    packPanels(right + column * columnStride, b.layout.strides[rowAxis], columnStride, depth, width, nullptr,
               panels, depth * kPanel);
    const int end = std::min(rows, (task % bands + 1) * bandRows);
    for (int row = task % bands * bandRows; row < end; row += kBlockRows) {
      const int height = std::min(kBlockRows, end - row);
      multiply({from[row], from.pitch}, height, depth, panels, width, nullptr, sums);
      copyRows(sums, {to[row], to.pitch}, height, width);
    }
  });
}

double spinMultiplyAdds(int rounds) {
  constexpr int kChains = 12;
  const Vec half = held(0.5F);
  Vec chains[kChains];
  for (Vec& chain : chains) chain = held(0);
  SACCADE_ROLLED
  for (int round = 0; round < rounds; ++round) {
    for (Vec& chain : chains) chain = multiplyAdd(half, chain, half);
  }
  Vec sum{};
  for (const Vec& chain : chains) sum += chain;
  // Every chain converges to 1. Counting them by their sum keeps the loop from being optimised away.
  return 2.0 * rounds * (sum[0] + sum[1] + sum[2] + sum[3]);
}

}  // namespace saccade::engine::kernels
