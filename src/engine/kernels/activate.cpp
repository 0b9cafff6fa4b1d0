#include <bit>
#include <utility>

#include "engine/kernels/blocks.h"

// Functions of single elements, on blocks of rows.
namespace saccade::engine::kernels {
namespace {

struct RowBlock {
  Rows a;
  Rows b;
  Rows out;
  int rows;
  int columns;
};

RowBlock inFewestRows(RowBlock block) {
  const bool isDense =
      block.a.pitch == block.columns && block.b.pitch == block.columns && block.out.pitch == block.columns;
  if (isDense) block.columns *= std::exchange(block.rows, 1);
  return block;
}

// `make` gives the function of one or two vectors. It is called in here, so that its constants stay in
// registers.
template <class Make>
SACCADE_NOINLINE void apply(const RowBlock& block, const Make& make) {
  const auto function = make();
  const auto call = [&](Vec a, [[maybe_unused]] auto b) {
    if constexpr (requires { function(a); }) {
      return function(a);
    } else {
      return function(a, b());
    }
  };
  const auto [first, second, result, rows, columns] = block;
  const int whole = columns & -kLanes;
  const int rest = columns - whole;
  for (int row = 0; row < rows; ++row) {
    const float* a = first[row];
    const float* b = second[row];
    float* out = result[row];
    SACCADE_ROLLED
    for (int i = 0; i < whole; i += kLanes) store(out + i, call(load(a + i), [&] { return load(b + i); }));
    if (rest > 0)
      storeSome(out + whole, call(loadSome(a + whole, rest), [&] { return loadSome(b + whole, rest); }),
                rest);
  }
}

// For the functions that are too rare to deserve vector code.
SACCADE_NOINLINE void applyPlainly(const RowBlock& block, const Activation* activation,
                                   Arithmetic arithmetic) {
  for (int row = 0; row < block.rows; ++row) {
    SACCADE_ROLLED
    for (int i = 0; i < block.columns; ++i) {
      block.out[row][i] = activation != nullptr
                              ? evaluate(*activation, block.a[row][i])
                              : static_cast<float>(evaluate(arithmetic, block.a[row][i], block.b[row][i]));
    }
  }
}

auto hardSigmoid(const Activation& activation) {
  return [slope = splat(activation.alpha), offset = splat(activation.beta), one = held(1)](Vec x) {
    return min(max(multiplyAdd(x, slope, offset), Vec{}), one);
  };
}

// Both kinds of GELU are x * sigmoid(x * p(x * x)). These are the polynomial's terms, highest first.
template <size_t kTerms>
auto gelu(const std::array<float, kTerms>& polynomial) {
  std::array<Vec, kTerms> terms;
  for (size_t i = 0; i < kTerms; ++i) terms[i] = held(polynomial[i]);
  return [terms, exp = Exponential(-1)](Vec x) {
    const Vec square = x * x;
    Vec sum = terms[0];
    for (size_t i = 1; i < kTerms; ++i) sum = multiplyAdd(sum, square, terms[i]);
    return exp.logistic(x * sum, x);
  };
}

// A minimax fit, which gives the exact GELU to 1e-7, and rises for all x.
constexpr std::array kGeluPolynomial{3.61123396e-09F,  -2.6689287e-07F, 7.93821976e-06F, -0.000110480323F,
                                     -6.62599662e-05F, 0.072668567F,    1.59576843F};
constexpr std::array kGeluByTanhPolynomial{1.59576912F * 0.044715F, 1.59576912F};

// Gives kRounder plus the nearest code, less the zero point.
auto roundingTo(const Grid& grid) {
  const Vec rounder = held(kRounder);
  return
      [inverse = splat(1 / grid.scale), lowest = rounder + static_cast<float>(grid.lowest - grid.zeroPoint),
       highest = rounder + static_cast<float>(grid.highest - grid.zeroPoint),
       rounder](Vec x) { return min(max(lowest, multiplyAdd(x, inverse, rounder)), highest); };
}

auto lookUp(const Activation& activation) {
  const auto first = std::bit_cast<uint32_t>(
      kRounder + static_cast<float>(activation.grid.lowest - activation.grid.zeroPoint));
  return [round = roundingTo(activation.grid), table = reinterpret_cast<uintptr_t>(activation.table.data()),
          first](Vec x) {
    // Where an address fits a lane, all four are worked out at once.
    constexpr bool kFits = sizeof(uintptr_t) == sizeof(uint32_t);
    const Bits places = (Bits(round(x)) << 2) + (static_cast<uint32_t>(kFits ? table : 0) - (first << 2));
    const auto at = [&](int lane) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      return *reinterpret_cast<const float*>((kFits ? 0 : table) + places[lane]);
    };
    return Vec{at(0), at(1), at(2), at(3)};
  };
}

Vec masked(Vec value, lanes::I32 keeps) { return Vec(lanes::I32(value) & keeps); }

}  // namespace

void activate(const Activation& activation, Rows in, Rows out, int rows, int columns) {
  const RowBlock block = inFewestRows({in, in, out, rows, columns});
  const float alpha = activation.alpha;
  using enum Activation::Kind;
  switch (activation.kind) {
    case None: return copyRows(in, out, block.rows, block.columns);
    case Clip:
      return apply(block, [&] {
        return [low = splat(alpha), high = splat(activation.beta)](Vec x) { return min(max(x, low), high); };
      });
    case LeakyRelu:
      return apply(block, [&] { return [slope = splat(alpha)](Vec x) { return x < 0 ? x * slope : x; }; });
    case Sigmoid:
      return apply(block, [] {
        return [exp = Exponential(-1), one = held(1)](Vec x) { return exp.logistic(x, one); };
      });
    case Swish:
      return apply(block, [&] { return [exp = Exponential(-alpha)](Vec x) { return exp.logistic(x, x); }; });
    case HardSigmoid: return apply(block, [&] { return hardSigmoid(activation); });
    case HardSwish:
      return apply(block, [&] { return [gate = hardSigmoid(activation)](Vec x) { return x * gate(x); }; });
    case Gelu: return apply(block, [] { return gelu(kGeluPolynomial); });
    case GeluByTanh: return apply(block, [] { return gelu(kGeluByTanhPolynomial); });
    case Mish:
      return apply(block, [] {
        return [exp = Exponential(1), two = held(2), most = held(20)](Vec x) {
          const Vec power = exp(min(x, most));
          const Vec excess = power * (power + two);
          return x * (excess / (excess + two));
        };
      });
    case Tanh: return apply(block, [] { return [exp = Exponential(2)](Vec x) { return exp.tangent(x); }; });
    case Elu:
      return apply(block, [&] {
        return [exp = Exponential(1), depth = splat(alpha)](Vec x) {
          return x < 0 ? exp(x) * depth - depth : x;
        };
      });
    case Quantize:
      return apply(block, [&] {
        return [round = roundingTo(activation.grid), rounder = held(kRounder),
                scale = splat(activation.grid.scale)](Vec x) { return (round(x) - rounder) * scale; };
      });
    case Lookup: return apply(block, [&] { return lookUp(activation); });
    default: return applyPlainly(block, &activation, Arithmetic::None);
  }
}

void combineRows(Arithmetic arithmetic, Rows first, Rows second, Rows out, int rows, int columns) {
  const RowBlock block = inFewestRows({first, second, out, rows, columns});
  const auto each = [&](auto function) { apply(block, [=] { return function; }); };
  const auto flag = [&](auto compare) {
    apply(block, [=] { return [=, one = held(1)](Vec a, Vec b) { return masked(one, compare(a, b)); }; });
  };
  using enum Arithmetic;
  switch (arithmetic) {
    case Add: return each([](Vec a, Vec b) { return a + b; });
    case Subtract: return each([](Vec a, Vec b) { return a - b; });
    case Multiply: return each([](Vec a, Vec b) { return a * b; });
    case Divide: return each([](Vec a, Vec b) { return a / b; });
    case Max: return each([](Vec a, Vec b) { return max(a, b); });
    case Min: return each([](Vec a, Vec b) { return min(a, b); });
    case PRelu: return each([](Vec a, Vec b) { return multiplyAdd(min(a, Vec{}), b, max(a, Vec{})); });
    case Equal: return flag([](Vec a, Vec b) { return a == b; });
    case Less: return flag([](Vec a, Vec b) { return a < b; });
    case LessOrEqual: return flag([](Vec a, Vec b) { return a <= b; });
    case KeepIf: return each([](Vec a, Vec b) { return masked(a, b != 0); });
    case KeepUnless: return each([](Vec a, Vec b) { return masked(a, b == 0); });
    default: return applyPlainly(block, nullptr, arithmetic);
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
