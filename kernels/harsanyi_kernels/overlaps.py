"""The chance that two candidate patterns hold together: 2^−|S∪T| over uniform coalitions."""

import numpy as np

from harsanyi_kernels.jit import Bools, Floats, Int32s, Ints, brief, inner, kernel


@kernel
def index_players(members: Int32s) -> tuple[Floats, Ints, Int32s]:
    """2^−|S| for each candidate, and the candidates of player i as holders[starts[i] : starts[i + 1]]."""
    count, width = members.shape
    players = 0
    for candidate in range(count):
        for place in range(width):
            players = max(players, members[candidate, place] + 1)
    chances = np.ones(count)
    starts = np.zeros(players + 2, np.int64)
    for candidate in range(count):
        for place in range(width):
            if members[candidate, place] < 0:
                break
            chances[candidate] *= 0.5
            starts[members[candidate, place] + 2] += 1
    for player in range(players):
        starts[player + 2] += starts[player + 1]
    holders = np.empty(starts[-1], np.int32)
    for candidate in range(count):
        for place in range(width):
            player = members[candidate, place]
            if player < 0:
                break
            holders[starts[player + 1]] = candidate
            starts[player + 1] += 1
    return chances, starts, holders


@inner
def joint_chances(
    row: Floats, candidate: int, members: Int32s, chances: Floats, starts: Ints, holders: Int32s
) -> None:
    """row[T] = 2^−|S∪T| for the candidate S: independent chances, doubled for each shared player."""
    chance = chances[candidate]
    for other in range(len(chances)):
        row[other] = chance * chances[other]
    for place in range(members.shape[1]):
        player = members[candidate, place]
        if player < 0:
            break
        for holder in range(starts[player], starts[player + 1]):
            row[np.uint32(holders[np.uint64(holder)])] *= 2.0


@inner
def allow_for_ors(row: Floats, candidate: int, ors: Bools, chances: Floats) -> None:
    """Turn the result of `joint_chances` into the chance that two patterns of either kind apply together."""
    own, own_or = chances[candidate], ors[candidate]
    for i in range(len(row)):
        # An OR fails when all of its players are absent, which an AND that shares one rules out.
        apart = row[i] if row[i] == own * chances[i] else 0.0
        if own_or:
            row[i] = 1 - own - chances[i] + row[i] if ors[i] else chances[i] - apart
        elif ors[i]:
            row[i] = own - apart


@brief
def fidelities(
    members: Int32s, ors: Bools, weights: Floats, correlations: Floats, energy: float, variance: float
) -> Floats:
    """Entry k is 1 − E(u − g)² / Var u for the graph g of the first k patterns. correlations[S] is E[u · 1_S]."""
    chances, starts, holders = index_players(members)
    curve, row, error = np.empty(len(weights) + 1), np.empty(len(weights)), energy
    curve[0] = 1 - error / variance
    for pattern in range(len(weights)):
        joint_chances(row, pattern, members, chances, starts, holders)
        allow_for_ors(row, pattern, ors, chances)
        overlap = weights[pattern] * row[pattern]
        for earlier in range(pattern):
            overlap += 2 * weights[earlier] * row[earlier]
        error += weights[pattern] * (overlap - 2 * correlations[pattern])
        curve[pattern + 1] = min(1 - error / variance, 1.0)
    return curve
