"""The paper's seven axioms (section 3.1), on arbitrary games that run through onnxruntime."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import harsanyi
from support import models, oracles

N = 4
ALL = oracles.subsets(range(N))
games = arrays(float, 1 << N, elements=st.floats(-100, 100)).map(oracles.as_dict)
players = st.integers(0, N - 1)


@pytest.fixture(scope="module")
def dividends(tmp_path_factory):
    path = tmp_path_factory.mktemp("axioms") / "game.onnx"

    def explain(game):
        table = [game[tuple(i for i in range(N) if index >> i & 1)] for index in range(1 << N)]
        model = harsanyi.load(models.table_model(path, table), baseline=np.zeros(N))
        return dict(model.explain(np.ones(N), dividends=True).dividends)

    return explain


def close(expected):
    return pytest.approx(expected, abs=1e-9)


def joined(coalition, *others):
    return tuple(sorted({*coalition, *others}))


def without(*left_out):
    return [s for s in ALL if not set(s) & set(left_out)]


@given(games)
def test_efficiency(dividends, v):
    assert sum(dividends(v).values()) == close(v[ALL[-1]])


@given(games, games)
def test_linearity(dividends, v, w):
    of_v, of_w = dividends(v), dividends(w)
    assert dividends({s: v[s] + w[s] for s in ALL}) == close({s: of_v[s] + of_w[s] for s in ALL})


@given(games, players, st.floats(-9, 9))
def test_dummy(dividends, v, i, effect):
    found = dividends(v | {joined(s, i): v[s] + effect for s in without(i)})
    assert [found[joined(s, i)] for s in without(i)] == close([effect] + [0] * (len(without(i)) - 1))


@given(games, players, players)
def test_symmetry(dividends, v, i, j):
    found = dividends(v | {joined(s, i): v[joined(s, j)] for s in without(i, j)})
    assert [found[joined(s, i)] for s in without(i, j)] == close([found[joined(s, j)] for s in without(i, j)])


@given(games, st.permutations(range(N)))
def test_anonymity(dividends, v, order):
    def moved(f):
        return {joined(order[i] for i in s): value for s, value in f.items()}

    assert dividends(moved(v)) == close(moved(dividends(v)))


@given(games, players)
def test_recursion(dividends, v, i):
    found, given_i = dividends(v), dividends({s: v[joined(s, i)] for s in ALL})
    assert [found[joined(s, i)] for s in without(i)] == close([given_i[s] - found[s] for s in without(i)])


@given(st.sampled_from(ALL), st.floats(-9, 9))
def test_interaction_distribution(dividends, t, c):
    assert dividends({s: c * (set(t) <= set(s)) for s in ALL}) == close({s: c * (s == t) for s in ALL})
