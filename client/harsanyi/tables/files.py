"""Reading data files as streams. The suffix tells the format, and any unknown one is CSV."""

import contextlib
import csv
import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from harsanyi._extras import require
from harsanyi.errors import InputError
from harsanyi.tables.chunks import Chunk, chunk_rows
from harsanyi.tables.delimited import csv_chunks
from harsanyi.wire.frames import as_arrow
from harsanyi.wire.names import listed

PARQUET, JSON_LINES = (".parquet", ".pq"), (".jsonl", ".ndjson")
SUFFIXES = (".csv", ".tsv", ".txt", ".npy", *PARQUET, *JSON_LINES)


def read_chunks(path: Path, texts: bool = False) -> Iterator[Chunk]:
    """With `texts`, a .txt file holds one text a line."""
    suffix = path.suffix.lower()
    if suffix in PARQUET:
        yield from map(from_arrow, parquet_batches(path))
        return
    reader = (
        _json_chunks if suffix in JSON_LINES else _text_chunks if texts and suffix == ".txt" else csv_chunks
    )
    with opened(path) as stream:
        yield from reader(path, stream)


@contextlib.contextmanager
def opened(path: Path) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as stream:
            yield stream
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError(f"{path} is not a UTF-8 CSV file ({error}). Save it as CSV UTF-8.") from None


def parquet_batches(path: Path) -> Iterator[Any]:
    arrow, parquet = (require(name, "Parquet", "batch") for name in ("pyarrow", "pyarrow.parquet"))
    try:
        with parquet.ParquetFile(path, buffer_size=1 << 16, pre_buffer=False) as file:
            yield from file.iter_batches(chunk_rows(len(file.schema_arrow)), use_threads=False)
    except (OSError, arrow.ArrowException) as error:
        raise InputError(f"Cannot read {path} as Parquet: {error}") from None


def from_arrow(frame: Any) -> Chunk:
    table = as_arrow(frame)
    # Parquet stores a pandas categorical of numbers as those numbers, and says so only in its metadata.
    described = (table.schema.pandas_metadata or {}).get("columns", ())
    categories = dict.fromkeys(c["field_name"] for c in described if c["pandas_type"] == "categorical")
    for name, column in zip(table.schema.names, table.columns, strict=True):
        if str(column.type).startswith("dictionary"):
            categories[name] = column.combine_chunks().dictionary.to_pylist()
    return Chunk(table.schema.names, list(map(_from_column, table.columns)), {}, categories)


def _from_column(column: Any) -> np.ndarray:
    """NumPy is much quicker, but would turn whole numbers beside a null into floats."""
    quick = str(column.type) in ("string", "large_string", "double", "float")
    return column.to_numpy(zero_copy_only=False) if quick else _cells(column.to_pylist())


def read_array(path: Path) -> np.ndarray:
    try:
        return np.asarray(np.load(path, mmap_mode="r"))
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"Cannot read {path} as a NumPy array: {error}") from None


def _cells(values: Any) -> np.ndarray:
    return np.fromiter(values, object)


def _text_chunks(path: Path, stream: TextIO) -> Iterator[Chunk]:
    lines = (line.rstrip("\r\n") for line in stream if line.strip())
    while len(texts := _cells(islice(lines, chunk_rows(1)))):
        yield Chunk([], [texts], {})


def _json_chunks(path: Path, stream: TextIO) -> Iterator[Chunk]:
    """The first object names the columns."""
    lines = ((number, line) for number, line in enumerate(stream, 1) if line.strip())
    names: list[str] = []
    while part := list(islice(lines, chunk_rows(len(names) or 1000))):
        rows, faults = [_object(line) for _, line in part], {}
        names = names or list(next(filter(None, rows), ()))
        for index, ((number, _), row) in enumerate(zip(part, rows, strict=True)):
            if not row:
                faults[index] = f"Line {number} of {path} is not a JSON object."
            elif missing := [name for name in names if name not in row]:
                faults[index] = f"Line {number} of {path} lacks {listed(missing)}."
        if not names:
            raise InputError(faults[0])
        yield Chunk(names, [_cells(row.get(name) for row in rows) for name in names], faults)


def _object(line: str) -> dict[str, Any]:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(row := json.loads(line), dict):
            return row
    return {}
