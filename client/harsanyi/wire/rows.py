"""Arrays, lists, dicts and pandas objects as Row messages."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from google.protobuf.struct_pb2 import Value

from harsanyi.errors import InputError
from harsanyi.v1.row_pb2 import Row, Shape
from harsanyi.wire.cells import Cell, read_value, write_value
from harsanyi.wire.frames import as_array, frame_rows, is_frame, label_names, named_cells
from harsanyi.wire.names import quoted


@dataclass(frozen=True)
class Line:
    """A row of a frame. It becomes a message only in `to_row`, so that a bad cell spoils no other row."""

    cells: Sequence[Any]
    names: Sequence[str]


def to_row(data: Any) -> Row:
    if isinstance(data, Row):
        return data
    if type(data) is np.ndarray and not data.dtype.names:
        return _from_array(as_array(data))
    if isinstance(data, Line):
        return from_cells(data.cells, data.names)
    if isinstance(data, str):
        return _from_text(data)
    if isinstance(data, Mapping):
        row = Row()
        row.columns.SetInParent()
        for name, cell in data.items():
            _write(row.columns.fields[str(name)], cell, name)
        return row
    if is_frame(data):
        if len(data) != 1:
            raise InputError(
                f"Expected one row, but the DataFrame has {len(data)}. Several rows go to explain_many, or background=."
            )
        return to_row(next(each_row(data)))
    if hasattr(data, "iloc"):
        return _from_array(as_array(data.to_numpy()), label_names(data.index))
    if cells := named_cells(data):
        return from_cells(list(cells.values()), list(cells))
    if isinstance(data, list | tuple):
        # As objects, numbers beside strings stay numbers.
        return _from_array(np.array(data, dtype=object))
    if hasattr(data, "__array__") or hasattr(data, "toarray"):
        return _from_array(as_array(data))
    raise InputError(
        f"Cannot use {quoted(data)} as a row. Give an array, a list, a dict, a pandas row or a text."
    )


def from_cells(cells: Sequence[Any], names: Sequence[str] = ()) -> Row:
    if all(issubclass(kind, float) for kind in set(map(type, cells))):
        return Row(numbers=cells, names=names)
    row = Row(names=names)
    for cell, name in zip(cells, names or range(len(cells)), strict=True):
        _write(row.values.add(), cell, name)
    return row


def cells_of(row: Row) -> list[Cell]:
    """The cells of a row that is in column order."""
    numbers: list[Any] = row.numbers[:]  # a slice is quicker than list()
    return numbers or [read_value(value) for value in row.values]


def each_row(data: Any) -> Iterator[Any]:
    """The rows of a table or an iterable, each in a form that `to_row` takes."""
    if is_frame(data):
        names, lines = frame_rows(data)
        return (Line(cells, names) for cells in lines)
    if isinstance(data, Mapping | str) or not isinstance(data, Iterable):
        raise InputError(f"Cannot use {quoted(data)} as rows. Give a DataFrame, an array or a list of rows.")
    return iter(data.tocsr() if hasattr(data, "tocsr") else data)


def is_one_row(data: Any) -> bool:
    """A dict, a pandas row or a flat list, as against several rows."""
    if isinstance(data, list | tuple):
        return bool(data) and not isinstance(data[0], Mapping | Row | np.void) and np.ndim(data[0]) == 0
    return isinstance(data, Mapping | Row | str | np.void) or (
        getattr(data, "ndim", 0) == 1 and not is_frame(data)
    )


def _write(value: Value, cell: Any, column: object) -> None:
    try:
        write_value(value, cell)
    except InputError as error:
        raise InputError(f"In column {quoted(column)}: {error}") from None


def _from_text(text: str) -> Row:
    try:
        return Row(text=text)
    except UnicodeEncodeError as error:
        raise InputError(f"The text is not valid Unicode at character {error.start}.") from None


def _from_array(array: np.ndarray, names: Sequence[str] = ()) -> Row:
    cells = array.ravel().tolist()
    floats_hold = array.dtype.kind == "f" or (
        array.dtype.kind in "iu" and array.size and abs(array.astype(float)).max() < 2**53
    )
    row = Row(numbers=cells, names=names) if floats_hold else from_cells(cells, names)
    if array.ndim > 1:
        row.shapes.append(Shape(sizes=array.shape))
    return row
