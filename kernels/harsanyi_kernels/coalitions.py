"""Naming the coalitions that patterns share, by minimum description length (the paper's Algorithm 1).

Patterns are written in symbols: players at first, and then coalitions too. With c(m) the weight of
the patterns that use symbol m, C = Σ c(m) and H the entropy of c / C, Eq. 5 comes to
L = (λ + C / Z) · H. The weights are rescaled to Z = 20, or λ = 10 / Z would make the graph depend on
the score's unit.
"""

import math

import numpy as np

from harsanyi_kernels.jit import Bools, Floats, Int32s, Ints, inner, kernel, popcount
from harsanyi_kernels.ranking import stable_order

TOTAL_WEIGHT = 20.0
NODE_COST = 10.0 / TOTAL_WEIGHT
MIN_SAVING = 1e-9

# These bound the cost for many or long patterns. Candidates come from pairs of the heaviest patterns,
# in the heaviest shared symbols. A long overlap offers itself and its pairs, a short one every subset.
MAX_COALITIONS = 128
MAX_SOURCES = 96
MAX_SYMBOLS = 63
SHORT_OVERLAP = 6
MAX_CANDIDATES = 2048


@kernel
def find_coalitions(members: Int32s, ors: Bools, weights: Floats) -> tuple[Ints, int, Ints]:
    """The graph under some patterns, which come by falling |weight|. OR patterns share no coalitions.

    Nodes are numbered leaves first, then coalitions, then patterns. Returns each leaf's player, the
    number of coalitions, and the edges as rows of (parent, child).
    """
    patterns = len(weights)
    players, uses = _leaves(members)
    leaves = symbols = len(players)
    parts = np.zeros((uses.shape[1] - leaves, uses.shape[1]), np.bool_)
    lengths = np.ones(uses.shape[1])
    scaled = np.empty(patterns)
    total = 0.0
    for pattern in range(patterns):
        total += 0.0 if ors[pattern] else abs(weights[pattern])
    for pattern in range(patterns):
        scaled[pattern] = abs(weights[pattern]) * TOTAL_WEIGHT / total
    while symbols < uses.shape[1]:
        counts, shared, masks = _tally(uses, ors, symbols, scaled)
        best = _most_efficient(counts, shared, masks, scaled, lengths)
        if best == 0:
            break
        lengths[symbols] = 0
        for bit in range(len(shared)):
            if best >> bit & 1:
                parts[symbols - leaves, shared[bit]] = True
                lengths[symbols] += lengths[shared[bit]]
                for pattern in range(patterns):
                    if masks[pattern] & best == best:
                        uses[pattern, shared[bit]], uses[pattern, symbols] = False, True
        symbols += 1
    return players, symbols - leaves, _edges(parts[: symbols - leaves], uses, leaves, symbols)


@kernel
def _leaves(members: Int32s) -> tuple[Ints, Bools]:
    """The players that occur, and which pattern uses which, with spare columns for coalitions."""
    highest = entries = 0
    for entry in members.ravel():
        highest = max(highest, int(entry))
        entries += int(entry >= 0)
    leaf_of = np.zeros(highest + 1, np.int64)
    for entry in members.ravel():
        if entry >= 0:
            leaf_of[entry] = 1
    players, leaves = np.empty(highest + 1, np.int64), 0
    for player in range(highest + 1):
        if leaf_of[player]:
            players[leaves], leaf_of[player] = player, leaves
            leaves += 1
    uses = np.zeros((len(members), leaves + min(MAX_COALITIONS, entries // 2)), np.bool_)
    for pattern in range(len(members)):
        for player in members[pattern]:
            if player >= 0:
                uses[pattern, leaf_of[player]] = True
    return players[:leaves], uses


@kernel
def _tally(uses: Bools, ors: Bools, symbols: int, weights: Floats) -> tuple[Floats, Ints, Ints]:
    """c(m) for each symbol, the symbols that patterns share, and each pattern as a mask over those."""
    counts, users = np.zeros(symbols), np.zeros(symbols, np.int64)
    for pattern in range(len(uses)):
        for symbol in range(0 if ors[pattern] else symbols):
            counts[symbol] += weights[pattern] * uses[pattern, symbol]
            users[symbol] += uses[pattern, symbol]
    order = stable_order(-counts) if symbols > MAX_SYMBOLS else np.arange(symbols)
    shared, masks, bit = np.empty(MAX_SYMBOLS, np.int64), np.zeros(len(uses), np.int64), 0
    for symbol in order:
        if users[symbol] > 1 and bit < MAX_SYMBOLS:
            shared[bit] = symbol
            for pattern in range(len(uses)):
                masks[pattern] |= np.int64(uses[pattern, symbol] and not ors[pattern]) << bit
            bit += 1
    return counts, shared[:bit], masks


@inner
def _x_log_x(x: float) -> float:
    return x * math.log(x) if x > 1e-12 else 0.0


@inner
def _description_length(total: float, spread: float) -> float:
    return (NODE_COST + total / TOTAL_WEIGHT) * (math.log(total) - spread / total)


@kernel
def _most_efficient(counts: Floats, shared: Ints, masks: Ints, weights: Floats, lengths: Floats) -> int:
    """The candidate that saves most description length per player (Eq. 7), or 0 if none saves any."""
    spreads = np.empty(len(counts))
    total = spread = 0.0
    for symbol in range(len(counts)):
        spreads[symbol] = _x_log_x(counts[symbol])
        total += counts[symbol]
        spread += spreads[symbol]
    before = _description_length(total, spread)
    best, best_saving = 0, 0.0
    for candidate in _candidates(masks[:MAX_SOURCES]):
        support = 0.0
        for pattern in range(len(masks)):
            support += weights[pattern] * (masks[pattern] & candidate == candidate)
        new_spread, length, rest = spread + _x_log_x(support), 0.0, candidate
        while rest:
            symbol = shared[popcount((rest & -rest) - 1)]
            new_spread += _x_log_x(counts[symbol] - support) - spreads[symbol]
            length += lengths[symbol]
            rest &= rest - 1
        after = _description_length(total - (popcount(candidate) - 1) * support, new_spread)
        if (before - after) / length > best_saving + MIN_SAVING:
            best, best_saving = candidate, (before - after) / length
    return best


@inner
def _offer(found: Ints, count: int, candidate: int) -> int:
    known = 0
    for i in range(count):
        known += found[i] == candidate
    if known or count == len(found):
        return count
    found[count] = candidate
    return count + 1


@kernel
def _candidates(masks: Ints) -> Ints:
    """Sets of two or more symbols that at least two patterns share."""
    found, count = np.empty(MAX_CANDIDATES, np.int64), 0
    for second in range(len(masks)):
        for first in range(second if popcount(masks[second]) > 1 else 0):
            overlap = masks[first] & masks[second]
            if popcount(overlap) < 2 or count == MAX_CANDIDATES:
                continue
            before, count = count, _offer(found, count, overlap)
            if count == before:
                continue
            if popcount(overlap) <= SHORT_OVERLAP:
                subset = overlap
                while subset:
                    subset = (subset - 1) & overlap
                    if popcount(subset) > 1:
                        count = _offer(found, count, subset)
            else:
                while overlap:
                    lowest = overlap & -overlap
                    others = overlap = overlap ^ lowest
                    while others:
                        count = _offer(found, count, lowest | (others & -others))
                        others &= others - 1
    return found[:count]


@kernel
def _edges(parts: Bools, uses: Bools, leaves: int, symbols: int) -> Ints:
    edges = np.empty((parts.sum() + uses.sum(), 2), np.int64)
    edge, parent = 0, leaves
    for children in (parts, uses):
        for row in range(len(children)):
            for symbol in range(symbols):
                if children[row, symbol]:
                    edges[edge, 0], edges[edge, 1] = parent, symbol
                    edge += 1
            parent += 1
    return edges
