#pragma once

#include "image/codec/file_bytes.h"
#include "image/image.h"

// A header's size is as stored, and is checked against the limits. A decoder takes a file whose header has
// been read and names nothing unsupported, and gives its pixels as they are stored.
namespace saccade {

ImageHeader readJpegHeader(FileBytes file);
void decodeJpeg(FileBytes file, Image& out);

ImageHeader readPngHeader(FileBytes file);
void decodePng(FileBytes file, Image& out);

ImageHeader readGifHeader(FileBytes file);
void decodeGif(FileBytes file, Image& out);

ImageHeader readBmpHeader(FileBytes file);
void decodeBmp(FileBytes file, Image& out);

// These are left to the host's decoders, which must not be handed a picture that is past the limits.
ImageHeader readWebpHeader(FileBytes file);
ImageHeader readTiffHeader(FileBytes file);
ImageHeader readHeifHeader(FileBytes file);  // AVIF and HEIC; no format for other ISO media files
ImageHeader readJpegXlHeader(FileBytes file);

// `block` is an EXIF block. One that is damaged leaves the picture as it is stored.
int exifOrientation(FileBytes block);

}  // namespace saccade
