"""What shape inference says about a model at a given batch size."""

import math

import onnx
from onnx import helper, shape_inference

from harsanyi_server.model.graphs import copy_of
from harsanyi_server.model.signature import Input, Shapes

# Larger constants are weights, whose values decide no shape.
_SHAPE_CONSTANT_SIZE = 64

Types = dict[str, onnx.TypeProto]


def skeleton(proto: onnx.ModelProto) -> onnx.ModelProto:
    """A copy with its weights turned into inputs, so that it is cheap to keep and to infer on."""
    copy = copy_of(proto)
    graph = copy.graph
    declared = {value.name for value in graph.input}
    for index in reversed(range(len(graph.initializer))):
        tensor = graph.initializer[index]
        if math.prod(tensor.dims) > _SHAPE_CONSTANT_SIZE:
            if tensor.name not in declared:
                graph.input.append(helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims))
            del graph.initializer[index]
    return copy_of(copy)  # a message frees deleted parts only when it goes as a whole


def infer_types(bare: onnx.ModelProto, inputs: tuple[Input, ...], shapes: Shapes, rows: int) -> Types:
    """The types of the tensors that depend on a skeleton's inputs, as far as inference gets."""
    sized = copy_of(bare)
    values = {value.name: value for value in sized.graph.input}
    for entry, shape in zip(inputs, shapes, strict=True):
        element = values[entry.name].type.tensor_type.elem_type
        sizes = (rows, *shape) if entry.batched else shape
        values[entry.name].type.CopyFrom(helper.make_tensor_type_proto(element, sizes))
    del sized.graph.output[:]
    varying = {entry.name for entry in inputs}
    for node in sized.graph.node:
        if varying.intersection(node.input):
            varying.update(node.output)
    try:
        graph = shape_inference.infer_shapes(sized, data_prop=True).graph
    except shape_inference.InferenceError:
        graph = sized.graph
    return {value.name: value.type for value in (*graph.input, *graph.value_info) if value.name in varying}


def sizes_of(kind: onnx.TypeProto | None) -> list[int]:
    """A tensor's shape, with 0 for an unknown axis."""
    return [] if kind is None else [dim.dim_value for dim in kind.tensor_type.shape.dim]


def largest_tensor_bytes(types: Types) -> int:
    known = helper.get_all_tensor_dtypes()
    sizes = (
        math.prod(max(size, 1) for size in sizes_of(kind))
        * helper.tensor_dtype_to_np_dtype(kind.tensor_type.elem_type).itemsize
        for kind in types.values()
        if kind.tensor_type.elem_type in known
    )
    return max(sizes, default=1)
