"""Random ONNX graphs that end in NonZero or NonMaxSuppression, after which shapes depend on values."""

import numpy as np
from engine.cases import Case
from engine.growing import MisfitError
from engine.growing_onnx import RandomGraph
from onnx import TensorProto


def column(g: RandomGraph, x: str, index: int | list[int]) -> str:
    return g.node("Gather", x, g.ints(index), axis=1)


def unsqueezed(g: RandomGraph, x: str, axis: int) -> str:
    return g.with_list("Unsqueeze", x, 13, [axis])


def threshold(g: RandomGraph) -> str:
    """Now and then one that nothing passes."""
    return g.constant([g.pick(0.1, 0.5, 0.9, 2)])


def suppress(g: RandomGraph, boxes: str, scores: str) -> str:
    settings = [g.ints([g.pick(1, 3, 100, 2**63 - 1)]), g.constant([g.pick(0, 0.2, 0.45, 0.7)]), threshold(g)]
    options = g.some(center_point_box=[0, 1])
    return g.node("NonMaxSuppression", boxes, scores, *settings[: g.pick(2, 3, 3)], **options)


def head(g: RandomGraph, batch: int) -> tuple[str, str]:
    """Boxes as [batch, anchors, 4], and scores as [batch, classes, anchors]."""
    anchors = g.between(1, 60)
    boxes = g.node("Mul", g.input(g.boxes(batch, anchors)), g.constant(16))
    return boxes, g.node("Relu", g.input(g.scores(batch, g.between(1, 4), anchors)))


def for_each_class(g: RandomGraph) -> list[str]:
    """As most exporters but torchvision's write it."""
    boxes, scores = head(g, g.pick(1, 1, 2))
    kept = suppress(g, boxes, scores)
    found = [g.node("GatherND", boxes, column(g, kept, [0, 2])), g.node("GatherND", scores, kept)]
    if g.coin():
        return [*found, kept]
    return [g.node("Concat", found[0], unsqueezed(g, found[1], 1), g.as_float(column(g, kept, [1])), axis=1)]


def filtered_first(g: RandomGraph) -> list[str]:
    """The best class of each anchor that passes, with the classes kept apart by an offset."""
    boxes, scores = (g.node("Gather", each, g.ints(0), axis=0) for each in head(g, 1))
    classes = g.as_float(g.node("ArgMax", scores, axis=0, keepdims=0))
    best = g.reduce("ReduceMax", scores, [0], keepdims=0)
    passing = g.transpose(g.node("NonZero", g.node("Greater", best, threshold(g))), 1, 0)
    boxes, best, classes = (g.node("GatherND", each, passing) for each in (boxes, best, classes))
    apart = g.node("Add", boxes, g.node("Mul", unsqueezed(g, classes, 1), g.constant(64)))
    kept = suppress(g, unsqueezed(g, apart, 0), unsqueezed(g, unsqueezed(g, best, 0), 0))
    kept = g.node("Slice", column(g, kept, 2), g.ints([0]), g.ints([g.pick(2, 20)]))
    rows = g.node("Concat", boxes, unsqueezed(g, best, 1), unsqueezed(g, classes, 1), axis=1)
    rows = g.node("Gather", rows, kept, axis=0)
    count = g.node("Gather", g.node("Shape", rows), g.ints([0]))
    if g.coin():
        return [rows, g.node("Cast", count, to=TensorProto.INT32)]
    pads = g.node("Concat", g.ints([0, 0]), g.node("Sub", g.ints([20]), count), g.ints([0]), axis=0)
    return [unsqueezed(g, g.node("Pad", rows, pads), 0)]


def where_positive(g: RandomGraph) -> list[str]:
    """Beside an output that is no part of the tail."""
    places = g.node("NonZero", g.node("Greater", "x", g.constant(g.pick(1, 2, 9))))
    picked = g.node("GatherND", g.node("Tanh", "x"), g.transpose(places, 1, 0))
    return g.random.sample([places, g.node("Mul", picked, g.constant(np.pi)), g.node("Sigmoid", "x")], 3)


def tail_case(seed: int) -> Case | None:
    g = RandomGraph(seed, oldest_opset=11)
    g.may_be_empty = True
    try:
        return g.case(g.pick(for_each_class, filtered_first, filtered_first, where_positive)(g))
    except MisfitError:
        return None
