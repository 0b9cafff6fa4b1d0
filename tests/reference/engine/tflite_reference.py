"""ai-edge-litert as the reference for the builtin engine."""

from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as tflite
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from engine.cases import Tensor
from engine.tflite_file import add_buffer, data_of, operator_name, to_bytes

WEIGHTED = "CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "BATCH_MATMUL", "TRANSPOSE_CONV"


def with_float_weights(file: bytes) -> bytes:
    """The same graph with float weights wherever int8 ones meet floats, which LiteRT would quantise."""
    model = tflite.ModelT.InitFromPackedBuf(file)
    graph = model.subgraphs[0]
    has_changed = False
    for operator in graph.operators:
        if operator_name(model, operator) not in WEIGHTED:
            continue
        weights, output = graph.tensors[operator.inputs[1]], graph.tensors[operator.outputs[0]]
        if weights.type == tflite.TensorType.INT8 and output.type == tflite.TensorType.FLOAT32:
            shape = [1] * len(weights.shape)
            shape[weights.quantization.quantizedDimension] = -1
            real = data_of(model, weights) * np.float32(weights.quantization.scale).reshape(shape)
            weights.type, weights.quantization = output.type, None
            weights.buffer = add_buffer(model, real)
            has_changed = True
    return to_bytes(model) if has_changed else file


def start(file: bytes, uses_xnnpack: bool = False, keeps_tensors: bool = False) -> Interpreter:
    """On LiteRT's own kernels unless told otherwise, or the file has the operator that only XNNPACK has."""
    uses_xnnpack |= b"Convolution2DTransposeBias" in file
    kernels = OpResolverType.AUTO if uses_xnnpack else OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = Interpreter(
        model_content=file,
        experimental_op_resolver_type=kernels,
        experimental_preserve_all_tensors=keeps_tensors,
    )
    interpreter.allocate_tensors()
    return interpreter


def read(interpreter: Interpreter, details: dict[str, Any]) -> Tensor:
    values = np.asarray(interpreter.get_tensor(details["index"]))
    return Tensor(values, *details["quantization"]) if values.dtype in (np.int8, np.uint8) else Tensor(values)


def invoke(interpreter: Interpreter, inputs: list[np.ndarray]) -> list[Tensor]:
    for details, value in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(details["index"], value)
    interpreter.invoke()
    return [read(interpreter, details) for details in interpreter.get_output_details()]


def clear_unwritten_rows(outputs: list[Tensor]) -> list[Tensor]:
    """TFLite_Detection_PostProcess leaves whatever was in memory after its last detection."""
    *lists, count = outputs
    for rows in lists:
        rows.values[:, int(count.values[0]) :] = 0
    return outputs


def run_as_is(file: bytes, inputs: list[np.ndarray], uses_xnnpack: bool = False) -> list[Tensor]:
    outputs = invoke(start(file, uses_xnnpack), inputs)
    return clear_unwritten_rows(outputs) if b"TFLite_Detection_PostProcess" in file else outputs


def run(file: bytes, inputs: list[np.ndarray], uses_xnnpack: bool = False) -> list[Tensor]:
    outputs = run_as_is(file, inputs, uses_xnnpack)
    if (twin := with_float_weights(file)) is file:
        return outputs
    exact = run_as_is(twin, inputs, uses_xnnpack)
    return [Tensor(each.values, rounded=rounded.values) for each, rounded in zip(exact, outputs, strict=True)]
