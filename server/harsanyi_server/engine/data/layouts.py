"""Finding the schema for a row. It varies where a model leaves its shapes or its column names open."""

import functools
import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from harsanyi.errors import InputError, LimitError, SettingsError
from harsanyi.v1.row_pb2 import Row
from harsanyi.wire.cells import read_value
from harsanyi.wire.names import Names, listed, quoted
from harsanyi.wire.rows import to_row
from harsanyi_server.engine.data.columns import Column
from harsanyi_server.engine.data.schema import Record, Schema, default_names
from harsanyi_server.engine.limits import MAX_COLUMNS
from harsanyi_server.engine.setup.config import ColumnConfig, Config
from harsanyi_server.model.graphs import Graph
from harsanyi_server.model.lineage import Lineage, trace
from harsanyi_server.model.signature import OPEN, Input, Shapes, Signature

# The elements of a larger tensor are not listed by name.
_LISTED_COLUMNS = 1024


class Layouts:
    def __init__(self, graph: Graph, signature: Signature, config: Config) -> None:
        self._signature, self._config = signature, config
        names = [column.name for column in config.columns]
        self._shapes = signature.shapes or (shapes_for(signature, len(names), names) if names else None)
        self._lineage = trace(graph, signature, _within_limit(self._shapes)) if self._shapes else Lineage()
        self._schema = functools.lru_cache(maxsize=32)(self._build)
        self.default = self._schema(self._shapes, ()) if self._shapes else None

    def for_row(self, row: Row, baseline_names: Sequence[str] = ()) -> Schema:
        """A model without names borrows those of a pandas baseline or row, in their order."""
        if row.HasField("text"):
            raise InputError("The model takes no text. For that, put its tokenizer.json beside it.")
        schema = self.default or self._schema(_within_limit(self._shapes_of(row)), ())
        if schema.named or not (names := baseline_names or row.names):
            return schema
        if len(names) != schema.width or all(schema.names.find(name) is not None for name in names):
            return schema
        return self._schema(schema.shapes, tuple(names))

    def read(self, data: object) -> Record:
        """Any form of a row, against the schema that suits it."""
        row = to_row(data)
        return self.for_row(row).read(row)

    def for_shapes(self, shapes: Shapes) -> Schema:
        return self._schema(shapes, ())

    def _build(self, shapes: Shapes, borrowed: tuple[str, ...]) -> Schema:
        named = bool(borrowed or (self._config.columns and self._config.named) or len(shapes) > 1)
        numeric = all(entry.dtype.kind in "fiu" for entry in self._signature.inputs)
        large = any(len(shape) > 1 and math.prod(shape) > _LISTED_COLUMNS for shape in shapes)
        anonymous = large and numeric and not borrowed and not self._config.columns
        columns = functools.partial(self._columns, shapes, borrowed)
        return Schema(self._signature, shapes, columns, named, self._config.ignored, anonymous)

    def _columns(self, shapes: Shapes, borrowed: tuple[str, ...]) -> list[Column]:
        own = default_names(self._signature, shapes)
        configs = self._config.columns or [ColumnConfig(name=name) for name in own]
        if len(configs) != len(own):
            raise SettingsError(f"{len(configs)} columns are named, but the model takes {len(own)}.")
        names = list(borrowed) or [config.name for config in configs]
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise (InputError if borrowed else SettingsError)(f"Column {listed(repeated)} is named twice.")
        if len(shapes) > 1:
            _check_order(names, own)
        dtypes = [
            e.dtype for e, s in zip(self._signature.inputs, shapes, strict=True) for _ in range(math.prod(s))
        ]
        graph = self._lineage
        columns = [
            Column(i, config, dtype, graph.vocabularies.get(i, ()), i in graph.strict, i in graph.categorical)
            for i, (config, dtype) in enumerate(zip(configs, dtypes, strict=True))
        ]
        for column, name in zip(columns, names, strict=True):
            column.name = name
        return columns

    def _shapes_of(self, row: Row) -> Shapes:
        inputs = self._signature.inputs
        if len(row.shapes) == len(inputs):
            return tuple(_fit(entry, tuple(s.sizes)) for entry, s in zip(inputs, row.shapes, strict=True))
        tensors = Names([entry.name for entry in inputs])
        given = {tensors.find(name): value for name, value in row.columns.fields.items()}
        if all(i in given or OPEN not in entry.shape for i, entry in enumerate(inputs)):
            return tuple(
                _fit(entry, np.array(read_value(given[i]), object).shape)
                if OPEN in entry.shape
                else entry.shape
                for i, entry in enumerate(inputs)
            )
        names = list(row.names or row.columns.fields)
        return shapes_for(self._signature, len(row.numbers) or len(row.values) or len(names), names)


def shapes_for(signature: Signature, width: int, names: Sequence[str]) -> Shapes:
    """The shapes with this many columns, where the number or the names leave no doubt."""
    open_axes = [entry.shape.count(OPEN) for entry in signature.inputs]
    sizes = [abs(math.prod(entry.shape)) for entry in signature.inputs]
    known = sum(size for size, axes in zip(sizes, open_axes, strict=True) if not axes)
    length, rest = divmod(width - known, sum(sizes) - known or 1)
    shapes = tuple(tuple(length if size == OPEN else size for size in e.shape) for e in signature.inputs)
    fits = max(open_axes) == 1 and length > 0 and not rest
    if fits and (sum(open_axes) == 1 or set(names) == set(default_names(signature, shapes))):
        return shapes
    wanted = ", ".join(f"{quoted(entry.name)} {entry.shape}" for entry in signature.inputs)
    raise InputError(f"Cannot arrange {width} values as {wanted}. Give an array for each input, by its name.")


def _fit(entry: Input, given: tuple[int, ...]) -> tuple[int, ...]:
    shape = given[1:] if len(given) > len(entry.shape) and given[0] == 1 else given
    shape = (1,) * (len(entry.shape) - len(shape)) + shape
    fits = len(shape) == len(entry.shape) and all(
        a in (OPEN, b) for a, b in zip(entry.shape, shape, strict=True)
    )
    if not fits or not all(shape):
        raise InputError(f"Input {quoted(entry.name)} takes one row of shape {entry.shape}, not {given}.")
    return shape


def _within_limit(shapes: Shapes) -> Shapes:
    if (width := sum(map(math.prod, shapes))) > MAX_COLUMNS:
        raise LimitError(f"A row of {width:,} values is past the limit of {MAX_COLUMNS:,}.")
    return shapes


def _check_order(names: list[str], inputs: list[str]) -> None:
    known = Names(inputs)
    for place, name in enumerate(names):
        if known.find(name) not in (None, place):
            raise SettingsError(
                f"Column {quoted(name)} is out of place. The model's order is {listed(inputs)}."
            )
