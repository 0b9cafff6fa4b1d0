"""Steps of random TFLite graphs, with random options."""

import struct

import numpy as np
from engine.growing import need, need_apart, need_clear_order
from engine.growing_tflite import ABSENT, RandomGraph, Step, options

SAME, VALID = 0, 1


def fused(g: RandomGraph) -> dict[str, int]:
    """None, ReLU, ReLU from -1 to 1, or ReLU6."""
    return {"fusedActivationFunction": g.pick(0, 0, 0, 1, 2, 3)}


def window(g: RandomGraph, x: int, reach: list[int]) -> dict[str, int]:
    fits = all(size >= each for size, each in zip(g.image_shape(x)[1:3], reach, strict=True))
    stride = g.pick(1, 1, 2)
    height, width = g.pick([stride] * 2, [stride] * 2, g.integers(2, 1, 3))
    return {"padding": g.pick(SAME, SAME, VALID) if fits else SAME, "strideH": height, "strideW": width}


def conv(g: RandomGraph, x: int) -> int:
    inputs = g.image_shape(x)[3]
    kernel = g.pick([1, 1], [3, 3], [3, 3], g.integers(2, 1, 5))
    dilation = g.pick([1, 1], [1, 1], [1, 1], g.integers(2, 1, 3))
    fields = window(g, x, [(size - 1) * step + 1 for size, step in zip(kernel, dilation, strict=True)])
    fields |= fused(g) | {"dilationHFactor": dilation[0], "dilationWFactor": dilation[1]}
    if g.between(0, 2) == 0:
        multiplier = g.pick(1, 1, 1, 2, 3)
        weights = g.constant(g.noise(1, *kernel, inputs * multiplier) / np.sqrt(np.prod(kernel)))
        table = options("DepthwiseConv2D", depthMultiplier=multiplier, **fields)
        return g.node("DEPTHWISE_CONV_2D", x, weights, g.constant(g.noise(inputs * multiplier)), table=table)
    groups = g.pick(1, 1, 1, g.divisor(inputs))
    outputs = g.channels() if groups == 1 else groups * g.between(1, 3)
    weights = g.constant(g.noise(outputs, *kernel, inputs // groups) / np.sqrt(np.prod(kernel) * inputs))
    return g.node("CONV_2D", x, weights, g.constant(g.noise(outputs)), table=options("Conv2D", **fields))


def transposed(g: RandomGraph, x: int) -> tuple[list[int], int, dict[str, int]]:
    """The output's shape, the weights and the options of a transposed convolution."""
    batch, *sides, inputs = g.image_shape(x)
    strides, padding, outputs = g.integers(2, 1, 3), g.pick(SAME, VALID), g.channels()
    kernel = g.pick(strides, [g.between(stride, 5) for stride in strides])
    sides = [
        side * stride + (size - stride if padding == VALID else 0)
        for side, stride, size in zip(sides, strides, kernel, strict=True)
    ]
    weights = g.constant(g.noise(outputs, *kernel, inputs) / 4)
    return (
        [batch, *sides, outputs],
        weights,
        {"padding": padding, "strideW": strides[1], "strideH": strides[0]},
    )


def transpose_conv(g: RandomGraph, x: int) -> int:
    shape, weights, fields = transposed(g, x)
    if fields["padding"] == SAME and g.coin():
        shape[1] -= g.between(0, fields["strideH"] - 1)
    bias = g.pick([], [g.constant(g.noise(shape[3]))])
    table = options("TransposeConv", **fields, **fused(g))
    return g.node("TRANSPOSE_CONV", g.ints(shape), weights, x, *bias, table=table, gives=np.float32)


def mediapipe_transpose_conv(g: RandomGraph, x: int) -> int:
    shape, weights, fields = transposed(g, x)
    # The bytes of a C struct, whose paddings count from 1.
    table = struct.pack("<3i", fields["padding"] + 1, fields["strideW"], fields["strideH"])
    inputs = [x, weights, g.constant(g.noise(shape[3]))]
    return g.several("Convolution2DTransposeBias", inputs, [np.float32], table, shape)[0]


def pool(g: RandomGraph, x: int) -> int:
    size = g.pick([2, 2], [3, 3], g.integers(2, 1, 5), list(g.image_shape(x)[1:3]))
    table = options("Pool2D", filterHeight=size[0], filterWidth=size[1], **window(g, x, size), **fused(g))
    return g.node(g.pick("MAX_POOL_2D", "AVERAGE_POOL_2D"), x, table=table)


def fully_connected(g: RandomGraph, x: int) -> int:
    keeps = g.coin()
    depth = int(np.prod(g.shape(x)[g.rank(x) - 1 if keeps else g.between(0, g.rank(x) - 1) :]))
    outputs = g.channels()
    weights = g.constant(g.noise(outputs, depth) / np.sqrt(depth))
    table = options("FullyConnected", keepNumDims=keeps, **fused(g))
    return g.node("FULLY_CONNECTED", x, weights, g.pick(ABSENT, g.constant(g.noise(outputs))), table=table)


def batch_matmul(g: RandomGraph, x: int) -> int:
    need(g.rank(x) >= 2)
    flips_x, flips_y = g.coin(), g.coin()
    depth = g.shape(x)[-2 if flips_x else -1]
    sides = [g.channels(), depth] if flips_y else [depth, g.channels()]
    other = g.pick(g.input, g.input, g.constant)(g.noise(*g.broadcast_shape(g.shape(x)[:-2]), *sides) / depth)
    return g.node("BATCH_MATMUL", x, other, table=options("BatchMatMul", adjX=flips_x, adjY=flips_y))


def resize(g: RandomGraph, x: int) -> int:
    sizes = g.pick([2 * side for side in g.image_shape(x)[1:3]], g.integers(2, 1, 24))
    op, table = g.pick(
        ("RESIZE_BILINEAR", "ResizeBilinear"), ("RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighbor")
    )
    fields = g.pick({}, {"alignCorners": True}, {"halfPixelCenters": True})
    return g.node(op, x, g.ints(sizes), table=options(table, **fields))


def activation(g: RandomGraph, x: int) -> int:
    return g.pick(
        lambda: g.node(g.pick("RELU", "RELU6", "RELU_N1_TO_1", "RELU_0_TO_1"), x),
        lambda: g.node(g.pick("LOGISTIC", "TANH", "HARD_SWISH", "ELU"), x),
        lambda: g.node("LEAKY_RELU", x, table=options("LeakyRelu", alpha=g.pick(0.1, 0.3))),
        lambda: g.node("GELU", x, table=options("Gelu", approximate=g.coin())),
        lambda: g.node("PRELU", x, g.constant(g.noise(*g.pick([], [1, 1]), g.image_shape(x)[3]) / 3)),
    )()


def function(g: RandomGraph, x: int) -> int:
    if g.coin():
        return g.node(g.pick("EXP", "ABS", "NEG", "SQUARE", "SIN", "COS"), x)
    positive = g.node("ADD", g.node("ABS", x), g.constant(0.5), table=options("Add"))
    if g.between(0, 3) == 0:
        return g.node("POW", positive, g.constant(g.pick(2, 1.5, -0.5)))
    return g.node(g.pick("SQRT", "RSQRT", "LOG"), positive)


def swish(g: RandomGraph, x: int) -> int:
    y = conv(g, x)
    return g.node("MUL", y, g.node("LOGISTIC", y), table=options("Mul"))


def other_operand(g: RandomGraph, x: int) -> int:
    values = g.noise(*g.pick(g.shape(x), g.broadcast_shape(g.shape(x))))
    twins = [each for each in g.floats if g.shape(each) == g.shape(x)]
    return g.pick(lambda: g.constant(values), lambda: g.input(values), lambda: g.pick(x, *twins))()


def arithmetic(g: RandomGraph, x: int) -> int:
    op = g.pick("ADD", "ADD", "MUL", "SUB", "DIV", "MAXIMUM", "MINIMUM", "SQUARED_DIFFERENCE")
    table = options(op.capitalize(), **fused(g)) if len(op) == 3 else None
    if op == "DIV":
        return g.node(op, x, g.constant(g.noise(*g.broadcast_shape(g.shape(x))) ** 2 + 1), table=table)
    return g.node(op, *g.random.sample([x, other_operand(g, x)], 2), table=table)


def add_several(g: RandomGraph, x: int) -> int:
    return g.node("ADD_N", x, g.input(g.noise(*g.shape(x))), g.node("TANH", x))


def softmax(g: RandomGraph, x: int) -> int:
    g.rank(x)
    return g.pick(
        lambda: g.node("SOFTMAX", x, table=options("Softmax", beta=g.pick(1.0, 1.0, 0.4))),
        lambda: g.node("SOFTMAX", x, table=options("Softmax", beta=1.0)),
        lambda: g.node("LOG_SOFTMAX", x),
    )()


def unit_length(g: RandomGraph, x: int) -> int:
    need(g.rank(x) <= 4 and (np.abs(g.values[x]).max(-1) > 0.03 * np.abs(g.values[x]).max()).all())
    return g.node("L2_NORMALIZATION", x, table=options("L2Norm"))


def reduce(g: RandomGraph, x: int) -> int:
    op = g.pick("MEAN", "MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN")
    axes = g.pick(g.axis(x), [g.axis(x)], [g.axis(x), g.axis(x)], *[[1, 2]] * (g.rank(x) > 2))
    return g.node(op, x, g.ints(axes), table=options("Reducer", keepDims=g.coin()))


def product(g: RandomGraph, x: int) -> int:
    """Only of floats: LiteRT's int8 kernel rounds after each factor."""
    return g.node("REDUCE_PROD", x, g.ints([g.axis(x)]), table=options("Reducer", keepDims=g.coin()))


def reshape(g: RandomGraph, x: int) -> int:
    shape = g.reshaped(g.shape(x))
    ones = [axis for axis, size in enumerate(g.shape(x)) if size == 1]
    return g.pick(
        lambda: g.node("RESHAPE", x, g.ints(shape)),
        lambda: g.node("RESHAPE", x, table=options("Reshape", newShape=shape)),
        lambda: g.node("SQUEEZE", x, table=options("Squeeze", squeezeDims=g.pick([], ones[-1:]))),
        lambda: g.node("EXPAND_DIMS", x, g.ints(g.between(-g.rank(x) - 1, g.rank(x)))),
    )()


def computed_reshape(g: RandomGraph, x: int) -> int:
    """As a graph with an open batch size spells it."""
    g.rank(x)
    shape = g.node("SHAPE", x, table=options("Shape", outType=2), gives=np.int32)
    table = options("StridedSlice", shrinkAxisMask=1)
    batch = g.node("STRIDED_SLICE", shape, g.ints([0]), g.ints([1]), g.ints([1]), table=table)
    wanted = g.node("PACK", batch, g.ints(-1), table=options("Pack", valuesCount=2))
    filled = g.node("FILL", shape, g.constant(0.5), gives=np.float32)
    return g.node("RESHAPE", g.pick(x, g.node("MUL", x, filled, table=options("Mul"))), wanted)


def transpose(g: RandomGraph, x: int) -> int:
    return g.node("TRANSPOSE", x, g.ints(g.order(g.rank(x))))


def take_slice(g: RandomGraph, x: int) -> int:
    rank, shape = g.rank(x), g.shape(x)
    need(rank <= 5)
    starts = [g.pick(0, g.between(0, size - 1)) for size in shape]
    if g.between(0, 2) == 0:
        sizes = [g.pick(-1, g.between(1, size - start)) for start, size in zip(starts, shape, strict=True)]
        return g.node("SLICE", x, g.ints(starts), g.ints(sizes))
    starts = [start - g.pick(0, 0, size) for start, size in zip(starts, shape, strict=True)]
    ends = [g.pick(size, size, 99, g.between(-size, size)) for size in shape]
    strides = [g.pick(1, 1, 1, 2, -1) for _ in shape]
    masks = {name: g.between(0, 2**rank - 1) for name in ("beginMask", "endMask")}
    if g.between(0, 2) == 0:
        axis = g.between(0, rank - 1)
        masks = {name: mask & ~(1 << axis) for name, mask in masks.items()} | {"shrinkAxisMask": 1 << axis}
        strides[axis], ends[axis] = 1, starts[axis] + 1
    return g.node(
        "STRIDED_SLICE", x, *map(g.ints, [starts, ends, strides]), table=options("StridedSlice", **masks)
    )


def split(g: RandomGraph, x: int) -> int:
    axis = g.pick(-1, g.axis(x))
    size = g.shape(x)[axis]
    need(size > 1)
    count, cut = g.divisor(size), g.between(1, size - 1)
    sizes = g.ints([cut, g.pick(-1, size - cut)])
    parts = g.pick(
        lambda: g.several(
            "SPLIT", [g.ints(axis), x], [np.float32] * count, options("Split", numSplits=count)
        ),
        lambda: g.several(
            "SPLIT_V", [x, sizes, g.ints(axis)], [np.float32] * 2, options("SplitV", numSplits=2)
        ),
        lambda: g.several("UNPACK", [x], [np.float32] * size, options("Unpack", num=size, axis=axis)),
    )()
    return g.pick(*parts)


def join(g: RandomGraph, x: int) -> int:
    axis = g.pick(-1, g.axis(x))
    if g.between(0, 2) == 0:
        table = options("Pack", valuesCount=2, axis=axis)
        return g.node("PACK", x, g.input(g.noise(*g.shape(x))), table=table)
    shape = list(g.shape(x))
    shape[axis] = g.between(1, 9)
    parts = [x, g.pick(g.input, g.constant)(g.noise(*shape) * 2), *g.pick([], [x])]
    return g.node(
        "CONCATENATION", *g.random.sample(parts, len(parts)), table=options("Concatenation", axis=axis)
    )


def pad(g: RandomGraph, x: int) -> int:
    need(g.rank(x) <= 4)
    pads = g.ints([[g.pick(0, g.between(0, min(2, size - 1))) for _ in "ba"] for size in g.shape(x)])
    return g.pick(
        lambda: g.node("PAD", x, pads),
        lambda: g.node("PADV2", x, pads, g.constant(-0.5)),
        lambda: g.node("MIRROR_PAD", x, pads, table=options("MirrorPad", mode=g.between(0, 1))),
    )()


def padded_conv(g: RandomGraph, x: int) -> int:
    """How a layer from PyTorch is converted."""
    g.image_shape(x)
    padded = g.node("PAD", x, g.ints([[0, 0], [1, 1], [1, 1], [0, 0]]))
    return g.pick(conv, conv, pool)(g, padded)


def rearrange(g: RandomGraph, x: int) -> int:
    g.image_shape(x)
    blocks = g.ints(g.pick([2, 2], [1, 2], [2, 1]))
    return g.pick(
        lambda: g.node("DEPTH_TO_SPACE", x, table=options("DepthToSpace", blockSize=2)),
        lambda: g.node("SPACE_TO_DEPTH", x, table=options("SpaceToDepth", blockSize=2)),
        lambda: g.node("SPACE_TO_BATCH_ND", x, blocks, g.ints([g.integers(2, 0, 2) for _ in "hw"])),
        lambda: g.node("BATCH_TO_SPACE_ND", x, blocks, g.ints([g.integers(2, 0, 1) for _ in "hw"])),
    )()


def repeat(g: RandomGraph, x: int) -> int:
    shape = [g.pick(1, 2), *(g.pick(1, 3) if size == 1 else size for size in g.shape(x))]
    return g.pick(
        lambda: g.node("TILE", x, g.ints([g.pick(1, 1, 2, 3) for _ in range(g.rank(x))])),
        lambda: g.node("BROADCAST_TO", x, g.ints(shape)),
        lambda: g.node("REVERSE_V2", x, g.ints([g.between(0, g.rank(x) - 1)])),
    )()


def gather(g: RandomGraph, x: int) -> int:
    axis, shape = g.axis(x), g.shape(x)
    lead, kind, source = g.pick([], [3], [2, 2]), g.pick(np.int32, np.int64), g.pick(g.constant, g.input)
    if g.between(0, 3) == 0:
        indices = g.node("RANGE", g.ints(shape[axis] - 1), g.ints(-1), g.ints(-2))
        return g.node("GATHER", x, indices, table=options("Gather", axis=axis))
    if g.coin():
        indices = source(g.numbers.integers(0, shape[axis], lead), kind)
        return g.node("GATHER", x, indices, table=options("Gather", axis=axis))
    places = [g.numbers.integers(0, size, lead) for size in shape[: g.between(1, len(shape))]]
    return g.node("GATHER_ND", x, source(np.stack(places, -1), kind))


def best_indices(g: RandomGraph, x: int) -> int:
    """With the arithmetic that turns them into rows and columns."""
    axis, op = g.axis(x), g.pick("ARG_MAX", "ARG_MIN", "TOPK_V2", "TOPK_V2")
    if op == "TOPK_V2":
        count = g.between(1, min(5, g.shape(x)[-1]))
        need_clear_order(g.values[x], -1, count)
        values, indices = g.several(op, [x, g.ints(count)], [np.float32, np.int32])
        if g.coin():
            return values
    else:
        need_clear_order(g.values[x] * (1 if op == "ARG_MAX" else -1), axis, 1)
        table = options("ArgMax" if op == "ARG_MAX" else "ArgMin", outputType=2)
        indices = g.node(op, x, g.ints(axis), table=table, gives=np.int32)
    op = g.pick("FLOOR_DIV", "FLOOR_MOD", "SUB", "MUL", "DIV")
    table = options(op.capitalize()) if len(op) == 3 else None
    return g.as_float(g.node(op, indices, g.ints(g.pick(2, 3, -3)), table=table))


def whole(g: RandomGraph, x: int) -> int:
    need_apart(g.values[x] * 2, np.round(g.values[x] * 2))
    if g.between(0, 3) == 0:
        return g.as_float(g.node("CAST", x, gives=g.pick(np.int32, np.int64)))
    return g.node(g.pick("FLOOR", "CEIL", "ROUND", "SIGN"), x)


def condition(g: RandomGraph, x: int) -> int:
    orders = "LESS", "GREATER", "LESS_EQUAL", "GREATER_EQUAL"
    if g.coin():
        return g.node(g.pick(*orders, "EQUAL", "NOT_EQUAL"), whole(g, x), g.constant(1), gives=np.bool_)
    other = g.constant(g.noise(*g.broadcast_shape(g.shape(x))))
    need_apart(g.values[x], g.values[other])
    return g.node(g.pick(*orders), x, other, gives=np.bool_)


def choose(g: RandomGraph, x: int) -> int:
    need(g.rank(x) <= 4 and g.values[x].size > 1)  # LiteRT drops the axes of a single value
    keeping = options("Reducer", keepDims=True)
    chosen = g.pick(
        lambda: condition(g, x),
        lambda: g.node(
            g.pick("REDUCE_ANY", "REDUCE_ALL"), condition(g, x), g.ints([g.axis(x)]), table=keeping
        ),
        lambda: g.node("LOGICAL_NOT", condition(g, x)),
        lambda: g.node(g.pick("LOGICAL_AND", "LOGICAL_OR"), condition(g, x), condition(g, x)),
    )()
    return g.pick(
        lambda: g.node(
            "SELECT", condition(g, x), x, g.node(g.pick("TANH", "ZEROS_LIKE"), x), gives=np.float32
        ),
        lambda: g.node("SELECT_V2", chosen, other_operand(g, x), x, gives=np.float32),
        lambda: g.as_float(chosen),
    )()


def running_sum(g: RandomGraph, x: int) -> int:
    return g.node("CUMSUM", x, g.ints(g.axis(x)), table=options("Cumsum"))


def odd(g: RandomGraph, x: int) -> int:
    """What LiteRT accepts, but converters seldom write."""
    batch, height, width, channels = g.image_shape(x)
    rare = {"fusedActivationFunction": g.pick(1, 4, 5)}
    masks = g.some(ellipsisMask=[1, 2], newAxisMask=[1, 4, 6], beginMask=[3], shrinkAxisMask=[4])
    masks = g.pick(masks, masks, {"offset": True})  # LiteRT crashes on both together
    lists = [g.integers(3, 0, 1), g.integers(3, 1, 4), [1, 1, 1]]
    filters = [
        g.pick(g.input, g.constant)(g.noise(2, 1, 1, channels)),
        g.pick(g.input, g.constant)(g.noise(2)),
    ]
    both = options("ResizeNearestNeighbor", alignCorners=True, halfPixelCenters=True)
    rows = g.ints(g.numbers.integers(0, height, [batch, 2]))
    whole_numbers = [g.input(g.numbers.choice([-7, -2, 1, 3, 8], 9), np.int32) for _ in "ab"]
    return g.pick(
        lambda: g.node("STRIDED_SLICE", x, *map(g.ints, lists), table=options("StridedSlice", **masks)),
        lambda: g.node("STRIDED_SLICE", x, *map(g.ints, lists), table=options("StridedSlice", **masks)),
        lambda: g.node("CONV_2D", x, *filters, table=options("Conv2D", strideH=1, strideW=1, **rare)),
        lambda: g.node("CONCATENATION", x, x, table=options("Concatenation", axis=1, **rare)),
        lambda: g.node("RESIZE_NEAREST_NEIGHBOR", x, g.ints(g.integers(2, 1, 9)), table=both),
        lambda: g.node("GATHER", x, rows, table=options("Gather", axis=1, batchDims=g.pick(1, -1))),
        lambda: g.node("CUMSUM", x, g.ints(1), table=options("Cumsum", exclusive=g.coin(), reverse=g.coin())),
        lambda: g.node("SOFTMAX", x, table=options("Softmax", beta=g.pick(0.0, 3.0))),
        lambda: g.node("MEAN", x, g.ints(g.pick([1, 1, -3], [0, 3])), table=options("Reducer")),
        lambda: g.node(
            "SELECT", g.constant(g.noise(batch) > 0, np.bool_), x, g.node("NEG", x), gives=np.float32
        ),
        lambda: g.node(g.pick("FLOOR_DIV", "FLOOR_MOD"), x, g.constant(g.pick(-0.75, 2))),
        lambda: g.as_float(g.node(g.pick("FLOOR_DIV", "FLOOR_MOD", "MAXIMUM"), *whole_numbers)),
        lambda: g.as_float(g.node("DIV", *whole_numbers, table=options("Div", **fused(g)))),
        lambda: g.node("PAD", x, g.constant([[0, 0], [1, 0], [0, width], [0, 0]], np.int64)),
    )()


# Those that LiteRT has 8-bit kernels for.
LAYERS: list[Step] = [conv, conv, conv, conv, transpose_conv, pool, fully_connected, batch_matmul, resize]
LAYERS += [activation, activation, arithmetic, arithmetic, softmax, reduce, reshape, transpose, take_slice]
LAYERS += [split, join, pad, rearrange, repeat, gather, unit_length]
CHAINS: list[Step] = [*LAYERS, swish, swish, swish, padded_conv, padded_conv]
FLOAT_STEPS: list[Step] = [
    *CHAINS,
    mediapipe_transpose_conv,
    function,
    function,
    add_several,
    computed_reshape,
]
FLOAT_STEPS += [best_indices, best_indices, whole, choose, choose, running_sum, take_slice, product]
WEIGHTED_LAYERS: list[Step] = [conv, conv, swish, padded_conv, transpose_conv, fully_connected, batch_matmul]
