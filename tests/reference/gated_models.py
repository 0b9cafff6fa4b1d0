"""Tiny models whose outputs are constants while their input is the expected tensor, and zeros otherwise.

One prediction thereby checks both preprocessing and decoding, through the public API alone.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from ai_edge_litert import schema_py_generated as tflite
from engine.tflite_file import TfliteGraph
from onnx import TensorProto, helper, numpy_helper

# Float rounding only: one grey level is at least 0.0039.
TOLERANCE = np.float32(1e-5)

Outputs = dict[str, np.ndarray]


def write_onnx(path: Path, expected: np.ndarray, outputs: Outputs, metadata: dict[str, Any]) -> None:
    nodes = [
        helper.make_node("Sub", ["images", "expected"], ["difference"]),
        helper.make_node("Abs", ["difference"], ["distance"]),
        helper.make_node("ReduceMax", ["distance"], ["worst"], keepdims=0),
        helper.make_node("Less", ["worst", "tolerance"], ["equal"]),
        helper.make_node("Cast", ["equal"], ["gate"], to=TensorProto.FLOAT),
        *(helper.make_node("Mul", [f"{name}_value", "gate"], [name]) for name in outputs),
    ]
    constants = {"expected": expected, "tolerance": np.asarray(TOLERANCE)}
    constants |= {f"{name}_value": value for name, value in outputs.items()}

    def declare(name: str, value: np.ndarray) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", *value.shape[1:]])

    graph = helper.make_graph(
        nodes,
        "gated",
        [declare("images", expected)],
        [declare(*output) for output in outputs.items()],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    helper.set_model_props(
        model, {k: v if isinstance(v, str) else json.dumps(v) for k, v in metadata.items()}
    )
    onnx.save(model, path)


def write_tflite(path: Path, expected: np.ndarray, outputs: Outputs, metadata: dict[str, Any]) -> None:
    """The input is channels-last. With `precision` int8, each output is int8 with its own scale."""
    expected = expected.transpose(0, 2, 3, 1)
    g = TfliteGraph()
    g.graph.inputs = [g.tensor(expected.shape)]
    difference = g.step("SUB", [g.graph.inputs[0], g.constant(expected)], g.tensor(expected.shape))
    distance = g.step("ABS", [difference], g.tensor(expected.shape))
    worst = g.step("REDUCE_MAX", [distance, g.constant(np.arange(4, dtype=np.int32))], g.tensor(()))
    equal = g.step("LESS", [worst, g.constant(np.asarray(TOLERANCE))], g.tensor((), "BOOL"))
    gate = g.step("CAST", [equal], g.tensor(()))
    g.graph.outputs = []
    for value in outputs.values():
        output = g.step("MUL", [g.constant(value), gate], g.tensor(value.shape))
        if metadata["precision"] == "int8":
            scale = tflite.QuantizationParametersT(scale=[float(np.ptp(value)) / 200], zeroPoint=[-100])
            output = g.step("QUANTIZE", [output], g.tensor(value.shape, "INT8", quantization=scale))
        g.graph.outputs.append(output)
    path.write_bytes(g.to_bytes())
    Path(f"{path}.json").write_text(json.dumps(metadata))
