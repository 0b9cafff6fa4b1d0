// Only the default picture of an animated file is decoded. Of 16 bits, the upper 8 are kept.
#include <png.h>

#include <cstring>
#include <new>
#include <string_view>

#include "image/codec/failure.h"
#include "image/codec/formats.h"

namespace saccade {
namespace {

class PngReader {
 public:
  explicit PngReader(FileBytes file)
      : rest_(file.bytes()),
        png_(
            png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, onError, [](png_structp, const char*) {})),
        info_(png_create_info_struct(png_)) {}
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  void read(Image& out) {
    if (info_ == nullptr) throw std::bad_alloc();
    png_set_read_fn(png_, this, onRead);
    png_read_info(png_, info_);
    png_set_expand(png_);
    png_set_gray_to_rgb(png_);
    png_set_strip_16(png_);
    const int passes = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    const Size size = checkedImageSize(png_get_image_width(png_, info_), png_get_image_height(png_, info_));
    uint8_t* pixels = out.reset(size, png_get_channels(png_, info_)).data();
    try {
      for (int row = 0; row < passes * size.height; ++row)
        png_read_row(png_, pixels + row % size.height * out.view().stride, nullptr);
    } catch (const Surplus&) {
      return;
    }
  }

 private:
  // libpng unpacks whatever follows the last row, only to drop it. In a bomb, that is gigabytes.
  struct Surplus {};
  static constexpr size_t kMostSurplus = 65536;

  [[noreturn]] static void onError(png_structp /*png*/, const char* reason) {
    if (std::string_view(reason).ends_with("memory")) throw std::bad_alloc();
    failDamaged("PNG", reason);
  }

  static void onRead(png_structp png, uint8_t* into, size_t count) {
    auto& self = *static_cast<PngReader*>(png_get_io_ptr(png));
    if (count > self.rest_.size()) failCutShort("PNG");
    std::memcpy(into, self.rest_.data(), count);
    self.rest_ = self.rest_.subspan(count);
    const uint32_t height = png_get_image_height(png, self.info_);
    const bool isComplete = png_get_current_pass_number(png) == PNG_INTERLACE_ADAM7_PASSES ||
                            (height > 0 && png_get_current_row_number(png) == height);
    if (isComplete) self.surplus_ += count;
    if (self.surplus_ > kMostSurplus) throw Surplus();
  }

  Bytes rest_;
  png_structp png_;
  png_infop info_;
  size_t surplus_ = 0;
};

}  // namespace

ImageHeader readPngHeader(FileBytes file) {
  ImageHeader header{"png"};
  for (uint64_t at = 8; at + 8 <= file.size(); at += 12 + uint64_t{file.big(at, 4)}) {
    const FileBytes payload = file.slice(at + 8, file.big(at, 4));
    if (file.has(at + 4, "IEND")) {
      if (header.size.width == 0) failDamaged("PNG", "no header");
      return header;
    }
    if (payload.size() < file.big(at, 4)) break;
    if (file.has(at + 4, "CgBI")) header.unsupported = "an Apple-optimised PNG";
    if (file.has(at + 4, "eXIf")) header.orientation = exifOrientation(payload);
    if (!file.has(at + 4, "IHDR")) continue;
    if (header.size.width != 0) failDamaged("PNG", "two headers");
    header.size = checkedImageSize(payload.big(0, 4), payload.big(4, 4));
  }
  failCutShort("PNG");
}

void decodePng(FileBytes file, Image& out) { PngReader(file).read(out); }

}  // namespace saccade
