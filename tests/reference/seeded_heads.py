"""Small models with seeded weights: Ultralytics' heads on five convolutions, through its own exporter."""

import offline_ultralytics  # noqa: F401  # isort: skip

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnx
import torch
from onnxruntime.transformers.float16 import convert_float_to_float16
from torch import nn
from ultralytics.engine.exporter import Exporter
from ultralytics.nn import tasks

MODEL_CLASSES = {
    "detect": tasks.DetectionModel,
    "segment": tasks.SegmentationModel,
    "pose": tasks.PoseModel,
    "obb": tasks.OBBModel,
    "classify": tasks.ClassificationModel,
}


@dataclass
class Recipe:
    name: str
    task: str
    head: str
    head_args: list[Any] = field(default_factory=list)
    classes: int = 3
    channels: int = 3
    config: dict[str, Any] = field(default_factory=dict)
    export: dict[str, Any] = field(default_factory=dict)


def clouds(width: int, height: int, seed: int) -> np.ndarray:
    """An RGB picture with detail at every scale and no flat part, where anchors' scores would tie."""
    random = np.random.default_rng(seed)
    layers = [
        cv2.resize(random.normal(size=(cells, cells, 3)), (width, height), interpolation=cv2.INTER_CUBIC)
        for cells in (4, 9, 20, 50)
    ]
    return np.clip(114 + 32 * sum(layers), 0, 255).astype(np.uint8)


def calibrate(model: nn.Module, channels: int) -> None:
    """Gives each batch norm real statistics, so that activations do not fade with depth."""
    model.eval()
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1.0
            layer.train()
    pictures = np.stack([clouds(128, 128, seed)[..., :channels] for seed in range(100, 108)])
    model(torch.from_numpy(pictures).permute(0, 3, 1, 2) / 255)
    model.eval()


def spread(layer: nn.Conv2d | nn.Linear, deviation: float, bias: float | torch.Tensor) -> None:
    """Makes a last layer's outputs vary about `bias`."""
    layer.weight.normal_(0, deviation / layer.weight[0].numel() ** 0.5)
    layer.weight -= layer.weight.mean(1, keepdim=True)
    layer.bias[:] = bias


def enliven(head: nn.Module) -> None:
    """An untrained head finds nothing. This one finds a few dozen overlapping boxes of modest size."""
    for name, branch in head.named_children():
        if name.endswith("cv2"):
            for level in branch:
                bins = torch.arange(head.reg_max).repeat(4)
                spread(level[-1], 0.6, 1.8 if head.reg_max == 1 else -0.4 * (bins - 1.8) ** 2)
        elif name.endswith("cv3"):
            for level in branch:
                spread(level[-1], 2.5, -3.2 if head.nc == 1 else -3.8)
        elif name.endswith("cv4") and isinstance(branch[0][-1], nn.Conv2d):
            for level in branch:
                spread(level[-1], 1.5, 0)
        elif name == "dec_score_head":
            spread(branch[-1], 1.5, -3.5)
        elif name == "dec_bbox_head":
            spread(branch[-1].layers[-1], 0.5, 0)
        elif name == "linear":
            spread(branch, 8, 0)


@torch.no_grad()
def export(recipe: Recipe, folder: Path) -> Path:
    torch.manual_seed(1)
    sources = -1 if recipe.task == "classify" else [2, 3, 4]
    config = {
        "nc": recipe.classes,
        "backbone": [[-1, 1, "Conv", [width, 3, 2]] for width in (8, 16, 16, 24, 32)],
        "head": [[sources, 1, recipe.head, ["nc", *recipe.head_args]]],
        "channels": recipe.channels,
        **recipe.config,
    }
    if recipe.task == "pose":
        config["kpt_shape"] = recipe.head_args[0]
    build = tasks.RTDETRDetectionModel if recipe.head == "RTDETRDecoder" else MODEL_CLASSES[recipe.task]
    model = build(config, ch=recipe.channels, verbose=False)
    model.task = recipe.task
    model.args = {"data": None}
    model.pt_path = str(folder / f"{recipe.name}.pt")
    model.names = {index: f"thing {index}" for index in range(recipe.classes)}
    if recipe.task == "pose":
        model.kpt_shape = model.model[-1].kpt_shape
    calibrate(model, recipe.channels)
    enliven(model.model[-1])
    overrides = {"format": "onnx", "imgsz": 128, "batch": 1, "device": "cpu", "opset": 19, **recipe.export}
    return Path(Exporter(overrides=overrides)(model=model))


def halve(path: Path, half_boundary: bool) -> Path:
    """Converts as the exporter's half=True does on a CPU, or with float16 inputs and outputs as on a GPU."""
    target = path.with_stem(f"{path.stem}_fp16")
    onnx.save(convert_float_to_float16(onnx.load(path), keep_io_types=not half_boundary), target)
    return target


def widen(path: Path, target: Path) -> Path:
    """A float16 model in float32."""
    model = onnx.load(path)
    graph = model.graph
    half, full = onnx.TensorProto.FLOAT16, onnx.TensorProto.FLOAT
    attributes = [attribute for node in graph.node for attribute in node.attribute]
    for tensor in [*graph.initializer, *(attribute.t for attribute in attributes)]:
        if tensor.data_type == half:
            values = onnx.numpy_helper.to_array(tensor).astype(np.float32)
            tensor.CopyFrom(onnx.numpy_helper.from_array(values, tensor.name))
    for attribute in attributes:
        if attribute.name == "to" and attribute.i == half:
            attribute.i = full
    for value in [*graph.input, *graph.output, *graph.value_info]:
        if value.type.tensor_type.elem_type == half:
            value.type.tensor_type.elem_type = full
    onnx.save(model, target)
    return target
