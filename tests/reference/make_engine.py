"""Records onnxruntime's outputs for random and for real graphs, which the builtin engine must match."""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
from growing_graph import run
from odd_steps import odd_graph
from onnx import TensorProto, numpy_helper
from PIL import Image
from random_graph import random_graph

ROOT = Path(__file__).parent.parent.parent
RANDOM_GRAPHS = 600
ODD_GRAPHS = 1000
SHARED_MODELS = [
    "yolo11n",
    "yolo11n_fp16",
    "yolo11n_dynamic",
    "yolov8n",
    "yolov8n-seg_fp16",
    "yolo26n_end2end_fp16",
    "yolov5n",
    "yolox_nano",
]


def widened(model: onnx.ModelProto) -> onnx.ModelProto:
    attributes = [attribute for node in model.graph.node for attribute in node.attribute]
    for tensor in [*model.graph.initializer, *(attribute.t for attribute in attributes)]:
        if tensor.data_type == TensorProto.FLOAT16:
            tensor.CopyFrom(
                numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float32), tensor.name)
            )
    for attribute in attributes:
        if attribute.name == "to" and attribute.i == TensorProto.FLOAT16:
            attribute.i = TensorProto.FLOAT
    del model.graph.value_info[:]
    for value in [*model.graph.input, *model.graph.output]:
        value.type.tensor_type.elem_type = TensorProto.FLOAT
    return model


def record(model: onnx.ModelProto, image: np.ndarray, blob: bytearray) -> dict[str, object]:
    """Appends the input, channels-last, and the outputs to `blob`, and says where they are."""

    def append(array: np.ndarray) -> dict[str, object]:
        start = len(blob)
        blob.extend(np.ascontiguousarray(array, np.float32).tobytes())
        return {"dims": array.shape, "range": [start, len(blob)]}

    outputs = run(model, {model.graph.input[0].name: image})
    return {
        "input": append(image.transpose(0, 2, 3, 1)) | {"dims": image.shape},
        "outputs": [append(output) for output in outputs],
    }


def record_random(
    folder: Path, name: str, make: Callable[[int], tuple[onnx.ModelProto, np.ndarray]], count: int
) -> None:
    blob = bytearray()
    cases = []
    for seed in range(count):
        model, image = make(seed)
        start = len(blob)
        blob.extend(model.SerializeToString())
        operators = sorted({node.op_type for node in model.graph.node})
        cases.append(
            {"seed": seed, "model": [start, len(blob)], "operators": operators} | record(model, image, blob)
        )
    (folder / f"{name}.bin").write_bytes(blob)
    (folder / f"{name}.json").write_text(json.dumps(cases))


def record_real(folder: Path, path: Path, photo: Path) -> None:
    model = widened(onnx.load(path))
    height, width = (axis.dim_value for axis in model.graph.input[0].type.tensor_type.shape.dim[2:])
    pixels = np.asarray(Image.open(photo).convert("RGB").resize((width or 608, height or 352)), np.float32)
    image = pixels.transpose(2, 0, 1)[None] / (1 if path.stem == "yolox_nano" else 255)
    blob = bytearray()
    (folder / f"{path.stem}.json").write_text(json.dumps(record(model, image, blob)))
    (folder / f"{path.stem}.bin").write_bytes(blob)


def main() -> None:
    folder = Path(sys.argv[1])
    record_random(folder, "random", random_graph, RANDOM_GRAPHS)
    record_random(folder, "odd", odd_graph, ODD_GRAPHS)
    record_real(folder, ROOT / "models/codes.onnx", ROOT / "models/sample.jpg")
    if data := os.environ.get("SACCADE_DATA"):
        for name in SHARED_MODELS:
            record_real(folder, Path(data, "models", f"{name}.onnx"), Path(data, "images/bus.jpg"))


if __name__ == "__main__":
    main()
