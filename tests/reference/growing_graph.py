"""Grows a seeded random ONNX graph. The steps that it grows by are in random_graph.py and odd_steps.py."""

import random
from collections.abc import Callable

import numpy as np
import onnx
import onnxruntime as ort
from onnx import TensorProto, helper, numpy_helper

ort.set_default_logger_severity(4)


def run(model: onnx.ModelProto, feeds: dict[str, np.ndarray]) -> list[np.ndarray]:
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    return ort.InferenceSession(model.SerializeToString(), options).run(None, feeds)


class MisfitError(Exception):
    """The operator does not suit the tensor that was drawn for it."""


def need(holds: object) -> None:
    if not holds:
        raise MisfitError


class RandomGraph:
    """Grows node by node. onnxruntime runs each at once, which rejects invalid ones and gives the shapes."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.opset = self.pick(9, 10, 11, 12, 13, 17, 18, 19, 21, 22, 23)
        self.nodes: list[onnx.NodeProto] = []
        self.constants: set[str] = set()
        shape = [self.pick(1, 1, 2), self.channels(), self.between(1, 22), self.between(1, 22)]
        self.values = {"x": self.noise(*shape)}
        self.floats = ["x"]

    def pick[T](self, *choices: T) -> T:
        return self.random.choice(choices)

    def between(self, low: int, high: int) -> int:
        return self.random.randint(low, high)

    def channels(self) -> int:
        return self.pick(1, 2, 3, 4, 6, 8, 13, 16, 24, 36)

    def noise(self, *shape: int) -> np.ndarray:
        return self.numbers.standard_normal(shape, np.float32)

    def axis(self, x: str) -> int:
        need(self.values[x].ndim)
        return self.between(-self.values[x].ndim if self.opset >= 11 else 0, self.values[x].ndim - 1)

    def image_shape(self, x: str) -> tuple[int, ...]:
        need(self.values[x].ndim == 4)
        return self.values[x].shape

    def constant(self, value: object, dtype: type = np.float32) -> str:
        name = f"c{len(self.values)}"
        self.values[name] = np.asarray(value, dtype)
        self.constants.add(name)
        return name

    def ints(self, value: object) -> str:
        return self.constant(value, np.int64)

    def model(self, nodes: list[onnx.NodeProto], outputs: list[str]) -> onnx.ModelProto:
        used = sorted({name for node in nodes for name in node.input} & self.constants)
        graph = helper.make_graph(
            nodes,
            "random",
            [helper.make_tensor_value_info("x", TensorProto.FLOAT, self.values["x"].shape)],
            [helper.make_empty_tensor_value_info(name) for name in outputs],
            [numpy_helper.from_array(self.values[name], name) for name in used],
        )
        return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", self.opset)])

    def several(self, op: str, inputs: list[str], count: int, **attributes: object) -> list[str]:
        outputs = [f"t{len(self.values) + i}" for i in range(count)]
        node = helper.make_node(op, inputs, outputs, **attributes)
        try:
            results = run(self.model([*self.nodes, node], outputs), {"x": self.values["x"]})
        except Exception as error:
            raise MisfitError from error
        need(all(0 < result.size < 30_000 and np.abs(result).max() < 300 for result in results))
        self.nodes.append(node)
        self.values.update(zip(outputs, results, strict=True))
        return outputs

    def node(self, op: str, *inputs: str, **attributes: object) -> str:
        return self.several(op, list(inputs), 1, **attributes)[0]

    def with_list(self, op: str, x: str, since: int, axes: list[int], **attributes: object) -> str:
        """For operators whose axes became an input in opset `since`."""
        if self.opset >= since:
            return self.node(op, x, self.ints(axes), **attributes)
        return self.node(op, x, axes=axes, **attributes)

    def grow(self, steps: list[Callable[["RandomGraph", str], str]], count: int) -> onnx.ModelProto:
        while len(self.floats) <= count:
            x = self.floats[-1] if self.random.random() < 0.7 else self.pick(*self.floats)
            known = len(self.nodes)
            try:
                self.floats.append(self.pick(*steps)(self, x))
            except MisfitError:
                del self.nodes[known:]
        read = {name for node in self.nodes for name in node.input}
        outputs = [name for name in self.floats[1:] if name not in read or self.random.random() < 0.1]
        return self.model(self.nodes, list(dict.fromkeys(outputs)))
