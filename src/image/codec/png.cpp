// Only the default picture of an animated file is decoded. Of 16 bits, the upper 8 are kept.
#include <algorithm>
#include <vector>

#include "image/codec/crc32.h"
#include "image/codec/failure.h"
#include "image/codec/formats.h"
#include "image/codec/inflate.h"
#include "image/codec/palette.h"
#include "image/simd.h"

namespace saccade {
namespace {

using namespace lanes;

// Calls `visit` with each chunk's type and payload, which the file holds between that type and a checksum.
void eachChunk(FileBytes file, auto visit) {
  for (uint64_t at = 8; at + 8 <= file.size();) {
    const uint64_t length = file.big(at, 4);
    const FileBytes payload = file.slice(at + 8, length);
    const std::string_view type(reinterpret_cast<const char*>(file.bytes().data() + at + 4), 4);
    if (type == "IEND") return;
    at += 12 + length;
    if (at <= file.size()) visit(type, payload);
  }
  failCutShort("PNG");
}

struct PngLayout {
  explicit PngLayout(FileBytes header)
      : size(checkedImageSize(header.big(0, 4), header.big(4, 4))),
        depth(header[8]),
        indexed(header[9] == 3),
        interlaced(header[12] == 1) {
    constexpr int kSamplesOfType[] = {1, 0, 3, 1, 2, 0, 4};
    samples = header[9] < std::size(kSamplesOfType) ? kSamplesOfType[header[9]] : 0;
    const bool knownDepth =
        depth == 8 || (depth == 16 && !indexed) || (samples == 1 && (depth == 1 || depth == 2 || depth == 4));
    if (samples == 0 || !knownDepth || header.big(10, 3) > 1) failDamaged("PNG", "bad header");
  }

  [[nodiscard]] size_t bytesOf(int pixels) const {
    return (static_cast<size_t>(pixels) * samples * depth + 7) / 8;
  }

  Size size;
  int depth;
  bool indexed;
  bool interlaced;
  int samples;  // to a pixel
};

constexpr size_t kSlack = 16;  // after each row, for whole vectors

// Adds to each byte what `predict` makes of the bytes to its left, above it, and above to its left.
void addPredictions(Bytes coded, const uint8_t* above, size_t step, uint8_t* out, auto predict) {
  I16 left{};
  I16 corner{};
  for (size_t i = 0; i < coded.size(); i += step) {
    const I16 up = widenLow(loadHalf(above + i));
    left = (widenLow(loadHalf(coded.data() + i)) + predict(left, up, corner)) & 255;
    store<uint64_t>(out + i, U64(narrow(left, left))[0]);
    corner = up;
  }
}

I16 paeth(I16 left, I16 up, I16 corner) {
  const auto absolute = [](I16 values) { return values < 0 ? -values : values; };
  const I16 leftError = absolute(up - corner);
  const I16 upError = absolute(left - corner);
  const I16 cornerError = absolute(left + (up - corner - corner));
  const I16 otherError = upError < cornerError ? upError : cornerError;
  return leftError > otherError ? (upError > cornerError ? corner : up) : left;
}

// `step` is the bytes of one pixel, rounded up.
void unfilter(uint8_t filter, Bytes coded, const uint8_t* above, size_t step, uint8_t* out) {
  switch (filter) {
    case 0: std::memcpy(out, coded.data(), coded.size()); return;
    case 1: return addPredictions(coded, above, step, out, [](I16 left, I16, I16) { return left; });
    case 2:
      for (size_t i = 0; i < coded.size(); i += 16)
        store(out + i, load<U8>(coded.data() + i) + load<U8>(above + i));
      return;
    case 3:
      return addPredictions(coded, above, step, out, [](I16 left, I16 up, I16) { return (left + up) >> 1; });
    case 4:
      return addPredictions(coded, above, step, out,
                            [](I16 left, I16 up, I16 corner) { return paeth(left, up, corner); });
    default: failDamaged("PNG", "bad filter");
  }
}

// The pixels of one pass start at (x, y), and are `width` columns and `height` rows apart.
constexpr Rect kWholePicture[] = {{0, 0, 1, 1}};
constexpr Rect kAdam7[] = {{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4},
                           {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}};

// Turns the decompressed bytes into pixels, as they come.
class RowReader {
 public:
  RowReader(const PngLayout& layout, FileBytes palette, Image& out)
      : layout_(layout),
        palette_(palette),
        passes_(layout.interlaced ? std::span<const Rect>(kAdam7) : kWholePicture),
        channels_(layout.samples == 4 && layout.depth == 8 ? 4 : 3),
        pixels_(out.reset(layout.size, channels_).data()),
        coded_(1 + layout.bytesOf(layout.size.width) + kSlack),
        row_(coded_.size()) {
    startPass();
  }

  [[nodiscard]] bool isComplete() const { return passes_.empty(); }

  void take(Bytes bytes) {
    while (!bytes.empty() && !isComplete()) {
      const size_t length = layout_.bytesOf(columns_);
      const size_t count = std::min(bytes.size(), 1 + length - filled_);
      std::memcpy(&coded_[filled_], bytes.data(), count);
      bytes = bytes.subspan(count);
      filled_ += count;
      if (filled_ <= length) break;

      filled_ = 0;
      unfilter(coded_[0], {&coded_[1], length}, above_.data(), layout_.bytesOf(1), row_.data());
      paintRow();
      std::swap(row_, above_);
      y_ += passes_[0].height;
      if (y_ < layout_.size.height) continue;
      passes_ = passes_.subspan(1);
      startPass();
    }
  }

 private:
  void startPass() {
    const auto [width, height] = layout_.size;
    while (!isComplete() && (passes_[0].x >= width || passes_[0].y >= height)) passes_ = passes_.subspan(1);
    if (isComplete()) return;
    columns_ = (width - passes_[0].x + passes_[0].width - 1) / passes_[0].width;
    y_ = passes_[0].y;
    above_.assign(coded_.size(), 0);
  }

  void paintRow() const {
    const uint8_t* row = row_.data();
    const int depth = layout_.depth;
    const size_t inStep = layout_.bytesOf(1);
    const size_t outStep = passes_[0].width * channels_;
    uint8_t* out = pixels_ + (static_cast<size_t>(y_) * layout_.size.width + passes_[0].x) * channels_;
    const auto eachPixel = [&, columns = columns_](auto paint) {
      for (int x = 0; x < columns; ++x) paint(out + x * outStep, x);
    };
    if (layout_.indexed) {
      eachPixel([&](uint8_t* rgb, int x) { palette_.paint(rgb, packedValue(row, x, depth)); });
    } else if (depth < 8) {
      const int scale = 255 / ((1 << depth) - 1);
      eachPixel([&](uint8_t* rgb, int x) { rgb[0] = rgb[1] = rgb[2] = packedValue(row, x, depth) * scale; });
    } else if (depth == 8 && layout_.samples >= 3 && inStep == outStep) {
      std::memcpy(out, row, columns_ * outStep);
    } else {
      const int next = layout_.samples >= 3 ? depth / 8 : 0;
      eachPixel([&](uint8_t* rgb, int x) {
        for (int c = 0; c < 3; ++c) rgb[c] = row[x * inStep + c * next];
      });
    }
  }

  PngLayout layout_;
  Palette palette_;
  std::span<const Rect> passes_;  // this one, and those to come
  int channels_;
  uint8_t* pixels_;
  std::vector<uint8_t> coded_;  // a filter's number, then a row
  std::vector<uint8_t> row_;
  std::vector<uint8_t> above_;
  size_t filled_ = 0;  // of coded_
  int columns_ = 0;
  int y_ = 0;
};

}  // namespace

ImageHeader readPngHeader(FileBytes file) {
  ImageHeader header{"png"};
  eachChunk(file, [&](std::string_view type, FileBytes payload) {
    if (type == "CgBI") header.unsupported = "an Apple-optimised PNG";
    if (type == "eXIf") header.orientation = exifOrientation(payload);
    if (type != "IHDR") return;
    if (header.size.width != 0) failDamaged("PNG", "two headers");
    header.size = PngLayout(payload).size;
  });
  if (header.size.width == 0) failDamaged("PNG", "no header");
  return header;
}

void decodePng(FileBytes file, Image& out) {
  FileBytes header = file.slice(0, 0);
  FileBytes palette = header;
  std::vector<Bytes> pieces;
  const Crc32 crc;
  bool isIntact = true;
  eachChunk(file, [&](std::string_view type, FileBytes payload) {
    if (type == "IHDR") header = payload;
    if (type == "PLTE") palette = payload;
    if (type == "IDAT") pieces.push_back(payload.bytes());
    if (type != "IHDR" && type != "PLTE" && type != "IDAT") return;
    const uint8_t* start = payload.bytes().data() - 4;
    isIntact &=
        crc.of({start, 4 + payload.bytes().size()}) == FileBytes({start + 4 + payload.size(), 4}).big(0, 4);
  });
  const PngLayout layout(header);
  if (layout.indexed && palette.size() == 0) failDamaged("PNG", "it has no palette");

  RowReader rows(layout, palette, out);
  // What follows the last row is ignored, as in libpng, so a bomb is never unpacked.
  inflate(pieces, [&](Bytes bytes) {
    rows.take(bytes);
    return !rows.isComplete();
  });
  if (!rows.isComplete()) failCutShort("PNG");
  if (!isIntact) failDamaged("PNG", "wrong checksum");
}

}  // namespace saccade
