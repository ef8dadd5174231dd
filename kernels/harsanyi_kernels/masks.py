"""Mixing a row with its baseline."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from harsanyi_kernels.jit import Bools, Floats, Ints, brief, kernel


@kernel
def fill_masked(
    batch: NDArray[Any], present: NDArray[Any], absent: NDArray[Any], owners: Ints, first: int
) -> None:
    """batch[i, c] = present[c] if bit owners[c] of the coalition first + i is set, else absent[c].

    The batch has 2^b rows, and `first` is a multiple of that. A column whose owner is negative is always
    present. Each doubling copies the rows so far and rewrites one player.
    """
    rows, width = batch.shape
    flat = batch.reshape(-1)
    for column in range(width):
        flat[column] = (
            present[column] if owners[column] < 0 or first >> owners[column] & 1 else absent[column]
        )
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


@brief
def compare_rows(
    row: NDArray[Any], background: NDArray[Any], owners: Ints, live: Bools, extents: Floats
) -> None:
    """Mark the players whose floats differ from some background row's, where NaN equals NaN.

    Adds Σ|x| to extents[player, 0] and Σ|x − b| to extents[player, 1], over all background rows. An owner
    of -1 takes the last entry.
    """
    for other in range(len(background)):
        for column in range(len(owners)):
            x, b, player = np.float64(row[0, column]), np.float64(background[other, column]), owners[column]
            live[player] |= x != b and (x == x or b == b)
            extents[player, 0] += abs(x)
            extents[player, 1] += abs(x - b)
