"""Steps of random ONNX graphs: truth values, whole numbers and indices."""

import numpy as np
from engine.growing import need, need_apart, need_clear_order
from engine.growing_onnx import RandomGraph
from onnx import TensorProto

COMPARISONS = "Less", "Greater", "LessOrEqual", "GreaterOrEqual", "Equal"


def whole(g: RandomGraph, x: str) -> str:
    """Floats without a fraction, among which many are equal."""
    if x != "x":
        need_apart(g.values[x] * 2, np.round(g.values[x] * 2))
    return g.pick(
        lambda: g.node(g.pick("Floor", "Ceil", "Round", "Sign"), x),
        lambda: g.as_float(g.node("Cast", x, to=g.pick(TensorProto.INT64, TensorProto.INT32))),
    )()


def condition(g: RandomGraph, x: str) -> str:
    if g.coin():
        return g.either_way(g.pick(*COMPARISONS), whole(g, x), g.constant(g.between(-1, 1)))
    other = g.pick(g.constant, g.input)(g.noise(*g.broadcast_shape(g.shape(x))))
    need_apart(g.values[x], g.values[other])
    return g.either_way(g.pick(*COMPARISONS[:4]), x, other)


def logic(g: RandomGraph, x: str) -> str:
    return g.pick(
        lambda: condition(g, x),
        lambda: g.node("Not", condition(g, x)),
        lambda: g.node(g.pick("And", "Or", "Xor"), condition(g, x), condition(g, x)),
        lambda: g.node(g.pick("And", "Or", "Xor"), condition(g, x), condition(g, x)),
        lambda: g.node("IsNaN", g.pick(x, g.input(np.where(g.noise(*g.shape(x)) > 1, np.nan, 1)))),
        lambda: g.node("Cast", whole(g, x), to=TensorProto.BOOL),
    )()


def choose(g: RandomGraph, x: str) -> str:
    other = g.pick(g.constant(g.noise(*g.broadcast_shape(g.shape(x)))), g.node("Tanh", x))
    return g.pick(
        lambda: g.node("Where", logic(g, x), *g.random.sample([x, other], 2)),
        lambda: g.either_way("Mul", x, g.as_float(logic(g, x))),
        lambda: g.node(
            "Div", g.node("CastLike", logic(g, x), x), g.as_float(g.node("Size", g.constant([0, 0])))
        ),
        lambda: g.as_float(g.node("Where", logic(g, x), g.ints(3), g.ints(-2))),
    )()


def best_index(g: RandomGraph, x: str) -> str:
    op, axis = g.pick("ArgMax", "ArgMax", "ArgMin"), g.axis(x)
    need_clear_order(g.values[x] * (1 if op == "ArgMax" else -1), axis, 1)
    keeps = g.between(0, 1)
    indices = g.node(op, x, axis=axis, keepdims=keeps)
    return g.node("GatherElements", x, indices, axis=axis) if keeps and g.coin() else g.as_float(indices)


def gather_nd(g: RandomGraph, x: str) -> str:
    shape = g.shape(x)
    need(shape)
    lead = g.pick([], [3], [2, 2])
    places = np.stack([g.numbers.integers(0, size, lead) for size in shape[: g.between(1, len(shape))]], -1)
    return g.node("GatherND", x, g.pick(g.constant, g.input)(places, np.int64))


def scatter_nd(g: RandomGraph, x: str) -> str:
    """How an assignment to a slice is exported."""
    shape = g.shape(x)
    need(shape)
    depth = g.between(1, len(shape))
    lines = [np.arange(g.between(0, size - 1), size, g.pick(1, 1, 2)) for size in shape[:depth]]
    places = np.stack(np.meshgrid(*lines, indexing="ij"), -1)
    updates = g.pick(
        lambda: g.node("Sigmoid", g.node("GatherND", x, g.ints(places))),
        lambda: g.pick(g.constant, g.input)(g.noise(*places.shape[:-1], *shape[depth:])),
    )()
    return g.node("ScatterND", x, g.ints(places), updates)


def running_sum(g: RandomGraph, x: str) -> str:
    return g.node("CumSum", x, g.ints(g.axis(x)))


def triangle(g: RandomGraph, x: str) -> str:
    return g.node("Trilu", x, *g.pick([], [g.ints(g.between(-2, 2))]), **g.some(upper=[0, 1]))


LOGIC_STEPS = [whole, choose, choose, choose, best_index, gather_nd, scatter_nd, running_sum, triangle]
