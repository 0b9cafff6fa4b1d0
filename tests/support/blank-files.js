// Image files of one colour and any size, which take no time to make. For Node.
import { constants, crc32, deflateRawSync } from "node:zlib";

const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part, "latin1")));
const little = (length, ...values) =>
  values.flatMap((value) => Array.from({ length }, (_, index) => Math.floor(value / 256 ** index) & 255));
const big = (length, ...values) => values.flatMap((value) => little(length, value).reverse());

/** `rowBytes` of zeros are packed, whatever the size. */
export function png(width, height, { depth = 8, rowBytes = height * (1 + (width * depth) / 2) } = {}) {
  const chunk = (type, payload) =>
    bytes(big(4, payload.length), type, payload, big(4, crc32(bytes(type, payload))));
  const part = 2 ** 22;
  const whole = deflateRawSync(Buffer.alloc(part), { finishFlush: constants.Z_FULL_FLUSH });
  const parts = [
    ...Array(Math.floor(rowBytes / part)).fill(whole),
    deflateRawSync(Buffer.alloc(rowBytes % part)),
  ];
  return bytes(
    "\x89PNG\r\n\x1a\n",
    chunk("IHDR", [...big(4, width, height), depth, 6, 0, 0, 0]),
    chunk("IDAT", bytes([0x78, 1], ...parts, big(2, rowBytes % 65521, 1))),
    chunk("IEND", []),
  );
}

/** Progressive, with no subsampling. Each of the `refinements` is a scan that passes over every block of a plane. */
export function jpeg(width, height, { planes = 1, refinements = 0, hasData = true } = {}) {
  const segment = (marker, ...payload) => bytes([0xff, marker], big(2, payload.length + 2), payload);
  const onlyCode = (table, symbol) => segment(0xc4, table, 1, ...Array(15).fill(0), symbol);
  const ids = Array.from({ length: planes }, (_, index) => index + 1);
  const blocks = hasData ? Math.ceil(width / 8) * Math.ceil(height / 8) : 0;
  const refinement = bytes(
    segment(0xda, 1, 1, 0, 1, 63, 0x10),
    Buffer.alloc(2 * Math.ceil(blocks / 2 ** 14)),
  );
  return bytes(
    [0xff, 0xd8],
    segment(0xdb, 0, ...Array(64).fill(1)),
    segment(0xc2, 8, ...big(2, height, width), planes, ...ids.flatMap((id) => [id, 0x11, 0])),
    onlyCode(0, 0), // no change of brightness
    onlyCode(0x10, 0xe0), // 2^14 blocks with nothing new
    segment(0xda, planes, ...ids.flatMap((id) => [id, 0]), 0, 0, 0),
    Buffer.alloc(Math.ceil((blocks * planes) / 8)),
    ...Array(refinements).fill(refinement),
    [0xff, 0xd9],
  );
}

/** Each frame is one pixel. */
export function gif(width, height, frames = 1) {
  const frame = bytes(",", little(2, 0, 0, 1, 1), [0, 2, 2, 0x44, 1, 0]);
  const all = Buffer.alloc(frames * frame.length, frame);
  return bytes("GIF89a", little(2, width, height), [0x80, 0, 0], Buffer.alloc(6), all, ";");
}

/** Run-length coded, and ended at once. */
export function bmp(width, height) {
  return bytes(
    "BM",
    little(4, 0, 0, 58, 40, width, height),
    little(2, 1, 8),
    little(4, 1, 0, 0, 0, 1, 0, 0),
    [0, 1],
  );
}

// The rest are headers alone.

export function webpHeader(width, height, canvas) {
  const extension = canvas ? bytes("VP8X", little(4, 10, 0), little(3, canvas - 1, canvas - 1)) : [];
  const chunks = bytes(
    "WEBP",
    extension,
    "VP8L",
    little(4, 6),
    "/",
    little(5, width - 1 + (height - 1) * 2 ** 14),
  );
  return bytes("RIFF", little(4, chunks.length), chunks);
}

export function heifHeader(width, height, brand) {
  const box = (type, ...parts) => bytes(big(4, 8 + bytes(...parts).length), type, ...parts);
  const properties = box(
    "iprp",
    box("ipco", box("ispe", big(4, 0, 512, 512)), box("ispe", big(4, 0, width, height))),
  );
  return bytes(box("ftyp", brand, big(4, 0)), box("meta", big(4, 0), box("hdlr"), properties));
}

export function tiffHeader(width, height) {
  return bytes(
    "MM\0*",
    big(4, 8),
    big(2, 2, 0x100, 4),
    big(4, 1, width),
    big(2, 0x101, 3),
    big(4, 1),
    big(2, height, 0),
  );
}

export function jpegXlHeader(width, height) {
  const side = (length) => 2 + 4 * (length - 1); // in 18 bits
  return bytes([0xff, 0x0a], little(6, 2 * side(height) + 2 ** 24 * side(width)));
}
