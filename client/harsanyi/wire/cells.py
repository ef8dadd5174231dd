"""Single values of a row."""

import math
import numbers
from typing import Any

import numpy as np
from google.protobuf.struct_pb2 import Value

from harsanyi.errors import InputError
from harsanyi.wire.frames import as_array
from harsanyi.wire.names import quoted

Cell = float | int | bool | str | None

_MISSING_WORDS = ("", "?", "na", "n/a", "#n/a", "<na>", "null", "none")
_WORDS = {"true": 1.0, "false": 0.0} | dict.fromkeys(_MISSING_WORDS, math.nan)
_EXACT_INTEGERS = 2**53


def is_missing(cell: object) -> bool:
    # pandas' NA and NaT are told by name, since pandas need not be installed.
    return cell is None or type(cell).__name__ in ("NAType", "NaTType") or bool(cell != cell)


def as_number(cell: Cell) -> float | int | None:
    """The number that a cell spells, NaN if it is missing, or None if it is other text."""
    if not isinstance(cell, str):
        return math.nan if cell is None else cell
    try:
        # Python reads 1_000 as a number, but in a data file that is an identifier.
        number = float(cell.replace("_", "?"))
    except ValueError:
        return _WORDS.get(cell.strip().casefold())
    return (
        int(cell) if _EXACT_INTEGERS <= abs(number) < 1e20 and cell.strip().lstrip("-").isdigit() else number
    )


def as_text(cell: Cell) -> str:
    """A cell as a category's name, so that 3, 3.0 and "3" are one value."""
    if is_missing(cell):
        return ""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def write_value(value: Value, cell: Any) -> None:
    """Store a cell, or a nested list of cells."""
    if isinstance(cell, str):
        value.string_value = cell
    elif (isinstance(cell, float) and math.isfinite(cell)) or (
        type(cell) is int and abs(cell) < _EXACT_INTEGERS
    ):
        value.number_value = cell
    elif isinstance(cell, bool | np.bool_):
        value.bool_value = bool(cell)
    elif isinstance(cell, list | tuple):
        value.list_value.SetInParent()
        for item in cell:
            write_value(value.list_value.values.add(), item)
    elif isinstance(cell, np.ndarray):
        write_value(value, as_array(cell).tolist())
    elif is_missing(cell):
        value.null_value = 0  # type: ignore[assignment]
    elif isinstance(cell, np.timedelta64):  # NumPy counts it among the integers
        raise unusable(cell)
    elif isinstance(cell, numbers.Real) and abs(cell) < _EXACT_INTEGERS:  # type: ignore[operator]
        value.number_value = float(cell)
    elif isinstance(cell, numbers.Number):
        # As text, large integers stay whole and infinity has a JSON form.
        value.string_value = str(cell)
    else:
        raise unusable(cell)


def unusable(cell: object) -> InputError:
    return InputError(
        f"Cannot use {quoted(cell)} as a value. Convert it to the number, bool or string that the model takes."
    )


def to_value(cell: Any) -> Value:
    value = Value()
    write_value(value, cell)
    return value


def read_value(value: Value) -> Any:
    """The cell, or nested list of cells, that a message holds."""
    kind = value.WhichOneof("kind")
    if kind == "list_value":
        return [read_value(item) for item in value.list_value.values]
    if kind == "struct_value":
        raise InputError("A value cannot be an object. Give a number, a bool, a string or null.")
    return None if kind in (None, "null_value") else getattr(value, kind)


def whole(cell: Any) -> Any:
    """A message holds every number as a float; labels and indices are ints."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell
