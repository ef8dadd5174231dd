"""Least squares over AND and OR patterns, with swaps, pinned to g(∅) = v(∅) and g(N) = v(N).

Every pattern is 0 on the empty coalition and 1 on the full one, so the pin is Σ weights = u(N). The search
carries it as a heavy penalty, and the last step makes it exact. Each candidate's projection on the chosen
patterns is kept up to date, so the best swap for a slot takes one pass over the candidates.
"""

import math
from typing import NamedTuple

import numpy as np

from harsanyi_kernels.jit import Bools, Floats, Int32s, Ints, Words, inner, kernel
from harsanyi_kernels.overlaps import allow_for_ors, index_players, joint_chances
from harsanyi_kernels.ranking import holder, stable_order, ticket
from harsanyi_kernels.samples import count_both

PIN = 64.0
# A candidate with less than this outside the span of the chosen patterns adds nothing but rounding.
MIN_SPREAD = 1e-9
# As shares of the first loss: what a move must gain, and the error that counts as none.
MIN_GAIN, EXACT = 1e-14, 1e-12
MAX_ROUNDS = 16
# Up to this size every new pattern is followed by swaps; past it, every quarter more.
_SMALL_GRAPH = 8


class _Fit(NamedTuple):
    members: Int32s
    ors: Bools
    holds: Words  # for each candidate, a bit for each sampled coalition; none stands for all coalitions
    chances: Floats
    starts: Ints
    holders: Int32s
    correlations: Floats
    penalties: Floats
    chosen: Ints  # the candidate in each slot, or -1
    weights: Floats  # by slot
    inverse: Floats  # of the chosen patterns' Gram matrix
    projections: Floats  # [slot, candidate]: the candidate's regression on the chosen patterns
    pulls: Floats  # each candidate's inner product with what is left of u
    spreads: Floats  # its squared norm outside the span
    scratch: Floats
    state: Floats  # the loss, E u², u(N), the least gain


@kernel
def fit(
    members: Int32s,
    ors: Bools,
    holds: Words,
    correlations: Floats,
    penalties: Floats,
    goal: tuple[float, float, float],
    slots: int,
    start: Ints,
) -> tuple[Ints, Floats, float]:
    """Up to `slots` of at most 2^16 candidates by falling |weight|, their weights and their E(u − g)².

    `goal` is E u², u(N) and the error that is small enough. The search begins with the candidates in `start`.
    Each weight adds penalty · weight² to the error.
    """
    energy, total, enough = goal
    count = len(ors)
    slots = min(slots, count)
    chances, starts, holders = index_players(members)
    first_loss = energy + PIN * total**2
    s = _Fit(
        *(members, ors, holds, chances, starts, holders, correlations, penalties),
        *(np.empty(slots, np.int64), np.empty(slots), np.empty((slots, slots)), np.empty((slots, count))),
        *(np.empty(count), np.empty(count), np.empty(count)),
        np.array([0.0, energy, total, MIN_GAIN * first_loss]),
    )
    _restart(s, start)
    exact = EXACT * first_loss
    enough = max(enough, exact)
    _grow(s, enough)
    if _error(s) <= enough:
        _shrink(s, enough, _error(s) <= exact)
    _restart(s, s.chosen.copy())  # sheds the rounding of all the updates
    error, gap, give = _error(s), total - s.weights.sum(), s.inverse.sum()
    used = (s.chosen >= 0).sum()
    for slot in range(used):
        s.weights[slot] += gap * s.inverse[slot].sum() / give
    order = stable_order(-np.abs(s.weights[:used]))
    return s.chosen[order], s.weights[order], error if error > exact else 0.0


@kernel
def _grow(s: _Fit, enough: float) -> None:
    due = 1
    for slot in range(len(s.chosen)):
        if s.chosen[slot] >= 0:
            continue
        if _error(s) <= enough or not _improve(s, slot):
            break
        if slot + 1 >= due:
            _descend(s)
            due = slot + 2 if slot < _SMALL_GRAPH else slot + 1 + slot // 4
    _descend(s)


@kernel
def _shrink(s: _Fit, enough: float, thorough: bool) -> None:
    """Drop patterns while swaps can make up for them. A thorough search tries each, not just the weakest."""
    worths = np.empty(len(s.chosen))
    tried = 0
    while True:
        kept = s.chosen.copy()
        for slot in range(len(kept)):
            worths[slot] = -(s.weights[slot] ** 2) / s.inverse[slot, slot] if kept[slot] >= 0 else -math.inf
        for _ in range(tried):
            worths[worths.argmax()] = -math.inf
        if worths.max() == -math.inf:
            return
        _take(s, int(worths.argmax()))
        if _error(s) > enough:
            _descend(s)
        if _error(s) <= enough:
            tried = 0
            continue
        _restart(s, kept)
        tried += 1
        if not thorough or tried == 4 * _SMALL_GRAPH:
            break
    _descend(s)


@kernel
def _descend(s: _Fit) -> None:
    """Go round the filled slots until a whole round swaps nothing."""
    slots, idle = len(s.chosen), 0
    for turn in range(MAX_ROUNDS * slots):
        idle = 1 if s.chosen[turn % slots] >= 0 and _improve(s, turn % slots) else idle + 1
        if idle >= slots:
            return


@kernel
def _improve(s: _Fit, slot: int) -> bool:
    """Put the best candidate in a slot, if it beats what is there. Ties go to AND."""
    held, least = s.chosen[slot], s.state[3]
    give = 1 / s.inverse[slot, slot] if held >= 0 else 0.0
    shift, projections, gains = s.weights[slot] * give, s.projections[slot], s.scratch
    pulls, spreads, ors = s.pulls, s.spreads, s.ors
    top = 0
    for i in range(len(gains)):
        pull, spread = pulls[i] + shift * projections[i], spreads[i] + give * projections[i] ** 2
        gains[i] = (pull * pull / spread if spread > MIN_SPREAD else 0.0) - 4 * least * ors[i]
        top = max(top, ticket(gains[i], i))
    best = holder(top)
    if best < 0 or gains[best] <= (gains[held] if held >= 0 else 0.0) + least:
        return False
    if held >= 0:
        _take(s, slot)
    _put(s, slot, best)
    return True


@kernel
def _error(s: _Fit) -> float:
    """E(u − g)² once the pin is exact."""
    gap = s.state[2] - s.weights.sum()
    return s.state[0] + (gap**2 / s.inverse.sum() if gap else 0.0)  # type: ignore[no-any-return]


@kernel
def _restart(s: _Fit, candidates: Ints) -> None:
    s.chosen.fill(-1)
    s.weights.fill(0.0)
    s.inverse.fill(0.0)
    s.projections.fill(0.0)
    s.state[0] = s.state[1] + PIN * s.state[2] ** 2
    for i in range(len(s.pulls)):
        s.pulls[i] = s.correlations[i] + PIN * s.state[2]
        chance = 1 - s.chances[i] if s.ors[i] else s.chances[i]
        s.spreads[i] = PIN + s.penalties[i] + (_share_of_both(s.holds, i, i) if s.holds.size else chance)
    slot = 0
    for candidate in candidates:
        if candidate >= 0 and slot < len(s.chosen) and s.spreads[candidate] > MIN_SPREAD:
            _put(s, slot, candidate)
            slot += 1


@inner
def _share_of_both(holds: Words, first: int, second: int) -> float:
    return count_both(holds[first], holds[second]) / (64 * holds.shape[1])  # type: ignore[no-any-return]


@inner
def _gram_row(s: _Fit, candidate: int, row: Floats) -> None:
    """The chance that the candidate and each other apply together."""
    if s.holds.size:
        for i in range(len(row)):
            row[i] = _share_of_both(s.holds, candidate, i)
        return
    joint_chances(row, candidate, s.members, s.chances, s.starts, s.holders)
    allow_for_ors(row, candidate, s.ors, s.chances)


@kernel
def _put(s: _Fit, slot: int, candidate: int) -> None:
    fresh, own, pulls, spreads = s.scratch, s.projections[slot], s.pulls, s.spreads
    _gram_row(s, candidate, own)
    own[candidate] += s.penalties[candidate]
    for i in range(len(fresh)):
        fresh[i] = own[i] + PIN
    for other in range(len(s.chosen)):
        if s.chosen[other] >= 0:
            _subtract(fresh, own[s.chosen[other]] + PIN, s.projections[other])
    spread = fresh[candidate]
    weight = pulls[candidate] / spread
    s.state[0] -= weight * pulls[candidate]
    for i in range(len(fresh)):
        own[i] = fresh[i] * (1 / spread)
        pulls[i] -= weight * fresh[i]
        spreads[i] -= own[i] * fresh[i]
    direction = s.projections[:, candidate].copy()
    direction[slot] = -1.0
    for other in range(len(s.chosen)):
        if s.chosen[other] >= 0:
            _subtract(s.projections[other], direction[other], own)
        _subtract(s.inverse[other], -direction[other] / spread, direction)
    _subtract(s.weights, weight, direction)
    s.chosen[slot] = candidate


@kernel
def _take(s: _Fit, slot: int) -> None:
    own, pulls, spreads, give = s.projections[slot], s.pulls, s.spreads, 1 / s.inverse[slot, slot]
    shift = s.weights[slot] * give
    s.state[0] += s.weights[slot] * shift
    for i in range(len(own)):
        pulls[i] += shift * own[i]
        spreads[i] += give * own[i] ** 2
    s.chosen[slot] = -1
    for other in range(len(s.chosen)):
        if s.chosen[other] >= 0:
            share = s.inverse[other, slot] * give
            s.weights[other] -= share * s.weights[slot]
            _subtract(s.projections[other], share, own)
            _subtract(s.inverse[other], share, s.inverse[slot])
            s.inverse[other, slot] = 0.0
    s.weights[slot] = 0.0
    s.inverse[slot].fill(0.0)
    own.fill(0.0)


@inner
def _subtract(target: Floats, factor: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] -= factor * source[i]
