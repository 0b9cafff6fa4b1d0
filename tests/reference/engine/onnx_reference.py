"""onnxruntime as the reference for the builtin engine."""

import numpy as np
import onnx
import onnxruntime as ort
from engine.cases import Tensor
from onnx import TensorProto, helper, numpy_helper

ort.set_default_logger_severity(4)


def widened(model: onnx.ModelProto) -> onnx.ModelProto:
    """Changes the model to have float32 wherever it had float16."""
    attributes = [attribute for node in model.graph.node for attribute in node.attribute]
    for tensor in [*model.graph.initializer, *(attribute.t for attribute in attributes)]:
        if tensor.data_type == TensorProto.FLOAT16:
            tensor.CopyFrom(
                numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float32), tensor.name)
            )
    for attribute in attributes:
        if attribute.name == "to" and attribute.i == TensorProto.FLOAT16:
            attribute.i = TensorProto.FLOAT
    del model.graph.value_info[:]
    for value in [*model.graph.input, *model.graph.output]:
        if value.type.tensor_type.elem_type == TensorProto.FLOAT16:
            value.type.tensor_type.elem_type = TensorProto.FLOAT
    return model


def is_dynamic(model: onnx.ModelProto) -> bool:
    return any(node.op_type == "DynamicQuantizeLinear" for node in model.graph.node)


def with_float_activations(model: onnx.ModelProto) -> onnx.ModelProto:
    """Without dynamic quantisation: activations have a scale of 1, and meet the same weights."""
    twin = onnx.ModelProto()
    twin.CopyFrom(model)
    graph = twin.graph
    del graph.node[:], graph.value_info[:]
    constants = {tensor.name: tensor for tensor in model.graph.initializer}

    def centred(node: onnx.NodeProto) -> str:
        weights = numpy_helper.to_array(constants[node.input[1]]).astype(np.float32)
        if len(node.input) > 3:
            zero = numpy_helper.to_array(constants[node.input[3]])
            weights -= zero.reshape(-1, *[1] * (weights.ndim - 1)) if node.op_type == "ConvInteger" else zero
        graph.initializer.append(numpy_helper.from_array(weights, f"{node.output[0]} weights"))
        return graph.initializer[-1].name

    for node in model.graph.node:
        if node.op_type == "DynamicQuantizeLinear":
            graph.node.append(helper.make_node("Identity", node.input, node.output[:1]))
            graph.initializer.append(numpy_helper.from_array(np.ones((), np.float32), node.output[1]))
        elif node.op_type in ("ConvInteger", "MatMulInteger"):
            op = node.op_type.removesuffix("Integer")
            graph.node.append(helper.make_node(op, [node.input[0], centred(node)], node.output))
            graph.node[-1].attribute.extend(node.attribute)
        else:
            graph.node.append(node)
    return twin


def run_as_is(model: onnx.ModelProto, feeds: dict[str, np.ndarray]) -> list[np.ndarray]:
    """Node by node as the file has them: its optimiser would swap in integer kernels that saturate."""
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_cpu_mem_arena = False
    session = ort.InferenceSession(model.SerializeToString(), options)
    return session.run(None, {value.name: feeds[value.name] for value in session.get_inputs()})


def run(model: onnx.ModelProto, feeds: dict[str, np.ndarray]) -> list[Tensor]:
    outputs = run_as_is(model, feeds)
    if not is_dynamic(model):
        return [Tensor(values) for values in outputs]
    exact = run_as_is(with_float_activations(model), feeds)
    return [Tensor(values, rounded=rounded) for values, rounded in zip(exact, outputs, strict=True)]


def nodes_for(nodes: list[onnx.NodeProto], outputs: list[str]) -> list[onnx.NodeProto]:
    """Those that the outputs depend on, in their order."""
    wanted, kept = set(outputs), []
    for node in reversed(nodes):
        if wanted.intersection(node.output):
            wanted.update(node.input)
            kept.append(node)
    return kept[::-1]


def declare(name: str, value: np.ndarray) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.dtype), value.shape)
