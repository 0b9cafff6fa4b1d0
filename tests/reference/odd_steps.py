"""Graphs that onnxruntime accepts, with what exporters seldom write. builtin must match it or refuse them."""

import numpy as np
import onnx
from growing_graph import RandomGraph, need
from onnx import TensorProto, numpy_helper

EDGES = [2**31 - 1, 2**31, 2**63 - 1, -(2**31), -(2**63)]


def some(g: RandomGraph, **choices: list[object]) -> dict[str, object]:
    """About half of the attributes, each with one of its values."""
    return {name: g.pick(*values) for name, values in choices.items() if g.pick(True, False)}


def numbers(g: RandomGraph, count: int, low: int, high: int) -> list[int]:
    return [g.between(low, high) for _ in range(count)]


def axes(g: RandomGraph, x: str) -> list[int]:
    return [g.axis(x) for _ in range(g.between(1, 3))]


def as_float(g: RandomGraph, x: str) -> str:
    return g.node("Cast", x, to=TensorProto.FLOAT)


def window(g: RandomGraph, rank: int) -> dict[str, object]:
    modes: list[object] = ["SAME_UPPER", "SAME_LOWER", "VALID", "NOTSET"]
    padding = g.pick(some(g, pads=[numbers(g, 2 * rank, 0, 3)]), some(g, auto_pad=modes))
    return padding | some(g, strides=[numbers(g, rank, 1, 4)], dilations=[[1] * rank, numbers(g, rank, 1, 2)])


def spatial(g: RandomGraph, x: str) -> tuple[str, int]:
    """The image, or now and then one with one or three axes of space."""
    g.image_shape(x)
    rank = g.pick(2, 2, 2, 2, 2, 1, 3)
    return (x if rank == 2 else g.node("Reshape", x, g.ints([0, 0, *[1] * (rank - 1), -1]))), rank


def pool(g: RandomGraph, x: str) -> str:
    x, rank = spatial(g, x)
    op = g.pick("MaxPool", "AveragePool")
    own = some(g, storage_order=[0, 1]) if op == "MaxPool" else some(g, count_include_pad=[0, 1, 1, 2])
    options = window(g, rank) | own | some(g, ceil_mode=[0, 1, 1, 2])
    return g.several(op, [x], g.pick(1, 1, 1, 2), kernel_shape=numbers(g, rank, 1, 5), **options)[0]


def conv(g: RandomGraph, x: str) -> str:
    x, rank = spatial(g, x)
    channels, kernel = g.values[x].shape[1], numbers(g, rank, 1, 4)
    group = g.pick(1, 1, channels)
    options = some(g, kernel_shape=[kernel]) | {"group": group}
    if g.pick(True, False):
        weights = g.constant(g.noise(2 * group, channels // group, *kernel) / 4)
        weights = g.pick(weights, weights, g.node("Tanh", weights), x)
        return g.node("Conv", x, weights, *g.pick([], [""]), **options | window(g, rank))
    size = [side * step + 1 for side, step in zip(g.values[x].shape[2:], kernel, strict=True)]
    options |= g.pick(
        {}, window(g, rank), some(g, output_padding=[numbers(g, rank, 0, 1)], output_shape=[size])
    )
    weights = g.constant(g.noise(channels, 2, *kernel) / 4)
    return g.node("ConvTranspose", x, weights, **{"strides": kernel} | options)


def resize(g: RandomGraph, x: str) -> str:
    shape = g.image_shape(x)
    factors = [g.pick(1, 1, 1, 2), g.pick(1, 1, 1, 2), *(g.pick(0.3, 0.5, 1, 1.01, 1.5, 4) for _ in "hw")]
    if g.opset < 11:
        op = "Upsample" if g.opset == 9 else "Resize"
        return g.node(op, x, g.constant(factors), **some(g, mode=["nearest", "linear"]))
    modes = "half_pixel pytorch_half_pixel align_corners asymmetric"
    modes += " half_pixel_symmetric tf_crop_and_resize tf_half_pixel_for_nn"
    options = some(
        g,
        mode=["nearest", "linear", "linear", "cubic"],
        coordinate_transformation_mode=[*modes.split()],
        nearest_mode=["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"],
    ) | g.pick(
        some(g, exclude_outside=[0, 1], extrapolation_value=[2.0], cubic_coeff_a=[-0.5]),
        some(g, antialias=[0, 1], keep_aspect_ratio_policy=["stretch", "not_larger"], axes=[[0, 1, 3, 2]]),
        {},
    )
    region = g.constant(g.pick([], [0, 0, 0.2, 0.1, 1, 1, 0.9, 1.2]))
    sizes = g.ints([*shape[:2], *numbers(g, 2, 1, 9)])
    return g.node(
        "Resize", x, region, *g.pick([g.constant(factors)], [g.constant([]), sizes], ["", sizes]), **options
    )


def pad(g: RandomGraph, x: str) -> str:
    rank = g.values[x].ndim
    pads = numbers(g, 2 * rank, g.pick(0, 0, -1), 1)
    mode = some(g, mode=["constant", "constant", "reflect", "edge", "wrap"])
    if g.opset < 11:
        return g.node("Pad", x, pads=pads, **mode)
    order = g.ints(g.random.sample(range(rank), rank))
    return g.node("Pad", x, g.ints(pads), *g.pick([], [""], [g.constant([2])], ["", order]), **mode)


def reduce(g: RandomGraph, x: str) -> str:
    op = g.pick("ReduceMax", "ReduceMean", "ReduceSum")
    options = some(g, keepdims=[0, 1, 2]) | g.pick({}, some(g, noop_with_empty_axes=[0, 1]))
    return g.pick(
        lambda: g.node(op, x, *g.pick([], [""], [g.ints([])]), **options),
        lambda: g.with_list(op, x, 13 if op == "ReduceSum" else 18, axes(g, x), **options),
    )()


def take_slice(g: RandomGraph, x: str) -> str:
    along = axes(g, x)
    starts, ends = (
        [g.pick(g.between(-30, 30), g.between(-3, 3), g.pick(*EDGES)) for _ in along] for _ in "se"
    )
    if g.opset == 9:
        return g.node("Slice", x, starts=starts, ends=ends, **some(g, axes=[along]))
    steps = [g.pick(1, -1, 2, -3, 50, g.pick(*EDGES)) for _ in along]
    kind = g.pick(np.int64, np.int64, np.int32)
    lists = [g.constant(np.array(each).astype(kind), kind) for each in (starts, ends, along, steps)]
    return g.node("Slice", x, *g.pick(lists[:2], lists[:3], lists, [*lists[:2], "", lists[3]]))


def reshape(g: RandomGraph, x: str) -> str:
    rank = g.values[x].ndim
    shape = g.random.sample([-1, *(g.pick(0, 1, 2) for _ in range(3))], g.between(1, 4))
    return g.pick(
        lambda: g.node("Reshape", x, g.ints(shape), **some(g, allowzero=[0, 1, 2])),
        lambda: g.node("Flatten", x, **some(g, axis=[g.between(-rank, rank)])),
        lambda: g.with_list("Unsqueeze", x, 13, numbers(g, g.between(1, 5), -rank - 2, rank + 2)),
        lambda: g.with_list("Squeeze", x, 13, g.pick(axes(g, x), axes(g, x)[:1])),
        lambda: g.node("Squeeze", x, g.ints([])),
        lambda: g.node("Expand", x, g.ints(numbers(g, g.between(0, 5), 1, 2))),
        lambda: g.node("Softmax", x),
    )()


def split(g: RandomGraph, x: str) -> str:
    count, axis = g.between(1, 4), some(g, axis=[g.axis(x)])
    parts = g.several("Split", [x, *g.pick([], [""])], count, **axis | some(g, num_outputs=[count]))
    return g.node("Concat", *reversed(parts), axis=axis.get("axis", 0))


def elementwise(g: RandomGraph, x: str) -> str:
    shape = g.values[x].shape
    other = g.constant(g.noise(*g.pick([], [1] * 5, shape[-1:], shape[1:], [2, *[1] * len(shape)])))
    return g.pick(
        lambda: g.node(g.pick("Max", "Min"), *[x, other, g.constant(0.3)][: g.between(1, 3)]),
        lambda: g.node(g.pick("PRelu", "Sub"), x, other),
        lambda: g.node("Clip", x, *[g.constant(g.noise()) for _ in range(g.between(0, 2))]),
        lambda: g.node("Clip", x, **some(g, min=[0.5], max=[-0.5, 1.0])),
        lambda: g.node("HardSigmoid", x, **some(g, alpha=[-1.0, 0.0], beta=[0.1, 2.0])),
        lambda: g.node("LeakyRelu", x, alpha=g.pick(-1.0, 3.0)),
        lambda: g.node("Pow", x, g.constant(g.pick(0, 2, 3, [2], [[[[[2]]]]]), g.pick(np.float32, np.int64))),
        lambda: g.node("Pow", g.constant(2), x),
        lambda: g.node("Mod", x, g.constant(70), fmod=1),
        lambda: g.node("Where", g.constant(g.noise(*shape[-1:]) > 0, np.bool_), x, other),
        lambda: g.node("BatchNormalization", x, *[g.constant(g.noise(*shape[1:2]) ** 2 + 1)] * 4),
    )()


def multiply_matrices(g: RandomGraph, x: str) -> str:
    shape = g.values[x].shape
    need(len(shape) >= 2)
    flat = g.node("Flatten", x, axis=len(shape) - 1)
    weights = g.constant(g.noise(shape[-1], 3))
    addend = g.constant(g.noise(*g.pick([1], [len(g.values[flat]), 1], [len(g.values[flat]), 3])))
    return g.pick(
        lambda: g.node("MatMul", x, g.constant(g.noise(*g.pick([shape[-1]], [2, 1, 1, shape[-1], 3])))),
        lambda: g.node("MatMul", g.constant(g.noise(*g.pick([], [3]), shape[-2])), x),
        lambda: g.node(
            "Gemm", flat, weights, *g.pick([], [""], [addend]), **some(g, beta=[0.0], alpha=[-1.0])
        ),
        lambda: g.node("Gemm", flat, flat, **some(g, transA=[1, 2], transB=[1, 2])),
    )()


def top(g: RandomGraph, x: str) -> str:
    """Of the input, with its many ties at zero."""
    options = some(g, axis=[g.axis("x")], largest=[1, 1, 0], sorted=[1, 1, 0])
    source, count = g.pick("x", g.node("Relu", "x")), g.between(1, 3)
    if g.opset == 9:
        return g.several("TopK", [source], 2, k=count)[0]
    indices = g.several("TopK", [source, g.ints([count])], 2, **options)[1]
    operands = g.random.sample([indices, g.ints(g.pick(-2, 3))], 2)
    return as_float(g, g.node(g.pick("Add", "Sub", "Mul", "Max", "Min", "Pow"), *operands))


def constants(g: RandomGraph, x: str) -> str:
    """What is worked out at load time, in each type."""
    kind = g.pick(np.int64, np.int64, np.int32, np.float32, np.float64, np.uint8)
    a, b = (
        g.constant(np.array([g.pick(-7, -2, 1, 3, 8) for _ in range(3)]).astype(kind), kind) for _ in "ab"
    )
    rank = g.values[x].ndim
    ends = [g.constant(np.array(value).astype(kind), kind) for value in g.pick((0, 7, 2), (5, -1.5, -1.25))]
    types = [TensorProto.INT32, TensorProto.INT64, TensorProto.BOOL, TensorProto.INT8, TensorProto.DOUBLE]
    made = g.pick(
        lambda: g.node(g.pick("Div", "Sub", "Mul", "Max", "Min", "Equal", "Pow"), a, b),
        lambda: g.node("Mod", a, b, **some(g, fmod=[0, 1])),
        lambda: g.node(g.pick("Neg", "Relu", "Floor", "Clip", "ReduceSum", "ReduceMax"), a),
        lambda: g.node("Range", *ends),
        lambda: g.node(
            "Cast", g.pick(a, g.constant([-2.7, 0.5, 3.9]), g.node("Relu", "x")), to=g.pick(*types)
        ),
        lambda: g.node("Shape", x, **some(g, start=[g.between(-6, rank)], end=[g.between(-rank, 6)])),
        lambda: g.node("Gather", a, g.constant(g.pick(-1, [[2, -3]]), g.pick(np.int32, np.int64))),
        lambda: g.node(
            "ConstantOfShape",
            g.ints(g.pick([], [2])),
            **some(g, value=[numpy_helper.from_array(np.ones(1, kind))]),
        ),
        lambda: g.node(
            "Constant",
            **g.pick(
                {"value_float": 0.5}, {"value_floats": [1.0, 2.0]}, {"value_int": -3}, {"value_ints": [4, 5]}
            ),
        ),
    )()
    line = g.node("Reshape", as_float(g, made), g.ints([-1]))
    return g.node("Concat", line, g.node("Reshape", x, g.ints([-1])), axis=0)


STEPS = [pool, pool, conv, conv, resize, resize, pad, reduce, take_slice, reshape, split, elementwise]
STEPS += [multiply_matrices, top, constants, constants]


def odd_graph(seed: int) -> tuple[onnx.ModelProto, np.ndarray]:
    """One step, so that a refusal of one thing hides no other."""
    graph = RandomGraph(seed)
    return graph.grow(STEPS, 1), graph.values["x"]
