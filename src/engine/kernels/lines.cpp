#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "engine/kernels/blocks.h"

// Kernels that work along one axis.
namespace saccade::engine::kernels {
namespace {

constexpr int kTaskFloats = 8192;

// Neighbouring lines, which one call works through.
struct Lines {
  Rows out;
  Rows in;
  Rows indices;
  int count;
};

void forLines(int axis, const Array& in, const Array& indices, const Array& out, const Workers& workers,
              auto body, int fewestLines = 1) {
  Walk walk({&out, &in, &indices}, axis, axis + 1);
  const Walk::Axis next = walk.remove(0);
  const int linesPerTask = std::max(fewestLines, ceilDiv(kTaskFloats, in.layout.sizes[axis]));
  const int parts = ceilDiv(next.size, linesPerTask);
  workers.forEach(walk.count() * parts, [&](int task, float* scratch) {
    const auto starts = walk.at(task / parts);
    const int first = task % parts * linesPerTask;
    const auto rowsOf = [&](int i) { return Rows{starts[i] + first * next.strides[i], next.strides[i]}; };
    body(Lines{rowsOf(0), rowsOf(1), rowsOf(2), std::min(linesPerTask, next.size - first)}, scratch);
  });
}

SACCADE_INLINE Vec largestOf(const float* line, int length) {
  Vec best = length < kLanes ? loadSome(line, length) : load(line + length - kLanes);
  SACCADE_ROLLED
  for (int i = 0; i < length - kLanes; i += kLanes) best = max(best, load(line + i));
  return acrossLanes(best, max);
}

// The sum of term(elements), in each lane. A last, partial vector counts only its own lanes.
SACCADE_INLINE Vec sumOver(const float* line, int length, auto term) {
  Vec even{};
  Vec odd{};
  int i = 0;
  SACCADE_ROLLED
  for (; i + 2 * kLanes <= length; i += 2 * kLanes) {
    even += term(load(line + i));
    odd += term(load(line + i + kLanes));
  }
  if (i + kLanes <= length) even += term(load(line + std::exchange(i, i + kLanes)));
  if (i < length)
    odd += Vec(lanes::I32(term(loadSome(line + i, length - i))) & (lanes::I32{0, 1, 2, 3} < length - i));
  return acrossLanes(even + odd, [](Vec a, Vec b) { return a + b; });
}

SACCADE_INLINE Vec sumOf(const float* line, int length) {
  return sumOver(line, length, [](Vec x) { return x; });
}

SACCADE_INLINE void mapLine(const float* in, float* out, int length, auto function) {
  int i = 0;
  SACCADE_ROLLED
  for (; i + kLanes <= length; i += kLanes) store(out + i, function(load(in + i)));
  if (i < length) storeSome(out + i, function(loadSome(in + i, length - i)), length - i);
}

// Orders like the value, and then against the index. Unlike floats, these are in order whatever NaNs there
// are.
uint64_t rankOf(float value, int index) {
  const auto bits = std::bit_cast<uint32_t>(value + 0.F);
  const uint32_t rising = (bits >> 31) != 0 ? ~bits : bits | 0x80000000U;
  return uint64_t{~rising} << 32 | static_cast<uint32_t>(index);
}

int placeOf(float index, int length) {
  const auto size = static_cast<float>(length);
  return std::min(static_cast<int>(std::min(std::max(0.F, index < 0 ? index + size : index), size)),
                  length - 1);
}

}  // namespace

SACCADE_NOINLINE void exponentiateRows(float factor, Rows in, Rows out, int rows, int columns, float* sums) {
  // Stage by stage, so that the processor can overlap short rows.
  const Exponential exp(factor);
  for (int i = 0; i < rows; ++i) {
    const Vec largest = largestOf(in[i], columns);
    mapLine(in[i], out[i], columns, [&](Vec x) { return exp(x - largest); });
  }
  for (int i = 0; i < rows; ++i) sums[i] = sumOf(out[i], columns)[0];
}

void scaleRow(const float* in, float factor, float* out, int columns) {
  mapLine(in, out, columns, [by = splat(factor)](Vec x) { return x * by; });
}

void softmax(const op::Softmax& how, const Array& in, const Array& out, const Workers& workers) {
  const int length = in.layout.sizes[how.axis];
  forLines(how.axis, in, in, out, workers, [&](const Lines& lines, float* /*scratch*/) {
    std::array<float, 64> sums;
    for (int first = 0; first < lines.count; first += sums.size()) {
      const int count = std::min<int>(sums.size(), lines.count - first);
      const Rows shares{lines.out[first], lines.out.pitch};
      exponentiateRows(how.factor, {lines.in[first], lines.in.pitch}, shares, count, length, sums.data());
      for (int i = 0; i < count; ++i)
        mapLine(shares[i], shares[i], length, [by = splat(1 / sums[i])](Vec x) { return x * by; });
    }
  });
}

void normalize(const op::Normalize& how, const Array& in, const Array& out, const Workers& workers) {
  const int length = in.layout.sizes[how.axis];
  forLines(how.axis, in, in, out, workers, [&how, length](const Lines& lines, float* /*scratch*/) {
    const auto count = static_cast<float>(length);
    const float* gain = how.gain.data();
    const float* bias = how.bias.data();
    for (int line = 0; line < lines.count; ++line) {
      const float* from = lines.in[line];
      float* to = lines.out[line];
      const Vec mean = how.subtractsMean ? sumOf(from, length) / count : Vec{};
      const float variance = sumOver(from, length, [&](Vec x) { return (x - mean) * (x - mean); })[0] / count;
      const Vec factor = splat(1 / std::sqrt(variance + how.epsilon));
      int i = 0;
      SACCADE_ROLLED
      for (; i + kLanes <= length; i += kLanes)
        store(to + i, multiplyAdd((load(from + i) - mean) * factor, load(gain + i), load(bias + i)));
      SACCADE_ROLLED
      for (; i < length; ++i) to[i] = (from[i] - mean[0]) * factor[0] * gain[i] + bias[i];
    }
  });
}

void reduce(const op::Reduce& how, const Array& in, const Array& out, const Workers& workers) {
  if (!in.layout.isContiguousAlong(how.axis)) return reduceAcross(how, in, out, workers);
  const int length = in.layout.sizes[how.axis];
  const auto divisor = static_cast<float>(how.reduction == Reduction::Mean ? length : 1);
  forLines(how.axis, in, in, out, workers, [=](const Lines& lines, float* /*scratch*/) {
    for (int i = 0; i < lines.count; ++i) {
      *lines.out[i] = how.reduction == Reduction::Max ? largestOf(lines.in[i], length)[0]
                                                      : sumOf(lines.in[i], length)[0] / divisor;
    }
  });
}

void topIndices(const op::TopIndices& how, const Array& in, const Array& out, const Workers& workers) {
  const int axis = how.axis;
  const int length = in.layout.sizes[axis];
  const int count = out.layout.sizes[axis];
  forLines(axis, in, in, out, workers, [&](const Lines& lines, float* scratch) {
    auto* heap = reinterpret_cast<uint64_t*>(scratch);  // the best so far, with the worst of them on top
    for (int line = 0; line < lines.count; ++line) {
      if (count == 1) {
        const float* values = lines.in[line];
        const float largest = largestOf(values, length)[0];
        int index = 0;
        SACCADE_ROLLED
        while (index + 1 < length && values[index] != largest) ++index;
        *lines.out[line] = static_cast<float>(index);
        continue;
      }
      for (int i = 0, size = 0; i < length; ++i) {
        const uint64_t rank = rankOf(lines.in[line][i], i);
        if (size == count) {
          if (rank > heap[0]) continue;
          std::pop_heap(heap, heap + size--);
        }
        heap[size++] = rank;
        std::push_heap(heap, heap + size);
      }
      for (int size = count; size > 0; --size) {
        lines.out[line][(size - 1) * out.layout.strides[axis]] =
            static_cast<float>(static_cast<uint32_t>(heap[0]));
        std::pop_heap(heap, heap + size);
      }
    }
  });
}

void gather(const op::Gather& how, const Array& in, const Array& indices, const Array& out,
            const Workers& workers) {
  const int axis = how.axis;
  const int length = in.layout.sizes[axis];
  const int count = out.layout.sizes[axis];
  const int inStep = in.layout.strides[axis];
  const int outStep = out.layout.strides[axis];
  const int indexStep = indices.layout.strides[axis];
  // A task takes many lines, which may be the neighbouring elements of whole rows that one index picks.
  constexpr int kRowFloats = 256;
  forLines(
      axis, in, indices, out, workers,
      [=](const Lines& lines, float* /*scratch*/) {
        const bool picksRows = lines.indices.pitch == 0 && lines.in.pitch == 1 && lines.out.pitch == 1;
        for (int line = 0; line < (picksRows ? 1 : lines.count); ++line) {
          SACCADE_ROLLED
          for (int i = 0; i < count; ++i) {
            float* from = lines.in[line] + placeOf(lines.indices[line][i * indexStep], length) * inStep;
            if (picksRows) {
              copyRows({from}, {lines.out.data + i * outStep}, 1, lines.count);
            } else {
              lines.out[line][i * outStep] = *from;
            }
          }
        }
      },
      kRowFloats);
}

void scatterLargest(const op::ScatterLargest& /*how*/, const Array& indices, const Array& values,
                    const Array& out, const Workers& /*workers*/) {
  const int length = out.layout.count();
  float* largest = out.base + out.layout.offset;
  std::fill_n(largest, length, -std::numeric_limits<float>::infinity());
  for (int i = 0, count = indices.layout.count(); i < count; ++i) {
    float& best = largest[placeOf(indices.base[indices.layout.offsetOf(i)], length)];
    best = std::max(best, values.base[values.layout.offsetOf(i)]);
  }
}

}  // namespace saccade::engine::kernels
