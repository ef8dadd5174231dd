"""Choosing patterns whose weights are their exact dividends.

With u = v − v(∅) and g the sum of the chosen patterns, the loss is E(u − g)² + 0.1 · residual². It is
a quadratic in the choice, with the Gram matrix 2^−|S∪T| + 0.1, so a move costs one pass over the
candidates and no coalition is ever visited.
"""

import math
from typing import NamedTuple

import numpy as np

from harsanyi_kernels.jit import Floats, Int32s, Ints, inner, kernel
from harsanyi_kernels.overlaps import index_players, joint_chances
from harsanyi_kernels.ranking import holder, stable_order, ticket

# Fidelity alone barely sees the prediction itself, which is one coalition in 2^n.
RESIDUAL_WEIGHT = 0.1
# A move must gain this share of the first loss, so that rounding decides nothing.
MIN_GAIN = 1e-13
MAX_ROUNDS = 32


class Goal(NamedTuple):
    """What the patterns should add up to, and how close is close enough to stop."""

    energy: float  # E u²
    total: float  # u(N)
    enough_error: float
    enough_residual: float


class _Search(NamedTuple):
    members: Int32s
    chances: Floats
    starts: Ints
    holders: Int32s
    weights: Floats
    chosen: Ints  # the candidate in each slot, or -1
    overlaps: Floats  # for each slot, how much of each candidate's gain its pattern has taken
    gains: Floats  # what adding each candidate would take off the loss
    barred: Floats  # -inf for a chosen candidate, else 0
    state: Floats  # the loss and the residual


@kernel
def select(
    members: Int32s,
    weights: Floats,
    correlations: Floats,
    goal_fields: tuple[float, float, float, float],
    slots: int,
    search: bool,
) -> tuple[Ints, float]:
    """Up to `slots` of at most 2^16 candidates, by falling |weight|, and their E(u − g)².

    correlations[S] is E[u · 1_S]. Without `search`, the largest weights are taken in turn.
    """
    goal = Goal(*goal_fields)
    count = len(weights)
    slots = min(slots, count)
    chances, starts, holders = index_players(members)
    chosen, overlaps = np.empty(slots, np.int64), np.empty((slots, count))
    gains, barred, state = np.empty(count), np.empty(count), np.empty(2)
    s = _Search(members, chances, starts, holders, weights, chosen, overlaps, gains, barred, state)
    if search:
        _search(s, correlations, goal)
    else:
        _reset(s, correlations, goal)
        for slot, candidate in enumerate(_by_weight(np.arange(count), weights)[:slots]):
            if not _enough(state[0], state[1], goal):
                _put(s, slot, candidate)
    return _by_weight(chosen, weights), max(state[0] - RESIDUAL_WEIGHT * state[1] ** 2, 0.0)


@kernel
def _by_weight(candidates: Ints, weights: Floats) -> Ints:
    """The candidates that are not -1, by falling |weight|."""
    keys, kept = np.empty(len(candidates)), 0
    for i in range(len(candidates)):
        keys[i] = -abs(weights[candidates[i]]) if candidates[i] >= 0 else math.inf
        kept += candidates[i] >= 0
    order = stable_order(keys)[:kept]
    for i in range(kept):
        order[i] = candidates[order[i]]
    return order


@kernel
def _search(s: _Search, correlations: Floats, goal: Goal) -> None:
    """Descend from several starts and keep the best.

    Patterns that cancel only pay together, so the empty start misses them. The other two begin with the
    largest |I(S)| · 2^−|S| and the largest |I(S)| · 2^−|S|/2.
    """
    least = MIN_GAIN * (goal.energy + RESIDUAL_WEIGHT * goal.total**2)
    best, best_loss = s.chosen.copy(), math.inf
    strengths = np.empty(len(s.weights))
    for start in range(3):
        _reset(s, correlations, goal)
        if start > 0:
            for i in range(len(strengths)):
                strengths[i] = s.weights[i] ** 2 * s.chances[i] * (s.chances[i] if start == 1 else 1.0)
            for slot in range(len(s.chosen)):
                strongest = _best(strengths, s.barred, s.overlaps, slot, 0.0)
                if strongest >= 0:
                    _put(s, slot, strongest)
        _descend(s, goal, least)
        if _enough(s.state[0], s.state[1], goal):
            _prune(s, goal)
            return
        if s.state[0] < best_loss - least:
            best, best_loss = s.chosen.copy(), s.state[0]
    if best_loss < s.state[0]:
        _reset(s, correlations, goal)
        for slot in range(len(best)):
            if best[slot] >= 0:
                _put(s, slot, best[slot])


@inner
def _descend(s: _Search, goal: Goal, least: float) -> None:
    """Go round the slots, filling, swapping or emptying each, until a whole round changes nothing."""
    slots = len(s.chosen)
    idle = 0
    for turn in range(MAX_ROUNDS * slots):
        if idle == slots or _enough(s.state[0], s.state[1], goal):
            return
        slot = turn % slots
        held = s.chosen[slot]
        worth = s.gains[held] + s.overlaps[slot, held] if held >= 0 else 0.0
        rival = _best(s.gains, s.barred, s.overlaps, slot, max(worth, 0.0) + least)
        idle += 1
        if rival >= 0 or worth < -least:
            idle = 1
            if held >= 0:
                _take(s, slot)
            if rival >= 0:
                _put(s, slot, rival)


@inner
def _prune(s: _Search, goal: Goal) -> None:
    """Drop the least useful patterns while the rest are still enough."""
    while True:
        spare, spare_worth = -1, math.inf
        for slot in range(len(s.chosen)):
            held = s.chosen[slot]
            if held >= 0:
                worth = s.gains[held] + s.overlaps[slot, held]
                if worth < spare_worth and _enough(s.state[0] + worth, s.state[1] + s.weights[held], goal):
                    spare, spare_worth = slot, worth
        if spare < 0:
            return
        _take(s, spare)


@inner
def _enough(loss: float, residual: float, goal: Goal) -> bool:
    return loss - RESIDUAL_WEIGHT * residual**2 <= goal.enough_error and abs(residual) <= goal.enough_residual


@inner
def _best(gains: Floats, barred: Floats, overlaps: Floats, slot: int, threshold: float) -> int:
    """The candidate that would gain most in this slot, or -1 if none passes a threshold of at least 0."""
    best = 0
    for i in range(len(gains)):
        best = max(best, ticket(gains[i] + barred[i] + overlaps[slot, i], i))
    winner = holder(best)
    return winner if winner >= 0 and gains[winner] + overlaps[slot, winner] > threshold else -1


@inner
def _reset(s: _Search, correlations: Floats, goal: Goal) -> None:
    s.chosen.fill(-1)
    s.overlaps.fill(0.0)
    s.barred.fill(0.0)
    for i in range(len(s.weights)):
        pull = correlations[i] + RESIDUAL_WEIGHT * goal.total
        s.gains[i] = s.weights[i] * (2 * pull - s.weights[i] * (s.chances[i] + RESIDUAL_WEIGHT))
    s.state[0] = goal.energy + RESIDUAL_WEIGHT * goal.total**2
    s.state[1] = goal.total


@inner
def _put(s: _Search, slot: int, candidate: int) -> None:
    weights, gains, row = s.weights, s.gains, s.overlaps[slot]
    s.chosen[slot] = candidate
    s.barred[candidate] = -math.inf
    s.state[0] -= gains[candidate]
    s.state[1] -= weights[candidate]
    joint_chances(row, candidate, s.members, s.chances, s.starts, s.holders)
    twice = 2 * weights[candidate]
    for i in range(len(row)):
        row[i] = twice * weights[i] * (row[i] + RESIDUAL_WEIGHT)
        gains[i] -= row[i]


@inner
def _take(s: _Search, slot: int) -> None:
    held, gains, row = s.chosen[slot], s.gains, s.overlaps[slot]
    for i in range(len(row)):
        gains[i] += row[i]
        row[i] = 0.0
    s.chosen[slot] = -1
    s.barred[held] = 0.0
    s.state[0] += gains[held]
    s.state[1] += s.weights[held]
