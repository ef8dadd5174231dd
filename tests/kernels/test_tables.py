import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harsanyi_kernels import links, masks, ranking, tables, transforms
from support import oracles

seeds = st.integers(0, 2**32)


def random_table(n, seed=0):
    return np.random.default_rng(seed).normal(size=1 << n)


def transformed(transform, table):
    transform(copy := table.copy())
    return copy


@pytest.mark.parametrize("n", range(8))
def test_transforms_and_shapley_values_equal_their_definitions(n):
    table = random_table(n)
    f = oracles.as_dict(table)
    assert oracles.as_dict(transformed(transforms.mobius, table)) == pytest.approx(oracles.dividends(f))
    below = {s: sum(f[t] for t in oracles.subsets(s)) for s in f}
    above = {s: sum(f[t] for t in f if set(s) <= set(t)) for s in f}
    assert oracles.as_dict(transformed(transforms.zeta, table)) == pytest.approx(below)
    assert oracles.as_dict(transformed(transforms.superset_sums, table)) == pytest.approx(above)
    assert tables.shapley(transformed(transforms.mobius, table)) == pytest.approx(oracles.shapley(f))


@pytest.mark.parametrize("n", [12, 13, 17, 19, 22])
def test_transforms_hold_across_cache_blocks(n):
    table = random_table(n)
    for transform, target, sign in ((transforms.mobius, 1, -1), (transforms.superset_sums, 0, 1)):
        expected = table.copy()
        for bit in range(n):
            halves = expected.reshape(-1, 2, 1 << bit)
            halves[:, target] += sign * halves[:, 1 - target]
        np.testing.assert_array_equal(transformed(transform, table), expected)


def test_members_lists_each_index_under_the_players_own_numbers():
    assert tables.members(np.array([0, 5, 7]), np.array([3, 40, 900])).tolist() == [
        [-1] * 3,
        [3, 900, -1],
        [3, 40, 900],
    ]


@given(seeds, st.integers(0, 5), st.integers(0, 7), st.sampled_from([1, 9, 200]))
def test_masks_equal_a_cell_by_cell_choice(seed, bits, batch_number, width):
    rng = np.random.default_rng(seed)
    present, absent = rng.integers(1 << 32, size=(2, width), dtype=np.uint32)
    owners, first = rng.integers(-1, 8, width), batch_number << bits
    masks.fill_masked(batch := np.empty((1 << bits, width), np.uint32), present, absent, owners, first)
    for i, row in enumerate(batch):
        keep = [owner < 0 or (first + i) >> owner & 1 for owner in owners]
        assert row.tolist() == np.where(keep, present, absent).tolist()


@given(seeds, st.integers(1, 300), st.booleans())
def test_top_k_equals_a_stable_sort(seed, k, ties):
    rng = np.random.default_rng(seed)
    values = (
        rng.integers(-3, 4, 256).astype(float)
        if ties
        else rng.normal(size=256) * 10.0 ** rng.integers(-9, 9, 256)
    )
    sizes, floors, factors = tables.coalition_sizes(8), rng.random(9), 0.5 ** np.arange(9)
    passing = [i for i in range(256) if abs(values[i]) > floors[i.bit_count()]]
    expected = sorted(passing, key=lambda i: -abs(values[i]) * factors[i.bit_count()])[:k]
    assert sorted(ranking.top_k(values, sizes, floors, factors, k)) == sorted(expected)
    assert ranking.total_above(values, sizes, floors) == pytest.approx(np.abs(values[passing]).sum())


def test_softmax_log_odds_do_not_saturate():
    logits = np.array([[0.3, -1.0, 2.0], [0.0, 900.0, 0.0]])
    p = np.exp(logits[0]) / np.exp(logits[0]).sum()
    assert links.softmax_log_odds(logits, 1) == pytest.approx([np.log(p[1] / (1 - p[1])), 900 - np.log(2)])
