// Only the first frame is decoded, over the file's background colour, as in OpenCV.
#include <algorithm>
#include <vector>

#include "image/codec/failure.h"
#include "image/codec/formats.h"
#include "image/codec/palette.h"

namespace saccade {
namespace {

constexpr uint64_t kHeaderBytes = 13;
constexpr uint64_t kFrameHeaderBytes = 10;

// The palette that follows a header with these flags, if it has one.
FileBytes paletteAt(FileBytes file, uint64_t offset, uint8_t flags) {
  return file.slice(offset, (flags & 0x80) != 0 ? 6U << (flags & 7) : 0);
}

struct Frame {
  Rect area;
  bool interlaced;
  int transparent;  // an index, or -1
  FileBytes palette;
  int indexBits;
  FileBytes blocks;  // each is a length, then that many bytes; the last is empty
};

Frame firstFrame(FileBytes file) {
  constexpr uint8_t kGraphicControl = 0xf9;
  const FileBytes shared = paletteAt(file, kHeaderBytes, file[10]);
  int transparent = -1;
  for (uint64_t at = kHeaderBytes + shared.size(); at < file.size(); ++at) {
    const FileBytes head = file.from(at);
    const bool isFrame = head[0] == ',';
    if (!isFrame && head[0] != '!') failDamaged("GIF", "it holds no picture");
    if (!isFrame && head[1] == kGraphicControl) transparent = (head[3] & 1) != 0 ? head[6] : -1;
    const FileBytes own = paletteAt(head, kFrameHeaderBytes, isFrame ? head[9] : 0);
    const uint64_t blocks = at += isFrame ? kFrameHeaderBytes + own.size() + 1 : 2;
    while (file[at] != 0) at += 1 + file[at];
    if (!isFrame || at >= file.size()) continue;

    const auto field = [&](int index) { return static_cast<int>(head.little(1 + 2 * index, 2)); };
    return {{field(0), field(1), field(2), field(3)},
            (head[9] & 0x40) != 0,
            transparent,
            own.size() > 0 ? own : shared,
            file[blocks - 1],
            file.from(blocks)};
  }
  failCutShort("GIF");
}

class CodeReader {
 public:
  explicit CodeReader(FileBytes blocks) : blocks_(blocks) {}

  unsigned take(int width) {
    for (; count_ < width; count_ += 8, --left_) {
      if (left_ == 0) left_ = blocks_[at_++];
      if (left_ == 0) failCutShort("GIF");
      bits_ |= blocks_[at_++] << count_;
    }
    const unsigned code = bits_ & ((1 << width) - 1);
    bits_ >>= width;
    count_ -= width;
    return code;
  }

 private:
  FileBytes blocks_;
  uint64_t at_ = 0;
  int left_ = 0;  // in this block
  uint32_t bits_ = 0;
  int count_ = 0;
};

// Undoes LZW, in which each new string is an earlier one and the index after it, so a piece of the output.
std::vector<uint8_t> readIndices(const Frame& frame) {
  constexpr int kWidestCode = 12;
  if (frame.indexBits < 1 || frame.indexBits > 8) failDamaged("GIF", "bad code size");
  const unsigned clear = 1 << frame.indexBits;
  const unsigned firstString = clear + 2;
  std::vector<uint8_t> indices(static_cast<size_t>(frame.area.width) * frame.area.height);
  std::vector<Bytes> strings;
  CodeReader codes(frame.blocks);
  int width = frame.indexBits + 1;
  for (std::span<uint8_t> rest = indices; !rest.empty();) {
    const unsigned code = codes.take(width);
    if (code == clear) {
      strings.clear();
      width = frame.indexBits + 1;
      continue;
    }
    if (code == clear + 1) failCutShort("GIF");
    size_t length = 1;
    if (code < clear) {
      rest[0] = code;
    } else {
      if (code - firstString >= strings.size()) failDamaged("GIF", "bad code");
      const Bytes string = strings[code - firstString];
      length = std::min(string.size(), rest.size());
      for (size_t i = 0; i < length; ++i) rest[i] = string[i];  // the newest string ends in rest[0]
    }
    if (firstString + strings.size() < 1 << kWidestCode) strings.emplace_back(rest.data(), length + 1);
    if (firstString + strings.size() > 1U << width) ++width;
    rest = rest.subspan(length);
  }
  return indices;
}

}  // namespace

ImageHeader readGifHeader(FileBytes file) {
  if (file.size() < kHeaderBytes) failCutShort("GIF");
  const Size size = checkedImageSize(file.little(6, 2), file.little(8, 2));
  const Rect area = firstFrame(file).area;
  checkedImageSize(area.width, area.height);
  if (area.x + area.width > size.width || area.y + area.height > size.height)
    failDamaged("GIF", "a frame lies outside the picture");
  return {"gif", size};
}

void decodeGif(FileBytes file, Image& out) {
  const Size size = readGifHeader(file).size;
  const Frame frame = firstFrame(file);
  if (frame.palette.size() == 0) failDamaged("GIF", "it has no palette");
  const std::vector<uint8_t> indices = readIndices(frame);
  const std::span<uint8_t> pixels = out.reset(size, 3);
  Palette(paletteAt(file, kHeaderBytes, file[10])).fill(pixels, file[11]);

  const Palette palette(frame.palette);
  const uint8_t* index = indices.data();
  const auto paintRows = [&, area = frame.area, transparent = frame.transparent](int first, int step) {
    for (int y = first; y < area.height; y += step) {
      uint8_t* rgb = &pixels[(static_cast<size_t>(area.y + y) * size.width + area.x) * 3];
      for (int x = 0; x < area.width; ++x) {
        if (index[x] != transparent) palette.paint(rgb + 3 * x, index[x]);
      }
      index += area.width;
    }
  };
  if (!frame.interlaced) return paintRows(0, 1);
  paintRows(0, 8);
  for (int step = 8; step > 1; step /= 2) paintRows(step / 2, step);
}

}  // namespace saccade
