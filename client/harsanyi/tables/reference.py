"""What reference data says about a model's columns: baselines, categories and one-hot groups."""

import math
import os.path
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Number

import numpy as np

from harsanyi.errors import InputError
from harsanyi.tables.table import Table
from harsanyi.v1 import model_pb2 as pb
from harsanyi.wire.cells import Cell, as_number, as_text, unusable
from harsanyi.wire.names import Names, listed, plain, quoted
from harsanyi.wire.shapes import check_shape

# In fewer rows, columns that happen to add up to 1 are no evidence of a one-hot group.
_ROWS_FOR_UNNAMED_GROUP = 30
_TEXT_COLUMNS = ("text", "sentence", "review")
_SEPARATORS = "_=:-. "


@dataclass
class Summary:
    """One column. A categorical one has its mode as both median and mean, and no spread."""

    median: Cell
    mean: Cell
    sd: float | None = None
    whole: bool = False
    values: list[str] = field(default_factory=list)  # of a column of text


def align(table: Table, model: pb.ModelDescription) -> Table:
    """The table's columns that the model takes, in the model's order."""
    if model.text and len(table.columns) > 1:
        texts = [i for i, name in enumerate(table.names) if plain(name) in _TEXT_COLUMNS]
        if len(texts) != 1:
            raise InputError(
                f"Which of {listed(table.names)} holds the texts? Call it 'text', or drop the others."
            )
        return table.pick(texts)
    if len(table.shape) > 1 and len(model.inputs) == 1 and min(model.inputs[0].shape, default=0) > 0:
        check_shape(model.inputs[0].name, model.inputs[0].shape, table.shape)
    names = [column.name for column in model.columns]
    known = Names(names)
    if table.names and names and (model.named or all(known.find(name) is not None for name in table.names)):
        return table.select(names)
    if names and len(table.columns) != len(names):
        found = f": {listed(table.names)}" if table.names else ""
        raise InputError(
            f"The data has {len(table.columns)} columns{found}. The model takes {len(names)}. "
            "Leave out id and label columns (--drop on the command line)."
        )
    return table


def fit_to(table: Table, model: pb.ModelDescription, drop: Sequence[str], place: str = "") -> Table:
    """Rows to explain: aligned, and without the columns that the caller drops or the model ignores."""
    names = Names(table.names)
    try:
        table = align(table.drop([n for n in (*drop, *model.ignored) if names.find(n) is not None]), model)
    except InputError as error:
        raise InputError(f"{place}{error}") from None
    return Table(table.names, list(map(_parsed, table.columns, model.columns))) if model.columns else table


def _parsed(cells: np.ndarray, column: pb.Column) -> np.ndarray:
    """As floats, if that is how the model would read them all. Such rows travel several times as fast."""
    if cells.dtype != object or column.type == pb.COLUMN_TYPE_STRING or column.categories:
        return cells
    # Only empty cells and those that end in a digit: a word such as "none" may be a value's label.
    numbers = [as_number(cell) if str(cell)[-1:] in "0123456789" else None for cell in cells.tolist()]
    return np.array(numbers) if set(map(type, numbers)) == {float} else cells


def summarise(table: Table, columns: Sequence[pb.Column]) -> tuple[list[Summary], dict[str, list[int]]]:
    """A summary of each column of an aligned table, and its one-hot groups by name."""
    names = table.names or [column.name for column in columns]
    for name, cells in zip(names, table.columns, strict=True):
        _check_kinds(name, cells)
    numbers = [_numbers(cells, column) for cells, column in zip(table.columns, columns, strict=True)]
    summaries = [
        _of_text(name, cells, column) if values is None else _of_numbers(values, column)
        for name, cells, values, column in zip(names, table.columns, numbers, columns, strict=True)
    ]
    groups = _one_hot_groups(names, numbers, named=bool(table.names))
    for group in groups.values():
        # Column by column, every median could be 0: a mix that never occurs.
        stacked = np.array([numbers[i] for i in group]).T
        mixes, counts = np.unique(stacked, axis=0, return_counts=True)
        for i, value in zip(group, mixes[counts.argmax()].tolist(), strict=True):
            summaries[i] = Summary(value, value)
    return summaries, groups


def _check_kinds(name: str, cells: np.ndarray) -> None:
    examples = dict(zip(map(type, cells), cells, strict=True)) if cells.dtype == object else {}
    for cell in examples.values():
        if not isinstance(cell, str | Number | None) or isinstance(cell, np.timedelta64):
            raise InputError(
                f"In column {quoted(name)} of the reference data: {unusable(cell)} Or drop the column."
            )


def _numbers(cells: np.ndarray, column: pb.Column) -> np.ndarray | None:
    """A column as numbers, or None if it holds text or categories."""
    if column.type == pb.COLUMN_TYPE_STRING or column.categories:
        return None
    if cells.dtype != object:
        return cells.astype(np.float64) if cells.dtype.kind in "fb" else cells
    parsed = {cell: as_number(cell if isinstance(cell, Cell) else str(cell)) for cell in set(cells.tolist())}
    if None in parsed.values():
        return None
    exact = all(isinstance(n, int) or (n is not None and n.is_integer()) for n in parsed.values())
    large = exact and any(abs(n or 0) >= 2**53 for n in parsed.values())
    return np.array([int(parsed[cell] or 0) if large else parsed[cell] for cell in cells.tolist()])


def _of_numbers(values: np.ndarray, column: pb.Column) -> Summary:
    values = values.astype(np.float64) if values.dtype == bool else values
    known = values[~np.isnan(values)]
    if not len(known):
        return Summary(math.nan, math.nan)
    if column.categorical or column.type == pb.COLUMN_TYPE_BOOL:
        distinct, counts = np.unique(known, return_counts=True)
        mode = distinct[counts.argmax()].item()
        return Summary(mode, mode)
    middle = (len(known) - 1) // 2
    median = np.partition(known, middle)[middle].item()
    finite = known[np.isfinite(known)]
    mean, sd = (float(finite.mean()), float(finite.std())) if len(finite) else (median, 0.0)
    return Summary(
        median, round(mean) if column.type == pb.COLUMN_TYPE_INTEGER else mean, sd, not (finite % 1).any()
    )


def _of_text(name: str, cells: np.ndarray, column: pb.Column) -> Summary:
    counts: Counter[str] = Counter()
    for cell, count in Counter(cells.tolist()).items():
        counts[as_text(cell)] += count
    words = [text for text in counts if as_number(text) is None]
    if column.type != pb.COLUMN_TYPE_STRING and not column.categories and 2 * len(words) < len(counts):
        raise InputError(f"Column {quoted(name)} holds numbers, but also {listed(words)}. Correct the data.")
    ranked = sorted(counts, key=lambda text: (text == "", -counts[text], _rank(text)))
    return Summary(ranked[0], ranked[0], values=sorted(counts, key=_rank))


def _rank(text: str) -> tuple[float, str]:
    number = as_number(text)
    return (math.inf if number is None or math.isnan(number) else number, text)


def _one_hot_groups(names: list[str], numbers: list[np.ndarray | None], named: bool) -> dict[str, list[int]]:
    """Runs of neighbouring 0/1 columns of which exactly one is set, or at most one if they share a prefix.

    The second kind is what dropping the first category leaves.
    """
    flags = [values is not None and bool(((values == 0) | (values == 1)).all()) for values in numbers]
    groups: dict[str, list[int]] = {}
    start = 0
    while start < len(names):
        end, prefix = _run(names, numbers, flags, start, named)
        if end > start + 1:
            name = prefix if prefix and prefix not in names and prefix not in groups else ""
            groups[name or f"{names[start]}..{names[end - 1]}"] = list(range(start, end))
        start = max(end, start + 1)
    return groups


def _run(
    names: list[str], numbers: list[np.ndarray | None], flags: list[bool], start: int, named: bool
) -> tuple[int, str]:
    """The end and common prefix of the group that begins at `start`; `start` itself if there is none."""
    found, complete = (start, ""), False
    total = np.zeros(1)
    for end in range(start + 1, len(names) + 1):
        values = numbers[end - 1]
        if values is None or not flags[end - 1] or (total := total + values).max() > 1:
            break
        common = os.path.commonprefix(names[start:end]) if named else ""  # noqa: RUF071 (not paths)
        prefix = common[: max(0, *map(common.rfind, _SEPARATORS))].rstrip(_SEPARATORS)
        if complete and not (prefix and prefix == found[1]):
            break
        complete = bool(total.min() == 1)
        enough_rows = len(total) >= _ROWS_FOR_UNNAMED_GROUP
        if (complete and (prefix or enough_rows)) or (prefix and enough_rows and total.any()):
            found = (end, prefix)
    return found
