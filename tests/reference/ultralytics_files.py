"""Opens real files in Ultralytics, and makes up for what it gets wrong about some of them."""

import offline_ultralytics  # noqa: F401  # isort: skip

import json
import shutil
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from ultralytics import RTDETR, YOLO

TASKS = {"-cls": "classify", "-obb": "obb", "-pose": "pose", "-seg": "segment"}
POSE = {
    "task": "pose",
    "stride": 32,
    "batch": 1,
    "imgsz": [320, 320],
    "names": {0: "person"},
    "kpt_shape": [17, 3],
}

set_tensor = Interpreter.set_tensor


def set_quantized_tensor(interpreter: Interpreter, index: int, value: np.ndarray) -> None:
    """Ultralytics quantises int8 inputs only."""
    details = interpreter.get_input_details()[0]
    if details["dtype"] == np.uint8 and value.dtype != np.uint8:
        scale, zero_point = details["quantization"]
        value = (value / scale + zero_point).astype(np.uint8)
    set_tensor(interpreter, index, value)


Interpreter.set_tensor = set_quantized_tensor


def open_ultralytics(path: Path, task: str | None = None) -> YOLO | RTDETR:
    """Ultralytics would decode float16 outputs in float16, which its retina masks cannot, and it misreads a
    normalised pose head. So its decoder is given float32 and pixels."""
    if "uint8in" in path.name:
        path = Path(shutil.copyfile(path, path.name))
        with zipfile.ZipFile(path, "a") as archive:
            archive.writestr("metadata.json", json.dumps(POSE))
    task = task or next((task for mark, task in TASKS.items() if mark in path.name), "detect")
    model = RTDETR(str(path)) if "rtdetr" in path.stem else YOLO(path, task)

    def on_start(predictor: Any) -> None:
        backend = predictor.model.backend

        def forward(images: Any) -> list[np.ndarray]:
            outputs = [output.astype(np.float32) for output in type(backend).forward(backend, images)]
            if path.stem == "yolo26n-pose_256_qdq":
                for rows in (slice(0, 4), slice(5, None, 3), slice(6, None, 3)):
                    outputs[0][:, rows] *= 256
            return outputs

        backend.forward = forward

    if path.suffix == ".onnx":
        model.add_callback("on_predict_start", on_start)
    return model
