"""A model's columns at given shapes, and reading rows against them."""

import functools
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from harsanyi.errors import InputError
from harsanyi.tables.table import element_names
from harsanyi.v1.model_pb2 import Category
from harsanyi.v1.row_pb2 import Row, Shape
from harsanyi.wire.cells import is_missing, read_value
from harsanyi.wire.names import Names, listed
from harsanyi.wire.rows import cells_of, from_cells
from harsanyi.wire.shapes import check_shape
from harsanyi_server.engine.data.columns import Column, Reading
from harsanyi_server.model.signature import Shapes, Signature, Tensors, column_ranges


class Record(NamedTuple):
    message: Row  # in column order
    tensors: Tensors
    categories: Sequence[Category] = ()


def default_names(signature: Signature, shapes: Shapes) -> list[str]:
    if len(shapes) == 1 and len(shapes[0]) == 1 and shapes[0][0] > 1:
        return [f"x{index}" for index in range(shapes[0][0])]
    inputs = zip(signature.inputs, shapes, strict=True)
    return [name for entry, shape in inputs for name in element_names(entry.name, shape)]


class Schema:
    def __init__(
        self,
        signature: Signature,
        shapes: Shapes,
        columns: Callable[[], list[Column]],
        named: bool,
        ignored: Sequence[str],
        anonymous: bool,
    ) -> None:
        """An `anonymous` schema is a large tensor of plain numbers. Its columns are made only if needed."""
        self.signature, self.shapes, self._make_columns = signature, shapes, columns
        self.named, self.anonymous = named, anonymous
        self.ranges = column_ranges(shapes)
        self.width = self.ranges[-1].stop
        self.tensor_names = Names([entry.name for entry in signature.inputs])
        self._ignored = ignored
        self._shaped = signature.shapes is None or any(len(shape) > 1 for shape in shapes)
        self.plain = anonymous or all(column.plain for column in self.columns)
        self._locate = functools.lru_cache(maxsize=64)(self._locate_names)

    @functools.cached_property
    def columns(self) -> list[Column]:
        return self._make_columns()

    @functools.cached_property
    def names(self) -> Names:
        return Names([column.name for column in self.columns])

    def read(self, row: Row, optional: Collection[int] = ()) -> Record:
        """`optional` columns may be missing; the tensors then hold placeholders."""
        numbers = row.numbers
        bare = self.plain and not self._shaped and len(numbers) == self.width and len(row.ListFields()) == 1
        if bare and (tensors := self._checked_tensors(numbers)):
            return Record(row, tensors)
        if row.HasField("columns") + bool(row.values) + bool(numbers) > 1:
            raise InputError("A row sets more than one of columns, values and numbers. Use one.")
        if len(row.shapes) == len(self.shapes) == 1:
            self._check_shape(0, row.shapes[0].sizes)
        if self.plain and not row.names:
            cells = self._whole_tensors(row) if self.anonymous and row.HasField("columns") else numbers
            if len(cells) == self.width and (record := self._of_numbers(cells)):
                return record
        cells = self._in_order(row, optional)
        if self.plain and set(map(type, cells)) == {float} and (record := self._of_numbers(cells)):
            return record
        readings = [
            Reading(None, column.placeholder) if index in optional and is_missing(cell) else column.read(cell)
            for index, (column, cell) in enumerate(zip(self.columns, cells, strict=True))
        ]
        message = self._with_shapes(from_cells([reading.recorded for reading in readings]))
        categories = [reading.category for reading in readings if reading.category]
        return Record(message, self._tensors([reading.fed for reading in readings]), categories)

    def _of_numbers(self, numbers: Any) -> Record | None:
        tensors = self._checked_tensors(numbers)
        return Record(self._with_shapes(Row(numbers=numbers)), tensors) if tensors else None

    def _with_shapes(self, message: Row) -> Row:
        if self._shaped:
            message.shapes.extend(Shape(sizes=shape) for shape in self.shapes)
        return message

    @np.errstate(over="raise", invalid="raise")
    def _checked_tensors(self, numbers: Any) -> Tensors | None:
        """None if a number does not fit its column, which the slow way then names."""
        # NumPy reads a long repeated field quickly, but takes a while to begin.
        cells = numbers[:] if len(numbers) < 64 else np.array(numbers)
        try:
            tensors = self._tensors(cells)
        except (FloatingPointError, OverflowError, ValueError):
            return None
        parts = zip(tensors, self.ranges, strict=True)
        return (
            tensors if all(t.dtype.kind == "f" or (t.ravel() == cells[p]).all() for t, p in parts) else None
        )

    def _whole_tensors(self, row: Row) -> list[float]:
        """The numbers of a row that gives every input by name, or none."""
        given = {self.tensor_names.find(name): value for name, value in row.columns.fields.items()}
        if given.keys() != set(range(len(self.shapes))):
            return []
        cells = [self._spread(index, read_value(given[index])).ravel() for index in range(len(given))]
        numbers: list[float] = np.concatenate(cells).tolist()
        return numbers if all(isinstance(number, float) for number in numbers) else []

    def _spread(self, tensor: int, cell: Any) -> np.ndarray:
        """One value stands for a tensor that is full of it."""
        array = (
            np.array(cell, object) if isinstance(cell, list) else np.full(self.shapes[tensor], cell, object)
        )
        self._check_shape(tensor, array.shape)
        return array

    def _tensors(self, cells: Any) -> Tensors:
        parts = zip(self.signature.inputs, self.shapes, self.ranges, strict=True)
        return tuple(np.array(cells[part], entry.dtype).reshape(1, *shape) for entry, shape, part in parts)

    def _in_order(self, row: Row, optional: Collection[int]) -> list[Any]:
        names, cells = self._by_name(row) if row.HasField("columns") else (row.names[:], cells_of(row))
        if names and len(names) != len(cells):
            raise InputError(f"The row has {len(names)} names for {len(cells)} values.")
        if names or row.HasField("columns"):
            places = self._locate(tuple(names), frozenset(optional))
            return [None if place is None else cells[place] for place in places]
        if len(cells) != self.width:
            wanted = listed(self.shapes if self.anonymous else self.names.names)
            raise InputError(f"The row has {len(cells)} values, but the model takes {self.width}: {wanted}.")
        return cells

    def _by_name(self, row: Row) -> tuple[list[str], list[Any]]:
        """The names and cells, with whole tensors spread over their columns."""
        names, cells = [], []
        for name, value in sorted(row.columns.fields.items()):
            cell = read_value(value)
            whole = isinstance(cell, list) or self.names.find(name) is None
            tensor = self.tensor_names.find(name) if whole else None
            if tensor is None:
                names.append(name)
                cells.append(cell)
                continue
            names += self.names.names[self.ranges[tensor]]
            cells += self._spread(tensor, cell).ravel().tolist()
        return names, cells

    def _check_shape(self, tensor: int, given: Sequence[int]) -> None:
        check_shape(self.signature.inputs[tensor].name, self.shapes[tensor], given)

    def _locate_names(self, names: tuple[str, ...], optional: frozenset[int]) -> list[int | None]:
        if not self.named and names and all(self.names.find(name) is None for name in names):
            raise InputError(
                f"The model's columns have no names, so {listed(names)} cannot be matched. Give the values in "
                "column order, or name the columns with `harsanyi init` or `load(columns=...)`."
            )
        return self.names.locate(names, self._ignored, optional)
