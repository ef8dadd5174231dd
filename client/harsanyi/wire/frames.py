"""The arrays and data frames of other libraries, none of which need be installed."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from harsanyi._extras import require
from harsanyi.errors import InputError
from harsanyi.wire.names import listed

_CHUNK_ROWS = 256


def is_pandas(data: object) -> bool:
    return hasattr(data, "columns") and hasattr(data, "itertuples")


def is_records(data: object) -> bool:
    return isinstance(data, np.ndarray) and bool(data.dtype.names)


def is_frame(data: object) -> bool:
    """Of pandas, of NumPy records, or of any library that speaks Arrow, such as polars."""
    return (
        is_pandas(data)
        or is_records(data)
        or (hasattr(data, "columns") and hasattr(data, "__arrow_c_stream__"))
    )


def label_names(index: Any) -> list[str]:
    """Column names from pandas labels. Its default labels 0, 1, 2, ... name nothing."""
    labels, places = index.tolist(), list(range(len(index)))
    if labels != places and set(labels) == set(places):
        raise InputError(
            f"The labels {listed(labels)} may be the columns' places or their names. Sort the columns, or give "
            "an array in the model's order."
        )
    return [] if labels == places else list(map(str, labels))


def as_arrow(frame: Any) -> Any:
    """A pyarrow table, without the index that pandas stores unless told not to."""
    arrow = require("pyarrow", f"A {type(frame).__name__} that is not pandas'", "batch")
    try:
        table = arrow.table(frame)
    except arrow.ArrowException as error:
        raise InputError(f"The data has a column whose type Arrow cannot read: {error}") from None
    return table.drop_columns([name for name in table.schema.names if name.startswith("__index_level_")])


def frame_rows(frame: Any) -> tuple[list[str], Iterator[Any]]:
    """The columns' names, and each row's cells. A whole number stays whole beside floats."""
    if is_pandas(frame):
        # itertuples takes long to start on many columns.
        parts = (
            frame.iloc[at : at + _CHUNK_ROWS].to_numpy(object) for at in range(0, len(frame), _CHUNK_ROWS)
        )
        return label_names(frame.columns), (cells for part in parts for cells in part.tolist())
    if is_records(frame):
        return list(frame.dtype.names), map(tuple, frame.ravel())
    table = as_arrow(frame)
    columns = ([column.to_pylist() for column in part.columns] for part in table.to_batches(_CHUNK_ROWS))
    return table.schema.names, (cells for part in columns for cells in zip(*part, strict=True))


def named_cells(row: Any) -> dict[str, Any] | None:
    """The cells of a pandas row, a named tuple or a NumPy record, if it has names."""
    names: Any = row.dtype.names if isinstance(row, np.void) else getattr(row, "_fields", None)
    if hasattr(row, "iloc"):
        names = label_names(row.index)
    elif any(name == f"_{place}" for place, name in enumerate(names or ())):
        raise InputError(
            "itertuples has replaced some columns' names with _0 and the like. Give the DataFrame."
        )
    return dict(zip(names, row, strict=True)) if names else None


def unmasked(data: Any) -> np.ndarray:
    """Dense, and with NaN for whatever was masked."""
    if isinstance(data, np.ma.MaskedArray):
        return np.asarray(np.ma.filled(data.astype(float if data.dtype.kind in "fiub" else object), np.nan))
    return np.asarray(data.toarray() if hasattr(data, "toarray") else data)


def as_array(data: Any) -> np.ndarray:
    """The same, for an array that is about to become Python values. NumPy would pass dates off as integers."""
    array = unmasked(data)
    if array.dtype.kind in "mM":
        raise InputError("The data holds dates or times. Convert them to the numbers that the model takes.")
    return array
