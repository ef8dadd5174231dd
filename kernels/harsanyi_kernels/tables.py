"""Reading tables of 2^n entries."""

import numpy as np

from harsanyi_kernels.jit import Floats, Int32s, Ints, Sizes, brief, kernel, popcount


@kernel
def coalition_sizes(players: int) -> Sizes:
    """|S| for every coalition."""
    sizes = np.empty(1 << players, np.uint16)
    for coalition in range(len(sizes)):
        sizes[coalition] = popcount(coalition)
    return sizes


@brief
def members(coalitions: Ints, players: Ints) -> Int32s:
    """The member matrix of some table indices, where bit b stands for players[b]."""
    matrix = np.full((len(coalitions), len(players)), -1, np.int32)
    for row, coalition in enumerate(coalitions):
        for column in range(popcount(coalition)):
            lowest = coalition & -coalition
            matrix[row, column] = players[popcount(lowest - 1)]
            coalition ^= lowest
    return matrix


@kernel
def shapley(dividends: Floats) -> Floats:
    """φ(i) = Σ_{S∋i} I(S) / |S|, in O(2^n) time and O(2^(n/2)) memory."""
    players = popcount(len(dividends) - 1)
    low_bits = (players + 1) // 2
    by_low = np.zeros(1 << low_bits)
    by_high = np.zeros(1 << (players - low_bits))
    shares = 1.0 / np.maximum(np.arange(players + 1), 1)
    for high in range(len(by_high)):
        block = dividends[high << low_bits : (high + 1) << low_bits]
        block_shares = shares[popcount(high) :]
        total = 0.0
        for low in range(len(block)):
            share = block[low] * block_shares[np.uint64(popcount(low))]
            by_low[low] += share
            total += share
        by_high[high] = total
    values = np.zeros(players)
    for bit in range(players):
        sums, place = (by_low, bit) if bit < low_bits else (by_high, bit - low_bits)
        for index in range(len(sums)):
            if index >> place & 1:
                values[bit] += sums[index]
    return values


@kernel
def magnitude(game: Floats, players: Ints, extents: Floats) -> float:
    """max(max|v|, Σ|xᵢ · ∂v/∂xᵢ|), to which a game's rounding error is proportional.

    The second term covers large inputs that cancel. Each slope is the difference quotient between the row
    and the row without that player; see `masks.compare_rows` for the extents.
    """
    largest = cancelled = 0.0
    for i in range(len(game)):
        largest = max(largest, abs(game[i]))
    for bit, player in enumerate(players):
        if 0 < extents[player, 1] < np.inf:
            cancelled += abs(game[-1] - game[~(1 << bit)]) * extents[player, 0] / extents[player, 1]
    return max(largest, cancelled)
