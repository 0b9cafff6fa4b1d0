"""The kinds of random ONNX graph, each as a function from a seed to a case."""

from engine.cases import Case, if_large
from engine.growing_onnx import RandomGraph
from engine.onnx_logic_steps import LOGIC_STEPS
from engine.onnx_odd_steps import ODD_STEPS
from engine.onnx_quantized_steps import (
    CHAINS,
    FLOAT_RESULT_STEPS,
    LAYERS,
    NEWEST_OPSET,
    QuantizedGraph,
    dynamic_layer,
)
from engine.onnx_steps import IMAGE_STEPS, OTHER_STEPS, activation, function, usual_conv
from engine.onnx_transformer_steps import TRANSFORMER_STEPS

# The first two stay an image throughout, as real graphs mostly do.
MIXTURES = [
    IMAGE_STEPS,
    [usual_conv, activation, function],
    IMAGE_STEPS + FLOAT_RESULT_STEPS * 2,
    IMAGE_STEPS + OTHER_STEPS * 2,
    IMAGE_STEPS + OTHER_STEPS + LOGIC_STEPS * 4,
    OTHER_STEPS + TRANSFORMER_STEPS * 3,
    IMAGE_STEPS + TRANSFORMER_STEPS * 3,
]


def float_case(seed: int) -> Case:
    graph = RandomGraph(seed)
    return graph.grow(MIXTURES[seed % len(MIXTURES)], graph.between(1, 6))


def odd_case(seed: int) -> Case:
    """One step, so that a refusal of one thing hides no other."""
    return RandomGraph(seed).grow(ODD_STEPS, 1)


def dynamic_case(seed: int) -> Case | None:
    return if_large(RandomGraph(seed, oldest_opset=11, newest_opset=NEWEST_OPSET).grow([dynamic_layer], 1))


def quantized_case(seed: int) -> Case:
    graph = QuantizedGraph(seed)
    return graph.grow(LAYERS, 1) if seed % 3 else graph.grow(CHAINS, graph.between(2, 3))
