"""Writes the float twin of quantised files: the same graph with dequantised weights and no quantisation.

Usage: float_twins.py OUTPUT_DIR FILE...
"""

import sys
import zipfile
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
import onnx
from ai_edge_litert import schema_py_generated as tflite
from onnx import helper, numpy_helper


def dequantised(values: np.ndarray, scale: np.ndarray, zero_point: np.ndarray, axis: int) -> np.ndarray:
    shape = [-1 if index == axis % values.ndim else 1 for index in range(values.ndim)]
    return ((values.astype(np.float64) - zero_point.reshape(shape)) * scale.reshape(shape)).astype(np.float32)


class OnnxTwin:
    def __init__(self, graph: onnx.GraphProto) -> None:
        self.graph = graph
        self.constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
        self.producers = {name: node for node in graph.node for name in node.output}
        self.readers = {name: node for node in graph.node for name in node.input}

    def constant(self, name: str, values: np.ndarray) -> str:
        self.graph.initializer.append(numpy_helper.from_array(values.astype(np.float32), name))
        return name

    def quantize(self, node: onnx.NodeProto) -> list[onnx.NodeProto]:
        scale, zero_point = (self.constants[name] for name in node.input[1:])
        producer = self.producers.get(node.input[0])
        limits = np.iinfo(zero_point.dtype)
        # The quantiser drops a ReLU whose work the range does.
        if producer and producer.op_type in ("Conv", "Gemm", "Add") and zero_point == limits.min:
            ends = enumerate((0 * scale, scale * (limits.max - limits.min)))
            bounds = [self.constant(f"{node.output[0]}_{index}", np.array(end)) for index, end in ends]
            return [helper.make_node("Clip", [node.input[0], *bounds], node.output)]
        return [helper.make_node("Identity", node.input[:1], node.output)]

    def dequantize(self, node: onnx.NodeProto) -> list[onnx.NodeProto]:
        if node.input[0] not in self.constants:
            return [helper.make_node("Identity", node.input[:1], node.output)]
        values, scale, *zero_point = (self.constants[name] for name in node.input)
        axis = next((attribute.i for attribute in node.attribute if attribute.name == "axis"), 1)
        self.constant(node.output[0], dequantised(values, scale, (*zero_point, np.zeros(1))[0], axis))
        return []

    def integer_product(self, node: onnx.NodeProto) -> list[onnx.NodeProto]:
        """Stands for the node, the Cast after it, and the Mul by the product of both scales."""
        rescale = self.readers[self.readers[node.output[0]].output[0]]
        scale = self.constants[self.producers[rescale.input[1]].input[1]]
        is_conv = node.op_type == "ConvInteger"
        values = dequantised(self.constants[node.input[1]], scale, self.constants[node.input[3]], is_conv - 1)
        inputs = [self.producers[node.input[0]].input[0], self.constant(f"{node.output[0]}_weights", values)]
        twin = helper.make_node("Conv" if is_conv else "MatMul", inputs, node.output)
        twin.attribute.extend(node.attribute)
        rescale.CopyFrom(helper.make_node("Identity", node.output, rescale.output))
        return [twin]

    def rewrite(self) -> None:
        rules = {
            "QuantizeLinear": self.quantize,
            "DequantizeLinear": self.dequantize,
            "ConvInteger": self.integer_product,
            "MatMulInteger": self.integer_product,
        }
        nodes = [
            new for node in self.graph.node for new in rules.get(node.op_type, lambda same: [same])(node)
        ]
        needed = {output.name for output in self.graph.output}
        kept = []
        for node in reversed(nodes):
            if needed.intersection(node.output):
                needed.update(node.input)
                kept.append(node)
        weights = [tensor for tensor in self.graph.initializer if tensor.name in needed]
        inputs = [value for value in self.graph.input if value.name not in self.constants]
        self.graph.CopyFrom(
            helper.make_graph(kept[::-1], self.graph.name, inputs, self.graph.output, weights)
        )


def onnx_twin(source: Path, target: Path) -> None:
    model = onnx.load(source)
    OnnxTwin(model.graph).rewrite()
    onnx.save(model, target)


STORED = {
    tflite.TensorType.INT8: np.int8,
    tflite.TensorType.UINT8: np.uint8,
    tflite.TensorType.INT32: np.int32,
}
FILTERS = (tflite.Conv2DOptionsT, tflite.DepthwiseConv2DOptionsT)
CONVERSIONS = (tflite.BuiltinOperator.QUANTIZE, tflite.BuiltinOperator.DEQUANTIZE)


def restore_relus(model: Any) -> None:
    """Older converters drop a ReLU6 whose work the output's range does."""
    graph = model.subgraphs[0]
    for operator in graph.operators:
        output = graph.tensors[operator.outputs[0]]
        if output.type == tflite.TensorType.UINT8 and isinstance(operator.builtinOptions, FILTERS):
            rule = output.quantization
            if rule.zeroPoint[0] == 0 and abs(255 * rule.scale[0] - 6) < 0.01:
                operator.builtinOptions.fusedActivationFunction = tflite.ActivationFunctionType.RELU6


def widen_tensors(model: Any) -> None:
    # Tensors with other scales may share a buffer, so each gets a new one.
    replaced = set()
    for tensor in model.subgraphs[0].tensors:
        rule = tensor.quantization
        if tensor.type not in STORED or rule is None or rule.scale is None or len(rule.scale) == 0:
            continue
        if (data := model.buffers[tensor.buffer].data) is not None and len(data) > 0:
            values = np.frombuffer(data, STORED[tensor.type]).reshape(
                () if tensor.shape is None else tensor.shape
            )
            buffer = tflite.BufferT()
            widened = dequantised(np.atleast_1d(values), rule.scale, rule.zeroPoint, rule.quantizedDimension)
            buffer.data = np.frombuffer(widened.tobytes(), np.uint8)
            replaced.add(tensor.buffer)
            tensor.buffer = len(model.buffers)
            model.buffers.append(buffer)
        tensor.type, tensor.quantization = tflite.TensorType.FLOAT32, None
    for index in replaced - {tensor.buffer for tensor in model.subgraphs[0].tensors}:
        model.buffers[index].data = None


def drop_conversions(model: Any) -> None:
    graph = model.subgraphs[0]
    same: dict[int, int] = {}
    kept = []
    for operator in graph.operators:
        code = model.operatorCodes[operator.opcodeIndex]
        operator.inputs = [same.get(index, index) for index in operator.inputs]
        is_float = graph.tensors[operator.inputs[0]].type == tflite.TensorType.FLOAT32
        if is_float and max(code.builtinCode, code.deprecatedBuiltinCode) in CONVERSIONS:
            same[operator.outputs[0]] = operator.inputs[0]
        else:
            kept.append(operator)
    graph.operators = kept
    graph.outputs = [same.get(index, index) for index in graph.outputs]
    model.signatureDefs = None


def tflite_twin(source: Path, target: Path) -> None:
    contents = source.read_bytes()
    model = tflite.ModelT.InitFromPackedBuf(contents)
    for buffer in model.buffers:
        # Some converters put the weights after the FlatBuffer.
        if buffer.offset > 1:
            buffer.data = np.frombuffer(contents, np.uint8, buffer.size, buffer.offset)
            buffer.offset = buffer.size = 0
    restore_relus(model)
    widen_tensors(model)
    drop_conversions(model)
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    target.write_bytes(builder.Output())
    if zipfile.is_zipfile(source):
        with zipfile.ZipFile(source) as labels, zipfile.ZipFile(target, "a") as copy:
            for name in labels.namelist():
                copy.writestr(name, labels.read(name))


if __name__ == "__main__":
    folder, *sources = map(Path, sys.argv[1:])
    folder.mkdir(parents=True, exist_ok=True)
    for path in sources:
        (onnx_twin if path.suffix == ".onnx" else tflite_twin)(path, folder / path.name)
