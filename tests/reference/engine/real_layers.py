"""Cuts the layers out of real quantised files. Each gets the reference's own activations as its inputs."""

import copy
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from ai_edge_litert import schema_py_generated as tflite
from engine.cases import Case, Tensor
from engine.real_files import onnx_feeds, tflite_input
from engine.tflite_file import data_of, operator_name, to_bytes
from onnx import helper, numpy_helper

from engine import onnx_reference, tflite_reference


@dataclass
class Layer:
    kind: Hashable  # the same for layers that differ only in their sizes and numbers
    size: int
    cut: Callable[[], Case]


def tflite_layers(file: Path, photo: Path) -> Iterator[Layer]:
    model = tflite.ModelT.InitFromPackedBuf(file.read_bytes())
    graph = model.subgraphs[0]
    interpreter = tflite_reference.start(file.read_bytes(), keeps_tensors=True)
    tflite_reference.invoke(interpreter, [tflite_input(file, photo).values])
    details = {each["index"]: each for each in interpreter.get_tensor_details()}
    names = [operator_name(model, operator) for operator in graph.operators]
    producers = {output: at for at, operator in enumerate(graph.operators) for output in operator.outputs}
    computed = set(graph.inputs)
    for name, operator in zip(names, graph.operators, strict=True):
        if name != "SHAPE" and computed.intersection(operator.inputs):
            computed.update(operator.outputs)

    def cut(run: list[int]) -> Case:
        operators = [copy.copy(graph.operators[at]) for at in run]
        made = {index for operator in operators for index in operator.outputs}
        read = dict.fromkeys(index for operator in operators for index in operator.inputs if index >= 0)
        inputs, outputs = [i for i in read if i in computed and i not in made], list(operators[-1].outputs)
        places = {index: place for place, index in enumerate({*read, *made})} | {-1: -1}
        tensors, buffers = [], [tflite.BufferT()]
        for index in list(places)[:-1]:
            tensors.append(tensor := copy.copy(graph.tensors[index]))
            is_constant = index not in computed
            if is_constant:
                value = data_of(model, tensor)
                value = interpreter.get_tensor(index) if value is None else value
                buffers.append(tflite.BufferT(np.frombuffer(value.tobytes(), np.uint8)))
            tensor.buffer = len(buffers) - 1 if is_constant else 0
        for operator in operators:
            operator.inputs = [places[index] for index in operator.inputs]
            operator.outputs = [places[index] for index in operator.outputs]
        part = tflite.SubGraphT(tensors, [places[i] for i in inputs], [places[i] for i in outputs], operators)
        return Case(
            f"operator {run[-1]}",
            to_bytes(tflite.ModelT(3, model.operatorCodes, [part], buffers=buffers)),
            [tflite_reference.read(interpreter, details[index]) for index in inputs],
            [tflite_reference.read(interpreter, details[index]) for index in outputs],
            [names[at] for at in run],
            is_chain=len(run) > 1,
        )

    def kind_of(at: int) -> Hashable:
        operator = graph.operators[at]
        operands = [graph.tensors[index] for index in operator.inputs if index >= 0]
        kernel = tuple(operands[1].shape[1:3]) if "CONV" in names[at] else None
        options = str(vars(operator.builtinOptions)) if operator.builtinOptions else ""
        is_computed = [index in computed for index in operator.inputs]
        return names[at], options, kernel, *(tensor.type for tensor in operands), *is_computed

    for at, operator in enumerate(graph.operators):
        if operator.outputs[0] not in computed:
            continue
        runs = [[at]]
        sources = sorted(producers.get(index, -1) for index in operator.inputs)
        before = [names[source].removeprefix("DEPTHWISE_") if source >= 0 else "" for source in sources]
        if before == ["CONV_2D"] or (before == ["CONV_2D", "LOGISTIC"] and names[at] == "MUL"):
            runs.append([*sources, at])
        size = int(np.prod(details[operator.outputs[0]]["shape"]))
        yield from (Layer(tuple(map(kind_of, run)), size, partial(cut, run)) for run in runs)


def onnx_layers(file: Path, photo: Path) -> Iterator[Layer]:
    """A layer is all that lies between DequantizeLinear nodes and one QuantizeLinear."""
    model = onnx.load(file)
    feeds = onnx_feeds(file, model, photo)
    nodes = list(model.graph.node)
    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    producers = {name: node for node in nodes for name in node.output}
    computed = set(feeds)
    for node in nodes:
        if computed.intersection(node.input):
            computed.update(node.output)
    ends = [node for node in nodes if node.op_type == "QuantizeLinear" and node.output[0] in computed]
    del model.graph.output[:]
    model.graph.output.extend(helper.make_empty_tensor_value_info(end.output[0]) for end in ends)
    integers = dict(zip([end.output[0] for end in ends], onnx_reference.run(model, feeds), strict=True))

    def activation(name: str) -> Tensor:
        return Tensor(
            integers[name],
            *(numpy_helper.to_array(constants[each]).item() for each in producers[name].input[1:]),
        )

    def nodes_before(end: onnx.NodeProto, inner: list[str]) -> list[onnx.NodeProto]:
        wanted = [end.output[0], *inner]
        return onnx_reference.nodes_for(
            [node for node in nodes if node.output[0] not in integers or node.output[0] in wanted], wanted
        )

    def sources_of(part: list[onnx.NodeProto]) -> list[str]:
        made = {name for node in part for name in node.output}
        return list(dict.fromkeys(n for node in part for n in node.input if n in integers and n not in made))

    def cut(part: list[onnx.NodeProto], is_chain: bool) -> Case:
        """Floats on both sides, so that the layer stands between the same nodes as in its file."""
        end, sources = part[-1], sources_of(part)
        inputs = {f"{name} real": activation(name) for name in sources}
        inputs |= {name: Tensor(feeds[name]) for name in feeds if any(name in node.input for node in part)}
        part = [
            *(
                helper.make_node("QuantizeLinear", [f"{n} real", *producers[n].input[1:]], [n])
                for n in sources
            ),
            *part,
            helper.make_node("DequantizeLinear", [end.output[0], *end.input[1:]], ["real"]),
        ]
        graph = helper.make_graph(
            part,
            "layer",
            [onnx_reference.declare(name, tensor.real()) for name, tensor in inputs.items()],
            [helper.make_empty_tensor_value_info("real")],
            [constants[name] for name in sorted({n for node in part for n in node.input} & constants.keys())],
        )
        layer = helper.make_model(graph, ir_version=model.ir_version, opset_imports=model.opset_import)
        outputs, operators = [activation(end.output[0])], [node.op_type for node in part]
        return Case(end.input[0], layer.SerializeToString(), [*inputs.values()], outputs, operators, is_chain)

    def kind_of(node: onnx.NodeProto) -> Hashable:
        """A Conv's groups are one of its sizes."""
        values = [
            (each.name, helper.get_attribute_value(each)) for each in node.attribute if not each.t.data_type
        ]
        return node.op_type, *(value > 1 if name == "group" else str(value) for name, value in values)

    for end in ends:
        parts = [nodes_before(end, [])]
        if parts[0][-2:][0].op_type == "Mul":
            swish = nodes_before(end, sources_of(parts[0]))
            parts += [swish] * ({"Conv", "Sigmoid"} <= {node.op_type for node in swish})
        for index, part in enumerate(parts):
            yield Layer(
                tuple(map(kind_of, part)), integers[end.output[0]].size, partial(cut, part, index > 0)
            )


def layer_cases(file: Path, photo: Path, takes_all: bool) -> Iterator[Case]:
    """Unless it takes all, the smallest of each kind."""
    layers = list((onnx_layers if file.suffix == ".onnx" else tflite_layers)(file, photo))
    if not takes_all:
        layers = list({layer.kind: layer for layer in sorted(layers, key=lambda each: -each.size)}.values())
    return (layer.cut() for layer in layers)
