"""Which column each element of a tensor comes from, through per-column preprocessing."""

import contextlib
import math
from dataclasses import dataclass, field

import numpy as np
import onnx

from harsanyi_server.model.ensembles import TREE_OPS, equality_features
from harsanyi_server.model.graphs import RESHAPES, Graph, attribute
from harsanyi_server.model.signature import Shapes, Signature, column_ranges

CONSTANT = -1

_ELEMENTWISE = frozenset(
    "Abs Add And Binarizer Cast CastLike CategoryMapper Ceil Clip Div Equal Exp Floor Greater GreaterOrEqual "  # noqa: SIM905
    "Identity Imputer IsInf IsNaN LabelEncoder Less LessOrEqual Log Max Min Mul Neg Not Or Pow Reciprocal "
    "Relu Round Scaler Sigmoid Sign Sqrt Sub Sum Tanh Where".split()
)
_MOVES = ("Identity", "Cast", "Concat", "Gather", "ArrayFeatureExtractor", "Slice", *RESHAPES)


@dataclass
class Lineage:
    """Each array has one row's shape, with a batch axis of 1, and holds column numbers or CONSTANT."""

    sources: dict[str, np.ndarray] = field(default_factory=dict)
    # The same, with CONSTANT also wherever the column's value has been changed.
    copies: dict[str, np.ndarray] = field(default_factory=dict)
    # The values that an encoder knows for a column, and the columns whose encoder fails on any other.
    vocabularies: dict[int, list[str] | list[int]] = field(default_factory=dict)
    strict: set[int] = field(default_factory=set)
    # Columns that are one-hot encoded or that a tree tests for equality.
    categorical: set[int] = field(default_factory=set)


def trace(graph: Graph, signature: Signature, shapes: Shapes) -> Lineage:
    """Follow the columns as far as each element depends on one of them."""
    lineage = Lineage()
    for entry, shape, columns in zip(signature.inputs, shapes, column_ranges(shapes), strict=True):
        numbers = np.arange(columns.start, columns.stop).reshape((1, *shape) if entry.batched else shape)
        lineage.sources[entry.name] = lineage.copies[entry.name] = numbers
    for node in graph.proto.graph.node:
        if not any(name in lineage.sources for name in node.input):
            continue
        # What NumPy refuses is a form of the operator that is not followed.
        with contextlib.suppress(ValueError, IndexError, KeyError, TypeError):
            sources = _follow(graph, node, lineage.sources)
            moved = node.op_type in _MOVES
            copies = _follow(graph, node, lineage.copies) if moved else np.full_like(sources, CONSTANT)
            lineage.sources[node.output[0]], lineage.copies[node.output[0]] = sources, copies
        if node.op_type == "OneHotEncoder" and node.input[0] in lineage.copies:
            columns_read = set(lineage.copies[node.input[0]].ravel().tolist()) - {CONSTANT}
            lineage.vocabularies.update(dict.fromkeys(columns_read, _categories(node)))
            lineage.categorical |= columns_read
            if not attribute(node, "zeros", 1):
                lineage.strict |= columns_read
        if node.op_type in TREE_OPS and node.input[0] in lineage.copies:
            copied = dict(enumerate(lineage.copies[node.input[0]].ravel().tolist()))
            lineage.categorical |= {copied.get(f, CONSTANT) for f in equality_features(node)} - {CONSTANT}
    return lineage


def _categories(node: onnx.NodeProto) -> list[str] | list[int]:
    return attribute(node, "cats_strings") or attribute(node, "cats_int64s", [])  # type: ignore[no-any-return]


def _follow(graph: Graph, node: onnx.NodeProto, known: dict[str, np.ndarray]) -> np.ndarray:
    def constant(place: int) -> np.ndarray:
        value = graph.constant(node.input[place])
        if value is None:
            raise ValueError
        return value

    def operand(place: int) -> np.ndarray:
        name = node.input[place]
        return known[name] if name in known else np.full(constant(place).shape, CONSTANT)

    kind, first = node.op_type, operand(0)
    operands = (operand(place) for place, name in enumerate(node.input) if name)
    if kind in _ELEMENTWISE:
        return _agree(np.stack(np.broadcast_arrays(*operands)), 0)
    if kind == "OneHotEncoder":
        return np.repeat(first[..., None], len(_categories(node)), -1)
    if kind == "Concat":
        return np.concatenate(list(operands), attribute(node, "axis"))
    if kind == "Gather":
        return np.take(first, constant(1), attribute(node, "axis", 0))
    if kind == "ArrayFeatureExtractor":
        return first[..., constant(1).ravel()]
    if kind == "Slice" and len(node.input) == 4:
        (start,), (end,), (axis,) = constant(1), constant(2), constant(3)
        return np.take(first, range(first.shape[axis])[start:end], axis)
    if kind == "Reshape":
        return first.reshape([size or first.shape[axis] for axis, size in enumerate(constant(1))])
    if kind == "Flatten":
        return first.reshape(math.prod(first.shape[: attribute(node, "axis", 1)]), -1)
    if kind in ("Squeeze", "Unsqueeze", "ReduceSum"):
        axes = tuple(constant(1).tolist() if len(node.input) > 1 else attribute(node, "axes"))
        if kind == "ReduceSum":
            summed = _agree(first, axes)
            return np.expand_dims(summed, axes) if attribute(node, "keepdims", 1) else summed
        return np.squeeze(first, axes) if kind == "Squeeze" else np.expand_dims(first, axes)
    raise ValueError


def _agree(sources: np.ndarray, axes: int | tuple[int, ...]) -> np.ndarray:
    """The one column that elements combined along some axes come from."""
    highest = sources.max(axes, keepdims=True)
    if ((sources != highest) & (sources != CONSTANT)).any():
        raise ValueError
    return highest.squeeze(axes)  # type: ignore[no-any-return]
