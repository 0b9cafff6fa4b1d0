"""Cuts the quantised layers out of a real TFLite file, with LiteRT's own activations as their inputs."""

import copy
from collections.abc import Hashable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as tflite
from engine.cases import Case
from engine.real_files import NARROW_TYPES, Layer, tflite_input
from engine.tflite_file import data_of, operator_name, to_bytes

from engine import tflite_reference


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
        layer = to_bytes(tflite.ModelT(3, model.operatorCodes, [part], buffers=buffers))
        fed = [tflite_reference.read(interpreter, details[index]) for index in inputs]
        expected = tflite_reference.run(layer, [tensor.values for tensor in fed])
        return Case(f"operator {run[-1]}", layer, fed, expected, [names[at] for at in run], len(run) > 1)

    def kind_of(at: int) -> Hashable:
        operator = graph.operators[at]
        operands = [graph.tensors[index] for index in operator.inputs if index >= 0]
        kernel = tuple(operands[1].shape[1:3]) if "CONV" in names[at] else None
        options = str(vars(operator.builtinOptions)) if operator.builtinOptions else ""
        is_computed = [index in computed for index in operator.inputs]
        return names[at], options, kernel, *(tensor.type for tensor in operands), *is_computed

    for at, operator in enumerate(graph.operators):
        types = {graph.tensors[index].type for index in [*operator.inputs, *operator.outputs] if index >= 0}
        if operator.outputs[0] not in computed or types.isdisjoint(NARROW_TYPES):
            continue
        runs = [[at]]
        sources = sorted(producers.get(index, -1) for index in operator.inputs)
        before = [names[source].removeprefix("DEPTHWISE_") if source >= 0 else "" for source in sources]
        if before == ["CONV_2D"] or (before == ["CONV_2D", "LOGISTIC"] and names[at] == "MUL"):
            runs.append([*sources, at])
        size = int(np.prod(details[operator.outputs[0]]["shape"]))
        yield from (Layer(tuple(map(kind_of, run)), size, partial(cut, run)) for run in runs)
