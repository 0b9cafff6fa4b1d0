"""Writes pictures of 100 megapixels, and records the last corner of each as OpenCV decodes it."""

import json
import sys
from pathlib import Path

import cv2
import numpy as np
from noise import digest, noise

WIDTH, HEIGHT, CORNER = 11_648, 8_736, 64


def picture(channels: int, dtype: type) -> np.ndarray:
    pixels = np.full((HEIGHT, WIDTH, channels), 90, dtype)
    corner = noise(CORNER, CORNER)[..., [0, 1, 2, 0][:channels]]
    pixels[-CORNER:, -CORNER:] = corner.astype(dtype) * (np.iinfo(dtype).max // 255)
    return pixels


FILES = [
    ("baseline.jpg", 3, np.uint8, []),
    ("progressive.jpg", 3, np.uint8, [cv2.IMWRITE_JPEG_PROGRESSIVE, 1]),
    ("rgba.png", 4, np.uint8, []),
    ("rgba-16-bit.png", 4, np.uint16, []),
    ("rgba-lossless.webp", 4, np.uint8, []),
]


def main(folder: Path) -> None:
    cases = []
    for name, channels, dtype, options in FILES:
        cv2.imwrite(str(folder / name), picture(channels, dtype), options)
        corner = cv2.cvtColor(cv2.imread(str(folder / name))[-CORNER:, -CORNER:], cv2.COLOR_BGR2RGBA)
        box = {"x1": WIDTH - CORNER, "y1": HEIGHT - CORNER, "x2": WIDTH, "y2": HEIGHT}
        cases.append({"name": name, "box": box, "digest": digest(corner)})
    (folder / "cases.json").write_text(json.dumps(cases))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
