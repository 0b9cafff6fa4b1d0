"""Steps of random ONNX graphs: what onnxruntime accepts, but exporters seldom write."""

import numpy as np
from engine.growing import need
from engine.growing_onnx import RandomGraph
from onnx import TensorProto, numpy_helper

EDGES = [2**31 - 1, 2**31, 2**63 - 1, -(2**31), -(2**63)]


def axes(g: RandomGraph, x: str) -> list[int]:
    return [g.axis(x) for _ in range(g.between(1, 3))]


def window(g: RandomGraph, rank: int) -> dict[str, object]:
    modes: list[object] = ["SAME_UPPER", "SAME_LOWER", "VALID", "NOTSET"]
    padding = g.pick(g.some(pads=[g.integers(2 * rank, 0, 3)]), g.some(auto_pad=modes))
    return padding | g.some(strides=[g.integers(rank, 1, 4)], dilations=[[1] * rank, g.integers(rank, 1, 2)])


def spatial(g: RandomGraph, x: str) -> tuple[str, int]:
    """The image, or now and then one with one or three axes of space."""
    g.image_shape(x)
    rank = g.pick(2, 2, 2, 2, 2, 1, 3)
    return (x if rank == 2 else g.node("Reshape", x, g.ints([0, 0, *[1] * (rank - 1), -1]))), rank


def pool(g: RandomGraph, x: str) -> str:
    x, rank = spatial(g, x)
    op = g.pick("MaxPool", "AveragePool")
    own = g.some(storage_order=[0, 1]) if op == "MaxPool" else g.some(count_include_pad=[0, 1, 1, 2])
    options = window(g, rank) | own | g.some(ceil_mode=[0, 1, 1, 2])
    return g.several(op, [x], g.pick(1, 1, 1, 2), kernel_shape=g.integers(rank, 1, 5), **options)[0]


def conv(g: RandomGraph, x: str) -> str:
    x, rank = spatial(g, x)
    channels, kernel = g.values[x].shape[1], g.integers(rank, 1, 4)
    group = g.pick(1, 1, channels)
    options = g.some(kernel_shape=[kernel]) | {"group": group}
    if g.coin():
        weights = g.constant(g.noise(2 * group, channels // group, *kernel) / 4)
        weights = g.pick(weights, weights, g.node("Tanh", weights), x)
        return g.node("Conv", x, weights, *g.pick([], [""]), **options | window(g, rank))
    size = [side * step + 1 for side, step in zip(g.values[x].shape[2:], kernel, strict=True)]
    options |= g.pick(
        {}, window(g, rank), g.some(output_padding=[g.integers(rank, 0, 1)], output_shape=[size])
    )
    weights = g.constant(g.noise(channels, 2, *kernel) / 4)
    return g.node("ConvTranspose", x, weights, **{"strides": kernel} | options)


def resize(g: RandomGraph, x: str) -> str:
    shape = g.image_shape(x)
    factors = [g.pick(1, 1, 1, 2), g.pick(1, 1, 1, 2), *(g.pick(0.3, 0.5, 1, 1.01, 1.5, 4) for _ in "hw")]
    if g.opset < 11:
        op = "Upsample" if g.opset == 9 else "Resize"
        return g.node(op, x, g.constant(factors), **g.some(mode=["nearest", "linear"]))
    modes = "half_pixel pytorch_half_pixel align_corners asymmetric"
    modes += " half_pixel_symmetric tf_crop_and_resize tf_half_pixel_for_nn"
    options = g.some(
        mode=["nearest", "linear", "linear", "cubic"],
        coordinate_transformation_mode=[*modes.split()],
        nearest_mode=["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"],
    ) | g.pick(
        g.some(exclude_outside=[0, 1], extrapolation_value=[2.0], cubic_coeff_a=[-0.5]),
        g.some(antialias=[0, 1], keep_aspect_ratio_policy=["stretch", "not_larger"], axes=[[0, 1, 3, 2]]),
        {},
    )
    region = g.constant(g.pick([], [0, 0, 0.2, 0.1, 1, 1, 0.9, 1.2]))
    sizes = g.ints([*shape[:2], *g.integers(2, 1, 9)])
    return g.node(
        "Resize", x, region, *g.pick([g.constant(factors)], [g.constant([]), sizes], ["", sizes]), **options
    )


def pad(g: RandomGraph, x: str) -> str:
    rank = g.values[x].ndim
    pads = g.integers(2 * rank, g.pick(0, 0, -1), 1)
    mode = g.some(mode=["constant", "constant", "reflect", "edge", "wrap"])
    if g.opset < 11:
        return g.node("Pad", x, pads=pads, **mode)
    order = g.ints(g.order(rank))
    return g.node("Pad", x, g.ints(pads), *g.pick([], [""], [g.constant([2])], ["", order]), **mode)


def reduce(g: RandomGraph, x: str) -> str:
    op = "Reduce" + g.pick("Max", "Mean", "Sum", "Min", "L1", "L2", "SumSquare", "LogSumExp")
    options = g.some(keepdims=[0, 1, 2]) | g.pick({}, g.some(noop_with_empty_axes=[0, 1]))
    return g.pick(
        lambda: g.node(op, x, *g.pick([], [""], [g.ints([])]), **options),
        lambda: g.reduce(op, x, axes(g, x), **options),
    )()


def take_slice(g: RandomGraph, x: str) -> str:
    along = axes(g, x)
    starts, ends = (
        [g.pick(g.between(-30, 30), g.between(-3, 3), g.pick(*EDGES)) for _ in along] for _ in "se"
    )
    if g.opset == 9:
        return g.node("Slice", x, starts=starts, ends=ends, **g.some(axes=[along]))
    steps = [g.pick(1, -1, 2, -3, 50, g.pick(*EDGES)) for _ in along]
    kind = g.pick(np.int64, np.int64, np.int32)
    lists = [g.constant(np.array(each).astype(kind), kind) for each in (starts, ends, along, steps)]
    return g.node("Slice", x, *g.pick(lists[:2], lists[:3], lists, [*lists[:2], "", lists[3]]))


def reshape(g: RandomGraph, x: str) -> str:
    rank = g.values[x].ndim
    shape = g.random.sample([-1, *(g.pick(0, 1, 2) for _ in range(3))], g.between(1, 4))
    return g.pick(
        lambda: g.node("Reshape", x, g.ints(shape), **g.some(allowzero=[0, 1, 2])),
        lambda: g.node("Flatten", x, **g.some(axis=[g.between(-rank, rank)])),
        lambda: g.with_list("Unsqueeze", x, 13, g.integers(g.between(1, 5), -rank - 2, rank + 2)),
        lambda: g.with_list("Squeeze", x, 13, g.pick(axes(g, x), axes(g, x)[:1])),
        lambda: g.node("Squeeze", x, g.ints([])),
        lambda: g.node("Expand", x, g.ints(g.integers(g.between(0, 5), 1, 2))),
        lambda: g.node("Softmax", x),
    )()


def split(g: RandomGraph, x: str) -> str:
    count, axis = g.between(1, 4), g.some(axis=[g.axis(x)])
    parts = g.several("Split", [x, *g.pick([], [""])], count, **axis | g.some(num_outputs=[count]))
    return g.node("Concat", *reversed(parts), axis=axis.get("axis", 0))


def elementwise(g: RandomGraph, x: str) -> str:
    shape = g.values[x].shape
    other = g.constant(g.noise(*g.pick([], [1] * 5, shape[-1:], shape[1:], [2, *[1] * len(shape)])))
    return g.pick(
        lambda: g.node(g.pick("Max", "Min"), *[x, other, g.constant(0.3)][: g.between(1, 3)]),
        lambda: g.node(g.pick("PRelu", "Sub"), x, other),
        lambda: g.node("Clip", x, *[g.constant(g.noise()) for _ in range(g.between(0, 2))]),
        lambda: g.node("Clip", x, **g.some(min=[0.5], max=[-0.5, 1.0])),
        lambda: g.node("HardSigmoid", x, **g.some(alpha=[-1.0, 0.0], beta=[0.1, 2.0])),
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
            "Gemm", flat, weights, *g.pick([], [""], [addend]), **g.some(beta=[0.0], alpha=[-1.0])
        ),
        lambda: g.node("Gemm", flat, flat, **g.some(transA=[1, 2], transB=[1, 2])),
    )()


def top(g: RandomGraph, x: str) -> str:
    """Of the input, with its many ties at zero."""
    options = g.some(axis=[g.axis("x")], largest=[1, 1, 0], sorted=[1, 1, 0])
    source, count = g.pick("x", g.node("Relu", "x")), g.between(1, 3)
    if g.opset == 9:
        return g.several("TopK", [source], 2, k=count)[0]
    indices = g.several("TopK", [source, g.ints([count])], 2, **options)[1]
    operands = g.random.sample([indices, g.ints(g.pick(-2, 3))], 2)
    return g.as_float(g.node(g.pick("Add", "Sub", "Mul", "Max", "Min", "Pow"), *operands))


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
        lambda: g.node("Mod", a, b, **g.some(fmod=[0, 1])),
        lambda: g.node(g.pick("Neg", "Relu", "Floor", "Clip", "ReduceSum", "ReduceMax"), a),
        lambda: g.node("Range", *ends),
        lambda: g.node(
            "Cast", g.pick(a, g.constant([-2.7, 0.5, 3.9]), g.node("Relu", "x")), to=g.pick(*types)
        ),
        lambda: g.node("Shape", x, **g.some(start=[g.between(-6, rank)], end=[g.between(-rank, 6)])),
        lambda: g.node("Gather", a, g.constant(g.pick(-1, [[2, -3]]), g.pick(np.int32, np.int64))),
        lambda: g.node(
            "ConstantOfShape",
            g.ints(g.pick([], [2])),
            **g.some(value=[numpy_helper.from_array(np.ones(1, kind))]),
        ),
        lambda: g.node(
            "Constant",
            **g.pick(
                {"value_float": 0.5}, {"value_floats": [1.0, 2.0]}, {"value_int": -3}, {"value_ints": [4, 5]}
            ),
        ),
    )()
    line = g.node("Reshape", g.as_float(made), g.ints([-1]))
    return g.node("Concat", line, g.node("Reshape", x, g.ints([-1])), axis=0)


def normalize(g: RandomGraph, x: str) -> str:
    axis = g.axis(x)
    shape = g.shape(x)[axis:]
    need(np.prod(shape) > 3)
    scale, bias = (
        g.pick(g.constant, g.input)(g.noise(*g.pick(shape, g.broadcast_shape(shape)))) for _ in "sb"
    )
    options = g.some(stash_type=[1], epsilon=[0.0, 2.0]) | {"axis": axis}
    per_group = [g.constant(g.noise(g.pick(1, g.shape(x)[1])))] * 2
    return g.pick(
        lambda: g.pick(*g.several("LayerNormalization", [x, scale, bias], g.between(1, 3), **options)),
        lambda: g.node("RMSNormalization", x, scale, **options),
        lambda: g.node("GroupNormalization", x, *per_group, num_groups=1),
        lambda: g.node("LpNormalization", g.node("Relu", x), axis=axis, p=g.pick(1, 2)),
    )()


def attention(g: RandomGraph, x: str) -> str:
    batch, heads, rows, depth = g.image_shape(x)
    keys = g.between(1, 9)
    k, v = (g.input(g.noise(batch, size, keys, depth)) for size in [g.divisor(heads)] * 2)
    allowed = g.noise(*g.pick([], [batch, 1], [heads]), rows, keys) > -0.5
    mask = g.pick("", g.constant(allowed, np.bool_), g.input(allowed, np.bool_), g.input(allowed * -3.0))
    options = g.some(is_causal=[0, 1], softcap=[0.0, 2.0], scale=[0.3], softmax_precision=[1])
    return g.node("Attention", x, k, v, mask, **options)


def sample(g: RandomGraph, x: str) -> str:
    grid = g.input(g.noise(g.image_shape(x)[0], 3, 4, 2) * g.pick(1, 50))
    modes: list[object] = ["nearest", "cubic" if g.opset >= 20 else "bicubic"]
    options = g.some(mode=modes, padding_mode=["border", "reflection"], align_corners=[1, 2])
    return g.node("GridSample", x, grid, **options)


def index(g: RandomGraph, x: str) -> str:
    """With ties, and with indices that count from the end or come from outside."""
    shape, axis = g.image_shape(x), g.axis(x)
    places = g.pick(g.constant, g.input)(
        np.stack([g.numbers.integers(-size, size, [shape[0], 1]) for size in shape[1:3]], -1), np.int64
    )
    first = g.pick(g.constant, g.input)([[g.pick(0, -1)]], np.int64)
    options = g.some(axis=[axis], keepdims=[0, 1], select_last_index=[0, 1])
    update = g.input(g.noise(1, *shape[1:]))
    return g.pick(
        lambda: g.as_float(g.node(g.pick("ArgMax", "ArgMin"), g.node("Round", x), **options)),
        lambda: g.node("GatherND", x, places, batch_dims=1),
        lambda: g.node("ScatterND", x, first, update, **g.some(reduction=["add", "mul", "max", "none"])),
        lambda: g.node("CumSum", x, g.ints([axis]), **g.some(exclusive=[1], reverse=[1])),
        lambda: g.node("Trilu", x, g.pick(g.constant, g.input)(g.pick(-30, 30, 1), np.int64)),
    )()


def whole_numbers(g: RandomGraph, x: str) -> str:
    """Computed ones, which wrap round in a narrow type and are rounded towards zero."""
    kind = g.pick(np.int64, np.int32, np.uint8, np.int8)
    a, b = (g.numbers.choice([-17, -7, -2, 1, 3, 8, 16], 9).astype(kind) for _ in "ab")
    a, b = g.input(a, kind), g.pick(g.constant, g.input)(b, kind)
    types = [TensorProto.UINT8, TensorProto.INT8, TensorProto.BOOL, TensorProto.INT32, TensorProto.FLOAT16]
    return g.as_float(
        g.pick(
            lambda: g.node(g.pick("Add", "Sub", "Mul", "Div", "Div", "Mod", "Max", "Less"), a, b),
            lambda: g.node("Mod", a, b, fmod=1),
            lambda: g.node(g.pick("Neg", "Abs", "Sign", "ReduceMean", "ReduceSum", "ReduceL2"), a),
            lambda: g.node("Cast", g.node("Mul", a, b), to=g.pick(*types)),
            lambda: g.node("MatMul", a, b),
        )()
    )


def einsum(g: RandomGraph, x: str) -> str:
    square = g.input(g.noise(3, 4, 4))
    return g.pick(
        lambda: g.node("Einsum", x, equation=g.pick("abcd->dab", "dcba", "...ab->...ba", "a...->...")),
        lambda: g.node("Einsum", square, equation=g.pick("bii->bi", "bii", " b i j -> j ")),
        lambda: g.node("Einsum", square, square, equation=g.pick("bij,bjk", "...ij,...kj", "aij,bii->ab")),
        lambda: g.node("Einsum", square, g.constant(g.noise(1, 4, 1)), equation="bij,bjk->bik"),
        lambda: g.node("Einsum", square, square, square, equation="bij,bjk,bkl->bil"),
    )()


ODD_STEPS = [
    pool,
    pool,
    conv,
    conv,
    conv,
    resize,
    resize,
    pad,
    reduce,
    take_slice,
    reshape,
    split,
    elementwise,
]
ODD_STEPS += [
    multiply_matrices,
    top,
    constants,
    constants,
    normalize,
    normalize,
    attention,
    attention,
    sample,
]
ODD_STEPS += [index, index, whole_numbers, whole_numbers, einsum]
