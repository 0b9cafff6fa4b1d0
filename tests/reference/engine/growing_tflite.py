"""Grows a seeded random TFLite graph of floats. tflite_converter.py writes it in each precision."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as tflite
from engine.growing import Dice, MisfitError, is_tame, need
from engine.tflite_file import TfliteGraph
from engine.tflite_reference import run_as_is

ABSENT = -1  # an optional input


@dataclass
class Operator:
    name: str
    inputs: list[int]
    outputs: list[int]
    options: Any


def options(table: str, **fields: object) -> Any:
    return getattr(tflite, f"{table}OptionsT")(**fields)


def empty_options(operator: str) -> Any:
    """The table that converters give an operator even if it has nothing to say, where the schema has one."""
    wanted = {"MAXIMUM": "MAXIMUMMINIMUM", "MINIMUM": "MAXIMUMMINIMUM"}.get(
        operator, operator.replace("_", "")
    )
    names = [name.removesuffix("Options") for name in vars(tflite.BuiltinOptions)]
    return next((options(name) for name in names if name.upper() == wanted), None)


class RandomGraph(Dice):
    """LiteRT runs each operator alone as it is added, which rejects invalid ones and gives the values."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.operators: list[Operator] = []
        self.values: list[np.ndarray] = []
        self.constants: set[int] = set()
        self.inputs: list[int] = []
        shape = [self.pick(1, 1, 2), self.between(1, 22), self.between(1, 22), self.channels()]
        self.floats = [self.input(self.noise(*shape))]

    def shape(self, x: int) -> tuple[int, ...]:
        return self.values[x].shape

    def rank(self, x: int) -> int:
        need(self.values[x].ndim)
        return self.values[x].ndim

    def axis(self, x: int) -> int:
        return self.between(-self.rank(x), self.rank(x) - 1)

    def image_shape(self, x: int) -> tuple[int, ...]:
        need(self.values[x].ndim == 4)
        return self.shape(x)

    def add(self, value: np.ndarray) -> int:
        self.values.append(value)
        return len(self.values) - 1

    def constant(self, value: object, dtype: type = np.float32) -> int:
        self.constants.add(len(self.values))
        return self.add(np.asarray(value, dtype))

    def ints(self, value: object) -> int:
        return self.constant(value, np.int32)

    def input(self, value: object, dtype: type = np.float32) -> int:
        self.inputs.append(len(self.values))
        return self.add(np.asarray(value, dtype))

    def several(
        self, name: str, inputs: list[int], types: list[type], table: Any = None, shape: Sequence[int] = ()
    ) -> list[int]:
        """LiteRT works out the outputs' `shape` itself, but for an operator of its delegate."""
        if table is None and self.coin():
            table = empty_options(name)
        file = TfliteGraph()
        indices = [
            ABSENT
            if x == ABSENT
            else file.constant(self.values[x])
            if x in self.constants
            else file.tensor(self.shape(x), self.values[x].dtype.name.upper())
            for x in inputs
        ]
        fed = [
            (i, x) for i, x in zip(indices, inputs, strict=True) if x != ABSENT and x not in self.constants
        ]
        file.graph.inputs = [index for index, _ in fed]
        file.graph.outputs = [file.tensor(tuple(shape), np.dtype(kind).name.upper()) for kind in types]
        file.operator(name, indices, file.graph.outputs, table)
        try:
            results = [
                result.values for result in run_as_is(file.to_bytes(), [self.values[x] for _, x in fed])
            ]
        except (RuntimeError, ValueError) as error:
            raise MisfitError from error
        need(all(result.size and is_tame(result) for result in results))
        self.operators.append(Operator(name, inputs, [self.add(result) for result in results], table))
        return self.operators[-1].outputs

    def node(self, name: str, *inputs: int, table: Any = None, gives: type | None = None) -> int:
        """It gives the type of its first input, unless told otherwise."""
        return self.several(name, list(inputs), [gives or self.values[inputs[0]].dtype.type], table)[0]

    def as_float(self, x: int) -> int:
        return self.node("CAST", x, gives=np.float32)

    def grow(self, steps: list["Step"], count: int) -> list[int]:
        """Returns the outputs."""
        while len(self.floats) <= count:
            x = self.floats[-1] if self.random.random() < 0.7 else self.pick(*self.floats)
            known = len(self.operators)
            try:
                self.floats.append(self.pick(*steps)(self, x))
            except MisfitError:
                del self.operators[known:]
        read = {x for operator in self.operators for x in operator.inputs}
        return [x for x in self.floats[1:] if x not in read or self.random.random() < 0.1]


type Step = Callable[[RandomGraph, int], int]
