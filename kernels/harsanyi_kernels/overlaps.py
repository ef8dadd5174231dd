"""The chance that two candidate patterns hold together: 2^−|S∪T| over uniform coalitions."""

import numpy as np

from harsanyi_kernels.jit import Floats, Int32s, Ints, inner, kernel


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
