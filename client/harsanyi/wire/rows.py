"""Arrays, lists, dicts and pandas objects as Row messages."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from harsanyi.errors import InputError
from harsanyi.v1.row_pb2 import Row, Shape
from harsanyi.wire.cells import Cell, read_value, write_value
from harsanyi.wire.names import quoted

_FRAME_ROWS = 256


def is_frame(data: object) -> bool:
    return hasattr(data, "columns") and hasattr(data, "itertuples")


def label_names(index: Any) -> list[str]:
    """Column names from pandas labels. Its default labels 0, 1, 2, ... name nothing."""
    labels = index.tolist()
    return [] if labels == list(range(len(labels))) else list(map(str, labels))


def to_row(data: Any) -> Row:
    if isinstance(data, Row):
        return data
    if isinstance(data, np.ndarray):
        return _from_array(data)
    if isinstance(data, str):
        return _from_text(data)
    if isinstance(data, Mapping):
        row = Row()
        row.columns.SetInParent()
        for name, cell in data.items():
            write_value(row.columns.fields[str(name)], cell)
        return row
    if is_frame(data):
        if len(data) != 1:
            raise InputError(
                f"Expected one row, but the DataFrame has {len(data)}. Several rows go to explain_many, or background=."
            )
        return to_row(next(each_row(data)))
    if hasattr(data, "index") and hasattr(data, "to_numpy"):
        row = _from_array(data.to_numpy())
        row.names.extend(label_names(data.index))
        return row
    if isinstance(data, list | tuple):
        # As objects, numbers beside strings stay numbers.
        return _from_array(np.array(data, dtype=object))
    if hasattr(data, "__array__"):
        return _from_array(np.asarray(data))
    raise InputError(
        f"Cannot use {quoted(data)} as a row. Give an array, a list, a dict, a pandas row or a text."
    )


def from_cells(cells: Sequence[Any], names: Sequence[str] = ()) -> Row:
    if all(issubclass(kind, float) for kind in set(map(type, cells))):
        return Row(numbers=cells, names=names)
    row = Row(names=names)
    for cell in cells:
        write_value(row.values.add(), cell)
    return row


def cells_of(row: Row) -> list[Cell]:
    """The cells of a row that is in column order."""
    return [*row.numbers[:]] or [read_value(value) for value in row.values]


def each_row(data: Any) -> Iterator[Any]:
    """The rows of a table or an iterable, each in a form that `to_row` takes."""
    if is_frame(data):
        names = label_names(data.columns)
        # As objects, whole numbers beside floats stay whole. itertuples takes long to start on many columns.
        parts = (data.iloc[at : at + _FRAME_ROWS].to_numpy(object) for at in range(0, len(data), _FRAME_ROWS))
        return (from_cells(cells, names) for part in parts for cells in part.tolist())
    if isinstance(data, Mapping | str) or not isinstance(data, Iterable):
        raise InputError(f"Cannot use {quoted(data)} as rows. Give a DataFrame, an array or a list of rows.")
    return iter(data)


def is_one_row(data: Any) -> bool:
    """A dict, a pandas row or a flat list, as against several rows."""
    if isinstance(data, list | tuple):
        return bool(data) and not isinstance(data[0], Mapping | Row) and np.ndim(data[0]) == 0
    return isinstance(data, Mapping | Row | str) or getattr(data, "ndim", None) == 1


def _from_text(text: str) -> Row:
    try:
        return Row(text=text)
    except UnicodeEncodeError as error:
        raise InputError(f"The text is not valid Unicode at character {error.start}.") from None


def _from_array(array: np.ndarray) -> Row:
    cells = array.ravel().tolist()
    floats_hold = array.dtype.kind == "f" or (
        array.dtype.kind in "iu" and array.size and abs(array.astype(float)).max() < 2**53
    )
    row = Row(numbers=cells) if floats_hold else from_cells(cells)
    if array.ndim > 1:
        row.shapes.append(Shape(sizes=array.shape))
    return row
