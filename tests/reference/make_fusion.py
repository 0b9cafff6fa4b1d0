"""Writes models to fuse, fuses them with ort-vision-sdk, and records what that package's files give."""

import json
import os
import re
import sys
from pathlib import Path
from typing import Any

import fusion_models as models
import numpy as np
import onnx
from fusion_results import sdk_results
from ort_vision_sdk.compose import fuse_detect_classify, fuse_detect_segment_classify
from PIL import Image, ImageDraw

OLD_OPSETS = [7, 9, 10, 11, 12, 13, 16, 17, 19]

# The stages that the SDK fuses, our options, and the stages that we fuse where those differ.
CASES: dict[str, dict[str, Any]] = {
    "defaults": {},
    "few rows": {"options": {"maxDetections": 3, "confThreshold": 0.4, "iouThreshold": 0.2}},
    "a row per object": {"options": {"maxDetections": None, "maxBoxesPerClass": 2}},
    "crops from the original": {"options": {"cropSource": "original"}, "picture": "small.png"},
    "nothing found": {"picture": "grey.png"},
    "nothing found, and no rows": {"options": {"maxDetections": None}, "picture": "grey.png"},
    "own normalisation": {"options": {"mean": [120, 110, 100], "std": [60, 50, 70], "inputScale": 255}},
    "no normalisation": {"options": {"normalization": "none", "samplingRatio": 1, "applySoftmax": False}},
    "own labels": {"options": {"detectorLabels": ["a", "b'", "猫"], "classifierLabels": list("uvwxyz")}},
    "an Ultralytics classifier": {"classifier": "ultralytics"},
    "half detector": {"detector": "detector-half"},
    "half classifier": {"classifier": "open-half"},
    "both half": {"detector": "detector-half", "classifier": "open-half"},
    "batch 1": {"ours": {"classifier": "batch-1"}},
    "batch 4": {"ours": {"classifier": "batch-4"}},
    "half batch 1": {"classifier": "open-half", "ours": {"classifier": "batch-1-half"}},
    "weights in second files": {"ours": {"detector": "detector-external", "classifier": "open-external"}},
    "nodes out of order": {"ours": {"detector": "detector-unordered"}},
    "a detector of opset 11": {"detector": "detector-11"},
}


def write_stages(output: Path) -> None:
    stages = {
        "detector": models.detector(17),
        "detector-half": models.detector(17, np.float16),
        "open": models.classifier(17, "n"),
        "open-half": models.classifier(17, "n", np.float16),
        "ultralytics": models.classifier(13, "n", ultralytics=True),
        "batch-1": models.classifier(17, 1),
        "batch-1-half": models.classifier(17, 1, np.float16),
        "batch-4": models.classifier(17, 4),
        "segmenter": models.segmenter(),
        "changed-10-half": models.changed_operators(10, np.float16),
    }
    stages |= {f"detector-{opset}": models.detector(opset) for opset in (11, 21)}
    stages |= {f"changed-{opset}": models.changed_operators(opset) for opset in OLD_OPSETS}
    stages["detector-unordered"] = models.detector(17)
    stages["detector-unordered"].graph.node.reverse()
    for name, model in stages.items():
        onnx.save(model, output / f"{name}.onnx")
    for name in ("detector", "open"):
        weights = output / f"{name}-external.onnx.data"
        weights.unlink(missing_ok=True)
        onnx.save(stages[name], weights.with_suffix(""), save_as_external_data=True, location=weights.name)


def write_pictures(output: Path) -> None:
    """Coloured shapes, with noise so that no two scores are equal."""
    shapes = Image.new("RGB", (models.WIDTH, 54), (90, 90, 90))
    draw = ImageDraw.Draw(shapes)
    draw.ellipse((-4, 0, 17, 20), (210, 0, 10))
    draw.ellipse((40, 18, 58, 37), (0, 200, 30))
    draw.ellipse((78, 34, 99, 55), (10, 0, 215))
    picture = Image.fromarray(
        shapes + np.random.default_rng(2).integers(0, 40, (54, models.WIDTH, 3), np.uint8)
    )
    picture.save(output / "shapes.png")
    picture.reduce(2).save(output / "small.png")
    Image.new("RGB", picture.size, "grey").save(output / "grey.png")


def sdk_options(options: dict[str, Any]) -> dict[str, Any]:
    return {re.sub("[A-Z]", lambda m: f"_{m[0].lower()}", key): value for key, value in options.items()}


def real_case(data: Path, output: Path) -> dict[str, Any]:
    photo = Image.open(data / "images/bus.jpg")
    photo.resize((480, 640)).save(output / "bus.png")
    detector, classifier = "models/yolo11n.onnx", "models/mobilenet_v2_qdq.onnx"
    # This classifier declares a batch of 1, so the SDK can give it only the best object.
    fuse_detect_classify(data / detector, data / classifier, output / "real.onnx", max_detections=1)
    expected = sdk_results(output / "real.onnx", output / "bus.png")
    return {"detector": detector, "classifier": classifier, "picture": "bus.png", "expected": expected}


def main(output: Path) -> None:
    write_stages(output)
    write_pictures(output)
    cases = []
    for index, (name, given) in enumerate(CASES.items()):
        case = {
            "name": name,
            "detector": "detector",
            "classifier": "open",
            "picture": "shapes.png",
            "options": {},
        }
        case |= given | {"file": f"sdk-{index}.onnx"}
        stages = [output / f"{case[stage]}.onnx" for stage in ("detector", "classifier")]
        fuse_detect_classify(*stages, output / case["file"], **sdk_options(case["options"]))
        case["expected"] = sdk_results(output / case["file"], output / case["picture"])
        # The SDK assumes ImageNet's pixels where a file does not say, and we do not.
        if case["classifier"] != "ultralytics" and not {"normalization", "mean"} & case["options"].keys():
            case["options"] = case["options"] | {"normalization": "imagenet"}
        cases.append(case | case.pop("ours", {}))

    stages = [output / f"{name}.onnx" for name in ("detector", "segmenter", "open")]
    fuse_detect_segment_classify(*stages, output / "three-stage.onnx")
    document = {
        "cases": cases,
        "threeStage": sdk_results(output / "three-stage.onnx", output / "shapes.png"),
        "oldClassifiers": [f"changed-{opset}" for opset in [*OLD_OPSETS, "10-half"]],
    }
    if "SACCADE_DATA" in os.environ:
        document["real"] = real_case(Path(os.environ["SACCADE_DATA"]), output)
    (output / "cases.json").write_text(json.dumps(document))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
