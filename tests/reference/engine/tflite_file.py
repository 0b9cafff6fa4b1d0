"""Writes and reads TFLite files, with ai-edge-litert's classes for the schema."""

from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as tflite

OPERATOR_NAMES = {code: name for name, code in vars(tflite.BuiltinOperator).items() if name.isupper()}
VERSIONS = {"BROADCAST_TO": 2}  # the first that LiteRT has
TYPE_NAMES = {code: name.lower() for name, code in vars(tflite.TensorType).items() if name.isupper()}


def to_bytes(model: tflite.ModelT) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def operator_name(model: tflite.ModelT, operator: tflite.OperatorT) -> str:
    code = model.operatorCodes[operator.opcodeIndex]
    if code.customCode:
        return code.customCode if isinstance(code.customCode, str) else code.customCode.decode()
    return OPERATOR_NAMES[max(code.builtinCode, code.deprecatedBuiltinCode)]


def data_of(model: tflite.ModelT, tensor: tflite.TensorT) -> np.ndarray | None:
    """None unless it is a constant."""
    data = model.buffers[tensor.buffer].data
    if data is None or len(data) == 0:
        return None
    shape = [] if tensor.shape is None else tensor.shape
    return np.frombuffer(bytes(data), TYPE_NAMES[tensor.type]).reshape(shape)


def add_buffer(model: tflite.ModelT, value: np.ndarray) -> int:
    model.buffers.append(tflite.BufferT(np.frombuffer(value.tobytes(), np.uint8)))
    return len(model.buffers) - 1


class TfliteGraph:
    def __init__(self) -> None:
        self.graph = tflite.SubGraphT(tensors=[], operators=[])
        self.model = tflite.ModelT(3, [], [self.graph], buffers=[tflite.BufferT()])

    def tensor(self, shape: tuple[int, ...], kind: str = "FLOAT32", **fields: Any) -> int:
        index = len(self.graph.tensors)
        kind_code = getattr(tflite.TensorType, kind)
        self.graph.tensors.append(tflite.TensorT(list(shape), kind_code, name=f"tensor_{index}", **fields))
        return index

    def constant(self, value: np.ndarray, **fields: Any) -> int:
        buffer = add_buffer(self.model, value)
        return self.tensor(value.shape, value.dtype.name.upper(), buffer=buffer, **fields)

    def operator(self, op: str, inputs: list[int], outputs: list[int], options: Any = None) -> None:
        """`options` is one of the schema's tables, or the bytes of a custom operator's."""
        operator = tflite.OperatorT(len(self.model.operatorCodes), inputs, outputs)
        code = getattr(tflite.BuiltinOperator, op, tflite.BuiltinOperator.CUSTOM)
        self.model.operatorCodes.append(
            tflite.OperatorCodeT(min(code, 127), builtinCode=code, version=VERSIONS.get(op, 1))
        )
        if code == tflite.BuiltinOperator.CUSTOM:
            self.model.operatorCodes[-1].customCode = op
            operator.customOptions = np.frombuffer(options, np.uint8)
        elif options is not None:
            operator.builtinOptionsType = getattr(tflite.BuiltinOptions, type(options).__name__[:-1])
            operator.builtinOptions = options
        self.graph.operators.append(operator)

    def step(self, op: str, inputs: list[int], output: int) -> int:
        self.operator(op, inputs, [output])
        return output

    def to_bytes(self) -> bytes:
        return to_bytes(self.model)
