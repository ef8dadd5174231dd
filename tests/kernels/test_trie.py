import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harsanyi_kernels import trie
from support import oracles

PLAYERS = 1000
families = st.lists(st.sets(st.sampled_from([0, 1, 2, 63, 64, 65, 500, 998, 999]), max_size=8), max_size=12)


def build(family):
    """The keys of a trie, made in plain Python, and its coalitions in node order."""
    nodes = {(): 0}
    for players in map(sorted, family):
        for size in range(1, len(players) + 1):
            nodes.setdefault(tuple(players[:size]), len(nodes))
    return np.array([(s and nodes[s[:-1]] << 32 | s[-1]) or 0 for s in nodes]), list(nodes)


def coalitions(keys):
    matrix = trie.members(np.arange(len(keys)), keys, trie.coalition_sizes(keys))
    return [tuple(row[row >= 0]) for row in matrix]


@given(families)
def test_closure_holds_each_subset_once_and_sums_along_it(family):
    keys, before = build(family)
    closed, links = trie.close(keys, PLAYERS, 1 << 20)
    after = coalitions(closed)
    assert after[: len(before)] == before
    assert sorted(after) == sorted({t for s in before for t in oracles.subsets(s)})
    values = np.random.default_rng(0).normal(size=len(after))
    for downward, related in ((False, set.issuperset), (True, set.issubset)):
        trie.sum_along(sums := values.copy(), links, downward)
        assert sums == pytest.approx([values[[related(set(s), t) for t in after]].sum() for s in after])


def test_closure_gives_up_past_its_limit():
    assert len(trie.close(build([range(40)])[0], PLAYERS, 10_000)[0]) == 0


@given(families)
def test_shapley_values_and_sampled_scores_equal_their_definitions(family):
    keys, nodes = build(family)
    rng = np.random.default_rng(0)
    values, samples = rng.normal(size=len(keys)), rng.integers(1 << 64, size=(2, PLAYERS), dtype=np.uint64)
    terms = list(zip(nodes, values, strict=True))
    expected = [sum(value / len(s) for s, value in terms if i in s) for i in range(PLAYERS)]
    assert trie.shapley(values, keys, trie.coalition_sizes(keys), PLAYERS) == pytest.approx(expected)
    scores = [
        sum(v for s, v in terms if all(int(samples[k // 64, i]) >> k % 64 & 1 for i in s)) for k in range(128)
    ]
    assert trie.evaluate(values, keys, samples.T.copy()) == pytest.approx(scores)
