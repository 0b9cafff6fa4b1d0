#include "engine/kernels/blocks.h"

namespace saccade::engine::kernels {
namespace {

struct ActivationBlock {
  Rows in;
  Rows before;
  Rows after;
  Rows out;
  int rows;
  int columns;
};

// `make` gives the function of one vector. It is called in here, so that its constants stay in registers.
template <class Make>
SACCADE_NOINLINE void apply(const ActivationBlock& block, const Make& make) {
  const auto function = make();
  const int whole = block.columns & -kLanes;
  const int rest = block.columns - whole;
  for (int row = 0; row < block.rows; ++row) {
    const float* in = block.in[row];
    const float* before = block.before[row];
    const float* after = block.after[row];
    float* out = block.out[row];
    if (before != nullptr) {
      SACCADE_ROLLED
      for (int i = 0; i < whole; i += kLanes) store(out + i, function(load(in + i) + load(before + i)));
    } else if (after != nullptr) {
      SACCADE_ROLLED
      for (int i = 0; i < whole; i += kLanes) store(out + i, function(load(in + i)) + load(after + i));
    } else {
      SACCADE_ROLLED
      for (int i = 0; i < whole; i += kLanes) store(out + i, function(load(in + i)));
    }
    if (rest == 0) continue;
    Vec value = loadSome(in + whole, rest);
    value = function(before != nullptr ? value + loadSome(before + whole, rest) : value);
    storeSome(out + whole, after != nullptr ? value + loadSome(after + whole, rest) : value, rest);
  }
}

auto hardSigmoid(const Activation& activation) {
  return [slope = splat(activation.alpha), offset = splat(activation.beta), one = held(1)](Vec x) {
    return min(max(multiplyAdd(x, slope, offset), Vec{}), one);
  };
}

}  // namespace

void activate(const Activation& activation, Rows in, Rows before, Rows after, Rows out, int rows,
              int columns) {
  const auto isDense = [&](Rows operand) { return operand.data == nullptr || operand.pitch == columns; };
  if (isDense(in) && isDense(before) && isDense(after) && isDense(out)) {
    columns *= rows;
    rows = 1;
  }
  const ActivationBlock block{in, before, after, out, rows, columns};
  using enum Activation::Kind;
  switch (activation.kind) {
    case None: return apply(block, [] { return [](Vec x) { return x; }; });
    case Clip:
      return apply(block, [&] {
        return [low = splat(activation.alpha), high = splat(activation.beta)](Vec x) {
          return min(max(x, low), high);
        };
      });
    case LeakyRelu:
      return apply(
          block, [&] { return [slope = splat(activation.alpha)](Vec x) { return x < 0 ? x * slope : x; }; });
    case Sigmoid:
      return apply(block, [] {
        return [exp = Exponential(-1), one = held(1)](Vec x) { return exp.logistic(x, one); };
      });
    case Silu:
      return apply(block, [] { return [exp = Exponential(-1)](Vec x) { return exp.logistic(x, x); }; });
    case HardSigmoid: return apply(block, [&] { return hardSigmoid(activation); });
    case HardSwish:
      return apply(block, [&] { return [gate = hardSigmoid(activation)](Vec x) { return x * gate(x); }; });
    case Scalar:
      return apply(block, [&] {
        return [f = activation.scalar](Vec x) { return Vec{f(x[0]), f(x[1]), f(x[2]), f(x[3])}; };
      });
  }
}

SACCADE_NOINLINE void copyRows(Rows in, Rows out, int rows, int columns) {
  const int last = columns - kLanes;  // the last vector may overlap the one before it
  const auto forRows = [&](auto copy) {
    SACCADE_ROLLED
    for (int row = 0; row < rows; ++row, in.data += in.pitch, out.data += out.pitch) copy(in.data, out.data);
  };
  if (last < 0)
    return forRows([&](const float* from, float* to) { storeSome(to, loadSome(from, columns), columns); });
  if (last >= kLanes && last <= 2 * kLanes) {  // the three pixels of a first layer, without a loop
    return forRows([&](const float* from, float* to) {
      for (const int i : {0, kLanes, last}) store(to + i, load(from + i));
    });
  }
  forRows([&](const float* from, float* to) {
    SACCADE_ROLLED
    for (int i = 0; i < last; i += kLanes) store(to + i, load(from + i));
    store(to + last, load(from + last));
  });
}

SACCADE_NOINLINE void zeroRows(Rows out, int rows, int columns) {
  const Vec zero = held(0);  // LLVM would turn a literal into memory.fill, which is a slow call in V8
  const int whole = columns & -kLanes;
  for (int row = 0; row < rows; ++row) {
    SACCADE_ROLLED
    for (int i = 0; i < whole; i += kLanes) store(out[row] + i, zero);
    if (whole < columns) storeSome(out[row] + whole, zero, columns - whole);
  }
}

}  // namespace saccade::engine::kernels
