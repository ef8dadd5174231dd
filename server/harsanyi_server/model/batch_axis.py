"""Freeing a batch size that was fixed at export. The caller checks the result against the runtime."""

import functools
import math
from dataclasses import replace

import numpy as np
import onnx
from onnx import helper, numpy_helper

from harsanyi_server.model.graphs import Graph, copy_of
from harsanyi_server.model.shapes import infer_types, sizes_of, skeleton
from harsanyi_server.model.signature import Input, Shapes, Signature

_GROWTH = 7
_STATE_INPUTS = {"LSTM": (5, 6), "GRU": (5,), "RNN": (5,)}


def with_free_batch(
    proto: onnx.ModelProto, signature: Signature, shapes: Shapes
) -> tuple[onnx.ModelProto, Signature]:
    """A copy with an open first axis, in which constants no longer hold the batch size."""
    freed = copy_of(proto)
    bare_row = not any(entry.batched for entry in signature.inputs)
    inputs = tuple(replace(entry, batched=entry.batched or bare_row) for entry in signature.inputs)
    for value in freed.graph.input:
        if any(entry.batched and entry.name == value.name for entry in inputs):
            dims = value.type.tensor_type.shape.dim
            if bare_row:
                dims.insert(0, onnx.TensorShapeProto.Dimension())
            dims[0].dim_param = "rows"
    graph = Graph(freed)
    for node in freed.graph.node:
        # A recurrent layer's state defaults to zeros of the right size.
        for place in _STATE_INPUTS.get(node.op_type, ()):
            state = graph.constant(node.input[place]) if place < len(node.input) else None
            if state is not None and not state.any():
                node.input[place] = ""
    opener = _Opener(freed, inputs, shapes, signature.fixed_batch or 1)
    for node in list(freed.graph.node):
        opener.open(node)
    return freed, Signature(inputs, None)


class _Opener:
    """Rewrites the nodes whose constants hold the batch size, in graph order.

    Attention layers merge the rows with other axes and move them about, so their axis is found by inferring
    shapes at two batch sizes. Inference stops at a node that is still fixed, and is repeated from there.
    """

    def __init__(self, proto: onnx.ModelProto, inputs: tuple[Input, ...], shapes: Shapes, rows: int) -> None:
        self._proto, self._bare, self._rows = proto, skeleton(proto), rows
        self._infer = functools.partial(infer_types, self._bare, inputs, shapes)
        self._before, self._after = self._infer(rows), self._infer(rows * _GROWTH)
        # For the size of a merged axis, how many of its elements come before the rows.
        self._leading: dict[int, int] = {}

    def open(self, node: onnx.NodeProto) -> None:
        varying = [name for name in node.input if name in self._before]
        if node.op_type not in ("Reshape", "Concat") or len(varying) in (0, len(node.input)):
            return
        axis = self._growing_axis(varying[0])
        if axis is not None and node.op_type == "Concat":
            self._repeat_constants(node, varying[0], axis)
        elif axis is not None and varying[0] == node.input[0]:
            self._open_reshape(node, axis)

    def _growing_axis(self, tensor: str) -> int | None:
        sizes = sizes_of(self._before[tensor])
        if len(sizes) and sizes_of(self._after.get(tensor)) <= sizes:
            self._after = self._infer(self._rows * _GROWTH)
        pairs = zip(sizes, sizes_of(self._after.get(tensor)), strict=False)
        grown = [axis for axis, (old, new) in enumerate(pairs) if old < new]
        return grown[0] if len(grown) == 1 and all(sizes) else None

    def _open_reshape(self, node: onnx.NodeProto, source_axis: int) -> None:
        """Put -1 on the axis that carries the rows."""
        source, target = sizes_of(self._before[node.input[0]]), sizes_of(self._before.get(node.output[0]))
        if target and all(target):
            ahead = math.prod(source[:source_axis]) * self._leading.get(source[source_axis], 1)
            axis = _axis_with_rows(target, ahead, self._rows)
            self._leading[target[axis]] = ahead // math.prod(target[:axis])
            target[axis] = -1
            self._rewire(node, 1, [_constant(f"{node.output[0]}/open shape", target)])

    def _repeat_constants(self, node: onnx.NodeProto, rows: str, axis: int) -> None:
        """Give every row its copy of a constant that is joined to it, as a class token is."""
        on_axis = [int(i == axis) for i in range(len(sizes_of(self._before[rows])))]
        for place, name in enumerate(node.input):
            if name not in self._before:
                at = f"{node.output[0]}/{place}/"
                steps = [
                    _constant(at + "first", [0]),
                    _constant(at + "on", on_axis),
                    _constant(at + "off", [1 - flag for flag in on_axis]),
                    helper.make_node("Gather", [name, at + "first"], [at + "one"], axis=axis),
                    helper.make_node("Shape", [rows], [at + "shape"]),
                    helper.make_node("Mul", [at + "shape", at + "on"], [at + "count"]),
                    helper.make_node("Add", [at + "count", at + "off"], [at + "repeats"]),
                    helper.make_node("Expand", [at + "one", at + "repeats"], [at + "all"]),
                ]
                self._rewire(node, place, steps)

    def _rewire(self, node: onnx.NodeProto, place: int, steps: list[onnx.NodeProto]) -> None:
        """Feed one input of a node from new steps, in the model and in its skeleton."""
        for nodes in (self._proto.graph.node, self._bare.graph.node):
            index = next(i for i, other in enumerate(nodes) if other.output == node.output)
            nodes[index].input[place] = steps[-1].output[0]
            for step in reversed(steps):
                nodes.insert(index, step)


def _constant(name: str, values: list[int]) -> onnx.NodeProto:
    return helper.make_node("Constant", [], [name], value=numpy_helper.from_array(np.array(values, np.int64)))


def _axis_with_rows(target: list[int], ahead: int, rows: int) -> int:
    """The axis that holds the rows, when the axes before them multiply to `ahead`.

    A single row on the border of two axes could belong to either. It takes an axis of its own if there is
    one, and otherwise the later axis, unless that is the last, which holds features.
    """
    reached = [axis for axis in range(len(target)) if math.prod(target[:axis]) <= ahead]
    starting = [axis for axis in reached if math.prod(target[:axis]) == ahead]
    if own := [axis for axis in starting if target[axis] == rows]:
        return own[0]
    is_features = rows == 1 and starting and reached[-1] == len(target) - 1
    return max(reached[-1] - 1, 0) if is_features else reached[-1]
