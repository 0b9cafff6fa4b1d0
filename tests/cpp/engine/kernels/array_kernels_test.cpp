#include <algorithm>
#include <limits>
#include <numbers>
#include <numeric>

#include "engine/kernels/kernels.h"
#include "support/random.h"

namespace saccade::engine::kernels {
namespace {

// Random values in a random layout: any axis is the innermost, and one may have gaps or run backwards.
struct Values {
  Values(Random& random, Shape shape, int contiguousAxis = -1) {
    const int rank = static_cast<int>(shape.size());
    const int odd = random.between(0, rank - 1);
    const int size = static_cast<int>(shape[odd]);
    const int step = odd == contiguousAxis ? 1 : std::array{1, 2, -1}[random.between(0, 2)];
    shape[odd] *= std::abs(step);
    const Layout whole =
        Layout::dense(shape, contiguousAxis >= 0 ? contiguousAxis : random.between(0, rank - 1));
    storage = random.reals(whole.count(), 8);
    array = {storage.data(), whole.sliced(odd, step < 0 ? size - 1 : 0, size, step)};
  }

  float& operator[](int index) const { return array.base[array.layout.offsetOf(index)]; }

  // What the storage must hold once each element is value(its row-major index).
  [[nodiscard]] std::vector<float> tabulate(auto value) const {
    std::vector<float> expected = storage;
    for (int i = 0; i < array.layout.count(); ++i)
      expected[array.layout.offsetOf(i)] = static_cast<float>(value(i));
    return expected;
  }

  std::vector<float> storage;
  Array array;
};

Shape anyShape(Random& random, int leastRank = 1) {
  Shape shape(random.between(leastRank, 4));
  for (int64_t& size : shape) size = random.between(1, 5);
  shape[random.between(0, static_cast<int>(shape.size()) - 1)] =
      random.between(1, shape.size() == 1 ? 9000 : 90);
  return shape;
}

// The line along `axis` of `values`, through the place of element `index` of `result`, and that element's
// step.
std::pair<std::vector<float>, int> lineThrough(const Values& values, const Values& result, int axis,
                                               int index) {
  const Layout& layout = values.array.layout;
  int inner = 1;
  for (int after = axis + 1; after < layout.rank; ++after) inner *= layout.sizes[after];
  const int steps = result.array.layout.sizes[axis];
  std::vector<float> line(layout.sizes[axis]);
  for (int i = 0; i < layout.sizes[axis]; ++i)
    line[i] = values[(index / inner / steps * layout.sizes[axis] + i) * inner + index % inner];
  return {line, index / inner % steps};
}

class ArrayKernels : public testing::Test {
 protected:
  Workers workers(size_t scratchSize = 0) {
    scratch_ = std::vector<float>(scratchSize);
    return {&pool_, 3, scratch_.data()};
  }

 private:
  ThreadPool pool_;
  std::vector<float> scratch_;
};

TEST_F(ArrayKernels, Activations) {
  using enum Activation::Kind;
  const std::vector<std::pair<Activation, double (*)(double)>> cases{
      {{None}, [](double x) { return x; }},
      {{Clip, -1, 6}, [](double x) { return std::clamp(x, -1.0, 6.0); }},
      {{LeakyRelu, 0.1F}, [](double x) { return x < 0 ? x / 10 : x; }},
      {{Sigmoid}, [](double x) { return 1 / (1 + std::exp(-x)); }},
      {{Swish, 1.5F}, [](double x) { return x / (1 + std::exp(-1.5 * x)); }},
      {{Gelu}, [](double x) { return x / 2 * std::erfc(-x / std::sqrt(2.0)); }},
      {{GeluByTanh},
       [](double x) {
         return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
       }},
      {{Mish}, [](double x) { return x * std::tanh(std::log(1 + std::exp(x))); }},
      {{Tanh}, [](double x) { return std::tanh(x); }},
      {{Elu, 0.5F}, [](double x) { return x < 0 ? std::expm1(x) / 2 : x; }},
      {{.kind = Quantize, .grid = {0.25F, 3, -8, 20}},
       [](double x) { return std::clamp(std::nearbyint(4 * x), -11.0, 17.0) / 4; }},
      {{.kind = Lookup, .grid = {2, -5, -6, -3}, .table = {7, 8, 9, 10}},
       [](double x) { return 8 + std::clamp(std::nearbyint(x / 2), -1.0, 2.0); }},
      {{HardSigmoid, 0.2F, 0.5F}, [](double x) { return std::clamp(x / 5 + 0.5, 0.0, 1.0); }},
      {{HardSwish, 0.2F, 0.5F}, [](double x) { return x * std::clamp(x / 5 + 0.5, 0.0, 1.0); }},
      {{Sin}, [](double x) { return std::sin(x); }},
  };
  forSeeds(120, [&](Random& random) {
    const auto& chosen = cases[random.between(0, static_cast<int>(cases.size()) - 1)];
    const Shape shape = anyShape(random);
    const Values in(random, shape);
    const Values out(random, shape);
    const auto expected = out.tabulate([&](int i) { return chosen.second(in[i]); });
    map({chosen.first}, in.array, out.array, workers());
    EXPECT_TRUE(areClose(out.storage, expected, 1e-6));
  });
}

TEST_F(ArrayKernels, SmoothRampsHandleExtremesAndKeepNaN) {
  using enum Activation::Kind;
  for (const Activation::Kind kind : {Swish, Gelu, GeluByTanh, Mish}) {
    std::vector<float> values{-1e9F, -200, 200, 1e10F, std::numeric_limits<float>::quiet_NaN()};
    const Array array{values.data(), Layout::rowMajor({5})};
    map({{kind, 1}}, array, array, workers());
    EXPECT_TRUE(areClose(std::span(values).first(4), std::array{0.F, 0.F, 200.F, 1e10F}, 1e-6));
    EXPECT_TRUE(std::isnan(values[4]));
  }
}

TEST_F(ArrayKernels, ALookupStaysInsideItsTable) {
  std::vector<float> values{-INFINITY, INFINITY, NAN, 1e30F, -1e30F};
  const Array array{values.data(), Layout::rowMajor({5})};
  map({{.kind = Activation::Kind::Lookup, .grid = {1, 0, 0, 1}, .table = {7, 8}}}, array, array, workers());
  EXPECT_EQ(values, (std::vector<float>{7, 8, 7, 8, 7}));
}

TEST_F(ArrayKernels, ArithmeticWithBroadcasting) {
  forSeeds(120, [&](Random& random) {
    const Shape shape = anyShape(random);
    Shape smaller = shape;
    for (int64_t& size : smaller) size = random.coin() ? size : 1;
    Values a(random, shape);
    Values b(random, smaller);
    for (float& value : a.storage) value = static_cast<float>(random.between(-6, 12));
    for (float& value : b.storage)
      value = static_cast<float>(random.between(1, 5) * (random.coin() ? 1 : -1));
    b.array.layout = b.array.layout.broadcast(shape);
    const Values out(random, shape);
    const int which = random.between(0, 16);
    const bool masks = which == 10 || which == 11;
    if (masks) std::ranges::replace_if(b.storage, [](float value) { return value > 2; }, 0);
    const bool clips = random.coin() || which == 12;  // a power may be infinite
    const auto expected = out.tabulate([&](int i) {
      const double x = a[i];
      const double y = b[i];
      const double value = std::array<double, 17>{x + y,
                                                  x - y,
                                                  x * y,
                                                  x / y,
                                                  std::max(x, y),
                                                  std::min(x, y),
                                                  x < 0 ? x * y : x,
                                                  1.0 * (x == y),
                                                  1.0 * (x < y),
                                                  1.0 * (x <= y),
                                                  y != 0 ? x : 0,
                                                  y != 0 ? 0 : x,
                                                  std::pow(x, y),
                                                  std::trunc(x / y),
                                                  std::fmod(x, y),
                                                  std::floor(x / y),
                                                  std::fmod(std::fmod(x, y) + y, y)}[which];
      return clips ? std::clamp(value, -3.0, 9.0) : value;
    });
    combine({static_cast<Arithmetic>(which + 1),
             clips ? Activation{Activation::Kind::Clip, -3, 9} : Activation{}},
            a.array, b.array, out.array, workers());
    EXPECT_TRUE(areClose(out.storage, expected, 1e-6));
  });
}

TEST_F(ArrayKernels, SoftmaxAndReductions) {
  forSeeds(30, [&](Random& random) {
    Shape shape = anyShape(random, 2);
    const int axis = random.between(0, 1);
    const Values in(random, shape, axis);
    const Values shares(random, shape, axis);
    const auto expectedShares = shares.tabulate([&](int i) {
      double sum = 0;
      for (const float value : lineThrough(in, shares, axis, i).first) sum += std::exp(2.0 * value);
      return std::exp(2.0 * in[i]) / sum;
    });
    softmax({axis, 2}, in.array, shares.array, workers());
    EXPECT_TRUE(areClose(shares.storage, expectedShares, 1e-6));

    const Values terms(random, shape);
    const Values& reduced = random.coin() || shape[axis] == 1 ? in : terms;
    shape[axis] = 1;
    const Values out(random, shape);
    const int which = random.between(0, 2);
    const auto expected = out.tabulate([&](int i) {
      const auto line = lineThrough(reduced, out, axis, i).first;
      const double sum = std::accumulate(line.begin(), line.end(), 0.0);
      return std::array<double, 3>{std::ranges::max(line), sum, sum / line.size()}[which];
    });
    reduce({axis, static_cast<Reduction>(which)}, reduced.array, out.array, workers());
    EXPECT_TRUE(areClose(out.storage, expected, 2e-5));
  });
}

TEST_F(ArrayKernels, TopIndicesPreferTheFirstOfEqualsAndGatherFetchesThem) {
  forSeeds(30, [&](Random& random) {
    Shape shape = anyShape(random, 2);
    const int axis = random.between(0, 1);
    Values in(random, shape, axis);
    for (float& value : in.storage) value = std::round(value);
    const int count = random.between(1, std::min(8, static_cast<int>(shape[axis])));
    shape[axis] = count;
    const Values indices(random, shape);
    const auto expectedIndices = indices.tabulate([&](int i) {
      const auto through = lineThrough(in, indices, axis, i);
      std::vector<int> order(through.first.size());
      std::iota(order.begin(), order.end(), 0);
      std::ranges::stable_sort(order, std::greater(), [&](int index) { return through.first[index]; });
      return order[through.second];
    });
    topIndices({axis}, in.array, indices.array, workers(topIndicesScratch(count)));
    ASSERT_TRUE(areClose(indices.storage, expectedIndices, 0));

    const Values out(random, shape);
    const auto expected = out.tabulate(
        [&](int i) { return lineThrough(in, out, axis, i).first[static_cast<int>(indices[i])]; });
    gather({axis}, in.array, indices.array, out.array, workers());
    EXPECT_TRUE(areClose(out.storage, expected, 0));
  });
}

TEST_F(ArrayKernels, GatherPicksWholeRows) {
  forSeeds(10, [&](Random& random) {
    const int length = random.between(1, 300);
    const Values in(random, {2, 9, length}, 2);
    const Values out(random, {2, 4, length}, 2);
    std::vector<float> rows{8, 0, -1, 3, 2, 2, 7, -9};
    const auto expected = out.tabulate([&](int i) {
      return in[(i / length / 4 * 9 + (static_cast<int>(rows[i / length]) + 9) % 9) * length + i % length];
    });
    gather({1}, in.array, {rows.data(), Layout::rowMajor({2, 4, 1}).broadcast({2, 4, length})}, out.array,
           workers());
    EXPECT_TRUE(areClose(out.storage, expected, 0));
  });
}

TEST_F(ArrayKernels, Normalization) {
  forSeeds(30, [&](Random& random) {
    const Shape shape = anyShape(random, 2);
    const int axis = random.between(0, 1);
    const op::Normalize how{axis, 0.5F, random.coin(), random.reals(shape[axis]), random.reals(shape[axis])};
    const Values in(random, shape, axis);
    const Values out(random, shape, axis);
    const auto expected = out.tabulate([&](int i) {
      const auto [line, step] = lineThrough(in, out, axis, i);
      const double mean =
          how.subtractsMean ? std::accumulate(line.begin(), line.end(), 0.0) / line.size() : 0;
      double variance = 0;
      for (const float value : line) variance += (value - mean) * (value - mean) / line.size();
      return (in[i] - mean) / std::sqrt(variance + how.epsilon) * how.gain[step] + how.bias[step];
    });
    normalize(how, in.array, out.array, workers());
    EXPECT_TRUE(areClose(out.storage, expected, 1e-5));
  });
}

TEST_F(ArrayKernels, Attention) {
  forSeeds(25, [&](Random& random) {
    const int heads = random.between(1, 3);
    const int count = random.between(1, 45);
    const int keyCount = random.between(1, 30);
    const int keyLength = random.between(1, 12);
    const int valueLength = random.between(1, 19);
    const Values queries(random, {heads, count, keyLength}, 2);
    const Values keys(random, {heads, keyLength, keyCount});
    const Values values(random, {heads, keyCount, valueLength});
    const Values bias(random, {heads, count, keyCount}, 2);
    const Values out(random, {heads, count, valueLength}, 2);
    const int biases = random.between(0, 2);
    for (int key = 0; key < keyCount; ++key) bias[key] = -INFINITY;  // hides all from the first query
    const auto expected = out.tabulate([&](int i) {
      const int query = i / valueLength;
      const int head = query / count;
      double total = 0;
      double sum = 0;
      for (int key = 0; key < keyCount; ++key) {
        double score = biases > 0 ? biases * bias[query * keyCount + key] : 0;
        for (int k = 0; k < keyLength; ++k)
          score += queries[query * keyLength + k] * keys[(head * keyLength + k) * keyCount + key] / 32.0;
        total += std::exp(score);
        sum += std::exp(score) * values[(head * keyCount + key) * valueLength + i % valueLength];
      }
      return total > 0 ? sum / total : 0;
    });
    const std::array inputs{queries.array, keys.array, values.array, bias.array, bias.array};
    attention({1.F / 32, true}, std::span(inputs).first(3 + biases), out.array,
              workers(attentionScratch(keyLength, keyCount, valueLength)));
    EXPECT_TRUE(areClose(out.storage, expected, 1e-4));
  });
}

TEST_F(ArrayKernels, MatrixProducts) {
  forSeeds(25, [&](Random& random) {
    const int batch = random.between(1, 3);
    const int rows = random.between(1, 45);
    const int depth = random.between(1, 12);
    const int columns = random.between(1, 75);
    const Values a(random, {batch, rows, depth}, 2);
    const Values b(random, {batch, depth, columns});
    const Values out(random, {batch, rows, columns}, 2);
    const auto expected = out.tabulate([&](int i) {
      double sum = 0;
      for (int k = 0; k < depth; ++k)
        sum += a[i / columns * depth + k] * b[(i / columns / rows * depth + k) * columns + i % columns];
      return sum;
    });
    matMul({}, a.array, b.array, out.array, workers(matMulScratch(depth)));
    EXPECT_TRUE(areClose(out.storage, expected, 1e-4));
  });
}

}  // namespace
}  // namespace saccade::engine::kernels
