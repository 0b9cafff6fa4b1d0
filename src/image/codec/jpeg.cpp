#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "image/codec/failure.h"
#include "image/codec/formats.h"
#include "image/codec/jpeg_pixels.h"
#include "image/codec/jpeg_segments.h"
#include "image/codec/jpeg_tables.h"

// stb_image reads the tables and each block's coefficients. Its own loops are not used: they accept a scan
// that ends early, trust a table's counts, and hold every plane whole.
#define STBI_ONLY_JPEG
#include "image/codec/stb.h"

namespace saccade {
namespace {

// Encoders write about ten. Each one, however short, costs a pass over the whole picture.
constexpr int kMostScans = 256;
// A coefficient has no more bits than this, and each scan of it gives at least one.
constexpr int kMostScansOfCoefficient = 14;
// Zeros after the coded data. stb_image reads at most four bytes ahead, so an overrun always shows.
constexpr int kPadding = 8;

void check(int succeeded) { checkStb(succeeded != 0, "JPEG"); }

using CoefficientBlock = std::array<int16_t, 64>;

// What the scans so far have given of one plane.
struct Coefficients {
  std::vector<CoefficientBlock> blocks;   // unless one scan holds the whole picture
  std::optional<CoefficientBlock> steps;  // of quantisation, which a later table does not change
  int scanned = 0;                        // each block's coefficients, counted once for every scan
};

class JpegReader {
 public:
  JpegReader(FileBytes file, Image& out) : segments_(file), fileBytes_(file.size()), out_(out) {
    jpeg_.s = &context_;
    jpeg_.app14_color_transform = -1;
  }

  void read() {
    readHuffmanTables(FileBytes(kStandardHuffmanTables));
    int scans = 0;
    while (!streams_ && segments_.next()) {
      const uint8_t marker = segments_.marker();
      feed(segments_.segment().bytes());
      if (segments_.isFrame()) {
        readFrame();
      } else if (marker == JpegSegments::kHuffmanTables) {
        readHuffmanTables(segments_.segment());
      } else if (marker == JpegSegments::kScan) {
        if (++scans > kMostScans) failDamaged("JPEG", "too many scans");
        readScanHeader();
        if (scans == 1) startPicture();
        readScan();
      } else if (marker == JpegSegments::kQuantizationTables || marker == JpegSegments::kRestartInterval ||
                 marker == JpegSegments::kJfif || marker == JpegSegments::kAdobe) {
        check(stbi__process_marker(&jpeg_, marker));
      }
    }
    if (scans == 0) failCutShort("JPEG");
    if (!streams_) transformHeldBlocks();
  }

 private:
  void feed(Bytes bytes) { stbi__start_mem(&context_, bytes.data(), static_cast<int>(bytes.size())); }

  void readFrame() {
    if (context_.img_n != 0) failDamaged("JPEG", "two frames");
    frame_ = JpegFrame(segments_.segment());
    jpeg_.progressive = segments_.marker() == JpegSegments::kProgressiveFrame ? 1 : 0;
    uint64_t blocks = 0;
    for (const JpegPlane& plane : frame_.planes) {
      jpeg_.img_comp[context_.img_n++].id = plane.id;
      blocks += (plane.size.width / 8) * (plane.size.height / 8);
    }
    // Each block takes at least a bit, so a small file cannot make us set memory aside for a large picture.
    if (blocks / 8 > fileBytes_) failCutShort("JPEG");
  }

  void readHuffmanTables(FileBytes segment) {
    for (uint64_t table = 2; table < segment.size();) {
      int codes = 0;
      for (int length = 1; length <= 16; ++length) codes += segment[table + length];
      if (codes > 256) failDamaged("JPEG", "bad Huffman table");
      table += 17 + codes;
    }
    feed(segment.bytes());
    check(stbi__process_marker(&jpeg_, JpegSegments::kHuffmanTables));
  }

  void readScanHeader() {
    check(stbi__process_scan_header(&jpeg_));
    const bool readsDc = jpeg_.spec_start == 0 && jpeg_.succ_high == 0;
    const auto isDefined = [](const stbi__huffman& table) { return table.maxcode[17] != 0; };
    for (const int index : planesOfScan()) {
      const auto& tables = jpeg_.img_comp[index];
      const uint16_t* steps = jpeg_.dequant[frame_.planes[index].quantizer];
      if (static_cast<int16_t>(steps[0]) <= 0 || (readsDc && !isDefined(jpeg_.huff_dc[tables.hd])) ||
          (jpeg_.spec_end > 0 && !isDefined(jpeg_.huff_ac[tables.ha]))) {
        failDamaged("JPEG", "a table is missing");
      }
      if (std::ranges::count(planesOfScan(), index) > 1) failDamaged("JPEG", "a scan names a plane twice");
      Coefficients& held = held_[index];
      if (readsDc && !held.steps) std::copy_n(steps, 64, held.steps.emplace().begin());
      held.scanned += jpeg_.spec_end - jpeg_.spec_start + 1;
      if (held.scanned > 64 * kMostScansOfCoefficient) failDamaged("JPEG", "too many scans");
    }
  }

  [[nodiscard]] std::span<const int> planesOfScan() const {
    return std::span(jpeg_.order).first(jpeg_.scan_n);
  }

  void startPicture() {
    const std::vector<JpegPlane>& planes = frame_.planes;
    const int adobe = jpeg_.app14_color_transform;
    const bool namedRgb =
        planes.size() == 3 && planes[0].id == 'R' && planes[1].id == 'G' && planes[2].id == 'B';
    const bool isRgb = jpeg_.jfif == 0 && (adobe < 0 ? namedRgb : adobe == 0);
    pixels_.emplace(frame_, planes.size() == 3 ? !isRgb : planes.size() == 4 && adobe > 0, out_);
    streams_ = jpeg_.progressive == 0 && planesOfScan().size() == planes.size();
    for (size_t i = 0; i < planes.size() && !streams_; ++i)
      held_[i].blocks.resize(static_cast<size_t>(planes[i].blocks.width) * planes[i].blocks.height);
  }

  void readScan() {
    const bool interleaved = jpeg_.scan_n > 1;
    const Size samples = frame_.planes[jpeg_.order[0]].size;
    const Size units = interleaved ? frame_.units : Size{(samples.width + 7) / 8, (samples.height + 7) / 8};
    jpeg_.todo = 0;
    for (int row = 0; row < units.height; ++row) {
      for (int column = 0; column < units.width; ++column, --jpeg_.todo) {
        if (jpeg_.todo == 0) startInterval();
        for (const int index : planesOfScan()) {
          const auto [across, down] = interleaved ? frame_.planes[index].unit : Size{1, 1};
          for (int y = 0; y < down; ++y) {
            for (int x = 0; x < across; ++x) readBlock(index, column * across + x, row * down + y);
          }
        }
      }
      if (streams_) pixels_->finishUnitRow();
    }
  }

  void startInterval() {
    const Bytes data = segments_.nextCodedData();
    coded_.reserve(data.size() + kPadding);
    coded_.assign(data.begin(), data.end());
    coded_.resize(data.size() + kPadding);
    feed(coded_);
    stbi__jpeg_reset(&jpeg_);
  }

  CoefficientBlock& heldBlock(int index, int x, int y) {
    return held_[index].blocks[y * frame_.planes[index].blocks.width + x];
  }

  void readBlock(int index, int x, int y) {
    auto& state = jpeg_.img_comp[index];
    stbi__huffman* dc = &jpeg_.huff_dc[state.hd];
    stbi__huffman* ac = &jpeg_.huff_ac[state.ha];
    int16_t* block = (streams_ ? block_ : heldBlock(index, x, y)).data();
    int succeeded = 0;
    if (jpeg_.progressive == 0) {
      succeeded = stbi__jpeg_decode_block(&jpeg_, block, dc, ac, jpeg_.fast_ac[state.ha], index,
                                          jpeg_.dequant[frame_.planes[index].quantizer]);
    } else if (jpeg_.spec_start == 0) {
      succeeded = stbi__jpeg_decode_block_prog_dc(&jpeg_, block, dc, index);
    } else {
      succeeded = stbi__jpeg_decode_block_prog_ac(&jpeg_, block, ac, jpeg_.fast_ac[state.ha]);
    }
    const ptrdiff_t paddingRead = context_.img_buffer - (context_.img_buffer_end - kPadding);
    if (paddingRead > jpeg_.code_bits / 8) failCutShort("JPEG");
    if (succeeded == 0 || std::abs(state.dc_pred) > INT16_MAX) check(0);
    if (streams_) pixels_->plane(index).putBlock(x, y, block);
  }

  void transformHeldBlocks() {
    for (int row = 0; row < frame_.units.height; ++row) {
      for (int index = 0; index < context_.img_n; ++index) {
        const JpegPlane& plane = frame_.planes[index];
        if (!held_[index].steps) failCutShort("JPEG");
        const CoefficientBlock steps = *held_[index].steps;
        for (int y = row * plane.unit.height; y < (row + 1) * plane.unit.height; ++y) {
          for (int x = 0; x < plane.blocks.width; ++x) {
            CoefficientBlock block = heldBlock(index, x, y);
            // stb_image dequantises the blocks of a sequential scan itself.
            if (jpeg_.progressive != 0)
              std::ranges::transform(block, steps, block.begin(), std::multiplies());
            pixels_->plane(index).putBlock(x, y, block.data());
          }
        }
      }
      pixels_->finishUnitRow();
    }
  }

  JpegSegments segments_;
  uint64_t fileBytes_;
  Image& out_;
  stbi__context context_{};
  stbi__jpeg jpeg_{};
  JpegFrame frame_;
  std::vector<uint8_t> coded_;
  std::optional<JpegPixels> pixels_;
  bool streams_ = false;  // whether one scan holds the whole picture, so that no block has to wait
  CoefficientBlock block_{};
  std::array<Coefficients, 4> held_;
};

}  // namespace

void decodeJpeg(FileBytes file, Image& out) { std::make_unique<JpegReader>(file, out)->read(); }

}  // namespace saccade
