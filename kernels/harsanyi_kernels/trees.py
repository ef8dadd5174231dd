"""Dividends read off the paths of a tree ensemble.

A split sends a value to its second child when bounds[split, 0] <= value <= bounds[split, 1].
splits[split] holds its two children, its feature and the side that NaN takes. A negative child c is
the leaf ~c.

The walk follows the row and all background rows together, and forks where they part ways on a player
that the path has not met. Fork f leads to step 2f + 1 (the player is present) and step 2f + 2
(absent); step 0 is the root. forks[f] holds the step that it hangs from and its player.
"""

import numpy as np

from harsanyi_kernels import trie
from harsanyi_kernels.jit import Bools, Floats, Int32s, Ints, Words, inner, kernel, popcount

FEATURE, NAN_SIDE = 2, 3
_UNMET, _PRESENT, _ABSENT = 0, 1, 2


@inner
def _side(splits: Int32s, bounds: Floats, split: np.uint32, features: Floats) -> int:
    value = features[np.uint32(splits[split, FEATURE])]
    inside = (bounds[split, 0] <= value) & (value <= bounds[split, 1])
    return np.int64(inside | ((value != value) & (splits[split, NAN_SIDE] != 0)))  # type: ignore[return-value]


@kernel
def background_sides(splits: Int32s, bounds: Floats, background: Floats) -> Words:
    """Bit r of row s: background row r takes the second child of split s. A last row marks all rows."""
    sides = np.zeros((len(splits) + 1, (len(background) + 63) // 64), np.uint64)
    for row in range(len(background)):
        features, word, place = background[row], row // 64, np.uint64(row % 64)
        for split in range(len(splits)):
            sides[split, word] |= np.uint64(_side(splits, bounds, np.uint32(split), features)) << place
        sides[-1, word] |= np.uint64(1) << place
    return sides


def sides_of_row(sides: Words, row: int) -> Words:
    """What `background_sides` gives for one of the rows alone."""
    return sides[:, row // 64, None] >> np.uint64(row % 64) & np.uint64(1)


@inner
def _state(forks: Int32s, step: int, player: int) -> int:
    while step > 0 and forks[(step - 1) >> 1, 1] != player:
        step = forks[(step - 1) >> 1, 0]
    return _UNMET if step == 0 else _PRESENT if step & 1 else _ABSENT


@kernel
def walk(
    splits: Int32s,
    bounds: Floats,
    roots: Int32s,
    leaves: Floats,
    depth: int,
    features: Floats,
    sides: Words,
    owners: Ints,
    capacity: int,
) -> tuple[Int32s, Floats, float, float, float]:
    """The game of a row as forks, a weight for each, v(∅), v(N), and the number of terms in the forks.

    v(S) = v(∅) + Σ weights[f] over the forks whose present step S satisfies. owners[feature] is a
    player, or negative for a feature that keeps the row's value. `depth` bounds the splits on a path.
    The number of terms is -1 when there are more than `capacity` forks.
    """
    words = sides.shape[1]
    forks, totals = np.empty((capacity, 2), np.int32), np.empty(2 * capacity + 1)
    stack = np.empty((2 * depth + 2, 2), np.int64), np.empty((2 * depth + 3, words), np.uint64)
    state = forks, totals, np.empty(capacity + 1, np.int64)
    ensemble = splits, bounds, roots, leaves
    # With a constant 1, the compiler drops the loops over words.
    if words == 1:
        count = _walk(ensemble, features, sides, owners, stack, state, 1)
    else:
        count = _walk(ensemble, features, sides, owners, stack, state, words)
    if count < 0:
        return forks[:0], totals[:0], 0.0, 0.0, -1.0
    background = 0
    for w in range(words):
        background += popcount(sides[-1, w])
    weights = _telescope(forks[:count], totals, background)
    terms, change = _measure(forks[:count], weights)
    return forks[:count], weights, totals[0] / background, totals[0] / background + change, terms


@inner
def _walk(
    ensemble: tuple[Int32s, Floats, Int32s, Floats],
    features: Floats,
    sides: Words,
    owners: Ints,
    stack: tuple[Ints, Words],
    state: tuple[Int32s, Floats, Ints],
    words: int,
) -> int:
    """Fill in the forks and each step's sum of leaves, and return the number of forks.

    The stack holds the branches still to take, each with the background rows that take it. `met` has a bit
    for each player on a fork's path, modulo 64, which spares most searches along it.
    """
    splits, bounds, roots, leaves = ensemble
    pending, rows = stack
    forks, totals, met = state
    totals[0], met[0], count = 0.0, 0, 0
    for root in roots:
        top, node, step = 0, np.int64(root), 0
        for w in range(words):
            rows[0, w] = sides[-1, w]
        while True:
            if node < 0:
                reached = 0
                for w in range(words):
                    reached += popcount(rows[top, w])
                totals[step] += leaves[~node] * reached
                if top == 0:
                    break
                top -= 1
                node, step = pending[top, 0], pending[top, 1]
                continue
            split = np.uint32(node)
            side = _side(splits, bounds, split, features)
            node = splits[split, side]
            parted = stayed = np.uint64(0)
            for w in range(words):
                away = rows[top, w] & (sides[split, w] ^ np.uint64(-side))
                parted |= away
                stayed |= rows[top, w] ^ away
            if parted == 0:
                continue
            player = owners[splits[split, FEATURE]]
            path = met[(step + 1) >> 1]
            status = _state(forks, step, player) if path >> (player & 63) & 1 else _UNMET
            if player < 0 or status == _PRESENT:
                continue
            if stayed:
                for w in range(words):
                    rows[top + 1, w] = rows[top, w] & (sides[split, w] ^ np.uint64(-side))
                    rows[top, w] ^= rows[top + 1, w]
                pending[top, 0], pending[top, 1] = node, step
                top += 1
            if status == _UNMET:
                if count == len(forks):
                    return -1
                forks[count, 0], forks[count, 1] = step, player
                count += 1
                met[count] = path | 1 << (player & 63)
                step = 2 * count
                totals[step - 1] = totals[step] = 0.0
                for w in range(words):
                    rows[top + 1, w] = rows[top, w]
                pending[top, 0], pending[top, 1] = node, step - 1
                top += 1
            node = splits[split, 1 - side]
    return count


@kernel
def _telescope(forks: Int32s, totals: Floats, background: int) -> Floats:
    """x·a + (1 − x)·b = b + x·(a − b): move each absent step's total up, which drops two terms in three."""
    weights = np.empty(len(forks))
    for fork in range(len(forks) - 1, -1, -1):
        totals[forks[fork, 0]] += totals[2 * fork + 2]
        weights[fork] = (totals[2 * fork + 1] - totals[2 * fork + 2]) / background
    return weights


@kernel
def _measure(forks: Int32s, weights: Floats) -> tuple[float, float]:
    """The terms, 2^b for a path with b absent players, and v(N) − v(∅), from the paths with none."""
    terms = np.empty(2 * len(forks) + 1)
    terms[0], total, change = 1.0, 0.0, 0.0
    for fork in range(len(forks)):
        above = terms[forks[fork, 0]]
        terms[2 * fork + 1], terms[2 * fork + 2] = above, 2 * above
        total += above
        change += weights[fork] * (above == 1)
    return total, change


@kernel
def expand_to_table(forks: Int32s, weights: Floats, live: Bools, players: int) -> Floats:
    """The dividends as a table over the live players, so many in number; I(∅) is left 0.

    A path that needs A present and B absent adds (−1)^|T| · weight to I(A ∪ T) for each T ⊆ B.
    """
    table, bits = np.zeros(1 << players), np.zeros(len(live) + 1, np.int64)
    for player in range(len(live)):
        bits[player + 1] = bits[player] + live[player]
    needs = np.zeros((2 * len(forks) + 1, 2), np.int32)
    for fork in range(len(forks)):
        present, absent = needs[forks[fork, 0], 0], needs[forks[fork, 0], 1]
        bit = 1 << bits[forks[fork, 1]]
        needs[2 * fork + 1, 0], needs[2 * fork + 1, 1] = present | bit, absent
        needs[2 * fork + 2, 0], needs[2 * fork + 2, 1] = present, absent | bit
        subset = np.int64(absent)
        while True:
            table[np.uint64(present | bit | subset)] += weights[fork] * (1 - 2 * (popcount(subset) & 1))
            if subset == 0:
                break
            subset = (subset - 1) & absent
    return table


def expand_to_trie(forks: Int32s, weights: Floats, depth: int) -> tuple[Ints, Floats]:
    """The same dividends as the keys of a trie and a value for each node."""
    keys, slots = trie.reserve(np.zeros(1, np.int64), min(2 * len(forks), 1 << 18))
    dividends = np.zeros(len(keys))
    path = np.empty(depth + 1, np.int64)
    fork, count = 0, 1
    while True:
        fork, count = _expand(forks, weights, fork, keys, slots, count, dividends, path)
        if fork == len(forks):
            return keys[:count], dividends[:count]
        keys, slots = trie.reserve(keys[:count], 2 * len(keys))
        dividends = np.concatenate((dividends, np.zeros(len(dividends))))


@kernel
def _expand(
    forks: Int32s,
    weights: Floats,
    start: int,
    keys: Ints,
    slots: Int32s,
    count: int,
    dividends: Floats,
    path: Ints,
) -> tuple[int, int]:
    """Expand forks from `start` on, while the trie has room."""
    terms = np.empty(len(keys), np.int64)
    for fork in range(start, len(forks)):
        if weights[fork] == 0:
            continue
        step, length, absent = 2 * fork + 1, 0, 0
        while step > 0:
            # An insertion sort by player; the lowest bit marks an absent one.
            literal, place = 2 * forks[(step - 1) >> 1, 1] + (~step & 1), length
            while place > 0 and path[place - 1] > literal:
                path[place] = path[place - 1]
                place -= 1
            path[place] = literal
            length += 1
            absent += ~step & 1
            step = forks[(step - 1) >> 1, 0]
        if count + (length << absent) > len(keys):
            return fork, count
        terms[0], filled = 0, 1
        for place in range(length):
            offset = filled * (path[place] & 1)
            for term in range(filled):
                terms[offset + term], count = trie.child(keys, slots, count, terms[term], path[place] >> 1)
            filled += offset
        for term in range(filled):
            dividends[np.uint64(terms[term])] += weights[fork] * (1 - 2 * (popcount(term) & 1))
    return len(forks), count
