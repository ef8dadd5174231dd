"""The arrays and data frames of other libraries, none of which need be installed."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from harsanyi._extras import require
from harsanyi.errors import InputError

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
    labels = index.tolist()
    return [] if labels == list(range(len(labels))) else list(map(str, labels))


def as_arrow(frame: Any) -> Any:
    """A pyarrow table, without the index that pandas stores unless told not to."""
    table = require("pyarrow", f"A {type(frame).__name__} that is not pandas'", "batch").table(frame)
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
    return dict(zip(names, row, strict=True)) if names else None


def as_array(data: Any) -> np.ndarray:
    """Dense, and with NaN for whatever was masked."""
    if isinstance(data, np.ma.MaskedArray):
        return np.asarray(np.ma.filled(data.astype(float if data.dtype.kind in "fiub" else object), np.nan))
    array = np.asarray(data.toarray() if hasattr(data, "toarray") else data)
    if array.dtype.kind in "mM":  # NumPy would pass some of these off as integers
        raise InputError("The data holds dates or times. Convert them to the numbers that the model takes.")
    return array
