"""Exports transformers as their users would. Usage: export.py OUTPUT_DIR [NAME...]

Files that are already there are kept. Those in held-out/ play no part in tuning the engine.
"""

import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers

sys.path.append(str(Path(__file__).parents[1] / "libreyolo"))

import export_seeded


def libreyolo(family: str, task: str, size: str, side: int, target: Path) -> None:
    classes = 80 if task == "detect" else 1
    export_seeded.write(export_seeded.Export(family, task, size, side, classes=classes), "onnx", target)


def ultralytics_rtdetr(target: Path) -> None:
    from ultralytics import RTDETR

    model = RTDETR("rtdetr-l.yaml")
    export_seeded.enliven(model.model, export_seeded.Export("rtdetr", "detect", "l", 320))
    with tempfile.TemporaryDirectory() as scratch:
        model.model.pt_path = f"{scratch}/rtdetr-l.pt"
        shutil.move(model.export(format="onnx", imgsz=320), target)


class Outputs(torch.nn.Module):
    """A model of `transformers` with tensors for outputs."""

    def __init__(self, model: torch.nn.Module, names: list[str]) -> None:
        super().__init__()
        self.model = model
        self.names = names

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        outputs = self.model(*inputs)
        return tuple(outputs[name] for name in self.names)


def write(
    model: torch.nn.Module, inputs: dict[str, torch.Tensor], outputs: list[str], target: Path, **options: Any
) -> None:
    wrapped = Outputs(model, outputs).eval()
    torch.onnx.export(
        wrapped, tuple(inputs.values()), target, input_names=list(inputs), output_names=outputs, **options
    )


def picture(height: int, width: int) -> dict[str, torch.Tensor]:
    return {"pixel_values": torch.rand(1, 3, height, width)}


def dinov2(target: Path, **options: Any) -> None:
    model = transformers.AutoModel.from_pretrained("facebook/dinov2-small")
    write(model, picture(224, 224), ["last_hidden_state", "pooler_output"], target, **options)


def vit(target: Path) -> None:
    model = transformers.AutoModelForImageClassification.from_pretrained("google/vit-base-patch16-224")
    write(model, picture(224, 224), ["logits"], target, dynamo=True)


def detr(target: Path) -> None:
    model = transformers.AutoModelForObjectDetection.from_pretrained("facebook/detr-resnet-50")
    inputs = picture(480, 640) | {"pixel_mask": torch.ones(1, 480, 640, dtype=torch.int64)}
    write(model, inputs, ["logits", "pred_boxes"], target, dynamo=False, opset_version=17)


def convnext(target: Path) -> None:
    # The usual layer scale of a new network, 1e-6, would hide every block from the output.
    config = transformers.ConvNextConfig(num_labels=1000, layer_scale_init_value=0.5)
    model = transformers.ConvNextForImageClassification(config)
    write(model, picture(224, 224), ["logits"], target, dynamo=True, external_data=False)


def segformer(target: Path) -> None:
    model = transformers.SegformerForSemanticSegmentation(transformers.SegformerConfig(num_labels=150))
    write(model, picture(512, 512), ["logits"], target, dynamo=False, opset_version=17)


ANY_SIZE = {"pixel_values": {0: "batch", 2: "height", 3: "width"}}

EXPORTS: dict[str, Callable[[Path], None]] = {
    "dfine-n": partial(libreyolo, "dfine", "detect", "n", 640),
    "rtdetr-r18": partial(libreyolo, "rtdetr", "detect", "r18", 640),
    "rtdetr-l": ultralytics_rtdetr,
    "rfdetr-n": partial(libreyolo, "rfdetr", "detect", "n", 384),
    "swinir-s": partial(libreyolo, "swinir", "restore", "s", 64),
    # Attention and GELU are operators in the first. The second spells out those and LayerNormalization.
    "dinov2-small-opset23": partial(dinov2, dynamo=True, opset_version=23, external_data=False),
    "dinov2-small-opset14": partial(dinov2, dynamo=False, opset_version=14, dynamic_axes=ANY_SIZE),
    "vit-base": vit,
    "detr-resnet-50": detr,
    "held-out/convnext-tiny": convnext,
    "held-out/segformer-b0": segformer,
}


def main(folder: Path, wanted: list[str]) -> None:
    for name, export in EXPORTS.items():
        target = folder / f"{name}.onnx"
        if target.exists() or (wanted and not any(word in name for word in wanted)):
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        torch.manual_seed(0)
        export(target)
        print(f"Exported {name}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
