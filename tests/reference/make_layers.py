"""Records the layers of each real quantised file, one by one, for layers.test.js."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from engine.cases import Case, write_cases
from engine.onnx_layers import onnx_layers
from engine.real_files import PHOTO, model_files, quantization_of
from engine.tflite_layers import tflite_layers


def layer_cases(file: Path, photo: Path, takes_all: bool) -> Iterator[Case]:
    """Unless it takes all, the smallest of each kind."""
    layers = list((onnx_layers if file.suffix == ".onnx" else tflite_layers)(file, photo))
    if not takes_all:
        layers = list({layer.kind: layer for layer in sorted(layers, key=lambda each: -each.size)}.values())
    return (layer.cut() for layer in layers)


def main() -> None:
    folder, data = Path(sys.argv[1]), Path(os.environ.get("SACCADE_DATA", ""))
    files = [file for file in model_files(data) if quantization_of(file)] if data.name else []
    for file in files:
        write_cases(folder, file.name, layer_cases(file, data / PHOTO, bool(os.environ.get("SACCADE_LONG"))))
    (folder / "files.json").write_text(json.dumps([file.name for file in files]))


if __name__ == "__main__":
    main()
