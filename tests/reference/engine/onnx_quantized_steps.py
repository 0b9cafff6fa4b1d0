"""Steps of random ONNX graphs: quantised layers, in the three forms that onnxruntime's quantiser writes."""

from collections.abc import Callable

import numpy as np
import onnx
from engine.growing import grid_for, need, quantized
from engine.growing_onnx import MICROSOFT, RandomGraph, Step
from onnx import helper

from engine import onnx_steps

NEWEST_OPSET = 27  # in which onnxruntime quantises

type Quantized = list[str]  # the names of the integers, their scale and their zero point


class QuantizedGraph(RandomGraph):
    """Each of its floats comes from a DequantizeLinear."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed, oldest_opset=10, newest_opset=NEWEST_OPSET)
        self.kind: type = self.pick(np.uint8, np.int8)
        self.integers_of: dict[str, Quantized] = {}
        self.floats = [self.requantize("x")]
        # An input that lies on its grid is rounded the same way by everyone.
        self.values["x"] = self.values[self.floats[0]]

    def grid(self, x: str) -> list[str]:
        scale, zero = grid_for(self.values[x], self.kind, self.pick(1, 1, 0.7))
        return [self.constant(scale), self.constant(zero, self.kind)]

    def dequantize(self, integers: Quantized) -> str:
        y = self.node("DequantizeLinear", *integers)
        self.integers_of[y], self.steps[y] = integers, float(self.values[integers[1]])
        return y

    def requantize(self, x: str, grid: list[str] | None = None) -> str:
        grid = grid or self.grid(x)
        return self.dequantize([self.node("QuantizeLinear", x, *grid), *grid])


def quantize_weights(g: RandomGraph, weights: np.ndarray, axis: int | None, kind: type) -> Quantized:
    """Per channel along `axis`, or as a whole. With eight bits, onnxruntime's sums saturate on AVX2."""
    others = tuple(each for each in range(weights.ndim) if each != axis)
    scale = (np.abs(weights).max(others, keepdims=True) / 63).astype(np.float32)
    zero = np.full(scale.shape, 0 if kind is np.int8 else g.between(64, 190))
    shape = [] if axis is None else [-1]
    stored = g.constant(quantized(weights, scale, zero, kind), kind)
    return [stored, g.constant(scale.reshape(shape)), g.constant(zero.reshape(shape), kind)]


def weights_of(g: QuantizedGraph, name: str, axis: int) -> Quantized:
    kind = g.pick(np.int8, g.kind)
    return quantize_weights(g, g.values[name], g.pick(None, axis) if g.opset >= 13 else None, kind)


def bias_of(g: QuantizedGraph, name: str, x: str, weights: Quantized) -> Quantized:
    scale = g.values[weights[1]] * np.float32(g.steps[x])
    stored = g.constant(quantized(g.values[name], scale, 0, np.int32), np.int32)
    return [stored, g.constant(scale), g.constant(np.zeros_like(scale), np.int32)]


def attributes_of(node: onnx.NodeProto) -> dict[str, object]:
    return {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}


def weighted(g: RandomGraph, x: str) -> tuple[onnx.NodeProto, int]:
    """Adds a float layer with weights. Returns it, and the axis of the weights that its outputs lie on."""
    need(g.values[x].ndim >= 2)
    depth, width = g.shape(x)[-1], g.channels()
    if g.values[x].ndim == 4 and g.between(0, 4):
        size, stride = g.pick((1, 1), (1, 1), (3, 1), (3, 2))
        options = {"strides": [stride] * 2, "pads": [size // 2] * 4}
        g.pick(
            lambda: onnx_steps.any_conv(g, x),
            lambda: onnx_steps.conv_of(g, x, width, [size] * 2, **options),
            lambda: onnx_steps.conv_of(g, x, g.shape(x)[1], [size] * 2, g.shape(x)[1], **options),
        )()
        return g.nodes[-1], 0
    weights = g.noise(depth, width) / np.sqrt(depth)
    if g.values[x].ndim == 2 and g.coin():
        g.node("Gemm", x, g.constant(weights.T), g.constant(g.noise(width)), transB=1)
        return g.nodes[-1], 0
    g.node("MatMul", x, g.constant(weights))
    return g.nodes[-1], 1


def weighted_layer(g: QuantizedGraph, x: str) -> str:
    node, axis = weighted(g, x)
    weights = weights_of(g, node.input[1], axis)
    bias = [bias_of(g, name, x, weights) for name in node.input[2:]]
    if g.coin():
        grid, stored_bias = g.grid(node.output[0]), [parts[0] for parts in bias]
        operands = [*g.integers_of[x], *weights]
        if node.op_type == "Gemm":
            y = g.node("QGemm", *operands, *stored_bias, *grid, domain=MICROSOFT, transB=1)
        else:
            y = g.node(f"QLinear{node.op_type}", *operands, *grid, *stored_bias, **attributes_of(node))
        return g.dequantize([y, *grid])

    def dequantized(parts: Quantized, along: int) -> str:
        return g.node("DequantizeLinear", *parts, **({"axis": along} if g.values[parts[1]].ndim else {}))

    operands = [dequantized(weights, axis), *(dequantized(parts, 0) for parts in bias)]
    y = g.node(node.op_type, x, *operands, **attributes_of(node))
    if g.between(0, 2) == 0:
        y = g.node("Relu", y) if g.coin() else g.node("Clip", y, g.constant(0), g.constant(1))
    return g.requantize(y)


def flattened_layer(g: QuantizedGraph, x: str) -> str:
    return weighted_layer(g, g.requantize(g.node("Flatten", x), g.integers_of[x][1:]))


def other_operand(g: QuantizedGraph, x: str) -> str:
    shape = g.pick(g.shape(x), g.broadcast_shape(g.shape(x)))
    values = g.noise(*shape)
    scale, zero = grid_for(values, g.kind)
    grid = [g.constant(scale), g.constant(zero, g.kind)]
    stored = quantized(values, scale, zero, g.kind)
    return g.pick(
        lambda: g.dequantize([g.constant(stored, g.kind), *grid]),
        lambda: g.requantize(g.input((stored.astype(np.float32) - zero) * scale), grid),
        lambda: g.pick(*g.floats),
    )()


def plain_layer(g: QuantizedGraph, x: str) -> str:
    """One that com.microsoft has a quantised operator for."""
    op = g.pick(
        "Add", "Add", "Mul", "Concat", "Sigmoid", "LeakyRelu", "GlobalAveragePool", "AveragePool", "Softmax"
    )
    inputs = g.random.sample([x, other_operand(g, x)], 2) if op in ("Add", "Mul", "Concat") else [x]
    options = {
        "Concat": {"axis": g.axis(x)},
        "LeakyRelu": {"alpha": 0.2},
        "AveragePool": {"kernel_shape": [3, g.between(1, 3)], "strides": g.integers(2, 1, 2)}
        | g.some(pads=[[1, 0, 1, 0]], count_include_pad=[1]),
        "Softmax": {"axis": g.axis(x)},
    }.get(op, {})
    y = g.node(op, *inputs, **options)
    if g.coin():
        return g.requantize(y)
    grid, operands = g.grid(y), [name for each in inputs for name in g.integers_of[each]]
    if op == "Softmax":
        grid = [g.constant(1 / 256), g.constant(np.iinfo(g.kind).min, g.kind)]
        options["opset"] = g.opset
    operands = [*grid, *operands] if op == "Concat" else [*operands, *grid]
    return g.dequantize([g.node(f"QLinear{op}", *operands, domain=MICROSOFT, **options), *grid])


def moving_layer(g: QuantizedGraph, x: str) -> str:
    """One that keeps its input's grid, and so may also be given the integers themselves."""
    integers, *grid = g.integers_of[x]

    def move(source: str) -> str:
        return g.pick(
            lambda: g.node("MaxPool", source, kernel_shape=[3, 3], strides=[2, 1], pads=[1] * 4),
            lambda: g.node("Resize", source, g.constant([]), g.constant([1, 1, 2, 2])),
            lambda: g.pick(onnx_steps.transpose, onnx_steps.reshape, onnx_steps.take_slice)(g, source),
            lambda: g.node("Pad", source, g.ints(g.integers(2 * g.values[x].ndim, 0, 1))),
        )()

    return g.dequantize([move(integers), *grid]) if g.coin() else g.requantize(move(x), g.pick(grid, None))


def swish_layer(g: QuantizedGraph, x: str) -> str:
    y = weighted_layer(g, x)
    return g.requantize(g.either_way("Mul", y, g.requantize(g.node("Sigmoid", y))))


def per_channel_activations(g: RandomGraph, x: str) -> str:
    """Of the input, so that everyone rounds the same numbers."""
    axis, kind = g.axis("x"), g.pick(np.uint8, np.int8)
    size = g.shape("x")[axis]
    grid = [g.constant(2.0 ** g.numbers.integers(-6, -3, size)), g.constant(g.integers(size, 0, 127), kind)]
    return g.node("DequantizeLinear", g.node("QuantizeLinear", "x", *grid, axis=axis), *grid, axis=axis)


def dynamic_layer(g: RandomGraph, x: str) -> str:
    node, axis = weighted(g, x)
    g.largest = np.inf  # the sums are of integers
    along = g.pick(None, axis) if node.op_type == "MatMul" else None
    weights, weight_scale, weight_zero = quantize_weights(
        g, g.values[node.input[1]], along, g.pick(np.uint8, np.int8)
    )
    integers, scale, zero = g.several("DynamicQuantizeLinear", [x], 3)
    sums = g.node(f"{node.op_type}Integer", integers, weights, zero, weight_zero, **attributes_of(node))
    y = g.node("Mul", g.as_float(sums), g.node("Mul", scale, weight_scale))
    for bias in node.input[2:]:
        y = g.node("Add", y, g.reshape(bias, 1, -1, 1, 1))
    return g.pick(y, g.node("Relu", y), g.node("Mul", y, g.node("Sigmoid", y)))


def quantized_weights(g: RandomGraph, x: str) -> str:
    node, axis = weighted(g, x)
    weights = quantize_weights(g, g.values[node.input[1]], axis, g.pick(np.uint8, np.int8))
    if g.coin():  # training with quantisation leaves the floats in the file
        weights[0] = g.node("QuantizeLinear", node.input[1], *weights[1:], axis=axis)
    weights = g.node("DequantizeLinear", *weights, axis=axis)
    return g.node(node.op_type, x, weights, *node.input[2:], **attributes_of(node))


LAYERS: list[Callable[[QuantizedGraph, str], str]] = [
    weighted_layer,
    weighted_layer,
    plain_layer,
    plain_layer,
]
LAYERS += [flattened_layer, moving_layer]
CHAINS = [*LAYERS, swish_layer, swish_layer]
# What these give is compared as floats are.
FLOAT_RESULT_STEPS: list[Step] = [quantized_weights, per_channel_activations]
