"""Records what OpenCV decodes from the sample files and from the kinds that they lack, plain and on white."""

import json
import os
import shutil
import sys
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from noise import digest, noise
from odd_files import odd_files
from PIL import Image, ImageCms, ImageOps

ORIENTATION = 0x112


def swapped_profile() -> bytes:
    """sRGB with red and green exchanged, which would show at once if a decoder applied it."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile.replace(b"rXYZ", b"tXYZ").replace(b"gXYZ", b"rXYZ").replace(b"tXYZ", b"gXYZ")


def exif(orientation: int) -> bytes:
    block = Image.Exif()
    block[ORIENTATION] = orientation
    return block.tobytes()


def write_files(folder: Path) -> None:
    samplings = (0x111111, 0x121111, 0x211111, 0x221111, 0x411111)
    for (width, height), sampling, progressive in product([(37, 29), (4, 5), (64, 48)], samplings, (0, 1)):
        options = {
            cv2.IMWRITE_JPEG_SAMPLING_FACTOR: sampling,
            cv2.IMWRITE_JPEG_PROGRESSIVE: progressive,
            cv2.IMWRITE_JPEG_RST_INTERVAL: width % 4,
        }
        name = folder / f"{width}x{height}-{sampling:x}-{progressive}.jpg"
        cv2.imwrite(str(name), noise(width, height), [number for pair in options.items() for number in pair])

    picture = Image.fromarray(noise(19, 21))
    picture.save(folder / "rgb.jpg", keep_rgb=True)
    picture.convert("CMYK").save(folder / "cmyk.jpg")
    for mode in ("1", "L", "P", "RGB", "RGBA"):
        picture.convert(mode).save(folder / f"{mode}.bmp")
    indexed = picture.quantize(16)
    indexed.save(folder / "animated.gif", save_all=True, append_images=[indexed.rotate(180)])
    indexed.save(folder / "transparent.gif", transparency=2, background=5, optimize=False)
    Image.fromarray(noise(300, 200)).quantize(256).save(folder / "long.gif", interlace=False)
    Image.fromarray(noise(300, 200) // 250).quantize(2).save(folder / "two-colours.gif")
    picture.save(folder / "webp-named.jpg", "WEBP", lossless=True)
    picture.save(folder / "two-views.jpg", "MPO", save_all=True, append_images=[picture.resize((40, 40))])
    for kind in ("jpg", "png", "webp"):
        picture.save(folder / f"profile.{kind}", icc_profile=swapped_profile())

    translucent = picture.copy()
    translucent.putalpha(Image.fromarray(noise(19, 21)[::-1, :, 0] // 64 * 85))
    translucent.save(folder / "alpha.png")
    translucent.save(folder / "alpha-lossy.webp", exact=True)
    translucent.save(folder / "alpha-lossless.webp", lossless=True, exact=True)
    # Chromium reads the levels in between as if they were of video's limited range.
    stencil = translucent.copy()
    stencil.putalpha(translucent.getchannel("A").point(lambda level: 255 * (level > 127)))
    stencil.save(folder / "alpha.avif", quality=100, subsampling="4:4:4")
    translucent.convert("LA").save(folder / "alpha-grey.png")
    indexed.save(folder / "alpha-palette.png", transparency=bytes(range(0, 256, 17)))
    picture.save(folder / "alpha-colour-key.png", transparency=picture.getpixel((3, 4)))
    translucent.save(folder / "alpha-turned.png", exif=exif(6))
    translucent.save(folder / "alpha-turned.webp", exif=exif(6), lossless=True, exact=True)
    picture.save(folder / "plain.tiff")
    more = {"save_all": True, "append_images": [picture.rotate(180)]}
    picture.save(folder / "animated.png", **more)
    picture.save(folder / "animated-with-cover.png", default_image=True, **more)
    translucent.save(folder / "animated-alpha.png", **more)
    translucent.save(folder / "animated-alpha.webp", lossless=True, **more)
    translucent.save(folder / "animated-alpha-lossy.webp", **more)
    for orientation in range(1, 9):
        picture.save(folder / f"turned-{orientation}.png", exif=exif(orientation))
        picture.save(folder / f"turned-{orientation}.webp", exif=exif(orientation), lossless=True)
    for name, content in odd_files(exif(6)):
        (folder / name).write_bytes(content)


def alpha_of(path: Path) -> Image.Image | None:
    stored = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    # Pillow cannot read every BMP, and compares a 16-bit PNG's transparent colour in 8 bits.
    if path.suffix in (".bmp", ".jpg") or stored.dtype == np.uint16:
        if stored.shape[2:] != (4,):
            return None
        return Image.fromarray((stored[..., 3] >> 8 * (stored.itemsize - 1)).astype(np.uint8))
    picture = Image.open(path)
    frame = picture.tile[0].extents if path.suffix == ".gif" else None
    alpha = ImageOps.exif_transpose(picture).convert("RGBA").getchannel("A")
    if frame is None:
        return alpha
    # Around a GIF's frame nothing is painted.
    canvas = Image.new("L", alpha.size)
    canvas.paste(alpha.crop(frame), frame)
    return canvas


def on_white(rgba: np.ndarray, alpha: Image.Image | None) -> np.ndarray:
    if alpha is None:
        return rgba
    picture = Image.fromarray(rgba.copy())
    picture.putalpha(alpha)
    return np.array(Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture))


def describe(path: Path, root: Path, folder: Path) -> dict:
    name = path.relative_to(root).as_posix()
    pixels = cv2.imread(str(path))
    if pixels is None:
        return {"name": name}
    rgba = cv2.cvtColor(pixels, cv2.COLOR_BGR2RGBA)
    by_alpha = {"ignore": rgba, "white": on_white(rgba, alpha_of(path))}
    if path.suffix == ".avif":
        for alpha, expected in by_alpha.items():
            (folder / f"{path.name}.{alpha}.rgba").write_bytes(expected.tobytes())
    digests = {alpha: digest(expected) for alpha, expected in by_alpha.items()}
    return {"name": name, "width": rgba.shape[1], "height": rgba.shape[0], "digests": digests}


def main(folder: Path) -> None:
    shutil.rmtree(folder / "files", ignore_errors=True)
    (folder / "files").mkdir()
    write_files(folder / "files")
    cases = {
        "made": [describe(path, folder, folder) for path in sorted(folder.glob("files/*"))],
        "shared": [],
    }
    if data := os.environ.get("SACCADE_DATA"):
        paths = sorted([*Path(data).glob("formats/*/*"), *Path(data).glob("images/*")])
        cases["shared"] = [describe(path, Path(data), folder) for path in paths]
    (folder / "cases.json").write_text(json.dumps(cases))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
