"""Rows held by column."""

import math
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from harsanyi.errors import InputError
from harsanyi.tables.chunks import Chunk
from harsanyi.tables.files import from_arrow, read_array, read_chunks
from harsanyi.wire.cells import is_missing
from harsanyi.wire.frames import as_array, is_frame, is_pandas, is_records, label_names, named_cells, unmasked
from harsanyi.wire.names import Names, choices, quoted
from harsanyi.wire.rows import Line, each_row


@dataclass(frozen=True)
class Table:
    names: list[str]  # empty when the columns have none
    columns: list[np.ndarray]
    # The categories of each pandas categorical column, in pandas' order, or as a set where that is lost.
    declared: Mapping[str, Collection[Any]] = field(default_factory=dict)
    shape: tuple[int, ...] = ()  # of each row, where the columns were cut from an array

    def __len__(self) -> int:
        return len(self.columns[0])

    def __iter__(self) -> Iterator[Line]:
        for cells in zip(*(column.tolist() for column in self.columns), strict=True):
            yield Line(cells, self.names)

    def position(self, name: str) -> int:
        index = Names(self.names).find(name)
        if index is None:
            remedy = choices(name, self.names) if self.names else "Its columns have no names."
            raise InputError(f"The data has no column {quoted(name)}. {remedy}")
        return index

    def pick(self, positions: Sequence[int]) -> "Table":
        names = [self.names[i] for i in positions] if self.names else []
        return replace(self, names=names, columns=[self.columns[i] for i in positions])

    def select(self, names: Sequence[str]) -> "Table":
        """These columns, in this order, under the table's own spelling."""
        return self.pick([i for i in Names(names).locate(self.names, ignored=None) if i is not None])

    def drop(self, names: Sequence[str]) -> "Table":
        dropped = {self.position(name) for name in names}
        return self.pick([i for i in range(len(self.columns)) if i not in dropped])

    def take(self, rows: Any) -> "Table":
        return replace(self, columns=[column[rows] for column in self.columns])


def to_table(data: Any) -> Table:
    """From a file's path, a DataFrame, an array, a dict of columns or a list of rows."""
    if isinstance(data, Table):
        return data
    if isinstance(data, str | os.PathLike) and Path(data).suffix.lower() == ".npy":
        table = _from_array(read_array(Path(data)))
    elif isinstance(data, str | os.PathLike):
        table = read_table(Path(data))
    elif is_pandas(data):
        series = [data.iloc[:, i] for i in range(data.shape[1])]
        declared = {str(s.name): list(s.cat.categories) for s in series if hasattr(s, "cat")}
        table = Table(label_names(data.columns), [_column(s.to_numpy()) for s in series], declared)
    elif is_records(data):
        table = _from_tensors({name: data[name] for name in data.dtype.names})
    elif is_frame(data):
        table = _joined([from_arrow(data)])
    elif isinstance(data, Mapping):
        table = _from_tensors(data)
    elif hasattr(data, "__array__") or hasattr(data, "toarray"):
        table = _from_array(as_array(data))
    else:
        table = _from_rows([named_cells(row) or row for row in each_row(data)])
    if not table.columns or not len(table):
        raise InputError("The data has no rows.")
    if len({len(column) for column in table.columns}) > 1:
        raise InputError("The data's columns differ in length.")
    return table


def read_table(path: Path, enough: float = math.inf, texts: bool = False) -> Table:
    """A file's rows, or at least the first `enough` of them."""
    chunks, rows = [], 0
    for chunk in read_chunks(path, texts):
        for row, fault in chunk.faults.items():
            if rows + row < enough:
                raise InputError(fault)
        chunks.append(chunk)
        if (rows := rows + len(chunk.columns[0]) if chunk.columns else 0) >= enough:
            break
    if not rows:
        raise InputError(f"{path} has no rows.")
    return _joined(chunks)


def element_names(tensor: str, shape: Sequence[int]) -> list[str]:
    """The names of a tensor's columns."""
    if np.prod(shape) == 1:
        return [tensor]
    return [f"{tensor}[{','.join(map(str, index))}]" for index in np.ndindex(*shape)]


def _joined(chunks: list[Chunk]) -> Table:
    names, categories = chunks[0].names, chunks[0].categories
    columns = [np.concatenate(parts) for parts in zip(*(chunk.columns for chunk in chunks), strict=True)]
    declared = {
        name: categories[name] or {cell for cell in column.tolist() if isinstance(cell, int | float)}
        for name, column in zip(names, columns, strict=False)
        if name in categories
    }
    return Table(names, columns, declared)


def _from_array(array: np.ndarray) -> Table:
    return Table([], _split(array), shape=array.shape[1:])


def _from_tensors(tensors: Mapping[Any, Any]) -> Table:
    arrays = {str(name): unmasked(tensor) for name, tensor in tensors.items()}
    columns = [column for array in arrays.values() for column in _split(array)]
    return Table([n for name, array in arrays.items() for n in element_names(name, array.shape[1:])], columns)


def _from_rows(rows: list[Any]) -> Table:
    rows = [as_array(row) if isinstance(row, np.ndarray) else row for row in rows]
    if rows and all(isinstance(row, Mapping) for row in rows):
        if any(row.keys() != rows[0].keys() for row in rows):
            raise InputError("The data's rows differ in their columns.")
        return _from_tensors({name: np.array([row[name] for row in rows], object) for name in rows[0]})
    if len({np.shape(np.array(row, object)) for row in rows}) > 1:
        raise InputError("The data's rows differ in length.")
    return _from_array(np.array(rows, object))


def _split(array: np.ndarray) -> list[np.ndarray]:
    if array.ndim == 0 or array.size == 0:
        raise InputError("The data has no rows.")
    return [_column(column) for column in array.reshape(len(array), -1).T]


def _column(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind in "fiub":
        return values
    return np.fromiter(map(_cell, values), object)


def _cell(cell: Any) -> Any:
    if is_missing(cell):
        return None
    # As a Python value, a date may pass for an integer.
    return cell.item() if isinstance(cell, np.generic) and cell.dtype.kind not in "mM" else cell
