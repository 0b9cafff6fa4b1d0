// The formats that are made of ISO media boxes.
#include <algorithm>
#include <initializer_list>

#include "image/codec/formats.h"

namespace saccade {
namespace {

// Calls `visit` with the payload of each box of this type, among those that follow each other in `boxes`.
void eachBox(FileBytes boxes, std::string_view type, auto visit) {
  while (boxes.size() >= 8) {
    const uint32_t declared = boxes.big(0, 4);
    const uint64_t start = declared == 1 ? 16 : 8;  // 1 says that a 64-bit length follows, and 0 "to the end"
    const uint64_t length = declared == 0 ? boxes.size() : declared == 1 ? boxes.big(12, 4) : declared;
    if (length < start) return;
    if (boxes.has(4, type)) visit(boxes.slice(start, length - start));
    boxes = boxes.from(length);
  }
}

// The payload of the last box at this path of types; empty if there is none.
FileBytes boxAt(FileBytes boxes, std::initializer_list<std::string_view> path) {
  for (const std::string_view type : path) {
    FileBytes found = boxes.slice(0, 0);
    eachBox(boxes, type, [&](FileBytes payload) { found = payload; });
    boxes = found.from(type == "meta" ? 4 : 0);  // its version comes before its boxes
  }
  return boxes;
}

// ISO/IEC 18181-1, D.2.
Size jpegXlSize(FileBytes codestream) {
  uint64_t at = 16;
  const auto take = [&](int count) {
    uint64_t value = 0;
    for (int i = 0; i < count; ++i, ++at)
      value |= static_cast<uint64_t>(codestream[at / 8] >> at % 8 & 1) << i;
    return static_cast<int64_t>(value);
  };
  const bool inEighths = take(1) != 0;
  const auto side = [&] {
    constexpr int kBits[] = {9, 13, 18, 30};
    return inEighths ? 8 * (1 + take(5)) : 1 + take(kBits[take(2)]);
  };
  constexpr int kRatios[][2] = {{1, 1}, {12, 10}, {4, 3}, {3, 2}, {16, 9}, {5, 4}, {2, 1}};
  const int64_t height = side();
  const int64_t ratio = take(3);
  return checkedImageSize(ratio == 0 ? side() : height * kRatios[ratio - 1][0] / kRatios[ratio - 1][1],
                          height);
}

}  // namespace

ImageHeader readHeifHeader(FileBytes file) {
  const FileBytes brands = file.slice(0, std::min(file.big(0, 4), 256U));
  const auto hasBrand = [&](std::string_view brand) {
    for (uint64_t at = 8; at < brands.size(); at += 4) {
      if (brands.has(at, brand)) return true;
    }
    return false;
  };
  const bool isAvif = hasBrand("avif") || hasBrand("avis");
  if (!isAvif && !hasBrand("hei") && !hasBrand("mif1")) return {};

  // Any of its pictures, tiles and tracks may be the one that a decoder picks.
  eachBox(boxAt(file, {"meta", "iprp", "ipco"}), "ispe",
          [](FileBytes extent) { checkedImageSize(extent.big(4, 4), extent.big(8, 4)); });
  eachBox(boxAt(file, {"moov"}), "trak", [](FileBytes track) {
    const FileBytes header = boxAt(track, {"tkhd"});
    const FileBytes size = header.from(header[0] == 0 ? 76 : 88);
    if (size.big(0, 2) != 0) checkedImageSize(size.big(0, 2), size.big(4, 2));
  });
  return {.format = isAvif ? "avif" : "heic", .unsupported = isAvif ? "an AVIF" : "a HEIC"};
}

ImageHeader readJpegXlHeader(FileBytes file) {
  ImageHeader header{.format = "jxl", .unsupported = "a JPEG XL"};
  const auto readSize = [&](FileBytes codestream) {
    if (header.size.width == 0 && codestream.has(0, "\xff\x0a")) header.size = jpegXlSize(codestream);
  };
  readSize(file);
  readSize(boxAt(file, {"jxlc"}));
  eachBox(file, "jxlp", [&](FileBytes part) { readSize(part.from(4)); });
  return header;
}

}  // namespace saccade
