import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harsanyi_kernels import selection, tables

N = 5
COALITIONS = np.arange(1 << N)
HOLDS = (COALITIONS[:, None] & COALITIONS[1:] == COALITIONS[1:]).astype(float)


class Problem:
    """Every candidate as a column over all coalitions, which the kernel never builds."""

    def __init__(self, seed):
        self.weights = np.random.default_rng(seed).normal(size=HOLDS.shape[1])
        self.game = HOLDS @ self.weights

    def errors(self, chosen):
        chosen = list(chosen)
        return self.game - HOLDS[:, chosen] @ self.weights[chosen]

    def loss(self, chosen):
        return np.mean(self.errors(chosen) ** 2) + 0.1 * self.errors(chosen)[-1] ** 2

    def select(self, slots, search, enough=(-math.inf, 0.0)):
        goal = (np.mean(self.game**2), self.game[-1], *enough)
        members = tables.members(COALITIONS[1:], np.arange(N))
        chosen, error = selection.select(
            members, self.weights, self.game @ HOLDS / len(HOLDS), goal, slots, search
        )
        assert error == pytest.approx(np.mean(self.errors(chosen) ** 2), abs=1e-10)
        return chosen.tolist()


@given(st.integers(0, 2**32), st.integers(1, 12))
def test_no_single_move_improves_a_faithful_choice(seed, slots):
    problem = Problem(seed)
    chosen = set(problem.select(slots, search=True))
    moves = [chosen - {out} | {new} for out in chosen for new in range(31)] + [
        chosen - {out} for out in chosen
    ]
    moves += [chosen | {new} for new in range(31) if len(chosen) < slots]
    assert len(chosen) <= slots
    assert problem.loss(chosen) <= min(map(problem.loss, moves)) + 1e-9


@given(st.integers(0, 2**32), st.integers(1, 40))
def test_salient_is_the_top_k(seed, slots):
    problem = Problem(seed)
    assert problem.select(slots, search=False) == np.argsort(-np.abs(problem.weights))[:slots].tolist()


@given(st.integers(0, 2**32))
def test_an_early_stop_leaves_no_spare_pattern(seed):
    problem = Problem(seed)
    limit = problem.game.var() / 4

    def enough(chosen):
        return np.mean(problem.errors(chosen) ** 2) <= limit and abs(problem.errors(chosen)[-1]) <= 1

    chosen = set(problem.select(31, search=True, enough=(limit, 1.0)))
    assert enough(chosen)
    assert not any(enough(chosen - {out}) for out in chosen)
