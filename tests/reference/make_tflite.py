"""What each real .tflite file in SACCADE_DATA gives in Python, with ai-edge-litert as the runtime."""

import json
import os
import sys
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import offline_ultralytics  # noqa: F401
import torch
import torchvision
from ai_edge_litert.interpreter import Interpreter
from ultralytics.data.augment import LetterBox
from ultralytics.utils import ops
from ultralytics_files import open_ultralytics

SCENES = ["bus.jpg", "zidane.jpg"]
SUBJECTS = ["coral_parrot.jpg", "coco_000000000285_bear.jpg"]


def run(model: Path, tensor: np.ndarray) -> np.ndarray:
    interpreter = Interpreter(str(model))
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], tensor[None])
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])[0]


def best_classes(scores: np.ndarray) -> dict[str, Any]:
    return {"top": [[int(i), float(scores[i])] for i in np.argsort(-scores, kind="stable")[:5]]}


def ultralytics(model: Path, picture: Path) -> dict[str, Any]:
    result = open_ultralytics(model).predict(picture, retina_masks=True, verbose=False)[0]
    if result.probs is not None:
        return best_classes(result.probs.data.numpy())
    if result.obb is not None:
        obb = result.obb
        return {"rows": torch.column_stack([obb.xyxy, obb.conf, obb.cls]).tolist()}
    expected = {"rows": result.boxes.data.tolist()}
    if result.keypoints is not None:
        expected["keypoints"] = result.keypoints.data.tolist()
    if result.masks is not None:
        expected["maskAreas"] = result.masks.data.sum((1, 2)).tolist()
    return expected


def yolov5(model: Path, picture: Path) -> dict[str, Any]:
    """Its repository is no package, so its rule is applied here, between Ultralytics' own geometry."""
    image = cv2.imread(str(picture))
    rows = torch.from_numpy(run(model, LetterBox()(image=image)[..., ::-1].astype(np.float32) / 255))
    scores, classes = (rows[:, 4:5] * rows[:, 5:]).max(1)
    rows = torch.column_stack([ops.xywh2xyxy(rows[:, :4] * 640), scores, classes])[scores > 0.25]
    rows = rows[torchvision.ops.batched_nms(rows[:, :4], rows[:, 4], rows[:, 5], 0.45)]
    height, width = image.shape[:2]
    gain = 640 / max(height, width)
    pad = ((640 - width * gain) / 2, (640 - height * gain) / 2)
    ops.scale_boxes((640, 640), rows[:, :4], (height, width), ((gain, gain), pad))
    return {"rows": rows.tolist()}


def mobilenet(model: Path, picture: Path) -> dict[str, Any]:
    """As Google's libraries run a file with their metadata: stretched, with the bytes as they are."""
    image = cv2.resize(cv2.imread(str(picture)), (128, 128))
    return best_classes(run(model, image[..., ::-1]) / 256)


MODELS = {
    "mobilenet_v1_0.25_128_quant.tflite": (mobilenet, SUBJECTS),
    "yolo11n_256_full_int8.tflite": (ultralytics, SCENES),
    "yolo11n_int8_nchw.tflite": (ultralytics, SCENES),
    "yolo26n-cls_int8.tflite": (ultralytics, SUBJECTS),
    "yolo26n-obb_int8.tflite": (ultralytics, ["boats.jpg"]),
    "yolov5n_fp16.tflite": (yolov5, SCENES),
    "yolov8n-pose_320_uint8in.tflite": (ultralytics, SCENES),
    "yolov8n-seg_320_full_int8.tflite": (ultralytics, SCENES),
}


def cases_in(data: Path) -> list[dict[str, Any]]:
    cases = []
    for model in sorted(data.glob("models/*.tflite")):
        predict, pictures = MODELS[model.name]
        for picture in pictures:
            cases.append(
                {"model": model.name, "picture": picture, **predict(model, data / "images" / picture)}
            )
    return cases


if __name__ == "__main__":
    data = os.environ.get("SACCADE_DATA")
    cases = cases_in(Path(data).resolve()) if data else []
    (Path(sys.argv[1]) / "cases.json").write_text(json.dumps(cases))
