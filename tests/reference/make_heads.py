"""What Ultralytics finds with each kind of head, in seeded models and in the real ones of SACCADE_DATA.

Writes cases.json, the seeded models, and each picture as raw RGB, so that both sides see the same pixels.
"""

import offline_ultralytics  # noqa: F401  # isort: skip

import json
import os
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import older_heads
from seeded_heads import Recipe, clouds, export, halve, widen
from ultralytics import YOLO
from ultralytics.engine.results import Results
from ultralytics_files import open_ultralytics

OUTPUT = Path(sys.argv[1])
END_TO_END = {"end2end": True, "reg_max": 1}
WITHOUT_NMS = {"nms": False}  # else the exporter leaves an end-to-end model with its one-to-many head
MASKS = [32, 16]
DECODER = [32, 300, 4, 4, 1, 32]  # width, queries, points, heads, layers, hidden width
RECIPES = [
    Recipe("detect", "detect", "Detect"),
    Recipe("one_class", "detect", "Detect", classes=1),
    Recipe("wide", "detect", "Detect", export={"imgsz": [96, 160]}),
    Recipe("fewer_anchors_than_channels", "detect", "Detect", classes=40, export={"imgsz": 32}),
    Recipe("one_channel", "detect", "Detect", channels=1),
    Recipe("batch_2", "segment", "Segment", MASKS, export={"batch": 2}),
    Recipe("dynamic", "segment", "Segment", MASKS, export={"dynamic": True, "simplify": False}),
    Recipe(
        "dynamic_end_to_end",
        "pose",
        "Pose26",
        [[4, 3]],
        config=END_TO_END,
        export={"dynamic": True, "max_det": 100, **WITHOUT_NMS},
    ),
    Recipe("v10", "detect", "v10Detect", export=WITHOUT_NMS),
    Recipe("one_to_many_26", "detect", "Detect", config=END_TO_END),
    Recipe("detect_nms", "detect", "Detect", export={"nms": True}),
    Recipe("agnostic_nms", "detect", "Detect", export={"nms": True, "agnostic_nms": True, "iou": 0.4}),
    Recipe("batch_2_nms", "detect", "Detect", export={"nms": True, "batch": 2}),
    Recipe("segment", "segment", "Segment", MASKS),
    Recipe("segment_nms", "segment", "Segment", MASKS, export={"nms": True}),
    Recipe("segment_26", "segment", "Segment26", MASKS, config=END_TO_END, export=WITHOUT_NMS),
    Recipe("pose", "pose", "Pose", [[17, 3]], classes=1),
    Recipe("pose_without_confidence", "pose", "Pose", [[5, 2]]),
    Recipe("pose_nms", "pose", "Pose", [[6, 2]], export={"nms": True}),
    Recipe("obb", "obb", "OBB", [1]),
    Recipe("obb_nms", "obb", "OBB", [1], export={"nms": True}),
    Recipe("obb_26", "obb", "OBB26", [1], config=END_TO_END, export=WITHOUT_NMS),
    Recipe("classify", "classify", "Classify", classes=10, export={"imgsz": 64}),
    Recipe("classify_wide", "classify", "Classify", classes=10, export={"imgsz": [64, 96]}),
    Recipe("rtdetr", "detect", "RTDETRDecoder", DECODER),
    Recipe("rtdetr_two_classes", "detect", "RTDETRDecoder", DECODER, classes=2),
]
# Settings other than the defaults, in our names and in Ultralytics'.
SETTINGS = [
    ({"confThreshold": 0.05, "iouThreshold": 0.3}, {"conf": 0.05, "iou": 0.3}),
    ({"iouThreshold": 0.4, "agnostic": True}, {"iou": 0.4, "agnostic_nms": True}),
    ({"classes": [0, 2], "maxDetections": 4}, {"classes": [0, 2], "max_det": 4}),
]

IMAGENET = {"family": "imagenet"}

Pictures = dict[str, np.ndarray]
cases: list[dict[str, Any]] = []


def describe_mask(mask: np.ndarray) -> dict[str, Any]:
    """The pixel indices at which the mask turns on and off, and OpenCV's outlines."""
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return {
        "flips": np.flatnonzero(np.diff(mask.ravel(), prepend=0, append=0)).tolist(),
        "outlines": [contour[:, 0].tolist() for contour in contours],
    }


def describe(result: Results) -> dict[str, Any]:
    if result.probs is not None:
        return {"probabilities": result.probs.data.tolist()}
    boxes = result.boxes if result.obb is None else result.obb
    detections = []
    for index in range(len(boxes)):
        found = {
            "box": boxes.xyxy[index].tolist(),
            "score": boxes.conf[index].item(),
            "id": int(boxes.cls[index]),
        }
        if result.obb is not None:
            found |= {"obb": boxes.xywhr[index].tolist(), "corners": boxes.xyxyxyxy[index].tolist()}
        if result.keypoints is not None:
            found["keypoints"] = result.keypoints.data[index].tolist()
        if result.masks is not None:
            found["mask"] = describe_mask(result.masks.data[index].numpy().astype(np.uint8))
        detections.append(found)
    return {"detections": detections}


def record(path: Path, task: str, pictures: Pictures, results: list[Results], **more: Any) -> None:
    runs = []
    for (name, picture), result in zip(pictures.items(), results, strict=True):
        picture.tofile(OUTPUT / f"{name}.rgb")
        runs.append(
            {"picture": name, "width": picture.shape[1], "height": picture.shape[0], **describe(result)}
        )
    cases.append({"file": path.name, "seeded": path.parent == OUTPUT, "task": task, "runs": runs, **more})


def predict(
    model: YOLO, pictures: Pictures, grey: bool = False, batch: int = 1, **settings: Any
) -> list[Results]:
    code = cv2.COLOR_RGB2GRAY if grey else cv2.COLOR_RGB2BGR
    arrays = [np.atleast_3d(cv2.cvtColor(picture, code)) for picture in pictures.values()]
    batches = [arrays[start : start + batch] for start in range(0, len(arrays), batch)]
    model.predictor = None  # it would keep the last call's settings
    return [result for images in batches for result in model.predict(images, retina_masks=True, **settings)]


def record_by_hand(
    path: Path, task: str, pictures: Pictures, decode: Callable[..., Results], **more: Any
) -> None:
    session = older_heads.Session(path)
    record(path, task, pictures, [decode(session, picture) for picture in pictures.values()], **more)


def record_seeded() -> None:
    # Their sides do not scale to whole pixels. The padding is whole, half and quarter cells of the masks'
    # prototypes, and the last one's short side rounds down to a multiple of the stride.
    sizes = [(333, 217), (97, 141), (128, 128), (501, 302), (403, 289), (517, 260)]
    pictures = {f"clouds_{w}x{h}": clouds(w, h, seed) for seed, (w, h) in enumerate(sizes)}
    for index, recipe in enumerate(RECIPES):
        exported = export(recipe, OUTPUT)
        common = {
            "grey": recipe.channels == 1,
            "batch": recipe.export.get("batch", 1),
            "imgsz": recipe.export.get("imgsz", 128),
        }
        for path in (exported, halve(exported, half_boundary=index % 2 == 0)):
            model = open_ultralytics(path, recipe.task)
            precision = "float32" if path == exported else "float16"
            record(path, recipe.task, pictures, predict(model, pictures, **common), precision=precision)
        model = open_ultralytics(exported, recipe.task)
        if recipe.name in ("detect", "segment", "obb", "rtdetr"):
            for ours, theirs in SETTINGS:
                results = predict(model, pictures, **common, **theirs)
                record(exported, recipe.task, pictures, results, precision="float32", options=ours)
        if recipe.name == "detect":
            swapped = older_heads.rearranged(exported, exported.with_stem("anchors_first"), objectness=False)
            record(swapped, "detect", pictures, predict(model, pictures, **common), precision="float32")
            yolov6 = older_heads.rearranged(exported, exported.with_stem("yolov6"), objectness=True)
            named = {"family": "yolov5"}
            record_by_hand(yolov6, "detect", pictures, older_heads.yolov5, precision="float32", create=named)
        if recipe.name == "pose":
            divided = older_heads.normalized(exported, exported.with_stem("pose_normalized"), 128)
            record(divided, "pose", pictures, predict(model, pictures, **common), precision="float32")
        if recipe.head == "RTDETRDecoder":
            older = older_heads.with_class_scores(exported, exported.with_stem(f"{recipe.name}_class_scores"))
            record_by_hand(older, "detect", pictures, older_heads.rtdetr_class_scores, precision="float32")
    plain = older_heads.export_plain_classifier(OUTPUT / "imagenet.onnx")
    record_by_hand(plain, "classify", pictures, older_heads.imagenet, precision="float32", create=IMAGENET)
    for task in ("detect", "segment", "classify"):
        exported = older_heads.export_yolov5(task, OUTPUT / f"yolov5_{task}.onnx")
        decode = older_heads.yolov5_classifier if task == "classify" else older_heads.yolov5
        record_by_hand(exported, task, pictures, decode, precision="float32")
        record_by_hand(halve(exported, half_boundary=True), task, pictures, decode, precision="float16")


def record_real(data: Path) -> None:
    def photo(name: str) -> np.ndarray:
        return cv2.cvtColor(cv2.imread(str(data / "images" / name)), cv2.COLOR_BGR2RGB)

    pictures = {
        "bus": photo("bus.jpg"),
        "zidane_1280x721": cv2.resize(photo("zidane.jpg"), (1280, 721)),
        "skier_333x217": cv2.resize(
            photo("coco_000000000785_skier.jpg"), (333, 217), interpolation=cv2.INTER_AREA
        ),
    }
    # Float32 shows how results are mapped back, which the rounding of other types would hide.
    more = pictures | {
        "tennis_1920x1280": cv2.resize(photo("coco_000000001000_tennis_group.jpg"), (1920, 1280)),
        "zidane_1280x769": cv2.resize(photo("zidane.jpg"), (1280, 769)),
        "dog_6000x4000": cv2.resize(photo("darknet_dog.jpg"), (6000, 4000)),
    }
    masks = widen(data / "models/yolov8n-seg_fp16.onnx", OUTPUT / "yolov8n-seg_widened.onnx")
    record(masks, "segment", more, predict(open_ultralytics(masks, "segment"), more), precision="float32")
    by_hand = {
        "mobilenet_v2_qdq": ("classify", older_heads.imagenet),
        "yolov5n": ("detect", older_heads.yolov5),
        "yolox_nano": ("detect", older_heads.yolox),
    }
    for path in sorted((data / "models").glob("*.onnx")):
        is_half = "fp16" in path.stem or path.stem == "yolov5n"
        precision = "int8" if path.stem.endswith(("qdq", "int8")) else "float16" if is_half else "float32"
        if path.stem in by_hand:
            task, decode = by_hand[path.stem]
            create = IMAGENET if task == "classify" else {}
            record_by_hand(path, task, pictures, decode, precision=precision, create=create)
            continue
        task = "segment" if "-seg" in path.stem else "pose" if "-pose" in path.stem else "detect"
        shown = more if precision == "float32" else pictures
        record(path, task, shown, predict(open_ultralytics(path, task), shown), precision=precision)


warnings.simplefilter("ignore")
record_seeded()
if os.environ.get("SACCADE_DATA"):
    record_real(Path(os.environ["SACCADE_DATA"]))
(OUTPUT / "cases.json").write_text(json.dumps(cases))
