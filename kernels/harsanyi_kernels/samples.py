"""Sampled coalitions as bits: bit b of present[i, w] says that coalition 64w + b holds player i."""

import numpy as np

from harsanyi_kernels.jit import Bools, Floats, Int32s, Words, inner, kernel, popcount

_ONE = np.uint64(1)


@kernel
def applying(present: Words, members: Int32s, ors: Bools) -> Words:
    """For each pattern, the coalitions to which it applies."""
    holds = np.empty((len(members), present.shape[1]), np.uint64)
    for pattern in range(len(members)):
        holds[pattern] = np.uint64(0) if ors[pattern] else ~np.uint64(0)
        for player in members[pattern]:
            for word in range(present.shape[1] if player >= 0 else 0):
                old, new = holds[pattern, word], present[player, word]
                holds[pattern, word] = old | new if ors[pattern] else old & new
    return holds


@inner
def _lowest(bits: np.uint64) -> int:
    return popcount(~bits & (bits - _ONE))


@kernel
def sums_where(holds: Words, values: Floats) -> Floats:
    """For each row of bits, the sum of the values that it marks. A table for each byte spares the bit loop."""
    sums, table = np.zeros(len(holds)), np.zeros((8, 256))
    for word in range(holds.shape[1]):
        for byte in range(8):
            for bit in range(8):
                for rest in range(1 << bit):
                    table[byte, 1 << bit | rest] = table[byte, rest] + values[64 * word + 8 * byte + bit]
        for row in range(len(holds)):
            bits, total = holds[row, word], 0.0
            for byte in range(8):
                total += table[byte, bits >> np.uint64(8 * byte) & np.uint64(255)]
            sums[row] += total
    return sums


@kernel
def weighted_sum(holds: Words, weights: Floats) -> Floats:
    """For each coalition, the sum of the weights of the rows that mark it."""
    values = np.zeros(64 * holds.shape[1])
    for row in range(len(holds)):
        for word in range(holds.shape[1]):
            bits = holds[row, word]
            while bits:
                values[64 * word + _lowest(bits)] += weights[row]
                bits &= bits - _ONE
    return values


@kernel
def splits(parents: Words, present: Words, errors: Floats) -> Floats:
    """[parent, i]: the squared error that is explained by telling the parent's coalitions apart by player i."""
    gains = np.zeros((len(parents), len(present)))
    totals, both = sums_where(parents, errors), np.empty_like(present)
    counts = np.empty(len(present), np.int64)
    for parent in range(len(parents)):
        count = 0
        for word in range(present.shape[1]):
            count += popcount(parents[parent, word])
        for player in range(len(present)):
            counts[player] = 0
            for word in range(present.shape[1]):
                both[player, word] = parents[parent, word] & present[player, word]
                counts[player] += popcount(both[player, word])
        sums = sums_where(both, errors)
        for player in range(len(present)):
            if 0 < counts[player] < count:
                share = counts[player] / count
                gains[parent, player] = (sums[player] - share * totals[parent]) ** 2 / (
                    count * share * (1 - share)
                )
    return gains
