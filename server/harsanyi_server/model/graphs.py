"""Looking things up in an ONNX graph."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

FLOAT_TYPES = (onnx.TensorProto.FLOAT, onnx.TensorProto.DOUBLE, onnx.TensorProto.FLOAT16)
RESHAPES = ("Reshape", "Flatten", "Squeeze", "Unsqueeze")


class Graph:
    """Finds the node or the constant behind a tensor's name."""

    def __init__(self, proto: onnx.ModelProto) -> None:
        self.proto = proto
        self.producers = {name: node for node in proto.graph.node for name in node.output if name}
        self._initializers = {tensor.name: tensor for tensor in proto.graph.initializer}

    def constant(self, name: str) -> np.ndarray | None:
        """A constant's value, unless it is large enough to have stayed on disk."""
        node = self.producers.get(name)
        if node is not None:
            readable = node.op_type == "Constant" and not any(map(_is_external, node_tensors(node)))
            return np.asarray(attribute(node, node.attribute[0].name)) if readable else None
        tensor = self._initializers.get(name)
        return None if tensor is None or _is_external(tensor) else numpy_helper.to_array(tensor)

    def scalar_operand(self, node: onnx.NodeProto) -> tuple[str, float] | None:
        """For x · c, c · x, x / c and their like with a single number c: the name of x, and c."""
        for variable, fixed in ((0, 1), (1, 0)) if node.op_type in ("Add", "Mul") else ((0, 1),):
            value = self.constant(node.input[fixed])
            if value is not None and value.size == 1:
                return node.input[variable], float(value.item())
        return None

    def passes_through(self, node: onnx.NodeProto) -> bool:
        """The node gives its first input's numbers again, perhaps in another shape or precision."""
        is_cast = node.op_type == "Cast" and attribute(node, "to") in FLOAT_TYPES
        return is_cast or node.op_type in ("Identity", *RESHAPES)


def attribute(node: onnx.NodeProto, name: str, default: Any = None) -> Any:
    """An attribute with text decoded and tensors as arrays."""
    for entry in node.attribute:
        if entry.name == name:
            value = helper.get_attribute_value(entry)
            if isinstance(value, onnx.TensorProto):
                return numpy_helper.to_array(value)
            if entry.type == onnx.AttributeProto.STRINGS:
                return [item.decode(errors="replace") for item in value]
            return value.decode(errors="replace") if isinstance(value, bytes) else value
    return default


def all_nodes(nodes: Iterable[onnx.NodeProto]) -> Iterator[onnx.NodeProto]:
    """The nodes, and those of their subgraphs."""
    for node in nodes:
        yield node
        for graph in _subgraphs(node):
            yield from all_nodes(graph.node)


def model_nodes(proto: onnx.ModelProto) -> Iterator[onnx.NodeProto]:
    return all_nodes([*proto.graph.node, *(node for function in proto.functions for node in function.node)])


def all_tensors(proto: onnx.ModelProto) -> Iterator[onnx.TensorProto]:
    graphs = [proto.graph]
    for node in model_nodes(proto):
        graphs += _subgraphs(node)
        yield from node_tensors(node)
    for graph in graphs:
        yield from graph.initializer
        yield from (part for sparse in graph.sparse_initializer for part in (sparse.values, sparse.indices))


def node_tensors(node: onnx.NodeProto) -> Iterator[onnx.TensorProto]:
    for entry in node.attribute:
        yield from (entry.t, *entry.tensors)
        for sparse in (entry.sparse_tensor, *entry.sparse_tensors):
            yield from (sparse.values, sparse.indices)


def copy_of(proto: onnx.ModelProto) -> onnx.ModelProto:
    copy = onnx.ModelProto()
    copy.CopyFrom(proto)
    return copy


def pruned(proto: onnx.ModelProto, output: str) -> onnx.ModelProto:
    """A copy that gives one tensor and keeps only what that needs. Unused nodes would still run."""
    copy = copy_of(proto)
    graph = copy.graph
    needed = {output}
    for index in reversed(range(len(graph.node))):
        if needed.intersection(graph.node[index].output):
            needed.update(name for node in all_nodes([graph.node[index]]) for name in node.input if name)
        else:
            del graph.node[index]
    needed.update(value.name for value in graph.input)
    for index in reversed(range(len(graph.initializer))):
        if graph.initializer[index].name not in needed:
            del graph.initializer[index]
    # Declared shapes are often wrong, and the runtime infers the true ones.
    del graph.output[:], graph.value_info[:]
    graph.output.add(name=output)
    return copy


def _subgraphs(node: onnx.NodeProto) -> list[onnx.GraphProto]:
    singles = [entry.g for entry in node.attribute if entry.HasField("g")]
    return singles + [graph for entry in node.attribute for graph in entry.graphs]


def _is_external(tensor: onnx.TensorProto) -> bool:
    return bool(tensor.data_location == onnx.TensorProto.EXTERNAL)
