#include <algorithm>

#include "engine/kernels/blocks.h"

// Attention for a few queries at a time, so that their scores stay in the cache and the whole matrix never
// exists.
namespace saccade::engine::kernels {
namespace {

constexpr int kBlockQueries = 20;
static_assert(kBlockQueries % kTileRows == 0, "multiply() writes whole tiles");

// The matrix number `index` among those in the last two axes.
Strided matrixOf(const Array& array, int index) {
  const Layout& layout = array.layout;
  const int rowAxis = layout.rank - 2;
  Layout batch = layout;
  batch.rank = rowAxis;
  return {array.base + batch.offsetOf(index), layout.strides[rowAxis], layout.strides[rowAxis + 1]};
}

Rows rowsFrom(const Strided& matrix, int row) {
  return {matrix.data + row * matrix.rowStride, matrix.rowStride};
}

}  // namespace

uint64_t attentionScratch(int keyLength, int keys, int valueLength) {
  const uint64_t scores = roundUp(keys, kPanel);
  const uint64_t results = roundUp(valueLength, kPanel);
  return keyLength * scores + keys * results + kBlockQueries * (scores + results);
}

void attention(const op::Attention& how, std::span<const Array> inputs, const Array& out,
               const Workers& workers) {
  const int rowAxis = out.layout.rank - 2;
  const int queryCount = out.layout.sizes[rowAxis];
  const int valueLength = out.layout.sizes[rowAxis + 1];
  const int keyLength = inputs[1].layout.sizes[rowAxis];
  const int keyCount = inputs[1].layout.sizes[rowAxis + 1];
  const int heads = out.layout.count() / queryCount / valueLength;
  const int bands = workers.threads == 1 ? 1 : ceilDiv(2 * workers.threads, heads);
  const int bandQueries = roundUp(ceilDiv(queryCount, bands), kBlockQueries);
  const std::span<const Array> biases = inputs.subspan(3);
  workers.forEach(heads * bands, [&](int task, float* scratch) {
    const int head = task / bands;
    const Rows scores{scratch, roundUp(keyCount, kPanel)};
    const Rows results{scores[kBlockQueries], roundUp(valueLength, kPanel)};
    float* keyPanels = results[kBlockQueries];
    float* valuePanels = keyPanels + keyLength * scores.pitch;
    const Strided queries = matrixOf(inputs[0], head);
    const Strided keys = matrixOf(inputs[1], head);
    const Strided values = matrixOf(inputs[2], head);
    const Strided to = matrixOf(out, head);
    packPanels(keys.data, keys.rowStride, keys.columnStride, keyLength, keyCount, nullptr, keyPanels,
               keyLength * kPanel);
    packPanels(values.data, values.rowStride, values.columnStride, keyCount, valueLength, nullptr,
               valuePanels, keyCount * kPanel);
    // Biases are added to scores that already have the factor.
    if (!biases.empty()) scaleRow(keyPanels, how.factor, keyPanels, keyLength * scores.pitch);

    const int end = std::min(queryCount, (task % bands + 1) * bandQueries);
    for (int first = task % bands * bandQueries; first < end; first += kBlockQueries) {
      const int count = std::min(kBlockQueries, end - first);
      multiply(rowsFrom(queries, first), count, keyLength, keyPanels, keyCount, nullptr, scores);
      for (const Array& bias : biases)
        combineRows(Arithmetic::Add, scores, rowsFrom(matrixOf(bias, head), first), scores, count, keyCount);
      std::array<float, kBlockQueries> sums;
      exponentiateRows(biases.empty() ? how.factor : 1, scores, scores, count, keyCount, sums.data());
      multiply(scores, count, keyCount, valuePanels, valueLength, nullptr, results);
      for (int row = 0; row < count; ++row) {
        const Rows line = rowsFrom(to, first + row);
        if (how.zeroesMaskedRows && !(sums[row] > 0)) {
          zeroRows(line, 1, valueLength);
        } else {
          scaleRow(results[row], 1 / sums[row], line.data, valueLength);
        }
      }
    }
  });
}

}  // namespace saccade::engine::kernels
