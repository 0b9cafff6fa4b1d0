// What an Image does with its alpha channel.
#include <algorithm>
#include <cstring>
#include <vector>

#include "base/lane_operations.h"
#include "image/image.h"

namespace saccade {
namespace {

using namespace lanes;

constexpr uint32_t kAlphaBits = 0xff000000;

bool isEveryAlpha(Bytes rgba, uint8_t alpha) {
  // Long enough for the check after each block to cost nothing.
  constexpr size_t kBlock = 256;
  const uint32_t wanted = uint32_t{alpha} << 24;
  size_t at = 0;
  for (; at + kBlock <= rgba.size(); at += kBlock) {
    U32 differing{};
    for (size_t i = 0; i < kBlock; i += sizeof(U32)) differing |= load<U32>(&rgba[at + i]) ^ wanted;
    const auto halves = U64(differing & kAlphaBits);
    if ((halves[0] | halves[1]) != 0) return false;
  }
  for (; at < rgba.size(); at += 4) {
    if (rgba[at + 3] != alpha) return false;
  }
  return true;
}

// Alpha scales how far a colour is from white. A pixel's bytes are worked on two at a time, in 16 bits each.
uint32_t onWhite(uint32_t pixel) {
  constexpr uint32_t kEvenBytes = 0x00ff00ff;
  const auto scaled = [alpha = pixel >> 24](uint32_t bytes) {
    const uint32_t product = (bytes & kEvenBytes) * alpha + 0x00800080;
    return (product + (product >> 8 & kEvenBytes)) >> 8 & kEvenBytes;  // divided by 255, and rounded
  };
  return ~(scaled(~pixel) | scaled(~pixel >> 8) << 8) | kAlphaBits;
}

}  // namespace

// Each part is searched while it is in the cache, so that an opaque picture needs no pass of its own.
void Image::assign(Size size, int channels, const std::function<void(size_t, std::span<uint8_t>)>& copy) {
  constexpr size_t kPartBytes = size_t{128} << 10;
  const std::span<uint8_t> all = reset(size, channels);
  if (!hasAlpha_) return copy(0, all);
  bool isFull = true;
  bool isEmpty = true;
  for (size_t at = 0; at < all.size(); at += kPartBytes) {
    const std::span<uint8_t> part = all.subspan(at, std::min(kPartBytes, all.size() - at));
    copy(at, part);
    isFull = isFull && isEveryAlpha(part, 255);
    isEmpty = isEmpty && isEveryAlpha(part, 0);
  }
  if (isFull || isEmpty) ignoreAlpha();
}

bool Image::isOpaque() {
  if (hasAlpha_ && isEveryAlpha(bytes(), 255)) ignoreAlpha();
  return !hasAlpha_;
}

bool Image::mayBePremultiplied() {
  if (isOpaque()) return false;
  const Bytes rgba = bytes();
  for (size_t at = 0; at < rgba.size(); at += 4) {
    if (std::max({rgba[at], rgba[at + 1], rgba[at + 2]}) > rgba[at + 3]) return false;
  }
  return true;
}

void Image::blendOntoWhite() {
  if (isOpaque()) return;
  uint8_t* pixels = buffer_.get();
  for (size_t i = 0, count = bytes().size() / 4; i < count; ++i)
    store(pixels + 4 * i, onWhite(load<uint32_t>(pixels + 4 * i)));
  ignoreAlpha();
}

// A city-block distance transform: one sweep from the top left, and one back.
void Image::bleedColours() {
  if (isOpaque()) return;
  constexpr uint8_t kFar = 255;  // pixels at least this far from any that shows are white
  uint8_t* pixels = buffer_.get();
  const size_t width = view_.size.width;
  std::vector<uint8_t> distances(bytes().size() / 4);
  const auto takeIfNearer = [&](size_t at, size_t neighbour) {
    if (distances[neighbour] + 1 >= distances[at]) return;
    distances[at] = distances[neighbour] + 1;
    std::memcpy(pixels + 4 * at, pixels + 4 * neighbour, 3);
  };
  for (size_t at = 0; at < distances.size(); ++at) {
    if (pixels[4 * at + 3] != 0) continue;
    distances[at] = kFar;
    std::memset(pixels + 4 * at, 255, 3);
    if (at % width != 0) takeIfNearer(at, at - 1);
    if (at >= width) takeIfNearer(at, at - width);
  }
  for (size_t at = distances.size(); at-- > 0;) {
    if ((at + 1) % width != 0) takeIfNearer(at, at + 1);
    if (at + width < distances.size()) takeIfNearer(at, at + width);
  }
}

}  // namespace saccade
