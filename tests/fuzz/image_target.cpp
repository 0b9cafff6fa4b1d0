// An image file's bytes: the headers, EXIF, and the decoders.
#include "image/codec/webp.h"
#include "image/image.h"
#include "support/sample_images.h"
#include "targets.h"

namespace saccade::fuzz {
namespace {

void runImage(Bytes bytes) {
  const ImageHeader header = readImageHeader(bytes);
  check(header.orientation >= 1 && header.orientation <= 8, "the orientation is one of EXIF's");
  if (std::string_view(header.format) == "webp") {
    check(bareWebp(bytes).size() <= bytes.size() + 64, "a frame is no larger than its file");
    return;
  }
  constexpr int64_t kMostPixels = 1 << 16;
  if (int64_t{header.size.width} * header.size.height > kMostPixels) return;
  Image image;
  image.decode(bytes);
  image.blendOntoWhite();
  const ImageView view = image.view();
  check(view.size == header.size, "the picture has the size that its header declares");
  const volatile uint8_t last = view.row(view.size.height - 1)[view.size.width * view.channels - 1];
  static_cast<void>(last);
}

std::string fromHex(std::string_view hex) {
  std::string bytes;
  for (size_t i = 0; i < hex.size(); i += 2)
    bytes += static_cast<char>(std::stoi(std::string(hex.substr(i, 2)), nullptr, 16));
  return bytes;
}

Seeds imageSeeds() {
  const std::string turned = "49492a0008000000010012010300010000000600000000000000";
  const std::string turnedBigEndian = "4d4d002a00000008000101120003000000010007000000000000";
  const auto withSegment = [](std::string file, const std::string& exif) {
    return file.insert(4, "ffe10022457869660000" + exif);
  };
  Seeds files{withSegment(samples::kBaselineJpeg, turned),
              withSegment(samples::kProgressiveJpeg, turnedBigEndian),
              std::string(samples::kPng).insert(66, "0000001a65584966" + turned + "00000000"),
              samples::kGif,
              samples::kBmp,
              "524946464600000057454250565038580a00000008000000020000010000"
              "5650384c060000002f0240000000455849461a000000" +
                  turned,
              "000000146674797061766966000000006d696631"};
  for (std::string& file : files) file = fromHex(file);
  return files;
}

}  // namespace

const Target kImage{"image", runImage, imageSeeds};

}  // namespace saccade::fuzz
