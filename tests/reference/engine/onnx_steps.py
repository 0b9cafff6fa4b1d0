"""Steps of random ONNX graphs: the operators of convolutional networks, with random attributes."""

import numpy as np
from engine.growing import need, need_clear_order
from engine.growing_onnx import RandomGraph
from onnx import TensorProto, numpy_helper

OPEN_END = 2**63 - 1


def padding(g: RandomGraph, most: int, rank: int = 2) -> dict[str, object]:
    if g.random.random() < 0.2:
        return {"auto_pad": g.pick("SAME_UPPER", "SAME_LOWER", "VALID")}
    return {"pads": g.integers(2 * rank, 0, most)}


def conv_of(
    g: RandomGraph, x: str, outputs: int, kernel: list[int], group: int = 1, **attributes: object
) -> str:
    need(g.values[x].ndim == 2 + len(kernel))
    shape = [outputs, g.shape(x)[1] // group, *kernel]
    weights = g.constant(g.noise(*shape) / np.sqrt(np.prod(shape[1:])))
    bias = g.pick([], [g.constant(g.noise(outputs))])
    return g.node("Conv", x, weights, *bias, group=group, **attributes)


def any_conv(g: RandomGraph, x: str) -> str:
    inputs = g.image_shape(x)[1]
    group = g.pick(1, inputs, *(d for d in (2, 3, 4) if inputs % d == 0))
    kernel, strides = [g.between(1, 5), g.between(1, 5)], [g.pick(1, 1, 2, 3), g.pick(1, 1, 2)]
    dilations = [g.pick(1, 1, 2), g.pick(1, 1, 3)]
    outputs = group * g.pick(1, 1, 2, 5)
    return conv_of(g, x, outputs, kernel, group, strides=strides, dilations=dilations, **padding(g, 3))


def usual_conv(g: RandomGraph, x: str) -> str:
    size, stride = g.pick((1, 1), (3, 1), (3, 1), (3, 2))
    outputs = g.pick(g.channels(), g.image_shape(x)[1])
    y = conv_of(g, x, outputs, [size] * 2, strides=[stride] * 2, pads=[size // 2] * 4)
    for step in g.random.choices([batch_norm, activation, arithmetic], k=g.between(0, 3)):
        y = step(g, y)
    return y


def conv_transpose(g: RandomGraph, x: str) -> str:
    inputs, strides = g.image_shape(x)[1], [g.between(1, 3), g.between(1, 2)]
    kernel, group, options = strides, 1, {}
    if g.coin():
        kernel, group = g.integers(2, 1, 5), g.pick(1, inputs, g.divisor(inputs))
        extra = [g.between(0, stride - 1) for stride in strides]
        options = g.some(pads=[[1] * 4, g.integers(4, 0, 2)], output_padding=[extra])
    outputs = g.channels() if group == 1 else g.between(1, 3)
    weights = g.constant(g.noise(inputs, outputs, *kernel) / 4)
    bias = g.pick([], [g.constant(g.noise(outputs * group))])
    y = g.node("ConvTranspose", x, weights, *bias, strides=strides, group=group, **options)
    return g.pick(batch_norm, activation)(g, y) if g.coin() else y


def along_a_line(g: RandomGraph, x: str) -> str:
    """Layers with one axis of space."""
    channels = g.image_shape(x)[1]
    x = g.reshape(x, 0, 0, -1)
    size, options = [g.between(2, 5)], {"strides": [g.between(1, 3)]} | padding(g, 1, rank=1)
    group = g.pick(1, channels)
    return g.pick(
        lambda: conv_of(g, x, group * g.between(1, 3), size, group, **options | g.some(dilations=[[2]])),
        lambda: g.node(g.pick("MaxPool", "AveragePool"), x, kernel_shape=size, **options),
        lambda: g.node(g.pick("GlobalAveragePool", "GlobalMaxPool"), x),
    )()


def channels_last(g: RandomGraph, x: str) -> str:
    """As TensorFlow's converter writes layers: each between two Transposes."""
    g.image_shape(x)
    for _ in range(g.between(1, 3)):
        layer = g.pick(usual_conv, usual_conv, any_conv, pool, resize)
        x = g.transpose(layer(g, g.transpose(x, 0, 3, 1, 2)), 0, 2, 3, 1)
        x = g.pick(activation, arithmetic, join_and_split, pad)(g, x)
    return x


def rearrange_blocks(g: RandomGraph, x: str) -> str:
    if g.coin():
        return g.node("SpaceToDepth", x, blocksize=g.pick(2, 2, 3))
    size = g.pick(2, 2, 3)
    x = conv_of(g, x, size * size * g.between(1, 4), [1, 1])
    return g.node("DepthToSpace", x, blocksize=size, **g.some(mode=["DCR", "CRD"]))


def grid_sample(g: RandomGraph, x: str) -> str:
    shape = [g.image_shape(x)[0], g.between(1, 9), g.between(1, 9), 2]
    places = g.noise(*shape) * 0.7
    grid = g.pick(g.constant(places), g.input(places))
    linear = "linear" if g.opset >= 20 else "bilinear"
    options = g.some(mode=[linear, linear, "nearest"], padding_mode=["zeros", "border"], align_corners=[0, 1])
    return g.node("GridSample", x, grid, **options)


def pool(g: RandomGraph, x: str) -> str:
    g.image_shape(x)
    op = g.pick("MaxPool", "MaxPool", "AveragePool", "AveragePool", "GlobalAveragePool", "GlobalMaxPool")
    if op.startswith("Global"):
        return g.node(op, x)
    options = g.pick({}, {"ceil_mode": 1}, {"count_include_pad": 1}) | padding(g, 1)
    strides = [g.between(1, 3), g.between(1, 2)]
    return g.node(op, x, kernel_shape=[g.between(2, 5), g.between(2, 3)], strides=strides, **options)


def resize(g: RandomGraph, x: str) -> str:
    batch, channels, *_ = g.image_shape(x)
    mode = g.pick("nearest", "linear")
    scales = g.constant([1, 1, g.pick(0.5, 1, 1.7, 2, 2, 3), g.pick(0.6, 1, 2, 2, 2.5)])
    if g.opset < 11:
        return g.node("Upsample" if g.opset == 9 else "Resize", x, scales, mode=mode)
    empty = g.constant([])
    sizes = g.ints([batch, channels, g.between(1, 24), g.between(1, 24)])
    cubic = {"mode": "cubic"} | g.some(cubic_coeff_a=[-0.5, -0.75])
    return g.node(
        "Resize",
        x,
        *g.pick([empty, scales], [empty, empty, sizes]),
        **g.pick({"mode": mode}, {"mode": mode}, cubic),
        coordinate_transformation_mode=g.pick(
            "asymmetric", "half_pixel", "pytorch_half_pixel", "align_corners"
        ),
        nearest_mode=g.pick("floor", "ceil", "round_prefer_floor", "round_prefer_ceil"),
    )


def feature_pyramid(g: RandomGraph, x: str) -> str:
    """Enlarges a coarser map to a size that is worked out in the graph, as dynamic exports do."""
    need(g.opset >= 11)
    coarse = conv_of(g, x, g.image_shape(x)[1], [1, 1], strides=[2, 2])
    sizes = g.node("Floor", g.node("Cast", g.node("Shape", x), to=TensorProto.FLOAT))
    sizes = g.node("Cast", sizes, to=TensorProto.INT64)
    fine = g.node("Resize", coarse, g.constant([]), g.constant([]), sizes, mode=g.pick("nearest", "linear"))
    return conv_of(g, g.node("Concat", fine, x, axis=1), g.channels(), [1, 1])


def batch_norm(g: RandomGraph, x: str) -> str:
    need(g.values[x].ndim >= 2)
    scale, bias, mean, deviation = g.noise(4, g.values[x].shape[1])
    return g.node(
        "BatchNormalization", x, *map(g.constant, [scale, bias, mean, deviation**2 + 0.5]), epsilon=0.01
    )


def activation(g: RandomGraph, x: str) -> str:
    return g.pick(
        lambda: g.node(
            g.pick("Relu", "Sigmoid", "HardSwish", "Tanh", "Sin", "Cos", "Exp", "Neg", "Identity"), x
        ),
        lambda: g.node(g.pick("LeakyRelu", "HardSigmoid"), x, **g.pick({}, {"alpha": 0.3})),
        lambda: g.node("Mul", x, g.node(g.pick("Sigmoid", "HardSigmoid"), x)),
        lambda: g.node("Clip", x, g.pick("", g.constant(-0.5)), g.constant(1)),
        lambda: g.node("Clip", x, min=0.0, max=6.0),
        lambda: g.node("PRelu", x, g.constant(g.noise(g.image_shape(x)[1], 1, 1))),
        lambda: g.node("Sqrt", g.node("Add", g.node("Pow", x, g.constant(2)), g.constant(1))),
        lambda: g.node("Pow", g.node("Sigmoid", x), g.constant(1.5)),
    )()


def function(g: RandomGraph, x: str) -> str:
    positive = "Log", "Reciprocal", "Sqrt"
    everywhere = ["Abs", "Erf", "Softplus", "Mish", "Elu", "Selu", "Gelu", "Swish", "Atan", "Dropout"]
    return g.pick(
        lambda: g.node(g.pick(*everywhere), x),
        lambda: g.node(g.pick(*everywhere), x),
        lambda: g.node("Swish" if g.opset >= 24 else g.pick("Elu", "Selu"), x, alpha=g.pick(0.5, 1.702)),
        lambda: g.node(g.pick(*positive), g.node("Add", g.node("Abs", x), g.constant(0.1))),
        lambda: g.node("Mul", x, g.node("Tanh", g.node("Softplus", x))),
    )()


def arithmetic(g: RandomGraph, x: str) -> str:
    shape = g.values[x].shape
    smaller = g.broadcast_shape(shape)
    op = g.pick("Add", "Add", "Mul", "Sub", "Max", "Min", "Div", "Sum", "Mean")
    if op == "Div":
        return g.node(op, x, g.constant(g.noise(*smaller) ** 2 + 1))
    twins = [name for name in g.floats if g.values[name].shape == shape]
    other = g.pick(g.constant(g.noise(*smaller)), g.pick(*g.floats), *twins[-2:])
    return g.either_way(op, x, other)


def other_input(g: RandomGraph, x: str) -> str:
    shape = g.pick(g.shape(x), g.broadcast_shape(g.shape(x)))
    kind = g.pick(np.float32, np.int64, np.int32, np.uint8, np.bool_)
    if kind is np.float32:
        return g.either_way("Add", x, g.input(g.noise(*shape)))
    return g.either_way("Mul", x, g.as_float(g.input(g.numbers.integers(0, 9, shape), kind)))


def reshape(g: RandomGraph, x: str) -> str:
    value = g.values[x]
    return g.pick(
        lambda: g.node("Reshape", x, g.ints(g.reshaped(value.shape))),
        lambda: g.node("Reshape", x, g.ints([0, 0, -1])),
        lambda: g.node("Flatten", x, axis=g.between(0, value.ndim)),
        lambda: g.with_list("Unsqueeze", x, 13, [g.axis(x)]),
        lambda: g.with_list("Squeeze", x, 13, [g.axis(x)]),
        lambda: g.node("Squeeze", x),
    )()


def transpose(g: RandomGraph, x: str) -> str:
    rank = g.values[x].ndim
    need(rank)
    return g.node("Transpose", x, **g.pick({}, *[{"perm": g.order(rank)}] * 4))


def take_slice(g: RandomGraph, x: str) -> str:
    axes, starts, ends = [g.axis(x)], [g.between(-9, 9)], [g.pick(g.between(-9, 9), OPEN_END, -OPEN_END)]
    if g.opset == 9:
        return g.node("Slice", x, starts=starts, ends=ends, axes=axes)
    return g.node("Slice", x, *map(g.ints, [starts, ends, axes, [g.pick(1, 1, 2, 3, -1, -2)]]))


def split_and_join(g: RandomGraph, x: str) -> str:
    axis = g.pick(1, g.axis(x))
    need(g.values[x].ndim > 1 and g.values[x].shape[axis] > 1)
    size = g.values[x].shape[axis]
    sizes = [cut := g.between(1, size - 1), size - cut]
    parts = g.pick(
        lambda: g.several("Split", [x, g.ints(sizes)], 2, axis=axis),
        lambda: g.several("Split", [x], 2, axis=axis, split=sizes),
        lambda: g.several("Split", [x], 3, axis=axis, **({"num_outputs": 3} if g.opset >= 18 else {})),
    )()
    extra = activation(g, parts[-1])
    return g.node("Concat", *g.pick([*parts, extra], [extra, parts[1], parts[0]], [extra, extra]), axis=axis)


def join_and_split(g: RandomGraph, x: str) -> str:
    axis = g.axis(x)
    other = g.pick(g.pick(*g.floats), activation(g, x), g.constant(g.noise(*g.values[x].shape)))
    joined = g.node("Concat", x, other, axis=axis)
    if g.coin():
        return joined
    return g.pick(*g.several("Split", [g.node("Concat", joined, joined, axis=g.axis(x))], 2, axis=axis))


def pad(g: RandomGraph, x: str) -> str:
    pads = [g.pick(0, 0, 1, 2) for _ in range(2 * g.values[x].ndim)]
    need(pads)
    if g.opset < 11:
        return g.node("Pad", x, pads=pads, value=0.5)
    mode = g.pick("constant", "constant", "edge", "reflect", *["wrap"] * (g.opset >= 19))
    need(mode == "constant" or all(pad < size for pad, size in zip(pads, g.shape(x) * 2, strict=True)))
    return g.node("Pad", x, g.ints(pads), *g.pick([], [g.constant(-1)]), mode=mode)


def repeat(g: RandomGraph, x: str) -> str:
    shape = g.values[x].shape
    if g.coin():
        return g.node("Tile", x, g.ints([g.pick(1, 1, 2, 3) for _ in shape]))
    # How exporters spell an axis that keeps its size.
    wanted = g.ints([g.pick(3, -1) if size == 1 else -1 for size in (1, *shape)])
    ones = g.node("ConstantOfShape", g.node("Shape", wanted), value=numpy_helper.from_array(np.int64([1])))
    minus_one = g.node("Constant", value=numpy_helper.from_array(np.int64(-1)))
    return g.node("Expand", x, g.node("Where", g.node("Equal", wanted, minus_one), ones, wanted))


def softmax(g: RandomGraph, x: str) -> str:
    op = g.pick("Softmax", "Softmax", "LogSoftmax")
    return g.node(op, g.pick(x, g.node("Mul", x, g.constant(g.pick(0.3, -2)))), axis=g.axis(x))


def reduce(g: RandomGraph, x: str) -> str:
    op = "Reduce" + g.pick("Max", "Mean", "Sum", "Min", "Prod", "L1", "L2", "SumSquare")
    axes = g.pick([g.axis(x)], [g.axis(x)], [2, 3], [0, 2])
    return g.reduce(op, x, axes, keepdims=g.between(0, 1))


def multiply_matrices(g: RandomGraph, x: str) -> str:
    need(g.values[x].ndim >= 2)
    *batch, rows, depth = g.values[x].shape
    swapped = [*range(len(batch)), len(batch) + 1, len(batch)]
    return g.pick(
        lambda: g.node("MatMul", x, g.constant(g.noise(*g.pick([], batch), depth, g.channels()) / depth)),
        lambda: g.node("MatMul", x, g.constant(g.noise(depth) / depth)),
        lambda: g.node("MatMul", g.constant(g.noise(*g.pick([], [3], [*batch, 5]), rows) / rows), x),
        lambda: g.node("MatMul", x, g.input(g.noise(*g.broadcast_shape(tuple(batch)), depth, 7) / depth)),
        lambda: g.node("MatMul", g.node("Sigmoid", x), g.node("Transpose", x, perm=swapped)),
        lambda: g.node("MatMul", g.node("Transpose", x, perm=swapped), g.node("Sigmoid", x)),
    )()


def dense(g: RandomGraph, x: str) -> str:
    x = g.node("Flatten", x, axis=g.between(0, g.values[x].ndim))
    flip_x, flip_weights, outputs = g.between(0, 1), g.between(0, 1), g.channels()
    weights = g.noise(g.values[x].shape[1 - flip_x], outputs)
    weights = g.constant((weights.T if flip_weights else weights) / np.sqrt(len(weights)))
    bias = g.constant(g.noise(*g.pick([outputs], [1, outputs], [])))
    factors = g.pick({}, {"alpha": 0.5, "beta": -2.0})
    return g.node("Gemm", x, weights, bias, transA=flip_x, transB=flip_weights, **factors)


def gather(g: RandomGraph, x: str) -> str:
    axis = g.axis(x)
    shape = g.values[x].shape
    op = g.pick("Gather", "GatherElements")
    sizes = g.pick([], [3], [2, 2]) if op == "Gather" else [g.between(1, size) for size in shape]
    if op == "Gather" and g.coin():
        return g.node(op, x, g.node("Range", g.ints(shape[axis] - 1), g.ints(-1), g.ints(-2)), axis=axis)
    return g.node(op, x, g.ints(g.numbers.integers(-shape[axis], shape[axis], sizes)), axis=axis)


def top(g: RandomGraph, x: str) -> str:
    axis = g.axis(x)
    count = g.between(1, min(5, g.values[x].shape[axis]))
    if x != "x":
        need_clear_order(g.values[x], axis, count)
    values, indices = g.several("TopK", [x, g.ints([count])], 2, axis=axis)
    indices = g.node(g.pick("Div", "Mod"), indices, g.ints(g.between(1, 4)))
    return g.pick(
        lambda: g.node("Add", values, g.node("Cast", indices, to=TensorProto.FLOAT)),
        lambda: g.node("Cast", g.node(g.pick("Add", "Mul", "Sub"), indices, g.ints(3)), to=TensorProto.FLOAT),
        lambda: g.node("GatherElements", x, indices, axis=axis),
        lambda: g.node("Gather", x, indices, axis=axis),
    )()


IMAGE_STEPS = [any_conv, usual_conv, usual_conv, conv_transpose, pool, resize, feature_pyramid, batch_norm]
IMAGE_STEPS += [activation, function, arithmetic, split_and_join, join_and_split, take_slice, pad]
IMAGE_STEPS += [channels_last, rearrange_blocks, grid_sample, other_input]
OTHER_STEPS = [reshape, reshape, transpose, transpose, repeat, softmax, reduce, reduce, multiply_matrices]
OTHER_STEPS += [dense, gather, top, along_a_line]
