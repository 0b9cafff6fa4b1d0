#include "image/codec/jpeg_pixels.h"

#include <algorithm>
#include <array>

#include "base/lane_operations.h"

namespace saccade {
namespace {

using namespace lanes;

constexpr int kStep = 8;  // samples to a vector; every plane's stride is a multiple of it

I16 loadSamples(const uint8_t* from) { return widenLow(loadHalf(from)); }

// libjpeg's 16-bit fractions, less the whole parts that would not fit a lane.
void chromaToRgb(I16& first, I16& second, I16& third) {
  const I16 luma = first;
  const I16 blue = second - 128;
  const I16 red = third - 128;
  const auto mix = [&](int blueWeight, int redWeight) {
    const I16 weights = repeatPair(weightPair(blueWeight, redWeight));
    return narrow((dot(zipLow(blue, red), weights) + 0x8000) >> 16,
                  (dot(zipHigh(blue, red), weights) + 0x8000) >> 16);
  };
  first = luma + red + mix(0, 26345);
  second = luma - red + mix(-22554, 18734);
  third = luma + blue + blue + mix(-14942, 0);
}

// Writes up to kStep - 1 pixels more than `width`.
void interleave(std::array<const uint8_t*, 3> rows, bool hasChroma, int width, uint8_t* rgba) {
  for (int x = 0; x < width; x += kStep) {
    I16 red = loadSamples(rows[0] + x);
    I16 green = loadSamples(rows[1] + x);
    I16 blue = loadSamples(rows[2] + x);
    if (hasChroma) chromaToRgb(red, green, blue);
    const U8 redBlue = narrow(red, blue);
    const U8 greenAlpha = narrow(green, I16{} + 255);
    const I16 redGreen = I16(zipLow(redBlue, greenAlpha));
    const I16 blueAlpha = I16(zipHigh(redBlue, greenAlpha));
    store(rgba + x * 4, zipLow(redGreen, blueAlpha));
    store(rgba + x * 4 + 16, zipHigh(redGreen, blueAlpha));
  }
}

// OpenCV's way from Adobe's inverted CMYK to RGB. YCCK holds the first three inverted once more.
void applyBlack(const uint8_t* black, bool hasChroma, int width, uint8_t* rgba) {
  for (int x = 0; x < width; ++x, rgba += 4) {
    for (int c = 0; c < 3; ++c) rgba[c] = black[x] - ((hasChroma ? rgba[c] : 255 - rgba[c]) * black[x] >> 8);
  }
}

}  // namespace

JpegSamples::JpegSamples(const JpegPlane& plane)
    : plane_(plane),
      stride_(8 * plane.blocks.width),
      ring_(16 * plane.unit.height * stride_),
      sums_(stride_ + 2),
      out_(stride_ * plane.step.width) {}

const uint8_t* JpegSamples::row(int y) {
  const auto [across, down] = plane_.step;
  const auto [width, height] = plane_.size;
  const uint8_t* near = stored(y / down);
  const bool interpolates = down <= 2 && (across == 2 ? width > 2 : across == 1 && down == 2);
  if (!interpolates && across == 1) return near;

  uint8_t* out = out_.data();
  if (!interpolates) {
    for (int x = 0; x < width * across; ++x) out[x] = near[x / across];
    return out;
  }
  const int farRow = down == 1 ? y : std::clamp(y / 2 + (y % 2 == 0 ? -1 : 1), 0, height - 1);
  const uint8_t* far = stored(farRow);
  int16_t* sums = sums_.data() + 1;
  for (int x = 0; x < width; x += kStep) store(sums + x, loadSamples(near + x) * 3 + loadSamples(far + x));
  if (across == 1) {
    for (int x = 0; x < width; ++x) out[x] = (sums[x] + 1 + y % 2) >> 2;
    return out;
  }
  sums[-1] = sums[0];
  sums[width] = sums[width - 1];
  const int16_t leftBias = down == 2 ? 8 : 4;
  const int16_t rightBias = down == 2 ? 7 : 8;
  for (int x = 0; x < width; x += kStep) {
    const I16 centre = load<I16>(sums + x) * 3;
    const I16 left = (centre + load<I16>(sums + x - 1) + leftBias) >> 4;
    const I16 right = (centre + load<I16>(sums + x + 1) + rightBias) >> 4;
    store(out + 2 * x, left | right << 8);
  }
  return out;
}

JpegPixels::JpegPixels(const JpegFrame& frame, bool hasChroma, Image& out)
    : planes_(frame.planes.begin(), frame.planes.end()),
      hasChroma_(hasChroma),
      size_(frame.size),
      unitHeight_(frame.unitHeight),
      rgba_(out.reset(size_, 4).data()),
      line_((size_.width + kStep) * 4) {}

void JpegPixels::finishUnitRow() {
  decodedRows_ += unitHeight_;
  // A unit's last row may be interpolated from the next unit's first.
  const int end = decodedRows_ < size_.height ? decodedRows_ - 1 : size_.height;
  const size_t rowBytes = static_cast<size_t>(size_.width) * 4;
  for (int& y = writtenRows_; y < end; ++y) {
    const uint8_t* first = planes_[0].row(y);
    const auto colour = [&](size_t i) { return i < planes_.size() ? planes_[i].row(y) : first; };
    interleave({first, colour(1), colour(2)}, hasChroma_, size_.width, line_.data());
    if (planes_.size() == 4) applyBlack(colour(3), hasChroma_, size_.width, line_.data());
    std::memcpy(rgba_ + y * rowBytes, line_.data(), rowBytes);
  }
}

}  // namespace saccade
