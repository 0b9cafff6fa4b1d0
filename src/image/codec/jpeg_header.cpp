#include <algorithm>

#include "image/codec/failure.h"
#include "image/codec/formats.h"
#include "image/codec/jpeg_frame.h"
#include "image/codec/jpeg_segments.h"

namespace saccade {
namespace {

using namespace std::string_view_literals;

Size frameSize(FileBytes segment) { return checkedImageSize(segment.big(5, 2), segment.big(3, 2)); }

const char* unsupportedKind(uint8_t marker, FileBytes frame) {
  if (frame[2] == 12) return "a 12-bit JPEG";
  if (marker >= JpegSegments::kArithmeticFrame) return "an arithmetic-coded JPEG";
  return marker > JpegSegments::kProgressiveFrame ? "a lossless or hierarchical JPEG" : nullptr;
}

int dividedUp(int length, int step) { return (length + step - 1) / step; }

}  // namespace

JpegFrame::JpegFrame(FileBytes segment) : size(frameSize(segment)), planes(segment[7]) {
  const size_t count = planes.size();
  if (segment[2] != 8 || count == 0 || count == 2 || count > 4 || segment.size() != 8 + 3 * count)
    failDamaged("JPEG", "bad frame header");
  Size most;
  for (size_t i = 0; i < count; ++i) {
    const FileBytes fields = segment.from(8 + 3 * i);
    // A lone plane has no other to take turns with, whatever it says.
    planes[i] = {fields[0], fields[2], count == 1 ? Size{1, 1} : Size{fields[1] / 16, fields[1] % 16}};
    most = {std::max(most.width, planes[i].unit.width), std::max(most.height, planes[i].unit.height)};
  }
  const auto stepOf = [](int blocks, int mostBlocks) {
    if (blocks == 0 || blocks > 4 || mostBlocks % blocks != 0) failDamaged("JPEG", "bad sampling");
    return mostBlocks / blocks;
  };
  for (JpegPlane& plane : planes) {
    if (plane.quantizer > 3) failDamaged("JPEG", "bad frame header");
    plane.step = {stepOf(plane.unit.width, most.width), stepOf(plane.unit.height, most.height)};
    plane.size = {dividedUp(size.width, plane.step.width), dividedUp(size.height, plane.step.height)};
  }
  unitHeight = 8 * most.height;
  units = {dividedUp(size.width, 8 * most.width), dividedUp(size.height, unitHeight)};
  for (JpegPlane& plane : planes)
    plane.blocks = {units.width * plane.unit.width, units.height * plane.unit.height};
}

ImageHeader readJpegHeader(FileBytes file) {
  ImageHeader header{"jpeg"};
  uint8_t frame = 0;
  bool hasExif = false;
  bool hasScan = false;
  JpegSegments segments(file);
  while (segments.next()) {
    const FileBytes segment = segments.segment();
    if (segments.isFrame() && frame == 0) {
      frame = segments.marker();
      header.size = frameSize(segment);
      header.unsupported = unsupportedKind(frame, segment);
    }
    if (segments.marker() == JpegSegments::kScan) {
      // Some cameras leave the end marker out. Only our own decoder tells that from a scan that is cut.
      if (frame != JpegSegments::kProgressiveFrame && header.unsupported == nullptr) return header;
      hasScan = true;
    }
    if (segments.marker() == JpegSegments::kExif && !hasExif && !hasScan && segment.has(2, "Exif\0"sv)) {
      hasExif = true;
      header.orientation = exifOrientation(segment.from(2));
    }
  }
  if (!hasScan || segments.marker() != JpegSegments::kEndOfImage) failCutShort("JPEG");
  return header;
}

}  // namespace saccade
