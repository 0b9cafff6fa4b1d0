// Transparent pictures, and what should become of them.

/** RGBA pixels, each of which `pixelAt(x, y)` gives. */
export function painted(width, height, pixelAt) {
  const data = new Uint8ClampedArray(width * height * 4);
  for (let index = 0; index < width * height; index++)
    data.set(pixelAt(index % width, Math.floor(index / width)), index * 4);
  return { data, width, height };
}

/** Every level of each colour, at every alpha. */
export const SWATCH = painted(256, 256, (x, y) => [x, 255 - x, (x * 7) % 256, y]);

export const onWhite = ({ data }) =>
  data.map((byte, at) => (at % 4 === 3 ? 255 : 255 - ((255 - byte) * data[at | 3]) / 255));

export const withoutAlpha = ({ data }) => data.map((byte, at) => (at % 4 === 3 ? 255 : byte));

/** Black ink on nothing, which on white is the picture's green channel. */
export const asInk = ({ data, width, height }) => ({
  data: data.map((_, at) => (at % 4 === 3 ? 255 - data[at - 2] : 0)),
  width,
  height,
});

export function largestDifference(bytes, expected) {
  if (bytes.length !== expected.length) return Number.POSITIVE_INFINITY;
  return bytes.reduce((most, byte, at) => Math.max(most, Math.abs(byte - expected[at])), 0);
}

function crc32(bytes) {
  let crc = ~0;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc;
}

/** A PNG file of exactly these pixels, which a canvas cannot make: it multiplies colours by alpha. */
export async function pngOf({ data, width, height }) {
  const word = (value) => [24, 16, 8, 0].map((shift) => (value >>> shift) & 255);
  const chunk = (type, payload) => {
    const body = [...new TextEncoder().encode(type), ...payload];
    return Uint8Array.from([...word(payload.length), ...body, ...word(crc32(body))]);
  };
  const rows = Array.from({ length: height }, (_, y) => [
    "\0",
    data.subarray(y * width * 4, (y + 1) * width * 4),
  ]);
  const packed = new Response(new Blob(rows.flat()).stream().pipeThrough(new CompressionStream("deflate")));
  const parts = [
    Uint8Array.of(0x89),
    "PNG\r\n\x1a\n",
    chunk("IHDR", [...word(width), ...word(height), 8, 6, 0, 0, 0]),
    chunk("IDAT", new Uint8Array(await packed.arrayBuffer())),
    chunk("IEND", []),
  ];
  // Firefox makes no bitmap of a Blob whose signature is in pieces.
  return new Blob([await new Blob(parts).arrayBuffer()], { type: "image/png" });
}
