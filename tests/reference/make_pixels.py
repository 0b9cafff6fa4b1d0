"""Records what OpenCV decodes from the sample files, and from files of the kinds that they lack."""

import json
import os
import shutil
import sys
from itertools import product
from pathlib import Path

import cv2
from noise import digest, noise
from odd_files import odd_files
from PIL import Image, ImageCms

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
    translucent.save(folder / "alpha.avif", quality=100, subsampling="4:4:4")
    picture.save(folder / "plain.tiff")
    more = {"save_all": True, "append_images": [picture.rotate(180)]}
    picture.save(folder / "animated.png", **more)
    picture.save(folder / "animated-with-cover.png", default_image=True, **more)
    translucent.save(folder / "animated-alpha.png", **more)
    translucent.save(folder / "animated-alpha.webp", lossless=True, **more)
    for orientation in range(1, 9):
        picture.save(folder / f"turned-{orientation}.png", exif=exif(orientation))
        picture.save(folder / f"turned-{orientation}.webp", exif=exif(orientation), lossless=True)
    for name, content in odd_files(exif(6)):
        (folder / name).write_bytes(content)


def describe(path: Path, root: Path, folder: Path) -> dict:
    name = path.relative_to(root).as_posix()
    pixels = cv2.imread(str(path))
    if pixels is None:
        return {"name": name}
    rgba = cv2.cvtColor(pixels, cv2.COLOR_BGR2RGBA)
    if path.suffix == ".avif":
        (folder / f"{path.name}.rgba").write_bytes(rgba.tobytes())
    return {"name": name, "width": rgba.shape[1], "height": rgba.shape[0], "digest": digest(rgba)}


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
