"""The kinds of random TFLite graph, each as a function from a seed to a case, if LiteRT accepts it."""

import numpy as np
from engine.cases import Case, if_large
from engine.growing import MisfitError
from engine.growing_tflite import RandomGraph, options
from engine.tflite_converter import Converter
from engine.tflite_steps import CHAINS, FLOAT_STEPS, LAYERS, WEIGHTED_LAYERS, odd
from flatbuffers import flexbuffers


def converted(seed: int, graph: RandomGraph, precision: str, outputs: list[int]) -> Case | None:
    try:
        return Converter(graph, precision).case(f"seed {seed}", outputs)
    except MisfitError:
        return None


def float_case(seed: int) -> Case | None:
    g = RandomGraph(seed)
    return converted(seed, g, g.pick("float32", "float16"), g.grow(FLOAT_STEPS, g.between(1, 5)))


def odd_case(seed: int) -> Case | None:
    g = RandomGraph(seed)
    return converted(seed, g, "float32", g.grow([odd], 1))


def dynamic_case(seed: int) -> Case | None:
    g = RandomGraph(seed)
    return if_large(converted(seed, g, "dynamic", g.grow(WEIGHTED_LAYERS, 1)))


def quantized_case(seed: int) -> Case | None:
    g = RandomGraph(seed)
    outputs = g.grow(LAYERS, 1) if seed % 4 else g.grow(CHAINS, g.between(1, 2))
    return converted(seed, g, g.pick("int8", "int8", "uint8"), outputs)


def detection_post_process(g: RandomGraph) -> list[int]:
    count, classes, most = g.between(1, 80), g.between(1, 4), g.pick(1, 4, 10, 100)
    anchors = np.concatenate(
        [g.numbers.uniform(0, 1, (count, 2)), g.numbers.uniform(0.3, 0.8, (count, 2))], 1
    )
    settings = {
        "max_detections": most,
        "max_classes_per_detection": g.pick(1, 1, 1, 1, 2),
        "num_classes": classes,
        "nms_score_threshold": g.pick(1e-8, 0.5, 0.9, 2.0),
        "nms_iou_threshold": g.pick(0.1, 0.3, 0.6),
        **dict(zip(["y_scale", "x_scale", "h_scale", "w_scale"], [10.0, 8.0, 5.0, 4.0], strict=True)),
        **g.some(use_regular_nms=[True, True, False], detections_per_class=[2, 100]),
    }
    inputs = [
        g.node("TANH", g.input(g.noise(1, count, g.pick(4, 4, 6)))),
        g.input(g.scores(1, count, classes + g.between(0, 1))),
        g.constant(anchors),
    ]
    return g.several("TFLite_Detection_PostProcess", inputs, [np.float32] * 4, flexbuffers.Dumps(settings))


def non_max_suppression(g: RandomGraph) -> list[int]:
    count = g.between(1, 60)
    boxes, scores = g.node("RELU", g.input(g.boxes(count))), g.input(g.scores(count))
    settings = [g.ints(g.pick(1, 3, 100)), g.constant(g.pick(0.1, 0.45, 0.7)), g.constant(g.pick(0, 0.6, 2))]
    if g.coin():
        found = g.several("NON_MAX_SUPPRESSION_V4", [boxes, scores, *settings], [np.int32] * 2)
    else:
        inputs = [boxes, scores, *settings, g.constant(g.pick(0, 0, 0, 0.5))]
        found = g.several("NON_MAX_SUPPRESSION_V5", inputs, [np.int32, np.float32, np.int32])
    return [*found, g.node("GATHER", boxes, found[0], table=options("Gather"))]


def where_positive(g: RandomGraph) -> list[int]:
    x = g.floats[0]
    places = g.node("WHERE", g.node("GREATER", x, g.constant(1), gives=np.bool_), gives=np.int64)
    return [g.node("GATHER_ND", x, places), g.node("TANH", x)]


def tail_case(seed: int) -> Case | None:
    g = RandomGraph(seed)
    try:
        outputs = g.pick(detection_post_process, detection_post_process, non_max_suppression, where_positive)(
            g
        )
    except MisfitError:
        return None
    return converted(seed, g, "float32", outputs)
