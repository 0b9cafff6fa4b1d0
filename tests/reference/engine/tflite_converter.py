"""Writes a graph of floats in a precision of TensorFlow's converter, calibrated on its own values."""

import numpy as np
from ai_edge_litert import schema_py_generated as tflite
from engine.cases import Case, Tensor
from engine.growing import MisfitError, grid_for, need, quantized
from engine.growing_tflite import ABSENT, Operator, RandomGraph
from engine.tflite_file import TfliteGraph, operator_name
from engine.tflite_reference import WEIGHTED, run

type Grid = tuple[float, int]

INTEGER_KINDS = {"int8": np.int8, "uint8": np.uint8}
# Their kernels need the same grid on both sides.
GRID_KEEPERS = [
    "AVERAGE_POOL_2D", "MAX_POOL_2D", "RESHAPE", "SQUEEZE", "EXPAND_DIMS", "TRANSPOSE", "PAD", "PADV2",
    "MIRROR_PAD", "SLICE", "STRIDED_SLICE", "SPLIT", "SPLIT_V", "UNPACK", "PACK", "CONCATENATION", "GATHER",
    "GATHER_ND", "TILE", "BROADCAST_TO", "RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR", "DEPTH_TO_SPACE",
    "SPACE_TO_DEPTH", "SPACE_TO_BATCH_ND", "BATCH_TO_SPACE_ND", "REDUCE_MAX", "REDUCE_MIN", "MAXIMUM",
    "MINIMUM", "TOPK_V2", "REVERSE_V2", "SELECT", "SELECT_V2",
]  # fmt: skip
# As uint8 has them.
FIXED_GRIDS = {
    "LOGISTIC": (1 / 256, 0),
    "SOFTMAX": (1 / 256, 0),
    "TANH": (1 / 128, 128),
    "L2_NORMALIZATION": (1 / 128, 128),
    "LOG_SOFTMAX": (1 / 16, 255),
}


def parameters(scale: object, zero_point: object, axis: int = 0) -> tflite.QuantizationParametersT:
    scales = np.ravel(scale).tolist()
    zero_points = np.broadcast_to(zero_point, len(scales)).tolist()
    return tflite.QuantizationParametersT(scale=scales, zeroPoint=zero_points, quantizedDimension=axis)


class Converter:
    """`precision` is float32, float16, dynamic (int8 weights alone), int8 or uint8."""

    def __init__(self, graph: RandomGraph, precision: str) -> None:
        self.g = graph
        self.precision = precision
        self.kind = INTEGER_KINDS.get(precision)
        self.file = TfliteGraph()
        self.file.graph.inputs = []
        self.fed: list[Tensor] = []
        self.indices = {ABSENT: ABSENT}
        self.grids: dict[int, Grid] = {}  # by index in the file
        self.has_float_boundary = graph.between(0, 2) == 0

    def is_quantized(self, x: int) -> bool:
        return self.kind is not None and x != ABSENT and self.g.values[x].dtype == np.float32

    def own_grid(self, x: int) -> Grid:
        return grid_for(self.g.values[x], self.kind, self.g.pick(1, 1, 0.7))

    def activation(self, x: int, grid: Grid | None = None) -> int:
        if grid is None:
            return self.file.tensor(self.g.shape(x), self.g.values[x].dtype.name.upper())
        index = self.file.tensor(self.g.shape(x), self.precision.upper(), quantization=parameters(*grid))
        self.grids[index] = grid
        return index

    def feed(self, x: int, grid: Grid | None) -> int:
        value = self.g.values[x]
        fed = Tensor(quantized(value, *grid, self.kind), *grid) if grid else Tensor(value)
        is_wrapped = grid is not None and self.has_float_boundary
        self.fed.append(Tensor(fed.real()) if is_wrapped else fed)
        index = self.activation(x, None if is_wrapped else grid)
        self.file.graph.inputs.append(index)
        return self.file.step("QUANTIZE", [index], self.activation(x, grid)) if is_wrapped else index

    def constant(self, x: int, grid: Grid | None) -> int:
        value = self.g.values[x]
        if grid:
            index = self.file.constant(quantized(value, *grid, self.kind), quantization=parameters(*grid))
            self.grids[index] = grid
            return index
        if self.precision == "float16" and value.dtype == np.float32:
            return self.file.step("DEQUANTIZE", [self.file.constant(np.float16(value))], self.activation(x))
        return self.file.constant(value)

    def operand(self, x: int, wanted: Grid | None = None) -> int:
        if x not in self.indices:
            grid = (wanted or self.own_grid(x)) if self.is_quantized(x) else None
            self.indices[x] = self.constant(x, grid) if x in self.g.constants else self.feed(x, grid)
        index = self.indices[x]
        if wanted and self.is_quantized(x) and self.grids[index] != wanted:
            return self.file.step("QUANTIZE", [index], self.activation(x, wanted))
        return index

    def weighted_operands(self, operator: Operator) -> list[int]:
        inputs, at = list(operator.inputs), 2 if operator.name == "TRANSPOSE_CONV" else 0
        weights, bias_at = self.g.values[inputs[1]], max(at + 1, 2)
        axis = 3 if operator.name == "DEPTHWISE_CONV_2D" else 0
        if self.precision == "uint8":
            scale, zero_point, axis = *grid_for(weights, np.uint8), 0
        else:
            is_per_channel = operator.name != "BATCH_MATMUL" and self.g.between(0, 3) > 0
            others = tuple(each for each in range(weights.ndim) if each != axis or not is_per_channel)
            scale, zero_point = np.abs(weights).max(others, keepdims=True) / np.float32(127), 0
        stored = quantized(weights, scale, zero_point, self.kind or np.int8)
        self.indices[inputs[1]] = self.file.constant(stored, quantization=parameters(scale, zero_point, axis))
        if self.kind and len(inputs) > bias_at and inputs[bias_at] != ABSENT:
            scale = np.float32(np.ravel(scale) * self.grids[self.operand(inputs[at])][0])
            stored = quantized(self.g.values[inputs[bias_at]], scale, 0, np.int32)
            self.indices[inputs[bias_at]] = self.file.constant(stored, quantization=parameters(scale, 0))
        return [self.operand(x) for x in inputs]

    def write(self, operator: Operator) -> None:
        grid = None
        sources = [x for x in operator.inputs if self.is_quantized(x)]
        rescales = self.precision == "uint8" and operator.name == "CONCATENATION"
        if operator.name in GRID_KEEPERS and sources and not rescales:
            grid = self.grids[self.operand(sources[0])]
        has_weights = operator.name in WEIGHTED and operator.inputs[1] in self.g.constants
        if has_weights and not self.precision.startswith("float"):
            inputs = self.weighted_operands(operator)
        else:
            inputs = [self.operand(x, grid) for x in operator.inputs]
        if self.kind and operator.name in FIXED_GRIDS:
            scale, zero_point = FIXED_GRIDS[operator.name]
            grid = scale, zero_point + int(np.iinfo(self.kind).min)
        for y in operator.outputs:
            self.indices[y] = self.activation(y, (grid or self.own_grid(y)) if self.is_quantized(y) else None)
        self.file.operator(
            operator.name, inputs, [self.indices[y] for y in operator.outputs], operator.options
        )

    def case(self, title: str, outputs: list[int]) -> Case:
        for operator in self.g.operators:
            self.write(operator)
        inner = [self.indices[y] for y in outputs]
        self.file.graph.outputs = [
            self.file.step("DEQUANTIZE", [index], self.activation(y))
            if self.has_float_boundary and index in self.grids
            else index
            for y, index in zip(outputs, inner, strict=True)
        ]
        need(self.fed)
        file = self.file.to_bytes()
        operators = [operator_name(self.file.model, each) for each in self.file.graph.operators]
        # LiteRT's own int8 kernel places its samples with ten bits, and is itself two steps off in places.
        uses_xnnpack = self.kind is not None and "RESIZE_BILINEAR" in operators
        try:
            results = run(file, [tensor.values for tensor in self.fed], uses_xnnpack)
        except (RuntimeError, ValueError) as error:
            raise MisfitError from error  # LiteRT has no kernel for it in this precision
        for result, index in zip(results, inner, strict=True):
            if index in self.grids and not result.scale:
                result.scale = self.grids[index][0]
                result.values = result.values / result.scale
        layers = len(self.g.operators) + operators.count("QUANTIZE") - self.has_float_boundary * len(self.fed)
        return Case(f"{title} in {self.precision}", file, self.fed, results, operators, is_chain=layers > 1)
