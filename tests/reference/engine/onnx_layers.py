"""Cuts the quantised layers out of a real ONNX file, with onnxruntime's own activations as their inputs."""

from collections.abc import Hashable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from engine.cases import Case, Tensor
from engine.real_files import Layer, onnx_feeds
from onnx import helper, numpy_helper

from engine import onnx_reference

LONGEST_SIDE = 64  # of the part of a float activation that is kept


def kind_of(node: onnx.NodeProto) -> Hashable:
    """A Conv's groups are one of its sizes."""
    values = [
        (each.name, helper.get_attribute_value(each)) for each in node.attribute if not each.t.data_type
    ]
    return node.op_type, *(value > 1 if name == "group" else str(value) for name, value in values)


def model_of(
    whole: onnx.ModelProto, nodes: list[onnx.NodeProto], inputs: dict[str, np.ndarray]
) -> onnx.ModelProto:
    read = {name for node in nodes for name in node.input}
    graph = helper.make_graph(
        nodes,
        "layer",
        [onnx_reference.declare(name, value) for name, value in inputs.items()],
        [helper.make_empty_tensor_value_info(nodes[-1].output[0])],
        [tensor for tensor in whole.graph.initializer if tensor.name in read],
    )
    return helper.make_model(graph, ir_version=whole.ir_version, opset_imports=whole.opset_import)


def static_layers(model: onnx.ModelProto, feeds: dict[str, np.ndarray]) -> Iterator[Layer]:
    """A layer is all that lies between DequantizeLinear nodes and one QuantizeLinear."""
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
    integers = dict(zip([end.output[0] for end in ends], onnx_reference.run_as_is(model, feeds), strict=True))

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
        layer = model_of(model, part, {name: tensor.real() for name, tensor in inputs.items()})
        outputs, operators = [activation(end.output[0])], [node.op_type for node in part]
        return Case(end.input[0], layer.SerializeToString(), [*inputs.values()], outputs, operators, is_chain)

    for end in ends:
        parts = [nodes_before(end, [])]
        if parts[0][-2:][0].op_type == "Mul":
            swish = nodes_before(end, sources_of(parts[0]))
            parts += [swish] * ({"Conv", "Sigmoid"} <= {node.op_type for node in swish})
        for index, part in enumerate(parts):
            yield Layer(
                tuple(map(kind_of, part)), integers[end.output[0]].size, partial(cut, part, index > 0)
            )


def dynamic_layers(model: onnx.ModelProto, feeds: dict[str, np.ndarray]) -> Iterator[Layer]:
    """A layer goes from a DynamicQuantizeLinear to the Mul that puts its scale back."""
    nodes = list(model.graph.node)
    readers = {name: node for node in nodes for name in node.input}
    sources = [node.input[0] for node in nodes if node.op_type == "DynamicQuantizeLinear"]
    lists = {"starts": [0, 0], "ends": [LONGEST_SIDE] * 2, "axes": [-2, -1]}
    model.graph.initializer.extend(
        numpy_helper.from_array(np.int64(value), name) for name, value in lists.items()
    )
    model.graph.node.extend(helper.make_node("Slice", [name, *lists], [f"{name} part"]) for name in sources)
    del model.graph.output[:]
    model.graph.output.extend(helper.make_empty_tensor_value_info(f"{name} part") for name in sources)
    activations = dict(zip(sources, onnx_reference.run_as_is(model, feeds), strict=True))

    def cut(part: list[onnx.NodeProto], source: str) -> Case:
        inputs = {source: activations[source]}
        layer = model_of(model, part, inputs)
        outputs, operators = onnx_reference.run(layer, inputs), [node.op_type for node in part]
        return Case(
            part[-1].output[0], layer.SerializeToString(), [Tensor(inputs[source])], outputs, operators
        )

    inside = [node for node in nodes if node.output[0] not in activations]
    for node in nodes:
        if node.op_type == "ConvInteger":
            part = onnx_reference.nodes_for(inside, readers[readers[node.output[0]].output[0]].output)
            source = next(name for each in part for name in each.input if name in activations)
            yield Layer(kind_of(node), activations[source].size, partial(cut, part, source))


def onnx_layers(file: Path, photo: Path) -> Iterator[Layer]:
    model = onnx.load(file)
    layers = dynamic_layers if onnx_reference.is_dynamic(model) else static_layers
    return layers(model, onnx_feeds(file, model, photo))
