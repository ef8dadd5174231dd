"""Mixing a row with its baseline."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from harsanyi_kernels.jit import Bools, Floats, Ints, brief, inner, kernel, popcount

# In a wider row, such as an image, a player has so many columns that a pass along the row beats one down each.
_WIDE = 128


@kernel
def fill_masked(
    batch: NDArray[Any], present: NDArray[Any], absent: NDArray[Any], owners: Ints, first: int
) -> None:
    """batch[i, c] = present[c] if bit owners[c] of the coalition first + i is set, else absent[c].

    The batch has 2^b rows of unsigned integers, and `first` is a multiple of that. A column whose owner is
    negative is always present. Each doubling copies the rows so far and rewrites one player.
    """
    rows, width = batch.shape
    flips = np.empty_like(present)
    for column in range(width):
        held = owners[column] < 0 or first >> owners[column] & 1
        batch[0, column] = present[column] if held else absent[column]
    for player in range(popcount(rows - 1)):
        for column in range(width):
            flips[column] = (present[column] ^ absent[column]) * (owners[column] == player)
        if width < _WIDE:
            _double_by_column(batch.reshape(-1), width << player, flips)
        else:
            _double_by_row(batch, 1 << player, flips)


@inner
def _double_by_column(flat: NDArray[Any], filled: int, flips: NDArray[Any]) -> None:
    source, copy = flat[:filled], flat[filled : 2 * filled]
    for i in range(filled):
        copy[i] = source[i]
    for column in range(len(flips)):
        for i in range(column, filled if flips[column] else 0, len(flips)):
            copy[np.uint64(i)] ^= flips[column]


@inner
def _double_by_row(batch: NDArray[Any], filled: int, flips: NDArray[Any]) -> None:
    for row in range(filled):
        source, copy = batch[row], batch[filled + row]
        for column in range(len(flips)):
            copy[column] = source[column] ^ flips[column]


@kernel
def fill_listed(
    batch: NDArray[Any], present: NDArray[Any], absent: NDArray[Any], owners: Ints, coalitions: Bools
) -> None:
    """The same for any coalitions, given as a line of bools each."""
    flags = np.ones(coalitions.shape[1] + 1, np.uint8)
    for row in range(len(batch)):
        for player in range(coalitions.shape[1]):
            flags[player + 1] = coalitions[row, player]
        line = batch[row]
        for column in range(len(owners)):
            flips = (present[column] ^ absent[column]) * flags[np.uint64(owners[column] + 1)]
            line[column] = absent[column] ^ flips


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
