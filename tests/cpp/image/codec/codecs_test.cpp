#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "base/error.h"
#include "image/codec/webp.h"
#include "image/image.h"
#include "support/sample_images.h"

namespace saccade {
namespace {

using namespace std::string_literals;

std::string fromHex(std::string_view hex) {
  std::string bytes;
  for (size_t i = 0; i < hex.size(); i += 2)
    bytes += static_cast<char>(std::stoi(std::string(hex.substr(i, 2)), nullptr, 16));
  return bytes;
}

// The copy ends where the file does, so that ASan sees overreads.
Image decode(const std::string& file) {
  Image image;
  image.decode(std::vector<uint8_t>(file.begin(), file.end()));
  return image;
}

std::string outcome(const std::string& file) {
  try {
    decode(file);
    return "decoded";
  } catch (const Error& error) {
    EXPECT_EQ(error.kind, ErrorKind::ImageLoad);
    return error.code;
  }
}

std::string rgbOf(const Image& image) {
  const ImageView view = image.view();
  std::string bytes;
  for (int y = 0; y < view.size.height; ++y) {
    for (int x = 0; x < view.size.width; ++x)
      bytes.append(reinterpret_cast<const char*>(view.row(y)) + x * view.channels, 3);
  }
  return bytes;
}

std::string withOrientation(std::string jpeg, char orientation, bool littleEndian) {
  const std::string tiff = littleEndian
                               ? "II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0"s + orientation + "\0\0\0"s
                               : "MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s + orientation + "\0\0"s;
  return jpeg.insert(2, "\xff\xe1\0\x1e"s + "Exif\0\0"s + tiff);
}

const std::string kJpeg = fromHex(samples::kBaselineJpeg);
const std::string kProgressive = fromHex(samples::kProgressiveJpeg);
const std::string kPng = fromHex(samples::kPng);
const std::string kGif = fromHex(samples::kGif);
const std::string kBmp = fromHex(samples::kBmp);
const std::string kPackedPng = fromHex(samples::kPackedPng);
const std::string kRunLengthBmp = fromHex(samples::kRunLengthBmp);

TEST(Codecs, LosslessFormatsGiveTheirPixels) {
  for (const std::string& file : {kPng, kGif, kBmp})
    EXPECT_EQ(rgbOf(decode(file)), fromHex(samples::kLosslessPixels));
}

TEST(Codecs, ADamagedPngNeverGivesOtherPixels) {
  std::string expected;
  for (int y = 0; y < 6; ++y) {
    for (int x = 0; x < 36; ++x) expected += static_cast<char>(x * x * y / 7 % 5 * 60);
  }
  ASSERT_EQ(rgbOf(decode(kPackedPng)), expected);
  for (size_t at = 8; at < kPackedPng.find("IEND"); ++at) {
    for (const int bit : {1, 8, 64}) {
      std::string damaged = kPackedPng;
      damaged[at] ^= bit;
      ASSERT_TRUE(outcome(damaged) != "decoded" || rgbOf(decode(damaged)) == expected) << at << " " << bit;
    }
  }
}

TEST(Codecs, RunsThatStepOverPixelsLeaveTheFirstColour) {
  EXPECT_EQ(rgbOf(decode(kRunLengthBmp)), fromHex("040506010203040506010203"
                                                  "040506040506010203010203"));
}

TEST(Codecs, AGifWhoseCodesEndBeforeItsPixelsShowsItsBackgroundThere) {
  std::string taller = kGif;
  taller[8] = taller[kGif.find(",\0\0"s) + 7] = 3;
  const std::string background = kGif.substr(13 + 3 * kGif[11], 3);
  EXPECT_EQ(rgbOf(decode(taller)), fromHex(samples::kLosslessPixels) + background + background + background);
}

TEST(Codecs, JpegGivesLibjpegsPixels) {
  for (const std::string& file : {kJpeg, kProgressive})
    EXPECT_EQ(rgbOf(decode(file)), fromHex(samples::kJpegPixels));
}

TEST(Codecs, JpegNeedsNoEndMarkerAndMayHaveBytesAfterIt) {
  EXPECT_EQ(rgbOf(decode(kJpeg + "\xff\xd8 trailer")), rgbOf(decode(kJpeg)));
  EXPECT_EQ(rgbOf(decode(kJpeg.substr(0, kJpeg.size() - 2))), rgbOf(decode(kJpeg)));
}

TEST(Codecs, MotionJpegFramesUseTheStandardTables) {
  ASSERT_EQ(kJpeg.find("\xff\xc4"), std::string::npos);
  std::string otherTable = kJpeg;
  otherTable[kJpeg.find("\xff\xda") + 6] = 0x22;
  EXPECT_EQ(outcome(otherTable), "image-corrupt");
}

TEST(Codecs, TurnsEachOrientationUpright) {
  const Image stored = decode(kJpeg);
  const int width = stored.view().size.width;
  const int height = stored.view().size.height;
  for (char orientation = 1; orientation <= 8; ++orientation) {
    const Image upright = decode(withOrientation(kJpeg, orientation, orientation % 2 == 0));
    const ImageView view = upright.view();
    ASSERT_EQ(view.size, (orientation < 5 ? Size{width, height} : Size{height, width}));
    for (int i = 0; i < width * height; ++i) {
      const int x = i % view.size.width;
      const int y = i / view.size.width;
      const int right = width - 1;
      const int bottom = height - 1;
      const std::pair<int, int> sources[] = {
          {x, y}, {right - x, y},  {right - x, bottom - y}, {x, bottom - y},
          {y, x}, {y, bottom - x}, {right - y, bottom - x}, {right - y, x}};
      const auto [fromX, fromY] = sources[orientation - 1];
      ASSERT_EQ(view.row(y)[x * view.channels], *stored.view().crop({fromX, fromY, 1, 1}).pixels)
          << +orientation;
    }
  }
  EXPECT_EQ(rgbOf(decode(withOrientation(kJpeg, 9, true))), rgbOf(stored));
}

TEST(Codecs, RefusesEveryCut) {
  // What follows the pixels: an end marker, a checksum, a trailer, a row's padding.
  const std::pair<std::string, size_t> files[] = {{kJpeg, 2}, {kProgressive, 0}, {kPng, 4},
                                                  {kGif, 1},  {kBmp, 3},         {kRunLengthBmp, 0}};
  for (const auto& [file, spare] : files) {
    for (size_t length = 4; length < file.size() - spare; ++length) {
      ASSERT_EQ(outcome(file.substr(0, length)), "image-truncated") << file.size() << " cut to " << length;
    }
  }
}

TEST(Codecs, RefusesAScanThatEndsEarlyEvenWithAnEndMarker) {
  for (size_t length = kJpeg.find("\xff\xda"); length < kJpeg.size() - 2; ++length) {
    ASSERT_NE(outcome(kJpeg.substr(0, length) + "\xff\xd9"), "decoded") << length;
  }
}

TEST(Codecs, RefusesHugeSizesFromTheHeader) {
  const std::string huge = "\x7f\xff\x7f\xff\x7f\xff\x7f\x7f";
  EXPECT_EQ(outcome(std::string(kJpeg).replace(kJpeg.find("\xff\xc0") + 5, 4, huge, 0, 4)),
            "image-too-large");
  EXPECT_EQ(outcome(std::string(kPng).replace(16, 8, huge)), "image-too-large");
  EXPECT_EQ(outcome(std::string(kGif).replace(6, 4, huge, 0, 4)), "image-too-large");
  EXPECT_EQ(outcome(std::string(kBmp).replace(18, 8, 8, 0x7f)), "image-too-large");
  EXPECT_EQ(outcome("RIFF\x16\0\0\0WEBPVP8X\x0a\0\0\0\0\0\0\0"s + huge), "image-too-large");
  EXPECT_NO_THROW(checkedImageSize(12'000, 9'000));
}

TEST(Codecs, NamesWhatItCannotRead) {
  EXPECT_EQ(outcome(""), "image-empty");
  EXPECT_EQ(outcome("\xef\xbb\xbf\n<!doctype html><svg>"), "image-is-html");
  EXPECT_EQ(outcome("<svg xmlns="), "image-unrecognized");
  EXPECT_EQ(outcome("BMW owners' club"), "image-unrecognized");

  const size_t frame = kJpeg.find("\xff\xc0");
  const std::pair<std::string, const char*> files[] = {
      {"\0\0\0\x14"s + "ftypmif1\0\0\0\0avif"s, "AVIF"},
      {"\0\0\0\x10"s + "ftypheic\0\0\0\0"s, "HEIC"},
      {"II*\0"s, "TIFF"},
      {"RIFF\x11\0\0\0WEBPVP8L\x05\0\0\0/\0\0\0\0"s, "WebP"},
      {std::string(kJpeg).replace(frame + 1, 1, "\xc9"), "arithmetic"},
      {std::string(kJpeg).replace(frame + 4, 1, "\x0c"), "12-bit"},
  };
  for (const auto& [file, name] : files) {
    try {
      decode(file);
      ADD_FAILURE() << name;
    } catch (const Error& error) {
      EXPECT_STREQ(error.code, "image-format-unsupported");
      EXPECT_NE(std::string(error.what()).find(name), std::string::npos);
    }
  }
}

TEST(Codecs, ABareWebpHoldsOnlyTheFirstFramesColoursAndAlpha) {
  const auto chunk = [](const std::string& tag, const std::string& payload) {
    return tag + static_cast<char>(payload.size()) + "\0\0\0"s + payload + std::string(payload.size() % 2, 0);
  };
  const auto bare = [&](const std::string& chunks) {
    const std::string file = chunk("RIFF", "WEBP" + chunks);
    const std::vector<uint8_t> bytes = bareWebp(std::vector<uint8_t>(file.begin(), file.end()));
    return std::string(bytes.begin(), bytes.end());
  };
  const std::string canvas = chunk("VP8X", "\x12\0\0\0\7\0\0\5\0\0"s);
  const std::string picture = chunk("VP8 ", "header\x08\0\x06\0+"s);
  const std::string layers = chunk("ALPH", "abc") + picture;
  const std::string expected = chunk("RIFF", "WEBP" + chunk("VP8X", "\x10\0\0\0\7\0\0\5\0\0"s) + layers);
  EXPECT_EQ(bare(canvas + picture + chunk("EXIF", "II")), chunk("RIFF", "WEBP" + picture));
  EXPECT_EQ(bare(canvas + layers + chunk("EXIF", "II")), expected);
  EXPECT_EQ(bare(canvas + chunk("ANMF", "\0\0\0\0\0\0\7\0\0\5\0\0\0\0\0\0"s + layers)), expected);
  EXPECT_THROW(bare(canvas + chunk("ANMF", "\0\0\0\0\0\0\6\0\0\5\0\0\0\0\0\0"s + layers)), Error);
  EXPECT_THROW(bare(canvas + chunk("VP8 ", "header\xff\x3f\xff\x3f")), Error);
  EXPECT_THROW(bare(canvas), Error);
}

TEST(Codecs, DamagedFilesGiveAnErrorOrAWholePicture) {
  std::mt19937 random(6);
  int refused = 0;
  for (const std::string& file :
       {withOrientation(kJpeg, 6, true), kProgressive, kPng, kGif, kBmp, kPackedPng, kRunLengthBmp}) {
    for (int round = 0; round < 300; ++round) {
      std::vector<uint8_t> damaged(file.begin(), file.end());
      for (int i = 0; i <= round % 3; ++i) damaged[random() % damaged.size()] = random();
      try {
        const Size declared = readImageHeader(damaged).size;
        if (declared.width * declared.height > 10'000) continue;
        Image image;
        image.decode(damaged);
        ASSERT_EQ(image.view().size, declared);
      } catch (const Error&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace saccade
