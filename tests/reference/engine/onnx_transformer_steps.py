"""Steps of random ONNX graphs: a transformer's layers, as one operator and as exporters spell them out.

A near miss is a spelling with one thing changed, which the engine must not take for the layer itself.
"""

import numpy as np
from engine.growing import need
from engine.growing_onnx import RandomGraph
from engine.onnx_steps import activation, conv_of


def mostly[T](g: RandomGraph, usual: T, *misses: T) -> T:
    return usual if g.random.random() < 0.88 else g.pick(*misses)


def shared(g: RandomGraph, x: str) -> str:
    """Now and then something else reads a value inside the layer, too."""
    if g.random.random() < 0.04:
        g.floats.append(g.node("Neg", x))
    return x


def tokens(g: RandomGraph, x: str) -> str:
    """As [batch, tokens, width]."""
    if g.values[x].ndim == 3:
        return x
    return g.transpose(g.reshape(x, *g.image_shape(x)[:2], -1), 0, 2, 1)


def need_spread(values: np.ndarray, axes: tuple[int, ...]) -> None:
    """Normalising nearly equal values would only enlarge their rounding."""
    need((values.std(axes) > 0.03 * np.abs(values).max()).all())


def linear(g: RandomGraph, x: str, width: int) -> str:
    depth = g.shape(x)[-1]
    y = g.node("MatMul", x, g.constant(g.noise(depth, width) / np.sqrt(depth)))
    return g.either_way("Add", shared(g, y), g.constant(g.noise(width))) if g.between(0, 3) else y


def affine(g: RandomGraph, x: str, *shape: int) -> str:
    for op in g.pick(["Mul", "Add"], ["Mul", "Add"], ["Mul"], [], ["Add", "Mul"]):
        x = g.either_way(op, shared(g, x), g.constant(g.noise(*shape)))
    return x


def layer_norm(g: RandomGraph, x: str) -> str:
    axis = g.pick(-1, -1, g.axis(x))
    shape = g.shape(x)[axis:]
    need_spread(g.values[x], tuple(range(-len(shape), 0)))
    scale, bias = g.constant(g.noise(*shape)), g.constant(g.noise(*shape))
    op, *parts = g.pick(
        ["LayerNormalization", scale, bias], ["LayerNormalization", scale], ["RMSNormalization", scale]
    )
    return g.node(op, x, *parts, axis=axis, **g.some(epsilon=[1e-6, 0.1]))


def spelled_layer_norm(g: RandomGraph, x: str) -> str:
    need(g.values[x].ndim >= 2)
    last = g.values[x].ndim - 1
    axis = g.pick(last, last, 1, *[-1] * (g.opset >= 11))
    need_spread(g.values[x], (axis,))
    centred = x
    if g.between(0, 3):
        mean = shared(g, g.reduce(mostly(g, "ReduceMean", "ReduceMax"), x, [axis]))
        centred = shared(g, g.node("Sub", *mostly(g, [x, mean], [mean, x])))
    source = mostly(g, centred, x)
    squares = g.pick(
        lambda: g.node("Pow", source, g.constant(mostly(g, 2, 4))), lambda: g.node("Mul", source, source)
    )()
    variance = g.reduce(mostly(g, "ReduceMean", "ReduceSum"), squares, [mostly(g, axis, 0, last - 1)])
    deviation = g.node("Sqrt", g.either_way("Add", shared(g, variance), g.constant(g.pick(1e-5, 0.1))))
    y = g.pick(
        lambda: g.node("Div", centred, deviation),
        lambda: g.node("Div", centred, deviation),
        lambda: g.either_way("Mul", centred, g.node("Reciprocal", deviation)),
        lambda: g.either_way("Mul", centred, g.node("Div", g.constant(mostly(g, 1, 2)), deviation)),
    )()
    along = [g.shape(x)[axis], *[1] * (last - axis % (last + 1))]
    return affine(g, y, *mostly(g, along, [], g.shape(x)[-2:]))


def group_norm(g: RandomGraph, x: str) -> str:
    batch, channels, *_ = shape = g.image_shape(x)
    groups = g.pick(channels, g.divisor(channels))
    need_spread(g.values[x].reshape(batch, groups, -1), (2,))
    options = g.some(epsilon=[1e-3, 0.1])

    def parts(count: int) -> list[str]:
        return [g.constant(g.noise(count)) for _ in "sb"]

    if groups == channels and g.coin():
        return g.node("InstanceNormalization", x, *parts(channels), **options)
    if g.opset >= 18 and g.coin():
        count = channels if g.opset >= 21 else groups
        return g.node("GroupNormalization", x, *parts(count), num_groups=groups, **options)
    plain = mostly(g, [g.constant(np.ones(groups)), g.constant(np.zeros(groups))], parts(groups))
    y = g.node("InstanceNormalization", g.reshape(x, 0, groups, -1), *plain, **options)
    return affine(g, g.node("Reshape", y, g.pick(g.ints(shape), g.node("Shape", x))), channels, 1, 1)


def unit_length(g: RandomGraph, x: str) -> str:
    axis = g.axis(x)
    need((np.abs(g.values[x]).max(axis) > 0.03 * np.abs(g.values[x]).max()).all())
    if g.coin():
        return g.node("LpNormalization", x, axis=axis, **g.some(p=[1, 2]))
    length = g.node("Clip", g.reduce(mostly(g, "ReduceL2", "ReduceL1"), x, [axis]), g.constant(1e-12))
    return g.node("Div", x, g.pick(length, g.node("Expand", length, g.node("Shape", x))))


def gelu(g: RandomGraph, x: str) -> str:
    def constant(value: float) -> str:
        return g.constant(value * mostly(g, 1, 1.02, -1))

    def by_erf() -> str:
        if g.coin():
            return g.node(mostly(g, "Erf", "Tanh"), g.node("Div", x, constant(2**0.5)))
        return g.node("Erf", shared(g, g.either_way("Mul", x, constant(0.5**0.5))))

    def by_tanh() -> str:
        cube = g.pick(
            lambda: g.node("Pow", x, g.constant(mostly(g, 3, 2))),
            lambda: g.either_way("Mul", x, g.node("Mul", x, x)),
        )()
        inner = g.either_way("Add", x, g.either_way("Mul", cube, constant(0.044715)))
        return g.node("Tanh", g.either_way("Mul", inner, constant((2 / np.pi) ** 0.5)))

    if g.opset >= 20 and g.coin():
        return g.node("Gelu", x, **g.some(approximate=["none", "tanh", "tanh"]))
    if g.between(0, 7) == 0:
        return g.either_way("Mul", x, g.node("Sigmoid", g.either_way("Mul", x, constant(1.702))))
    gate = shared(g, g.either_way("Add", g.pick(by_erf, by_erf, by_tanh)(), constant(1)))
    source = x if mostly(g, True, False) else g.node("Tanh", x)
    a, b, c = g.random.sample([source, gate, constant(0.5)], 3)
    return g.either_way("Mul", g.either_way("Mul", a, b), c)


def feed_forward(g: RandomGraph, x: str) -> str:
    x = tokens(g, x)
    hidden = g.pick(gelu, gelu, activation)(g, linear(g, x, g.pick(5, 16, 40)))
    y = linear(g, hidden, g.shape(x)[-1])
    if g.coin():
        y = g.either_way("Mul", y, g.constant(g.noise(g.shape(x)[-1])))
    return g.either_way("Add", x, y)


def swin_mask(g: RandomGraph, scores: str) -> str:
    batch, heads, rows, columns = g.shape(scores)
    windows = g.divisor(batch)
    mask = (g.noise(1, windows, 1, rows, columns) > 0.5) * -100
    mask[..., 0] = 0
    masked = g.node("Add", g.reshape(scores, -1, windows, heads, rows, columns), g.constant(mask))
    return g.reshape(masked, -1, heads, rows, columns)


def attend(g: RandomGraph, q: str, flipped_k: str, v: str) -> str:
    """softmax(q k' * scale + bias) v, with the scale at any of the places where exporters have it."""
    scale = g.shape(q)[-1] ** -0.5 * mostly(g, 1, -1)
    place = g.pick("q", "both", "times", "over", "nowhere")
    if place in ("q", "both"):
        q = g.either_way("Mul", q, g.constant(scale if place == "q" else abs(scale) ** 0.5))
    if place == "both":
        flipped_k = g.either_way("Mul", flipped_k, g.constant(abs(scale) ** 0.5))
    scores = shared(g, g.node("MatMul", q, flipped_k))
    shape = g.shape(scores)
    if place == "times":
        scores = g.either_way("Mul", scores, g.constant(mostly(g, scale, g.noise(shape[-3], 1, 1))))
    if place == "over":
        scores = g.node("Div", scores, g.constant(1 / scale))
    if g.coin():
        bias = g.noise(*g.pick(shape[1:], shape, g.broadcast_shape(shape)))
        scores = g.either_way(mostly(g, "Add", "Sub"), scores, g.pick(g.constant, g.constant, g.input)(bias))
    if len(shape) == 4 and g.between(0, 3) == 0:
        scores = swin_mask(g, scores)
    last = len(shape) - 1
    shares = shared(g, g.node("Softmax", scores, axis=mostly(g, g.pick(last, -1), last - 1)))
    return g.node("MatMul", shares, v)


def self_attention(g: RandomGraph, x: str) -> str:
    x = tokens(g, x)
    batch, count, width = g.shape(x)
    heads, depth = g.between(1, 3), g.pick(1, 4, 6, 8, 16, 19)
    if count * count * heads * batch > 25_000:
        count = g.pick(*(d for d in range(1, 50) if count % d == 0))
        x = g.reshape(x, -1, count, width)
    if g.coin():
        joined = g.reshape(linear(g, x, 3 * heads * depth), -1, count, 3, heads, depth)
        joined = g.transpose(joined, 2, 0, 3, 1, 4)
        q, k, v = (g.node("Gather", joined, g.ints(part), axis=0) for part in range(3))
        flipped_k = g.transpose(k, 0, 1, 3, 2)
    else:
        q, k, v = (g.reshape(linear(g, x, heads * depth), -1, count, heads, depth) for _ in "qkv")
        q, flipped_k, v = g.transpose(q, 0, 2, 1, 3), g.transpose(k, 0, 2, 3, 1), g.transpose(v, 0, 2, 1, 3)
    y = g.reshape(g.transpose(attend(g, q, flipped_k, v), 0, 2, 1, 3), -1, count, heads * depth)
    return g.either_way("Add", linear(g, y, width), x)


def cross_attention(g: RandomGraph, x: str) -> str:
    need(g.values[x].ndim >= 3)
    *batch, _, depth = g.shape(x)
    batch = mostly(g, batch, [1] * len(batch), [])
    keys = g.pick(1, 3, 17, 70, 150)
    k, v = (g.pick(g.input, g.input, g.constant) for _ in "kv")
    return attend(g, x, k(g.noise(*batch, depth, keys)), v(g.noise(*batch, keys, g.channels())))


def attention_on_a_map(g: RandomGraph, x: str) -> str:
    """As YOLO11 has it, with the tokens on the last axis."""
    batch, _, height, width = g.image_shape(x)
    heads, depth = g.between(1, 2), g.pick(2, 4, 8)
    joined = g.reshape(conv_of(g, x, heads * depth * 4, [1, 1]), batch, heads, depth * 4, -1)
    q, k, v = g.several("Split", [joined, g.ints([depth, depth, 2 * depth])], 3, axis=2)
    scores = g.node("Mul", g.node("MatMul", g.transpose(q, 0, 1, 3, 2), k), g.constant(depth**-0.5))
    shares = g.node("Softmax", scores, axis=mostly(g, -1, 2))
    y = g.node("MatMul", v, g.transpose(shares, *mostly(g, [0, 1, 3, 2], [0, 1, 2, 3])))
    return g.node("Add", *(g.reshape(each, batch, -1, height, width) for each in (y, v)))


def attention_operator(g: RandomGraph, x: str) -> str:
    need(g.opset >= 23)
    keys, options = g.pick(1, 5, 40), g.some(scale=[0.2])
    if g.values[x].ndim == 3:
        batch, rows, width = g.shape(x)
        options |= dict.fromkeys(["q_num_heads", "kv_num_heads"], g.divisor(width))
        shape = [batch, keys, width]
    else:
        batch, heads, rows, depth = g.image_shape(x)
        shape = [batch, heads, keys, depth]
    mask = g.pick([], [g.constant(g.noise(rows, keys))])
    return g.node("Attention", x, g.input(g.noise(*shape)), g.input(g.noise(*shape)), *mask, **options)


def einsum(g: RandomGraph, x: str) -> str:
    equation = g.pick(
        "bchw,bqc->bqhw", "bhid,bhjd->bhij", "bhij,bhjd->bhid", "bhwc,hkc->bhwk", "bmchw,bnmc->bmhwn",
        "bqc,bchw->bqhw", "bnc,cd->bnd", "bnc,bnc->bn", "bchw,c->bhw", "ij,k->ijk",
    )  # fmt: skip
    left, right = equation.split("->")[0].split(",")
    need(len(left) == g.values[x].ndim)
    sizes = dict(zip(left, g.shape(x), strict=True))
    other = g.noise(*(sizes.get(letter, g.between(1, 6)) for letter in right)) / 4
    return g.node("Einsum", x, g.pick(g.input, g.constant)(other), equation=equation)


TRANSFORMER_STEPS = [layer_norm, spelled_layer_norm, spelled_layer_norm, group_norm, unit_length, gelu, gelu]
TRANSFORMER_STEPS += [feed_forward, self_attention, self_attention, cross_attention, attention_on_a_map]
TRANSFORMER_STEPS += [attention_operator, einsum]
