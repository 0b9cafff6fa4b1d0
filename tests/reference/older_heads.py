"""Heads that the installed Ultralytics cannot export or decode: the YOLOv5 repository's, Megvii's YOLOX, and
RT-DETR's earlier form. Each is decoded here from its published arithmetic, with Ultralytics' own helpers."""

import offline_ultralytics  # noqa: F401  # isort: skip

import ast
from pathlib import Path

import cv2
import numpy as np
import onnx
import onnxruntime
import torch
from onnx import helper, numpy_helper
from PIL import Image
from seeded_heads import calibrate, spread
from torch import nn
from torchvision import transforms
from ultralytics.data.augment import LetterBox
from ultralytics.engine.results import Results
from ultralytics.nn.modules import Conv, Proto
from ultralytics.utils import nms, ops

IMAGENET = transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
STRIDES = (8, 16, 32)


class Yolov5(nn.Module):
    """Three anchor boxes in each cell, each with objectness."""

    def __init__(self, task: str, classes: int) -> None:
        super().__init__()
        self.task = task
        self.scored = 5 + classes
        self.columns = self.scored + (32 if task == "segment" else 0)
        self.stem = nn.Sequential(Conv(3, 8, 3, 2), Conv(8, 16, 3, 2))
        self.stages = nn.ModuleList(Conv(16, 16, 3, 2) for _ in STRIDES)
        self.heads = nn.ModuleList(nn.Conv2d(16, 3 * self.columns, 1) for _ in STRIDES)
        self.prototypes = Proto(16, 16, 32)
        self.linear = nn.Linear(16, classes)
        for head in self.heads:
            spread(head, 2, torch.tensor([-2.5 if i == 4 else 0.0 for i in range(self.columns)]).repeat(3))
        spread(self.linear, 2, 0)

    def forward(self, images: torch.Tensor) -> torch.Tensor | tuple[torch.Tensor, torch.Tensor]:
        levels = [self.stem(images)]
        rows = []
        for stage, head, stride in zip(self.stages, self.heads, STRIDES, strict=True):
            levels.append(stage(levels[-1]))
            batch, _, height, width = levels[-1].shape
            raw = head(levels[-1]).view(batch, 3, self.columns, height, width).permute(0, 1, 3, 4, 2)
            cells = torch.stack(torch.meshgrid(torch.arange(width), torch.arange(height), indexing="xy"), -1)
            sizes = torch.tensor([[2.0, 3], [3, 2], [4, 4]]).view(1, 3, 1, 1, 2) * stride
            values = raw[..., : self.scored].sigmoid()
            parts = [(values[..., :2] * 2 - 0.5 + cells) * stride, (values[..., 2:4] * 2) ** 2 * sizes]
            row = torch.cat([*parts, values[..., 4:], raw[..., self.scored :]], -1)
            rows.append(row.view(batch, -1, self.columns))
        if self.task == "classify":
            return self.linear(levels[-1].mean((2, 3)))
        head = torch.cat(rows, 1)
        return (head, self.prototypes(levels[1])) if self.task == "segment" else head


@torch.no_grad()
def export_yolov5(task: str, path: Path) -> Path:
    torch.manual_seed(1)
    network = Yolov5(task, classes=4)
    calibrate(network, 3)
    outputs = ["output0", "output1"] if task == "segment" else ["output0"]
    example = (torch.zeros(1, 3, 128, 128),)
    torch.onnx.export(
        network, example, path, input_names=["images"], output_names=outputs, opset_version=17, dynamo=False
    )
    model = onnx.load(path)
    helper.set_model_props(model, {"stride": "32", "names": str({i: f"thing {i}" for i in range(4)})})
    onnx.save(model, path)
    return path


def with_class_scores(source: Path, target: Path) -> Path:
    """RT-DETR's earlier form, whose rows end in a score for each class."""
    model = onnx.load(source)
    graph = model.graph
    made_by = {output: node for node in graph.node for output in node.output}

    def sigmoid_behind(value: str) -> str:
        node = made_by[value]
        return value if node.op_type == "Sigmoid" else sigmoid_behind(node.input[0])

    concat = made_by["output0"]
    boxes, scores = (sigmoid_behind(value) for value in concat.input[:2])
    classes = len(ast.literal_eval(next(p.value for p in model.metadata_props if p.key == "names")))
    graph.node.remove(concat)
    graph.node.append(helper.make_node("Concat", [boxes, scores], ["output0"], axis=-1))
    graph.output[0].type.tensor_type.shape.dim[2].dim_value = 4 + classes
    onnx.save(model, target)
    return target


def rearranged(source: Path, target: Path, objectness: bool) -> Path:
    """Ultralytics' head with its anchors first and no metadata. With an objectness of 1, it is YOLOv6's."""
    model = onnx.load(source)
    graph = model.graph
    concat = next(node for node in graph.node if "output0" in node.output)
    concat.output[0] = "joined"
    _, columns, anchors = graph.output[0].type.tensor_type.shape.dim
    if objectness:
        graph.initializer.append(numpy_helper.from_array(np.ones((1, 1, anchors.dim_value), "f"), "ones"))
        concat.input.insert(1, "ones")
    columns.dim_value, anchors.dim_value = anchors.dim_value, columns.dim_value + objectness
    graph.node.append(helper.make_node("Transpose", ["joined"], ["output0"], perm=[0, 2, 1]))
    del model.metadata_props[:]
    onnx.save(model, target)
    return target


def normalized(source: Path, target: Path, side: int) -> Path:
    """A one-class pose head whose coordinates are divided by the input's side, as in ST's fork."""
    model = onnx.load(source)
    graph = model.graph
    next(node for node in graph.node if "output0" in node.output).output[0] = "pixels"
    divisors = np.float32([side] * 4 + [1] + [side, side, 1] * 17)[:, None]
    graph.initializer.append(numpy_helper.from_array(divisors, "divisors"))
    graph.node.append(helper.make_node("Div", ["pixels", "divisors"], ["output0"]))
    onnx.save(model, target)
    return target


@torch.no_grad()
def export_plain_classifier(path: Path) -> Path:
    """As from torchvision: logits, and no metadata."""
    torch.manual_seed(1)
    network = Yolov5("classify", classes=10)
    calibrate(network, 3)
    torch.onnx.export(network, (torch.zeros(1, 3, 224, 224),), path, opset_version=17, dynamo=False)
    return path


class Session:
    def __init__(self, path: Path) -> None:
        self.session = onnxruntime.InferenceSession(path)
        self.input = self.session.get_inputs()[0]
        self.side = self.input.shape[2]

    def __call__(self, planes: torch.Tensor) -> list[torch.Tensor]:
        batch = planes[None].numpy().astype(np.float16 if "16" in self.input.type else np.float32)
        return [
            torch.from_numpy(output).float() for output in self.session.run(None, {self.input.name: batch})
        ]


def suppress(rows: torch.Tensor, classes: int, limit: int) -> torch.Tensor:
    """Rows with objectness become a head of Ultralytics' own layout, for its NMS."""
    scores = rows[..., 4:5] * rows[..., 5 : 5 + classes]
    head = torch.cat([rows[..., :4], scores, rows[..., 5 + classes :]], -1).transpose(1, 2)
    return nms.non_max_suppression(head, 0.25, 0.45, nc=classes, max_det=limit)[0]


def yolov5(session: Session, picture: np.ndarray) -> Results:
    side = session.side
    rows, *prototypes = session(transforms.ToTensor()(LetterBox((side, side))(image=picture)))
    found = suppress(rows, rows.shape[2] - 5 - 32 * len(prototypes), 1000)
    height, width = picture.shape[:2]
    gain = min(side / height, side / width)
    pad = ((side - width * gain) / 2, (side - height * gain) / 2)
    found[:, :4] = ops.scale_boxes((side, side), found[:, :4], (height, width), ((gain, gain), pad))
    if not prototypes:
        return Results(picture, "", {}, boxes=found)
    masks = ops.process_mask_native(prototypes[0][0], found[:, 6:], found[:, :4], (height, width))
    visible = masks.amax((1, 2)) > 0
    return Results(picture, "", {}, boxes=found[visible, :6], masks=masks[visible])


def rtdetr_class_scores(session: Session, picture: np.ndarray) -> Results:
    rows = session(transforms.ToTensor()(cv2.resize(picture, (session.side, session.side))))[0][0]
    height, width = picture.shape[:2]
    boxes = ops.xywh2xyxy(rows[:, :4]) * torch.tensor([width, height] * 2)
    scores, classes = rows[:, 4:].max(1)
    return Results(picture, "", {}, boxes=torch.column_stack([boxes, scores, classes])[scores > 0.25])


def yolov5_classifier(session: Session, picture: np.ndarray) -> Results:
    height, width = picture.shape[:2]
    side = min(height, width)
    square = picture[(height - side) // 2 :, (width - side) // 2 :][:side, :side]
    planes = IMAGENET(transforms.ToTensor()(cv2.resize(square, (session.side, session.side))))
    return Results(picture, "", {}, probs=session(planes)[0][0].softmax(0))


def imagenet(session: Session, picture: np.ndarray) -> Results:
    steps = [transforms.Resize(256), transforms.CenterCrop(224), transforms.ToTensor(), IMAGENET]
    logits = session(transforms.Compose(steps)(Image.fromarray(picture)))[0]
    return Results(picture, "", {}, probs=logits[0].softmax(0))


def yolox(session: Session, picture: np.ndarray) -> Results:
    side = session.side
    height, width = picture.shape[:2]
    gain = min(side / height, side / width)
    resized = cv2.resize(picture[..., ::-1], (int(width * gain), int(height * gain)))
    canvas = np.full((side, side, 3), 114, np.uint8)
    canvas[: resized.shape[0], : resized.shape[1]] = resized
    rows = session(torch.from_numpy(canvas).permute(2, 0, 1))[0]
    cells = torch.tensor([(x, y, s) for s in STRIDES for y in range(side // s) for x in range(side // s)])
    rows[..., :2] = (rows[..., :2] + cells[:, :2]) * cells[:, 2:]
    rows[..., 2:4] = rows[..., 2:4].exp() * cells[:, 2:]
    found = suppress(rows, rows.shape[2] - 5, 300)
    found[:, :4] = ops.clip_boxes(found[:, :4] / gain, (height, width))
    return Results(picture, "", {}, boxes=found)
