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
def add_where(values: Floats, word: int, bits: np.uint64, weight: float) -> None:
    """Add a weight to the value of each coalition that one word marks."""
    while bits:
        values[64 * word + popcount(~bits & (bits - _ONE))] += weight
        bits &= bits - _ONE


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
            add_where(values, word, holds[row, word], weights[row])
    return values


@kernel
def splits(parents: Words, present: Words, errors: Words) -> Floats:
    """[parent, i]: the squared error that is explained by telling the parent's coalitions apart by player i.

    Each coalition's error is a whole number, with a row of `errors` for each of its bits, the highest first.
    """
    gains, both = np.zeros((len(parents), len(present))), np.empty(present.shape[1], np.uint64)
    for parent in range(len(parents)):
        count, total = _count_and_sum(parents[parent], errors)
        for player in range(len(present)):
            for word in range(len(both)):
                both[word] = parents[parent, word] & present[player, word]
            held, part = _count_and_sum(both, errors)
            if 0 < held < count:
                gains[parent, player] = (part - total * held / count) ** 2 * count / (held * (count - held))
    return gains


@inner
def _count_and_sum(marks: Words, numbers: Words) -> tuple[int, int]:
    total = 0
    for bit in range(len(numbers)):
        total = 2 * total + count_both(marks, numbers[bit])
    return count_both(marks, marks), total


@inner
def count_both(first: Words, second: Words) -> int:
    count = 0
    for word in range(len(first)):
        count += popcount(first[word] & second[word])
    return count


@kernel
def pack(coalitions: Bools) -> Words:
    """From a line of bools for each of a multiple of 64 coalitions."""
    words = np.zeros((len(coalitions) // 64, coalitions.shape[1]), np.uint64)
    for row in range(len(coalitions)):
        line, word = coalitions[row], words[row // 64]
        for player in range(len(line)):
            word[player] |= np.uint64(line[player]) << np.uint64(row % 64)
    return words.T.copy()
