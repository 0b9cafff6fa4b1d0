#include <algorithm>
#include <limits>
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
      {{Silu}, [](double x) { return x / (1 + std::exp(-x)); }},
      {{HardSigmoid, 0.2F, 0.5F}, [](double x) { return std::clamp(x / 5 + 0.5, 0.0, 1.0); }},
      {{HardSwish, 0.2F, 0.5F}, [](double x) { return x * std::clamp(x / 5 + 0.5, 0.0, 1.0); }},
      {{.kind = Scalar, .scalar = sinf}, [](double x) { return std::sin(x); }},
  };
  forSeeds(80, [&](Random& random) {
    const auto& chosen = cases[random.between(0, static_cast<int>(cases.size()) - 1)];
    const Shape shape = anyShape(random);
    const Values in(random, shape);
    const Values out(random, shape);
    const auto expected = out.tabulate([&](int i) { return chosen.second(in[i]); });
    map(chosen.first, in.array, out.array, workers());
    EXPECT_TRUE(areClose(out.storage, expected, 1e-6));
  });
}

TEST_F(ArrayKernels, SiluHandlesExtremesAndKeepsNaN) {
  std::vector<float> values{-1e9F, -200, 200, 1e30F, std::numeric_limits<float>::quiet_NaN()};
  const Array array{values.data(), Layout::rowMajor({5})};
  map({Activation::Kind::Silu}, array, array, workers());
  EXPECT_TRUE(areClose(std::span(values).first(4), std::array{0.F, 0.F, 200.F, 1e30F}, 1e-6));
  EXPECT_TRUE(std::isnan(values[4]));
}

TEST_F(ArrayKernels, ArithmeticWithBroadcasting) {
  forSeeds(90, [&](Random& random) {
    const Shape shape = anyShape(random);
    Shape smaller = shape;
    for (int64_t& size : smaller) size = random.coin() ? size : 1;
    Values a(random, shape);
    Values b(random, smaller);
    for (float& value : a.storage) value = static_cast<float>(random.between(0, 40));
    for (float& value : b.storage) value = static_cast<float>(random.between(1, 5));
    b.array.layout = b.array.layout.broadcast(shape);
    const Values out(random, shape);
    const int which = random.between(0, 8);
    const auto expected = out.tabulate([&](int i) {
      const double x = a[i];
      const double y = b[i];
      return std::array{x + y,          x - y,          x * y,          x / y,
                        std::max(x, y), std::min(x, y), std::pow(x, y), std::floor(x / y),
                        std::fmod(x, y)}[which];
    });
    combine(static_cast<Arithmetic>(which), a.array, b.array, out.array, workers());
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
    softmax(axis, 2, in.array, shares.array, workers());
    EXPECT_TRUE(areClose(shares.storage, expectedShares, 1e-6));

    shape[axis] = 1;
    const Values out(random, shape);
    const int which = random.between(0, 2);
    const auto expected = out.tabulate([&](int i) {
      const auto line = lineThrough(in, out, axis, i).first;
      const double sum = std::accumulate(line.begin(), line.end(), 0.0);
      return std::array<double, 3>{std::ranges::max(line), sum, sum / line.size()}[which];
    });
    reduce(static_cast<Reduction>(which), axis, in.array, out.array, workers());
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
    topIndices(axis, in.array, indices.array, workers(topIndicesScratch(count)));
    ASSERT_TRUE(areClose(indices.storage, expectedIndices, 0));

    const Values out(random, shape);
    const auto expected = out.tabulate(
        [&](int i) { return lineThrough(in, out, axis, i).first[static_cast<int>(indices[i])]; });
    gather(axis, in.array, indices.array, out.array, workers());
    EXPECT_TRUE(areClose(out.storage, expected, 0));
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
    matMul(a.array, b.array, out.array, workers(matMulScratch(depth)));
    EXPECT_TRUE(areClose(out.storage, expected, 1e-4));
  });
}

}  // namespace
}  // namespace saccade::engine::kernels
