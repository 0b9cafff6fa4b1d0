"""ONNX's own tests of single operators, with the outputs that its specification gives."""

import warnings
from collections.abc import Iterator

import numpy as np
import onnx
from engine.cases import Case, Tensor
from onnx import numpy_helper
from onnx.backend.test.case.node import collect_testcases

LARGEST_INPUT_INTEGER = 2**23  # network.h promises nothing past it


def array_of(value: object) -> np.ndarray | None:
    """None for sequences, strings and narrow floats. The engine computes float16 in full precision."""
    if isinstance(value, onnx.TensorProto):
        value = numpy_helper.to_array(value)
    if isinstance(value, np.ndarray | np.generic) and value.dtype.char in "?bBhHiIlLqQfd":
        return np.asarray(value)
    return None


def with_constants(model: onnx.ModelProto, inputs: list[np.ndarray], first: int) -> bytes:
    """Exporters write an operator's weights and parameters as constants, where these tests have inputs."""
    changed = onnx.ModelProto()
    changed.CopyFrom(model)
    for declared, value in zip(model.graph.input[first:], inputs[first:], strict=True):
        changed.graph.initializer.append(numpy_helper.from_array(value, declared.name))
    del changed.graph.input[first:]
    if first == 0:
        changed.graph.input.append(onnx.helper.make_tensor_value_info("unused", onnx.TensorProto.FLOAT, [1]))
    return changed.SerializeToString()


def can_be_given(value: np.ndarray) -> bool:
    return value.dtype.kind == "f" or bool((np.abs(value.astype(np.float64)) <= LARGEST_INPUT_INTEGER).all())


def node_cases() -> Iterator[Case]:
    """Each test with all its inputs, then with fewer and fewer, down to none."""
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        tests = collect_testcases(None)
    for test in tests:
        inputs, outputs = ([array_of(value) for value in side] for side in test.data_sets[0])
        if any(value is None for value in [*inputs, *outputs]):
            continue
        if [node.op_type for node in test.model.graph.node] == ["LayerNormalization"]:
            # The other outputs are for training, and no exporter asks for them.
            del test.model.graph.node[0].output[1:], test.model.graph.output[1:], outputs[1:]
        for count in sorted({len(inputs), *range(min(len(inputs), 4))}):
            if all(map(can_be_given, inputs[:count])):
                yield Case(
                    f"{test.name} with {count} of {len(inputs)} inputs",
                    with_constants(test.model, inputs, count),
                    [Tensor(value) for value in inputs[:count] or [np.zeros(1)]],
                    [Tensor(value) for value in outputs],
                    [node.op_type for node in test.model.graph.node],
                )
