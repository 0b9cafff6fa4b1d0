#include "image/codec/webp.h"

#include "image/codec/failure.h"
#include "image/codec/formats.h"

namespace saccade {
namespace {

// The payload of the first chunk with this tag, among those that follow each other in `chunks`; empty if
// none.
FileBytes findChunk(FileBytes chunks, std::string_view tag) {
  for (uint64_t at = 0; at < chunks.size();) {
    const uint64_t length = chunks.little(at + 4, 4);
    if (chunks.has(at, tag)) return chunks.slice(at + 8, length);
    at += 8 + length + length % 2;
  }
  return chunks.slice(0, 0);
}

FileBytes chunksOf(FileBytes file) { return file.slice(8, file.little(4, 4)).from(4); }

Size sizeAt(FileBytes chunk, uint64_t offset) {
  return checkedImageSize(chunk.little(offset, 3) + 1, chunk.little(offset + 3, 3) + 1);
}

struct CodedPicture {
  std::string_view tag;
  Bytes bytes;
  Size size;
  Bytes alpha;  // of a lossy picture; a lossless one has it in its own coding
};

CodedPicture findPicture(FileBytes chunks) {
  if (const FileBytes lossless = findChunk(chunks, "VP8L"); lossless.size() > 0) {
    const uint32_t bits = lossless.little(1, 4);
    return {"VP8L", lossless.bytes(), checkedImageSize((bits & 0x3fff) + 1, (bits >> 14 & 0x3fff) + 1)};
  }
  const FileBytes lossy = findChunk(chunks, "VP8 ");
  if (lossy.size() == 0) failDamaged("WebP", "it holds no picture");
  return {"VP8 ", lossy.bytes(), checkedImageSize(lossy.little(6, 2) & 0x3fff, lossy.little(8, 2) & 0x3fff),
          findChunk(chunks, "ALPH").bytes()};
}

void append(std::vector<uint8_t>& out, Bytes bytes) { out.insert(out.end(), bytes.begin(), bytes.end()); }

// Appends a chunk, whose payload `appendPayload` appends.
void appendChunk(std::vector<uint8_t>& out, std::string_view tag, auto appendPayload) {
  out.insert(out.end(), tag.begin(), tag.end());
  const size_t start = out.size() + 4;
  out.resize(start);
  appendPayload();
  const size_t length = out.size() - start;
  for (int i = 0; i < 4; ++i) out[start - 4 + i] = length >> 8 * i;
  out.resize(out.size() + length % 2);
}

}  // namespace

ImageHeader readWebpHeader(FileBytes file) {
  if (uint64_t{file.little(4, 4)} + 8 > file.size()) failCutShort("WebP");
  const FileBytes chunks = chunksOf(file);
  if (!chunks.has(0, "VP8X")) return {"webp", findPicture(chunks).size, 1, "a WebP"};
  return {"webp", sizeAt(findChunk(chunks, "VP8X"), 4), exifOrientation(findChunk(chunks, "EXIF")), "a WebP"};
}

std::vector<uint8_t> bareWebp(Bytes file) {
  constexpr uint64_t kFrameHeaderBytes = 16;
  const Size canvas = readWebpHeader(FileBytes(file)).size;
  const FileBytes chunks = chunksOf(FileBytes(file));
  const FileBytes frame = findChunk(chunks, "ANMF");
  const bool animated = frame.size() > 0;
  const CodedPicture picture = findPicture(animated ? frame.from(kFrameHeaderBytes) : chunks);
  if (picture.size != (animated ? sizeAt(frame, 6) : canvas)) failDamaged("WebP", "its sizes disagree");

  std::vector<uint8_t> bare;
  const auto appendPicture = [&] {
    if (!picture.alpha.empty()) appendChunk(bare, "ALPH", [&] { append(bare, picture.alpha); });
    appendChunk(bare, picture.tag, [&] { append(bare, picture.bytes); });
  };
  appendChunk(bare, "RIFF", [&] {
    append(bare, {{'W', 'E', 'B', 'P'}});
    // Only an animation can put a frame on a larger canvas.
    const bool isInset = picture.size != canvas;
    if (isInset || !picture.alpha.empty()) {
      appendChunk(bare, "VP8X", [&] {
        constexpr uint8_t kWithAlpha = 0x10;
        constexpr uint8_t kAnimatedWithAlpha = 0x12;
        append(bare, {{isInset ? kAnimatedWithAlpha : kWithAlpha, 0, 0, 0}});
        append(bare, findChunk(chunks, "VP8X").slice(4, 6).bytes());
      });
    }
    if (!isInset) return appendPicture();
    appendChunk(bare, "ANIM", [&] { bare.resize(bare.size() + 6); });
    appendChunk(bare, "ANMF", [&] {
      append(bare, frame.slice(0, kFrameHeaderBytes).bytes());
      appendPicture();
    });
  });
  return bare;
}

}  // namespace saccade
