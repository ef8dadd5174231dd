"""Filling a batch with masked rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from harsanyi_kernels.jit import Ints, kernel


@kernel
def fill_masked(batch: NDArray[Any], present: NDArray[Any], absent: NDArray[Any], owners: Ints) -> None:
    """batch[S, c] = present[c] if bit owners[c] of S is set, else absent[c].

    The batch has 2^b rows. A column whose owner is negative is always present, and one whose owner
    is b or more is always absent. Each doubling copies the rows so far and rewrites one player.
    """
    rows, width = batch.shape
    flat = batch.reshape(-1)
    for column in range(width):
        flat[column] = present[column] if owners[column] < 0 else absent[column]
    player = 0
    while 1 << player < rows:
        filled = width << player
        source, copy = flat[:filled], flat[filled : 2 * filled]
        for i in range(filled):
            copy[i] = source[i]
        for column in range(width):
            if owners[column] == player:
                for i in range(column, filled, width):
                    copy[np.uint64(i)] = present[column]
        player += 1
