"""A data file as a stream of Arrow tables, with each row's number."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from harsanyi.batch.explainer import FAULT, ROW, UNNAMED
from harsanyi.errors import InputError
from harsanyi.tables.chunks import Chunk
from harsanyi.tables.files import PARQUET, parquet_batches, read_chunks
from harsanyi.wire.cells import as_text
from harsanyi.wire.names import listed


def read_tables(path: Path, texts: bool, skip: int = 0) -> Iterator[Any]:
    """The rows from number `skip` on."""
    parquet, first = path.suffix.lower() in PARQUET, 0
    for part in parquet_batches(path) if parquet else map(_as_arrow, read_chunks(path, texts)):
        table = pa.table(part).append_column(ROW, pa.array(np.arange(first, first + len(part))))
        if first + len(part) > skip:
            yield table.slice(max(skip - first, 0))
        first += len(part)
    if not first:
        raise InputError(f"{path} has no rows.")


def _as_arrow(chunk: Chunk) -> Any:
    """All as text, since the model's column decides what a cell means, and one bad cell must spoil no other."""
    names = chunk.names or [f"{UNNAMED}{index}" for index in range(len(chunk.columns))]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"Column {listed(repeated)} is given twice. Remove one of them.")
    columns = dict(zip(names, map(_texts, chunk.columns), strict=True))
    return pa.table(
        columns | {FAULT: pa.array(map(chunk.faults.get, range(len(chunk.columns[0]))), pa.string())}
    )


def _texts(cells: np.ndarray) -> Any:
    try:
        return pa.array(cells, pa.string())
    except (pa.ArrowException, UnicodeEncodeError):  # JSON has numbers, and can spell half a character
        return pa.array(
            [None if c is None else as_text(c).encode(errors="replace") for c in cells], pa.string()
        )
