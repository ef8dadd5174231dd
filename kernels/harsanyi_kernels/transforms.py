"""Sums over subsets and supersets of a table of 2^n values, in place, in O(n 2^n)."""

import numpy as np

from harsanyi_kernels.jit import Floats, inner, kernel, popcount

# Blocks that fit the first-level and the outer cache take all of their stages before the next block.
_BLOCK_BITS = (12, 18, 63)


def mobius(table: Floats) -> None:
    """f(S) becomes Σ_{L⊆S} (−1)^{|S|−|L|} f(L): a game becomes its dividends."""
    _transform(table, -1.0, False)


def zeta(table: Floats) -> None:
    """f(S) becomes Σ_{L⊆S} f(L): dividends become their game."""
    _transform(table, 1.0, False)


def superset_sums(table: Floats) -> None:
    """f(S) becomes Σ_{T⊇S} f(T)."""
    _transform(table, 1.0, True)


@kernel
def _transform(table: Floats, sign: float, downward: bool) -> None:
    players = popcount(len(table) - 1)
    done = 0
    for limit in _BLOCK_BITS:
        bits = min(limit, players)
        for start in range(0, len(table), 1 << bits):
            block = table[start : start + (1 << bits)]
            bit = done
            while bit + 3 <= bits:
                _three_players(block, 1 << bit, sign, downward)
                bit += 3
            while bit < bits:
                _one_player(block, 1 << bit, sign, downward)
                bit += 1
        done = bits


@inner
def _one_player(table: Floats, stride: int, sign: float, downward: bool) -> None:
    for start in range(0, len(table), 2 * stride):
        source = table[start : start + stride]
        target = table[start + stride : start + 2 * stride]
        if downward:
            source, target = target, source
        for i in range(stride):
            target[i] += sign * source[i]


@inner
def _three_players(table: Floats, stride: int, sign: float, downward: bool) -> None:
    """A radix-8 butterfly: three stages for one trip through memory."""
    # Unsigned indices spare numba's test for negative ones; a backward step wraps around.
    step = np.uint64(-stride if downward else stride)
    first = 7 * stride if downward else 0
    for start in range(first, len(table), 8 * stride):
        for i in range(start, start + stride):
            i0 = np.uint64(i)
            i1 = i0 + step
            i2 = i1 + step
            i3 = i2 + step
            i4 = i3 + step
            i5 = i4 + step
            i6 = i5 + step
            i7 = i6 + step
            a0, a2, a4, a6 = table[i0], table[i2], table[i4], table[i6]
            a1 = table[i1] + sign * a0
            a3 = table[i3] + sign * a2
            a5 = table[i5] + sign * a4
            a7 = table[i7] + sign * a6
            a2 += sign * a0
            a3 += sign * a1
            a6 += sign * a4
            a7 += sign * a5
            table[i1] = a1
            table[i2] = a2
            table[i3] = a3
            table[i4] = a4 + sign * a0
            table[i5] = a5 + sign * a1
            table[i6] = a6 + sign * a2
            table[i7] = a7 + sign * a3
