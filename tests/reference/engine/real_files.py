"""The real models of SACCADE_DATA on a photo, as whole graphs."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from ai_edge_litert import schema_py_generated as tflite
from engine.cases import Case, Tensor
from engine.tflite_file import data_of
from PIL import Image

from engine import onnx_reference, tflite_reference

NARROW_TYPES = tflite.TensorType.INT8, tflite.TensorType.UINT8
PHOTO = "images/bus.jpg"
LEFT_TO_ONNXRUNTIME = "yolov9n_wholebody15_post"
TAKE_BYTES = "yolox_nano", "yunet_s_640", "custom_vision_cls"  # as floats from 0 to 255
OPEN_SIZES = {"ppocrv4_rec": (48, 320)}  # height and width; else 352 x 608


@dataclass
class Layer:
    kind: Hashable  # the same for layers that differ only in their sizes and numbers
    size: int
    cut: Callable[[], Case]


def model_files(data: Path) -> list[Path]:
    files = [file for folder in ("models", "baseline", "zoo") for file in sorted((data / folder).iterdir())]
    return [
        file for file in files if file.suffix in (".onnx", ".tflite") and file.stem != LEFT_TO_ONNXRUNTIME
    ]


def quantization_of(file: Path) -> str | None:
    """Of its activations: "static" or "dynamic"."""
    if file.suffix == ".onnx":
        operators = {node.op_type for node in onnx.load(file).graph.node}
        is_static, is_dynamic = "QuantizeLinear" in operators, "DynamicQuantizeLinear" in operators
    else:
        model = tflite.ModelT.InitFromPackedBuf(file.read_bytes())
        narrow = [each for each in model.subgraphs[0].tensors if each.type in NARROW_TYPES]
        is_static, is_dynamic = any(data_of(model, each) is None for each in narrow), bool(narrow)
    return "static" if is_static else "dynamic" if is_dynamic else None


def picture_for(file: Path, photo: Path, shape: list[int], kind: type) -> np.ndarray:
    """The photo stretched to a shape whose open sizes are 0, with its channels wherever that has them."""
    is_planar = shape[1] == 3
    sides = zip(shape[2:] if is_planar else shape[1:3], OPEN_SIZES.get(file.stem, (352, 608)), strict=True)
    height, width = (max(side, 0) or fallback for side, fallback in sides)
    pixels = np.asarray(Image.open(photo).convert("RGB").resize((width, height)))[None]
    pixels = pixels.transpose(0, 3, 1, 2) if is_planar else pixels
    if np.issubdtype(kind, np.integer):
        return (pixels.astype(int) + np.iinfo(kind).min).astype(kind)
    return pixels.astype(kind) / (1 if file.stem in TAKE_BYTES else 255)


def onnx_feeds(file: Path, model: onnx.ModelProto, photo: Path) -> dict[str, np.ndarray]:
    constants = {tensor.name for tensor in model.graph.initializer}
    picture, *sizes = (value for value in model.graph.input if value.name not in constants)
    shape = [axis.dim_value for axis in picture.type.tensor_type.shape.dim]
    feeds = {picture.name: picture_for(file, photo, shape, np.float32)}
    return feeds | {value.name: np.array([[810, 1080]]) for value in sizes}


def tflite_input(file: Path, photo: Path) -> Tensor:
    details = tflite_reference.start(file.read_bytes()).get_input_details()[0]
    return Tensor(
        picture_for(file, photo, list(details["shape"]), details["dtype"]), *details["quantization"]
    )


def whole_case(folder: Path, name: str, photo: Path) -> Case:
    file = folder / name
    if file.suffix == ".tflite":
        picture = tflite_input(file, photo)
        return Case(name, Path(name), [picture], tflite_reference.run(file.read_bytes(), [picture.values]))
    model = onnx_reference.widened(onnx.load(file))
    feeds = onnx_feeds(file, model, photo)
    inputs = [Tensor(value, is_channels_last=value.ndim == 4) for value in feeds.values()]
    return Case(name, Path(name), inputs, onnx_reference.run(model, feeds))


def float_cases(data: Path) -> Iterator[Case]:
    """Those whose layers pass floats to each other."""
    for file in model_files(data):
        if quantization_of(file) != "static":
            yield whole_case(data, file.relative_to(data).as_posix(), data / PHOTO)
