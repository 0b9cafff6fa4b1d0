"""What each quantised COCO model in SACCADE_DATA finds in Python on the labelled photos."""

import offline_ultralytics  # noqa: F401  # isort: skip

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter
from ultralytics_files import open_ultralytics

LOWEST_SCORE = 0.001

type Rows = list[list[float]]  # x1, y1, x2, y2, score and class
type Predictor = Callable[[Path], Rows]


def ultralytics(file: Path) -> Predictor:
    model = open_ultralytics(file)
    return lambda photo: model.predict(photo, conf=LOWEST_SCORE, verbose=False)[0].boxes.data.tolist()


def ssd(file: Path) -> Predictor:
    """Its classes are those of COCO's paper, with gaps."""
    interpreter = Interpreter(str(file))
    interpreter.allocate_tensors()

    def predict(photo: Path) -> Rows:
        image = cv2.imread(str(photo))[..., ::-1]
        interpreter.set_tensor(
            interpreter.get_input_details()[0]["index"], cv2.resize(image, (300, 300))[None]
        )
        interpreter.invoke()
        boxes, classes, scores, count = (
            interpreter.get_tensor(output["index"])[0] for output in interpreter.get_output_details()
        )
        corners = boxes[:, [1, 0, 3, 2]].clip(0, 1) * np.tile(image.shape[1::-1], 2)
        return np.column_stack([corners, scores, classes])[: int(count)].tolist()

    return predict


MODELS = {
    "models/yolov8n_int8.onnx": ultralytics,
    "models/yolo26n-pose_256_qdq.onnx": ultralytics,
    "models/yolo11n_256_full_int8.tflite": ultralytics,
    "models/yolo11n_int8_nchw.tflite": ultralytics,
    "models/yolov8n-pose_320_uint8in.tflite": ultralytics,
    "models/yolov8n-seg_320_full_int8.tflite": ultralytics,
    "zoo/ssd_mobilenet_v1_coco_quant.tflite": ssd,
}


def labels_of(photo: Path) -> Rows:
    height, width = cv2.imread(str(photo)).shape[:2]
    file = photo.parents[2] / "labels/val" / f"{photo.stem}.txt"
    rows = np.array(file.read_text().split(), float).reshape(-1, 5)
    centres, sizes = rows[:, 1:3] * (width, height), rows[:, 3:] * (width, height)
    return np.column_stack(
        [centres - sizes / 2, centres + sizes / 2, np.ones(len(rows)), rows[:, 0]]
    ).tolist()


def record(data: Path) -> dict[str, object]:
    photos = sorted(data.glob("labelled/images/val/*.jpg"))
    return {
        "photos": [photo.relative_to(data).as_posix() for photo in photos],
        "sizes": [cv2.imread(str(photo)).shape[:2] for photo in photos],
        "labels": [labels_of(photo) for photo in photos],
        "found": {name: list(map(load(data / name), photos)) for name, load in MODELS.items()},
    }


if __name__ == "__main__":
    folder = os.environ.get("SACCADE_DATA")
    recorded = record(Path(folder).resolve()) if folder else {"found": {}}
    (Path(sys.argv[1]) / "cases.json").write_text(json.dumps(recorded))
