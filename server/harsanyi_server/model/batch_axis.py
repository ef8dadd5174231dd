"""Freeing a batch size that was fixed at export. The caller checks the result against the runtime."""

import math

import numpy as np
import onnx
from onnx import numpy_helper

from harsanyi_server.model.graphs import Graph, copy_of
from harsanyi_server.model.shapes import infer_types, sizes_of, skeleton
from harsanyi_server.model.signature import Shapes, Signature

_GROWTH = 7
_STATE_INPUTS = {"LSTM": (5, 6), "GRU": (5,), "RNN": (5,)}


def with_free_batch(proto: onnx.ModelProto, signature: Signature, shapes: Shapes) -> onnx.ModelProto:
    """A copy with an open first axis, in which constants no longer hold the batch size."""
    freed = copy_of(proto)
    batched = {entry.name for entry in signature.inputs if entry.batched}
    for value in freed.graph.input:
        if value.name in batched:
            value.type.tensor_type.shape.dim[0].dim_param = "rows"
    graph = Graph(freed)
    for node in freed.graph.node:
        # A recurrent layer's state defaults to zeros of the right size.
        for place in _STATE_INPUTS.get(node.op_type, ()):
            state = graph.constant(node.input[place]) if place < len(node.input) else None
            if state is not None and not state.any():
                node.input[place] = ""
    _open_reshapes(freed, signature, shapes)
    return freed


def _open_reshapes(proto: onnx.ModelProto, signature: Signature, shapes: Shapes) -> None:
    """Put -1 on the axis of each constant Reshape that carries the rows.

    Attention layers merge the rows with other axes and move them about, so the axis is found by inferring
    shapes at two batch sizes. Inference stops at a Reshape that is still fixed; each round frees the next.
    """
    rows = signature.fixed_batch or 1
    bare = skeleton(proto)
    before = infer_types(bare, signature.inputs, shapes, rows)
    graph = Graph(proto)
    pending = [
        index
        for index, node in enumerate(proto.graph.node)
        if node.op_type == "Reshape" and node.input[0] in before and graph.constant(node.input[1]) is not None
    ]
    while pending:
        after = infer_types(bare, signature.inputs, shapes, rows * _GROWTH)
        waiting = []
        for index in pending:
            node = proto.graph.node[index]
            old, new = sizes_of(before.get(node.input[0])), sizes_of(after.get(node.input[0]))
            target = sizes_of(before.get(node.output[0]))
            grown = [axis for axis, sizes in enumerate(zip(old, new, strict=False)) if sizes[0] < sizes[1]]
            if len(grown) != 1 or not all(target) or not target:
                waiting.append(index)
                continue
            target[_axis_with_rows(old, grown[0], target, rows)] = -1
            shape = numpy_helper.from_array(np.array(target, np.int64), f"{node.output[0]}/open shape")
            for model in (proto, bare):
                model.graph.initializer.append(shape)
                model.graph.node[index].input[1] = shape.name
        if len(waiting) == len(pending):
            return
        pending = waiting


def _axis_with_rows(source: list[int], axis: int, target: list[int], rows: int) -> int:
    """The axis of `target` that the rows reach from `axis` of `source`."""
    ahead = math.prod(source[:axis])
    within = [i for i in range(len(target)) if ahead <= math.prod(target[:i]) <= ahead * source[axis]]
    exact = [i for i in within if target[i] == rows]
    if exact and (source[axis] > rows or math.prod(target[: exact[0]]) == ahead):
        return exact[0]
    covering = [i for i in range(len(target)) if math.prod(target[: i + 1]) > ahead]
    merged_behind = covering and math.prod(target[: covering[0]]) < ahead
    starts_here = covering and (source[axis] > 1 or axis == 0 or merged_behind)
    return covering[0] if starts_here else max((covering or [len(target)])[0] - 1, 0)
