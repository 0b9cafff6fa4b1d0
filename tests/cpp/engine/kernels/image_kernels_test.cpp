#include <algorithm>
#include <limits>

#include "engine/kernels/kernels.h"
#include "support/random.h"

namespace saccade::engine::kernels {
namespace {

// An image among other channels, which a kernel must leave alone. Its storage ends with its last channel, so
// that the sanitizer sees any read past that.
struct Picture {
  Picture(Random& random, int height, int width, int channels)
      : image{nullptr, height, width, channels, channels} {
    if (random.coin()) image.pitch += random.between(1, 9);
    values = random.reals((height * width - 1) * image.pitch + channels);
    image.data = values.data();
  }

  FeatureMap image;
  std::vector<float> values;
};

// Sets each element of a copy of `picture` to value(y, x, channel).
std::vector<float> tabulate(const Picture& picture, auto value) {
  std::vector<float> expected = picture.values;
  const FeatureMap& image = picture.image;
  for (int pixel = 0; pixel < image.height * image.width; ++pixel) {
    for (int channel = 0; channel < image.channels; ++channel) {
      expected[pixel * image.pitch + channel] =
          static_cast<float>(value(pixel / image.width, pixel % image.width, channel));
    }
  }
  return expected;
}

// Calls visit(tap, pixel) for the taps inside the image.
void forEachTap(const Window& window, const FeatureMap& in, int y, int x, auto visit) {
  for (int tap = 0; tap < window.taps(); ++tap) {
    const int row = y * window.y.stride - window.y.padding + tap / window.x.size * window.y.dilation;
    const int column = x * window.x.stride - window.x.padding + tap % window.x.size * window.x.dilation;
    if (row >= 0 && row < in.height && column >= 0 && column < in.width) visit(tap, in.at(row, column));
  }
}

// An input size that gives `outputs`, with any padding after it up to `mostPadding`.
int inputSize(Random& random, const Window::Axis& axis, int outputs, int mostPadding) {
  const int padded = (outputs - 1) * axis.stride + (axis.size - 1) * axis.dilation + 1;
  return std::max(1, padded - axis.padding - random.between(0, mostPadding));
}

Window::Axis anyAxis(Random& random) {
  return {random.between(1, 4), random.between(1, 3), random.between(1, 2), random.between(0, 3)};
}

// Weights in one of the orders in which files hold them.
Filters anyFilters(Random& random, const std::vector<float>& weights, int outputs, int inputs,
                   const Window& window) {
  const Layout layout = Layout::dense({outputs, inputs, window.taps()}, random.between(0, 2));
  return {weights.data(), outputs, inputs, layout.strides[0], layout.strides[1], layout.strides[2], window};
}

enum class Packing : uint8_t { Before, InEachRun };

void expectPlainConvolution(Random& random, const Method& method, const Window& window, int inputs,
                            int outputs, Packing packing = Packing::Before) {
  const bool isDepthwise = &method == &kDepthwise;
  const int channels = isDepthwise ? outputs : inputs;
  const int height = random.between(1, 10);
  const int width = random.between(1, 14);
  const int mostPadding = window == Window{} ? 0 : 2;
  Picture in(random, inputSize(random, window.y, height, mostPadding),
             inputSize(random, window.x, width, mostPadding), channels);
  const Picture out(random, height, width, outputs);
  const Picture addend(random, height, width, outputs);
  std::vector<float> weights = random.reals(outputs * inputs * window.taps());
  std::vector<float> scale = random.reals(outputs);
  const std::vector<float> bias = random.reals(roundUp(outputs, 16));
  Grid grid;
  double tolerance = 2e-4;
  if (&method == &kBytes || &method == &kShorts) {
    const int zeroPoint = random.coin() ? 128 : random.between(0, 255);
    for (float& weight : weights) weight = static_cast<float>(random.between(0, 255) - zeroPoint);
    for (float& factor : scale) factor /= 256;
    if (random.between(0, 2) > 0) {
      grid = {1.F / 128, random.between(-128, 127), -128, 127};
      for (float& value : in.values) value = grid.valueOf(random.between(-128, 127));
    } else {
      // Each input, from -1 to 1, may be off by half of one of 255 steps.
      tolerance += inputs * window.taps() / 255.0;
    }
  }
  Filters filters = anyFilters(random, weights, outputs, inputs, window);
  filters.scale = scale.data();
  std::vector<float> packed(method.packedSize(filters));
  method.pack(filters, packed.data());

  // The last three can be done in registers. The grid is too fine for a flipped rounding to matter.
  const Activation leaky{Activation::Kind::LeakyRelu, 0.25F};
  const Activation rounding{.kind = Activation::Kind::Quantize, .grid = {0x1p-14F, 7, -8185, 16391}};
  const int form = random.between(0, 5);
  const std::vector<op::Binary> epilogue =
      std::array<std::vector<op::Binary>, 6>{{{{Arithmetic::None, leaky}},
                                              {{Arithmetic::Add, leaky}},
                                              {{Arithmetic::None, leaky}, {Arithmetic::Add}},
                                              {},
                                              {{Arithmetic::Add, {Activation::Kind::Clip, -0.5F, 1}}},
                                              {{Arithmetic::None, rounding}}}}[form];
  const Convolution convolution{.in = in.image,
                                .out = out.image,
                                .window = window,
                                .weights = packed.data(),
                                .unpacked = packing == Packing::InEachRun ? filters : Filters{},
                                .bias = bias.data(),
                                .epilogue = epilogue,
                                .operands = {addend.image},
                                .inputGrid = grid};
  const std::vector<float> expected = tabulate(out, [&](int y, int x, int output) {
    double sum = bias[output];
    forEachTap(window, in.image, y, x, [&](int tap, const float* pixel) {
      const float* filter = &weights[output * filters.outputStride + tap * filters.tapStride];
      for (int input = 0; input < inputs; ++input)
        sum += pixel[isDepthwise ? output : input] * filter[input * filters.inputStride] * scale[output];
    });
    const double extra = addend.image.at(y, x)[output];
    const auto leak = [](double value) { return value < 0 ? value / 4 : value; };
    return std::array{leak(sum),
                      leak(sum + extra),
                      leak(sum) + extra,
                      sum,
                      std::clamp(sum + extra, -0.5, 1.0),
                      std::clamp(sum, -0.5, 1.0)}[form];
  });
  ThreadPool pool;
  std::vector<float> scratch(method.scratch(convolution));
  // With no helper serving, more threads change only how the work is cut up.
  method.run(convolution, {&pool, random.between(1, 4), scratch.data()});
  EXPECT_TRUE(areClose(out.values, expected, tolerance));
}

TEST(ImageKernels, DirectConvolution) {
  forSeeds(80, [](Random& random) {
    expectPlainConvolution(random, kDirect, {anyAxis(random), anyAxis(random)}, random.between(1, 9),
                           random.between(1, 20));
  });
}

TEST(ImageKernels, PointwiseConvolution) {
  forSeeds(30, [](Random& random) {
    expectPlainConvolution(random, kDirect, {}, random.between(1, 20), random.between(1, 300));
  });
}

TEST(ImageKernels, ConvolutionsOfWholeTiles) {
  forSeeds(90, [](Random& random) {
    const Method* method = std::array{&kDirect, &kShorts, &kDepthwise}[random.between(0, 2)];
    expectPlainConvolution(random, *method, {}, method == &kDepthwise ? 1 : random.between(1, 9),
                           8 * random.between(1, 4));
  });
}

TEST(ImageKernels, ConvolutionWithWeightsInTheFile) {
  forSeeds(30, [](Random& random) {
    const Window window = random.coin() ? Window{} : Window{anyAxis(random), anyAxis(random)};
    expectPlainConvolution(random, kDirect, window, random.between(1, 9),
                           random.between(1, random.coin() ? 20 : 300), Packing::InEachRun);
  });
}

TEST(ImageKernels, ConvolutionWithFiltersBeyondTheCache) {
  forSeeds(1, [](Random& random) { expectPlainConvolution(random, kDirect, {}, 700, 150); });
}

TEST(ImageKernels, IntegerConvolutions) {
  std::vector methods{&kShorts};
#ifdef __wasm__
  // Where the instruction is inexact, the engine does not use it either.
  if (multipliesBytes()) methods.push_back(&kBytes);
#else
  methods.push_back(&kBytes);
#endif
  for (const Method* method : methods) {
    forSeeds(60, [&](Random& random) {
      Window window = random.coin() ? Window{} : Window{anyAxis(random), anyAxis(random)};
      window.y.dilation = window.x.dilation = 1;
      expectPlainConvolution(random, *method, window, random.between(1, 35),
                             random.between(1, window.taps() == 1 ? 140 : 20));
    });
  }
}

TEST(ImageKernels, WinogradConvolution) {
  forSeeds(50, [](Random& random) {
    const int stride = random.between(1, 2);
    const Window window{{3, stride, 1, random.between(0, 2)},
                        {3, stride, 1, random.between(0, 12) / 4 * 3 + 1}};
    const int inputs = 4 * random.between(1, 10);
    ASSERT_TRUE(fitsWinograd(window, inputs));
    expectPlainConvolution(random, kWinograd, window, inputs, random.between(1, 41));
  });
}

TEST(ImageKernels, DepthwiseConvolution) {
  forSeeds(80, [](Random& random) {
    expectPlainConvolution(random, kDepthwise, {anyAxis(random), anyAxis(random)}, 1, random.between(1, 55));
  });
}

TEST(ImageKernels, Pooling) {
  forSeeds(60, [](Random& random) {
    const auto axis = [&] {
      return Window::Axis{random.between(2, 5), random.between(1, 3), 1, random.between(0, 1)};
    };
    const Window window{axis(), axis()};
    const Picture out(random, random.between(1, 6), random.between(1, 6), random.between(1, 40));
    const Picture in(random, inputSize(random, window.y, out.image.height, 1),
                     inputSize(random, window.x, out.image.width, 1), out.image.channels);
    const auto reduction = static_cast<Reduction>(random.between(0, 2));
    const std::vector<float> expected = tabulate(out, [&](int y, int x, int channel) {
      float largest = -std::numeric_limits<float>::infinity();
      double sum = 0;
      int count = 0;
      forEachTap(window, in.image, y, x, [&](int /*tap*/, const float* pixel) {
        largest = std::max(largest, pixel[channel]);
        sum += pixel[channel];
        ++count;
      });
      return reduction == Reduction::Max ? largest
                                         : sum / (reduction == Reduction::Mean ? count : window.taps());
    });
    ThreadPool threads;
    pool({reduction, window}, in.image, out.image, {&threads});
    EXPECT_TRUE(areClose(out.values, expected, 1e-6));
  });
}

TEST(ImageKernels, Resizing) {
  forSeeds(40, [](Random& random) {
    const Picture in(random, random.between(1, 6), random.between(1, 6), random.between(1, 14));
    const Picture out(random, random.between(1, 9), random.between(1, 9), in.image.channels);
    const auto blends = [&](int from, int to) {
      std::vector<Blend> result(to);
      for (Blend& blend : result) {
        blend = {random.between(0, from - 1), random.between(0, from - 1), std::max(0.F, random.real())};
      }
      return result;
    };
    const auto rows = blends(in.image.height, out.image.height);
    const auto columns = blends(in.image.width, out.image.width);
    const std::vector<float> expected = tabulate(out, [&](int y, int x, int channel) {
      const auto along = [&](int row) {
        return std::lerp(in.image.at(row, columns[x].first)[channel],
                         in.image.at(row, columns[x].second)[channel], columns[x].share);
      };
      return std::lerp(along(rows[y].first), along(rows[y].second), rows[y].share);
    });
    ThreadPool pool;
    std::vector<float> scratch(resizeScratch(in.image.width, in.image.channels));
    resize({rows, columns}, in.image, out.image, {&pool, 1, scratch.data()});
    EXPECT_TRUE(areClose(out.values, expected, 1e-6));
  });
}

TEST(ImageKernels, GridSampling) {
  forSeeds(40, [](Random& random) {
    const Picture in(random, random.between(1, 6), random.between(1, 6), random.between(1, 14));
    const Picture out(random, random.between(1, 9), random.between(1, 9), in.image.channels);
    const op::GridSample how{random.coin(), random.coin(), random.coin()};
    std::vector<float> grid = random.reals(out.image.height * out.image.width * 2, 1.5F);
    const std::vector<float> expected = tabulate(out, [&](int y, int x, int channel) {
      const auto shareOf = [&](int pixel, int size, int field) {
        const double fraction = (grid[(y * out.image.width + x) * 2 + field] + 1) / 2;
        double at = how.alignsCorners ? fraction * (size - 1) : fraction * size - 0.5;
        if (how.repeatsBorder) at = std::clamp(at, 0.0, size - 1.0);
        return std::max(0.0, 1 - std::abs(pixel - (how.isNearest ? std::nearbyint(at) : at)));
      };
      double sum = 0;
      for (int row = 0; row < in.image.height; ++row) {
        for (int column = 0; column < in.image.width; ++column)
          sum += shareOf(row, in.image.height, 1) * shareOf(column, in.image.width, 0) *
                 in.image.at(row, column)[channel];
      }
      return sum;
    });
    ThreadPool pool;
    gridSample(how, in.image, {grid.data(), Layout::rowMajor({1, out.image.height, out.image.width, 2})},
               out.image, {&pool});
    EXPECT_TRUE(areClose(out.values, expected, 1e-5));
  });
}

}  // namespace
}  // namespace saccade::engine::kernels
