"""Grows a seeded random ONNX graph. The steps that it grows by are in onnx_*_steps.py."""

from collections.abc import Callable

import numpy as np
import onnx
from engine.cases import Case, Tensor
from engine.growing import LARGEST, Dice, MisfitError, is_tame, need
from engine.onnx_reference import declare, nodes_for, run, run_as_is
from onnx import TensorProto, helper, numpy_helper

OPSETS = (9, 10, 11, 12, 13, 14, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28)
MICROSOFT = "com.microsoft"


class RandomGraph(Dice):
    """Grows node by node. onnxruntime runs each at once, which rejects invalid ones and gives the shapes."""

    def __init__(self, seed: int, oldest_opset: int = 9, newest_opset: int = OPSETS[-1]) -> None:
        super().__init__(seed)
        self.seed = seed
        self.opset = self.pick(*(opset for opset in OPSETS if oldest_opset <= opset <= newest_opset))
        self.nodes: list[onnx.NodeProto] = []
        self.constants: set[str] = set()
        shape = [self.pick(1, 1, 2), self.channels(), self.between(1, 22), self.between(1, 22)]
        self.values = {"x": self.noise(*shape)}
        self.inputs = ["x"]
        self.floats = ["x"]
        self.steps: dict[str, float] = {}  # of the floats that lie on a quantisation grid
        self.may_be_empty = False
        self.largest = LARGEST

    def shape(self, x: str) -> tuple[int, ...]:
        return self.values[x].shape

    def axis(self, x: str) -> int:
        need(self.values[x].ndim)
        return self.between(-self.values[x].ndim if self.opset >= 11 else 0, self.values[x].ndim - 1)

    def image_shape(self, x: str) -> tuple[int, ...]:
        need(self.values[x].ndim == 4)
        return self.shape(x)

    def constant(self, value: object, dtype: type = np.float32) -> str:
        name = f"c{len(self.values)}"
        self.values[name] = np.asarray(value, dtype)
        self.constants.add(name)
        return name

    def ints(self, value: object) -> str:
        return self.constant(value, np.int64)

    def input(self, value: object, dtype: type = np.float32) -> str:
        name = f"x{len(self.values)}"
        self.values[name] = np.asarray(value, dtype)
        self.inputs.append(name)
        return name

    def model(self, nodes: list[onnx.NodeProto], outputs: list[str]) -> onnx.ModelProto:
        nodes = nodes_for(nodes, outputs)
        read = {name for node in nodes for name in node.input}
        graph = helper.make_graph(
            nodes,
            "random",
            [declare(name, self.values[name]) for name in [n for n in self.inputs if n in read] or ["x"]],
            [helper.make_empty_tensor_value_info(name) for name in outputs],
            [numpy_helper.from_array(self.values[name], name) for name in sorted(read & self.constants)],
        )
        opsets = [helper.make_opsetid("", self.opset)]
        if any(node.domain for node in nodes):
            opsets.append(helper.make_opsetid(MICROSOFT, 1))
        return helper.make_model(graph, ir_version=10, opset_imports=opsets)

    def several(self, op: str, inputs: list[str], count: int, **attributes: object) -> list[str]:
        outputs = [f"t{len(self.values) + i}" for i in range(count)]
        self.nodes.append(helper.make_node(op, inputs, outputs, **attributes))
        try:
            results = run_as_is(self.model(self.nodes, outputs), self.values)
        except Exception as error:
            raise MisfitError from error
        need(all((result.size or self.may_be_empty) and is_tame(result, self.largest) for result in results))
        self.values.update(zip(outputs, results, strict=True))
        return outputs

    def node(self, op: str, *inputs: str, **attributes: object) -> str:
        return self.several(op, list(inputs), 1, **attributes)[0]

    def with_list(self, op: str, x: str, since: int, axes: list[int], **attributes: object) -> str:
        """For operators whose axes became an input in opset `since`."""
        if self.opset >= since:
            return self.node(op, x, self.ints(axes), **attributes)
        return self.node(op, x, axes=axes, **attributes)

    def reduce(self, op: str, x: str, axes: list[int], **attributes: object) -> str:
        return self.with_list(op, x, 13 if op == "ReduceSum" else 18, axes, **attributes)

    def reshape(self, x: str, *shape: int) -> str:
        return self.node("Reshape", x, self.ints(shape))

    def transpose(self, x: str, *order: int) -> str:
        return self.node("Transpose", x, perm=order)

    def as_float(self, x: str) -> str:
        return self.node("Cast", x, to=TensorProto.FLOAT)

    def either_way(self, op: str, a: str, b: str) -> str:
        return self.node(op, *self.random.sample([a, b], 2))

    def grow(self, steps: list["Step"], count: int) -> Case:
        start = len(self.floats)
        while len(self.floats) < start + count:
            x = self.floats[-1] if self.random.random() < 0.7 else self.pick(*self.floats)
            nodes, floats = len(self.nodes), len(self.floats)
            try:
                self.floats.append(self.pick(*steps)(self, x))
            except MisfitError:
                del self.nodes[nodes:], self.floats[floats:]
        read = {name for node in nodes_for(self.nodes, self.floats) for name in node.input}
        outputs = [name for name in self.floats[start:-1] if name not in read or self.random.random() < 0.1]
        return self.case([*outputs, self.floats[-1]], is_chain=count > 1)

    def case(self, outputs: list[str], is_chain: bool = False) -> Case:
        outputs = list(dict.fromkeys(outputs))
        model = self.model(self.nodes, outputs)
        inputs = [self.values[value.name] for value in model.graph.input]
        expected = run(model, self.values)
        for name, tensor in zip(outputs, expected, strict=True):
            if name in self.steps:
                tensor.values, tensor.scale = tensor.values / self.steps[name], self.steps[name]
        return Case(
            f"seed {self.seed}",
            model.SerializeToString(),
            [Tensor(value, is_channels_last=value.ndim == 4 and self.coin()) for value in inputs],
            expected,
            [node.op_type for node in model.graph.node],
            is_chain,
        )


type Step = Callable[[RandomGraph, str], str]
