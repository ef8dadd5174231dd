"""A file's rows, some thousands at a time."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

_MAX_ROWS, _MAX_CELLS = 4096, 1 << 17


class Chunk(NamedTuple):
    names: list[str]  # empty when the columns have none
    columns: list[np.ndarray]
    faults: dict[int, str]  # the rows whose line is malformed
    # The categories of each column whose type has them, or None where the file has not kept them.
    categories: Mapping[str, list[Any] | None] = MappingProxyType({})


def chunk_rows(width: int) -> int:
    return max(min(_MAX_ROWS, _MAX_CELLS // max(width, 1)), 1)
