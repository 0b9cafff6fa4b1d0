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

void expectPlainConvolution(Random& random, const Method& method, const Window& window, int inputs,
                            int outputs) {
  const bool isDepthwise = &method == &kDepthwise;
  const int channels = isDepthwise ? outputs : inputs;
  const int height = random.between(1, 10);
  const int width = random.between(1, 14);
  const int mostPadding = window == Window{} ? 0 : 2;
  const Picture in(random, inputSize(random, window.y, height, mostPadding),
                   inputSize(random, window.x, width, mostPadding), channels);
  const Picture out(random, height, width, outputs);
  const Picture addend(random, height, width, outputs);
  const std::vector<float> weights = random.reals(outputs * inputs * window.taps());
  const std::vector<float> bias = random.reals(roundUp(outputs, 8));
  const Filters filters{weights.data(), outputs, inputs, inputs * window.taps(), window};
  std::vector<float> packed(method.packedSize(filters));
  method.pack(filters, packed.data());

  const bool adds = random.coin();
  const Convolution convolution{in.image,
                                out.image,
                                window,
                                packed.data(),
                                bias.data(),
                                {Activation::Kind::LeakyRelu, 0.25F},
                                adds ? addend.image : FeatureMap{},
                                random.coin()};
  const std::vector<float> expected = tabulate(out, [&](int y, int x, int output) {
    double sum = bias[output];
    forEachTap(window, in.image, y, x, [&](int tap, const float* pixel) {
      const float* filter = weights.data() + output * filters.outputStride + tap;
      for (int input = 0; input < inputs; ++input)
        sum += pixel[isDepthwise ? output : input] * filter[input * window.taps()];
    });
    const double extra = adds ? addend.image.at(y, x)[output] : 0;
    if (!convolution.addsAfterActivation) sum += extra;
    return (sum < 0 ? sum / 4 : sum) + (convolution.addsAfterActivation ? extra : 0);
  });
  ThreadPool pool;
  std::vector<float> scratch(method.scratch(convolution));
  // With no helper serving, more threads change only how the work is cut up.
  method.run(convolution, {&pool, random.between(1, 4), scratch.data()});
  EXPECT_TRUE(areClose(out.values, expected, 2e-4));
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
    pool(reduction, window, in.image, out.image, {&threads});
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
    resize(rows, columns, in.image, out.image, {&pool});
    EXPECT_TRUE(areClose(out.values, expected, 1e-6));
  });
}

}  // namespace
}  // namespace saccade::engine::kernels
