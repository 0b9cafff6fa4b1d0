#include <algorithm>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "image/codec/formats.h"

namespace saccade {
namespace {

using namespace std::string_view_literals;

struct Codec {
  ImageHeader (*readHeader)(FileBytes) = nullptr;
  void (*decode)(FileBytes, Image&) = nullptr;
};

Codec codecOf(FileBytes file) {
  if (file.has(0, "\xff\xd8")) return {readJpegHeader, decodeJpeg};
  if (file.has(0, "\x89PNG")) return {readPngHeader, decodePng};
  if (file.has(0, "GIF8")) return {readGifHeader, decodeGif};
  if (file.has(0, "BM") && file.little(14, 4) <= 124) return {readBmpHeader, decodeBmp};
  if (file.has(0, "RIFF") && file.has(8, "WEBP")) return {readWebpHeader};
  if (file.has(4, "ftyp")) return {readHeifHeader};
  if (file.has(0, "II*\0"sv) || file.has(0, "MM\0*"sv)) return {readTiffHeader};
  if (file.has(0, "\xff\x0a") || file.has(4, "JXL ")) return {readJpegXlHeader};
  return {[](FileBytes) { return ImageHeader{}; }};
}

[[noreturn]] void failNoImage(Bytes file) {
  if (file.empty()) fail(ErrorKind::ImageLoad, "image-empty", {"The image file is empty (0 bytes)."});
  const std::string_view start(reinterpret_cast<const char*>(file.data()),
                               std::min<size_t>(file.size(), 1024));
  const size_t first = start.find_first_not_of(" \t\r\n\xef\xbb\xbf");
  if (first != std::string_view::npos && start[first] == '<') {
    if (start.find("<svg") != std::string_view::npos && start.find("html") == std::string_view::npos) {
      fail(ErrorKind::ImageLoad, "image-unrecognized",
           {"This is an SVG drawing. Load it into an img, and pass that."});
    }
    fail(ErrorKind::ImageLoad, "image-is-html",
         {"This is an HTML page, not an image. Check the URL: many servers answer a wrong one with a page."});
  }
  if (start.starts_with("version https://git-lfs")) {
    fail(ErrorKind::ImageLoad, "image-unrecognized",
         {"This is a Git LFS pointer, not the image. Run `git lfs pull`."});
  }
  fail(ErrorKind::ImageLoad, "image-unrecognized",
       {"These bytes are in no known image format. Pass a JPEG, PNG, WebP, GIF or BMP file, or raw pixels as "
        "{ data, width, height }."});
}

}  // namespace

ImageHeader readImageHeader(Bytes file) {
  ImageHeader header = codecOf(FileBytes(file)).readHeader(FileBytes(file));
  if (header.orientation >= 5) std::swap(header.size.width, header.size.height);
  return header;
}

void Image::decode(Bytes file) {
  const ImageHeader header = readImageHeader(file);
  if (*header.format == 0) failNoImage(file);
  if (header.unsupported != nullptr) {
    fail(ErrorKind::ImageLoad, "image-format-unsupported",
         {"This is ", header.unsupported,
          " image, which cannot be decoded here. Convert it to a plain JPEG or PNG."});
  }
  codecOf(FileBytes(file)).decode(FileBytes(file), *this);
  turnUpright(header.orientation);
}

}  // namespace saccade
