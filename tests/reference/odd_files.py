"""Writes image files of the kinds that Pillow and OpenCV read, and cannot write."""

import struct
import zlib
from collections.abc import Iterator
from io import BytesIO

import numpy as np
from noise import noise
from PIL import Image

Files = Iterator[tuple[str, bytes]]

WIDTH, HEIGHT = 19, 21


def saved(picture: Image.Image, kind: str, **options: object) -> bytes:
    file = BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def noise_bytes(count: int) -> bytes:
    return noise(count, 1).tobytes()[:count]


def bmp(
    bits: int,
    header: int = 40,
    masks: tuple[int, ...] = (),
    runs: bytes = b"",
    height: int = HEIGHT,
    gap: int = 0,
) -> bytes:
    data = runs or noise_bytes((WIDTH * bits + 31) // 32 * 4 * HEIGHT)
    compression = 3 if masks else {8: 1, 4: 2}[bits] if runs else 0
    if header == 12:
        info = struct.pack("<IHHHH", header, WIDTH, height, 1, bits)
    else:
        info = struct.pack(f"<IiiHHI20x{len(masks)}I", header, WIDTH, height, 1, bits, compression, *masks)
    palette = noise_bytes((3 if header == 12 else 4) << bits) if bits <= 8 else b""
    start = info.ljust(header, b"\0") + palette + bytes(gap)
    return b"BM" + struct.pack("<I4xI", 14 + len(start) + len(data), 14 + len(start)) + start + data


def bmps() -> Files:
    for bits in (1, 4, 8, 16, 24, 32):
        yield f"{bits}-top-down-with-gap.bmp", bmp(bits, height=-HEIGHT, gap=10)
    for bits in (4, 8, 24):
        yield f"{bits}-os2.bmp", bmp(bits, header=12)
    yield "565.bmp", bmp(16, masks=(0xF800, 0x7E0, 0x1F))
    yield "555.bmp", bmp(16, masks=(0x7C00, 0x3E0, 0x1F))
    for header in (56, 108, 124):
        yield f"masks-{header}.bmp", bmp(32, header, masks=(0xFF000000, 0xFF0000, 0xFF00, 0xFF))
    yield "masks-10-bit.bmp", bmp(32, 124, masks=(0x3FF00000, 0xFFC00, 0x3FF, 0xC0000000))
    yield "alpha-masks.bmp", bmp(32, 124, masks=(0xFF0000, 0xFF00, 0xFF, 0xFF000000))
    # A run, literal pixels, a step to the right and a run make a row. The last rows are left out.
    for bits, literal in ((8, b"\0\5\1\2\3\4\5\0"), (4, b"\0\5\x12\x34\x50\0")):
        rows = (
            bytes([6, 11 * y]) + literal + b"\0\2\2\0" + bytes([y % 5 + 1, 0x7C, 0, 0]) for y in range(HEIGHT)
        )
        yield f"{bits}-runs.bmp", bmp(bits, runs=b"".join(rows) + b"\0\1")


def png_chunk(kind: bytes, payload: bytes) -> bytes:
    return struct.pack(">I", len(payload)) + kind + payload + struct.pack(">I", zlib.crc32(kind + payload))


def png(shape: tuple[int, ...], stream: bytes, piece: int = 8192, after: bytes = b"") -> bytes:
    header = png_chunk(b"IHDR", struct.pack(">IIBB3x", shape[1], shape[0], 8, 2))
    pieces = (png_chunk(b"IDAT", stream[at : at + piece]) for at in range(0, len(stream), piece))
    return b"\x89PNG\r\n\x1a\n" + header + b"".join(pieces) + after + png_chunk(b"IEND", b"")


def pngs(exif: bytes) -> Files:
    # Rows that repeat at every short distance and far back, and bytes so rare that they get long codes.
    uneven = np.log2(1 + noise(600, 400).astype(np.uint32) * noise(400, 600).reshape(400, 600, 3)).astype(
        np.uint8
    )
    uneven[::7, ::50] = noise(12, 58)
    for y in range(1, 40):
        uneven[y] = np.resize(noise(y, 1).ravel()[:y], (600, 3))
    uneven[200:218] = uneven[182:200]
    rows = b"".join(bytes([y % 5]) + row.tobytes() for y, row in enumerate(uneven))
    for name, level, strategy in (
        ("stored", 0, 0),
        ("best", 9, 0),
        ("fixed", 6, zlib.Z_FIXED),
        ("rle", 1, zlib.Z_RLE),
    ):
        packer = zlib.compressobj(level, strategy=strategy)
        stream = (
            packer.compress(rows[:999])
            + packer.flush(zlib.Z_SYNC_FLUSH)
            + packer.compress(rows[999:])
            + packer.flush()
        )
        yield f"deflate-{name}.png", png(uneven.shape, stream, piece=7 if name == "best" else 8192)
    yield "too-many-rows.png", png((100, 600), zlib.compress(rows))
    yield "exif-last.png", png(uneven.shape, zlib.compress(rows), after=png_chunk(b"eXIf", exif[6:]))
    yield (
        "bad-checksum.png",
        png(uneven.shape, zlib.compress(rows))[:-16] + bytes(4) + png_chunk(b"IEND", b""),
    )
    yield "bad-too-few-rows.png", png((401, 600), zlib.compress(rows))


def jpeg_segment(marker: int, payload: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(payload) + 2) + payload


def jpegs(picture: Image.Image, exif: bytes) -> Files:
    plain = saved(picture, "JPEG")
    thumbnail = saved(Image.fromarray(noise(200, 200)), "JPEG", quality=95)
    yield "thumbnail.jpg", plain[:2] + jpeg_segment(0xE1, exif + thumbnail) + plain[2:]
    xmp = jpeg_segment(0xE1, b"http://ns.adobe.com/xap/1.0/\0<x/>")
    yield "xmp-before-exif.jpg", plain[:2] + xmp + jpeg_segment(0xE1, exif) + plain[2:]
    video = b"\0\0\0\x10ftypmp42" + noise_bytes(5000)
    yield "motion-photo.jpg", plain + video
    yield "motion-photo-progressive.jpg", saved(picture, "JPEG", progressive=True) + thumbnail + video

    # Three grey files with the same tables make one whose planes each have a scan.
    greys = [saved(band, "JPEG") for band in picture.split()]
    frame, scan = greys[0].index(b"\xff\xc0"), greys[0].index(b"\xff\xda")
    planes = greys[0][frame + 4 : frame + 9] + b"\3" + b"".join(bytes([i, 0x11, 0]) for i in (1, 2, 3))
    scans = b"".join(
        grey[scan : scan + 5] + bytes([i]) + grey[scan + 6 : -2] for i, grey in enumerate(greys, 1)
    )
    yield (
        "scan-per-plane.jpg",
        greys[0][:frame] + jpeg_segment(0xC0, planes) + greys[0][frame + 13 : scan] + scans + b"\xff\xd9",
    )
    yield "grey-sampled-2x2.jpg", greys[0][: frame + 11] + b"\x22" + greys[0][frame + 12 :]


def frames_on_larger_canvases(picture: Image.Image) -> Files:
    gif = bytearray(saved(picture.quantize(16), "GIF", background=5))
    gif[6:10] = struct.pack("<HH", 30, 28)
    frame = 13 + 3 * 16
    gif[frame + 1 : frame + 5] = struct.pack("<HH", 4, 2)
    yield "inset.gif", bytes(gif)

    webp = bytearray(
        saved(picture, "WEBP", lossless=True, save_all=True, append_images=[picture.rotate(180)])
    )
    webp[24], webp[27], webp[webp.index(b"ANMF") + 8] = 29, 27, 2
    yield "inset.webp", bytes(webp)


def odd_files(exif: bytes) -> Files:
    picture = Image.fromarray(noise(WIDTH, HEIGHT))
    yield from bmps()
    yield from pngs(exif)
    yield from jpegs(picture, exif)
    yield from frames_on_larger_canvases(picture)
