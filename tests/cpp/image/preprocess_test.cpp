#include "image/preprocess.h"

#include <gtest/gtest.h>

#include "base/error.h"
#include "base/half.h"
#include "support/plain_resize.h"

namespace saccade {
namespace {

using plain::between;
using plain::Rgb;

InputSpec anySpec(std::mt19937& random) {
  constexpr DataType kTypes[] = {DataType::Float32, DataType::Float16, DataType::Uint8, DataType::Int8};
  constexpr Filter kFilters[] = {Filter::OpenCvLinear, Filter::PillowBilinear, Filter::PillowBicubic};
  const auto coin = [&] { return random() % 2 == 0; };
  InputSpec spec;
  spec.size = {between(random, 1, 24), between(random, 1, 24)};
  spec.channels = random() % 4 == 0 ? 1 : 3;
  spec.layout = coin() ? AxisOrder::Nchw : AxisOrder::Nhwc;
  spec.type = kTypes[random() % 4];
  spec.quantization = {0.007F, spec.type == DataType::Int8 ? -20 : 100};
  spec.resize = {.fit = static_cast<Fit>(random() % 4),
                 .filter = kFilters[random() % 3],
                 .truncateSides = coin(),
                 .centered = coin(),
                 .trimToStride = coin() ? 4 : 0,
                 .cropFraction = coin() ? 0.875 : 1,
                 .fill = static_cast<uint8_t>(random())};
  spec.pixels = {.bgr = coin(), .truncateQuantized = coin()};
  if (coin()) spec.pixels.mean = {0.485F, 0.456F, 0.406F};
  if (coin()) spec.pixels.std = {0.229F, 0.224F, 0.225F};
  return spec;
}

Rgb paste(const Rgb& picture, int left, int top, Size canvas, uint8_t fill) {
  Rgb out{canvas};
  for (int i = 0; i < canvas.width * canvas.height * 3; ++i) {
    const int x = i / 3 % canvas.width - left;
    const int y = i / 3 / canvas.width - top;
    const bool inside = x >= 0 && y >= 0 && x < picture.size.width && y < picture.size.height;
    out.bytes[i] = inside ? picture.at(x, y, i % 3) : fill;
  }
  return out;
}

Rgb plainCanvas(Rgb picture, const Placement& placement, const InputSpec& spec) {
  for (size_t i = 0; spec.channels == 1 && i < picture.bytes.size(); i += 3) {
    uint8_t* p = &picture.bytes[i];
    p[0] = p[1] = p[2] = (p[0] * 9798 + p[1] * 19235 + p[2] * 3735 + 16384) / 32768;
  }
  Rect content = placement.content;
  if (spec.resize.fit == Fit::CropThenResize) {
    const auto [width, height] = picture.size;
    const int side = std::min(width, height);
    picture = paste(picture, -((width - side) / 2), -((height - side) / 2), {side, side}, 0);
    content = {0, 0, spec.size.width, spec.size.height};
  }
  const Size size{content.width, content.height};
  const FilterKernel kernel =
      spec.resize.filter == Filter::PillowBicubic ? FilterKernel::Bicubic : FilterKernel::Bilinear;
  picture = spec.resize.filter == Filter::OpenCvLinear ? plain::openCvLinear(picture, size)
                                                       : plain::antialiased(picture, size, {kernel});
  return paste(picture, content.x, content.y, placement.canvas, spec.resize.fill);
}

// As real numbers; integer types are left quantised.
std::vector<float> plainTensor(const Rgb& canvas, const InputSpec& spec) {
  const int pixels = canvas.size.width * canvas.size.height;
  std::vector<float> out(pixels * spec.channels);
  for (int i = 0; i < pixels; ++i) {
    for (int c = 0; c < spec.channels; ++c) {
      const float byte = canvas.bytes[i * 3 + (spec.pixels.bgr ? 2 - c : c)];
      float value = (byte / 255 - spec.pixels.mean[c]) / spec.pixels.std[c];
      if (spec.type == DataType::Float16) value = halfToFloat(floatToHalf(value));
      if (typeSize(spec.type) == 1) {
        value = value / spec.quantization.scale + spec.quantization.zeroPoint;
        value = spec.pixels.truncateQuantized ? std::trunc(value) : std::rint(value);
        value = spec.type == DataType::Int8 ? std::clamp(value, -128.0F, 127.0F)
                                            : std::clamp(value, 0.0F, 255.0F);
      }
      out[spec.layout == AxisOrder::Nhwc ? i * spec.channels + c : c * pixels + i] = value;
    }
  }
  return out;
}

std::vector<float> run(Preprocessor& preprocessor, ImageView image, const InputSpec& spec) {
  const Placement placement = place(image.size, spec);
  std::vector<float> values(placement.canvas.width * placement.canvas.height * spec.channels);
  const DataType type = spec.writesFloats ? DataType::Float32 : spec.type;
  std::vector<uint8_t> tensor(values.size() * typeSize(type), 0xee);
  preprocessor.run(image, placement, spec, tensor);
  widenToFloat(tensor, type, {}, values);
  return values;
}

TEST(Preprocessor, EqualsThePlainStepsForRandomSpecs) {
  std::mt19937 random(5);
  Preprocessor preprocessor;
  for (int round = 0; round < 400; ++round) {
    const InputSpec spec = anySpec(random);
    const Size size = round % 5 == 0 ? spec.size : Size{between(random, 3, 30), between(random, 3, 30)};
    const plain::Noise source(random, size);
    const Rgb canvas = plainCanvas(source.rgb, place(size, spec), spec);
    ASSERT_EQ(run(preprocessor, source.view, spec), plainTensor(canvas, spec)) << round;
  }
}

TEST(Preprocessor, WritesFloatsThatTheIntegersStandFor) {
  std::mt19937 random(6);
  Preprocessor preprocessor;
  for (int round = 0; round < 100; ++round) {
    InputSpec spec = anySpec(random);
    const plain::Noise source(random, {between(random, 3, 30), between(random, 3, 30)});
    InputSpec stored = spec;
    if (spec.type == DataType::Float16) stored.type = DataType::Float32;
    const Rgb canvas = plainCanvas(source.rgb, place(source.view.size, spec), spec);
    std::vector<float> expected = plainTensor(canvas, stored);
    for (float& value : expected) {
      if (typeSize(spec.type) == 1) value = (value - spec.quantization.zeroPoint) * spec.quantization.scale;
    }
    spec.writesFloats = true;
    ASSERT_EQ(run(preprocessor, source.view, spec), expected) << round;
  }
}

TEST(Preprocessor, FloatResizeKeepsFractions) {
  const uint8_t pixels[] = {0, 10, 100, 1, 20, 200};
  const InputSpec spec{.size = {4, 1},
                       .resize = {.fit = Fit::Stretch, .filter = Filter::OpenCvLinearFloat},
                       .pixels = {.bgr = true, .divisor = 1, .mean = {100, 0, 0}}};
  Preprocessor preprocessor;
  EXPECT_EQ(run(preprocessor, {pixels, {2, 1}, 3, 6}, spec),
            (std::vector<float>{0, 25, 75, 100, 10, 12.5, 17.5, 20, 0, 0.25, 0.75, 1}));
}

TEST(Preprocessor, ReflectsWithoutTheBorderOrRepeatsIt) {
  const uint8_t pixels[] = {1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 5, 6, 6, 6};
  InputSpec spec{.size = {5, 3}, .channels = 1, .resize = {.fit = Fit::Reflect}, .pixels = {.divisor = 1}};
  Preprocessor preprocessor;
  EXPECT_EQ(run(preprocessor, {pixels, {3, 2}, 3, 9}, spec),
            (std::vector<float>{1, 2, 3, 2, 1, 4, 5, 6, 5, 4, 1, 2, 3, 2, 1}));
  spec.size = {4, 4};
  EXPECT_EQ(run(preprocessor, {pixels, {3, 2}, 3, 9}, spec),
            (std::vector<float>{1, 2, 3, 3, 4, 5, 6, 6, 4, 5, 6, 6, 4, 5, 6, 6}));
}

TEST(Preprocessor, RefusesATensorThatIsTooSmall) {
  const uint8_t pixel[] = {1, 2, 3};
  const InputSpec spec{.size = {2, 2}};
  std::vector<uint8_t> tensor(47);
  EXPECT_THROW(Preprocessor().run({pixel, {1, 1}, 3, 3}, place({1, 1}, spec), spec, tensor), Error);
}

}  // namespace
}  // namespace saccade
