"""A file's rows, some thousands at a time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_MAX_ROWS, _MAX_CELLS = 4096, 1 << 17


class Chunk(NamedTuple):
    names: list[str]  # empty when the columns have none
    columns: list[np.ndarray]
    faults: dict[int, str]  # the rows whose line is malformed
    categorical: Sequence[str] = ()  # the columns whose type says so


def chunk_rows(width: int) -> int:
    return max(min(_MAX_ROWS, _MAX_CELLS // max(width, 1)), 1)
