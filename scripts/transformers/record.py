"""Records what onnxruntime gives for each export, and how large its weights and activations are.

Usage: record.py FOLDER. Writes FOLDER/**/NAME.expected/, with record.json and a raw file for each tensor.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from PIL import Image

PICTURE = Path(__file__).parents[2] / "models/sample.jpg"
OPEN_SIZES = (1, 3, 224, 224)
FLOAT_BYTES = 4


def input_for(declared: onnxruntime.NodeArg) -> np.ndarray:
    shape = [size if isinstance(size, int) else OPEN_SIZES[axis] for axis, size in enumerate(declared.shape)]
    if declared.type == "tensor(int64)":
        return np.ones(shape, np.int64)
    pixels = np.asarray(Image.open(PICTURE).convert("RGB").resize((shape[3], shape[2])), np.float32)
    return np.ascontiguousarray(pixels.transpose(2, 0, 1)[None] / 255)


def weight_bytes(graph: onnx.GraphProto) -> int:
    held = [node.attribute[0].t for node in graph.node if node.op_type == "Constant"]
    return FLOAT_BYTES * sum(int(np.prod(tensor.dims)) for tensor in [*graph.initializer, *held])


def activation_bytes(model: onnx.ModelProto, inputs: dict[str, np.ndarray]) -> int:
    """The most that the tensors computed from the inputs take at once, node by node in the file's order."""
    graph = model.graph
    born = dict.fromkeys(inputs, 0)
    last_read = dict.fromkeys((output.name for output in graph.output), len(graph.node))
    for index, node in enumerate(graph.node):
        if node.op_type != "Shape" and any(name in born for name in node.input):
            born |= dict.fromkeys(filter(None, node.output), index)
        last_read |= {name: max(index, last_read.get(name, 0)) for name in node.input}
    changes = np.zeros(len(graph.node) + 2, np.int64)
    for name in born:
        graph.node.append(onnx.helper.make_node("Size", [name], [f"size of {name}"]))
        graph.output.add().name = f"size of {name}"
    sizes = onnxruntime.InferenceSession(model.SerializeToString()).run(
        [f"size of {n}" for n in born], inputs
    )
    for (name, index), size in zip(born.items(), sizes, strict=True):
        changes[index] += size
        changes[last_read.get(name, index) + 1] -= size
    return FLOAT_BYTES * int(changes.cumsum().max())


def saved(tensors: dict[str, np.ndarray], folder: Path, stem: str) -> list[dict[str, Any]]:
    entries = []
    for index, (name, values) in enumerate(tensors.items()):
        values.tofile(folder / f"{stem}{index}")
        entries.append(
            {"name": name, "file": f"{stem}{index}", "type": str(values.dtype), "dims": values.shape}
        )
    return entries


def record(path: Path, folder: Path) -> None:
    session = onnxruntime.InferenceSession(path)
    inputs = {declared.name: input_for(declared) for declared in session.get_inputs()}
    outputs = dict(
        zip((output.name for output in session.get_outputs()), session.run(None, inputs), strict=True)
    )
    model = onnx.load(path)
    folder.mkdir(exist_ok=True)
    document = {
        "inputs": saved(inputs, folder, "input"),
        "outputs": saved(outputs, folder, "output"),
        "weightBytes": weight_bytes(model.graph),
        "activationBytes": activation_bytes(model, inputs),
    }
    (folder / "record.json").write_text(json.dumps(document))


if __name__ == "__main__":
    for file in sorted(Path(sys.argv[1]).rglob("*.onnx")):
        if not (file.with_suffix(".expected") / "record.json").exists():
            record(file, file.with_suffix(".expected"))
