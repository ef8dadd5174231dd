"""A model's inputs, and rows of them."""

import functools
import math
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import helper

from harsanyi.errors import ModelError
from harsanyi.wire.names import quoted

# Rows: one array for each input, with the rows along a first axis, whether or not the model has one.
Tensors = tuple[np.ndarray, ...]
Shapes = tuple[tuple[int, ...], ...]
OPEN = -1


@dataclass(frozen=True)
class Input:
    name: str
    dtype: np.dtype
    shape: tuple[int, ...]  # of one row
    batched: bool


@dataclass(frozen=True)
class Signature:
    inputs: tuple[Input, ...]
    fixed_batch: int | None

    @functools.cached_property
    def shapes(self) -> Shapes | None:
        """None when an axis is open, so that each row decides."""
        shapes = tuple(entry.shape for entry in self.inputs)
        return None if any(OPEN in shape for shape in shapes) else shapes


def column_ranges(shapes: Shapes) -> list[slice]:
    """Where each input's elements lie among the columns."""
    ends = np.cumsum([math.prod(shape) for shape in shapes]).tolist()
    return [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]


def take_rows(tensors: Tensors, rows: slice | np.ndarray) -> Tensors:
    return tuple(tensor[rows] for tensor in tensors)


def join_rows(parts: list[Tensors]) -> Tensors:
    return tuple(np.concatenate(tensors) for tensors in zip(*parts, strict=True))


def read_signature(proto: onnx.ModelProto) -> Signature:
    # Old exporters list the weights among the inputs.
    weights = {tensor.name for tensor in proto.graph.initializer}
    values = [value for value in proto.graph.input if value.name not in weights]
    if not values:
        raise ModelError("The model has no inputs, so there is nothing to explain.")
    dims = [_dims(value) for value in values]
    batch = _batch_size(dims, [_dims(value) for value in proto.graph.output if _has_shape(value)])
    batched = [bool(sizes) and sizes[0] == batch for sizes in dims]
    inputs = tuple(
        Input(value.name, _dtype(value), tuple(sizes[1:] if has_batch else sizes), has_batch)
        for value, sizes, has_batch in zip(values, dims, batched, strict=True)
    )
    return Signature(inputs, None if batch == OPEN else batch or 1)


def _batch_size(inputs: list[list[int]], outputs: list[list[int]]) -> int | None:
    """The size of the batch axis, OPEN, or None for a model that was exported from one bare row."""
    firsts = [sizes[0] for sizes in inputs if sizes]
    if OPEN in firsts:
        return OPEN
    widest = max(inputs, key=len)
    if not widest or (len(inputs) == len(widest) == 1 and widest[0] > 1):
        return None
    agree = not outputs or any(sizes[:1] in ([widest[0]], [OPEN]) for sizes in outputs)
    return widest[0] if agree or widest[0] == 1 else None


def _has_shape(value: onnx.ValueInfoProto) -> bool:
    return bool(value.type.tensor_type.HasField("shape"))


def _dims(value: onnx.ValueInfoProto) -> list[int]:
    if not _has_shape(value):
        return [OPEN, OPEN]  # an undeclared shape is taken as a table of any width
    return [dim.dim_value if dim.dim_value > 0 else OPEN for dim in value.type.tensor_type.shape.dim]


def _dtype(value: onnx.ValueInfoProto) -> np.dtype:
    element = value.type.tensor_type.elem_type
    dtype = helper.tensor_dtype_to_np_dtype(element) if element in helper.get_all_tensor_dtypes() else None
    if dtype is None or dtype.kind not in "fiubO" or dtype.isbuiltin != 1:
        raise ModelError(
            f"Input {quoted(value.name)} is not a tensor of floats, integers, bools or strings. "
            "Export the model with such inputs."
        )
    return dtype
