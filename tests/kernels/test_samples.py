import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harsanyi_kernels import fitting, masks, samples

seeds = st.integers(0, 2**32)


def draw(seed, players=5):
    rng = np.random.default_rng(seed)
    return rng, rng.random((128, players)) < 0.5


@given(seeds)
def test_sums_over_packed_coalitions_equal_matrix_products(seed):
    rng, lines = draw(seed)
    values, weights = rng.normal(size=128), rng.normal(size=5)
    assert samples.sums_where(samples.pack(lines), values) == pytest.approx(values @ lines)
    assert samples.weighted_sum(samples.pack(lines), weights) == pytest.approx(lines @ weights)


@given(seeds)
def test_a_split_gains_the_variance_that_it_removes(seed):
    rng, lines = draw(seed)
    errors = rng.integers(256, size=128, dtype=np.uint8)
    bits = samples.pack(np.unpackbits(errors[:, None], axis=1).view(bool))

    def spread(marks):
        return errors[marks].var() * marks.sum() if marks.any() else 0

    expected = [[spread(a) - spread(a & b) - spread(a & ~b) for b in lines.T] for a in lines.T]
    assert samples.splits(samples.pack(lines), samples.pack(lines), bits) == pytest.approx(
        np.array(expected), abs=1e-6
    )


@given(seeds)
def test_listed_masks_equal_a_cell_by_cell_choice(seed):
    rng, lines = draw(seed)
    (present, absent), owners = rng.integers(1 << 32, size=(2, 9), dtype=np.uint32), rng.integers(-1, 5, 9)
    masks.fill_listed(batch := np.empty((128, 9), np.uint32), present, absent, owners, lines)
    assert (batch == np.where(lines[:, owners] | (owners < 0), present, absent)).all()


@given(seeds)
def test_a_fit_is_pinned_ridge_regression(seed):
    rng, lines = draw(seed)
    values, penalties, total = lines @ rng.normal(size=5) + rng.normal(size=128), rng.random(5), 2.0
    design = lines.astype(float)
    gram, correlations = design.T @ design / 128 + np.diag(penalties), values @ design / 128
    pinned = np.block([[gram, np.ones((5, 1))], [np.ones(5), 0]])
    expected = np.linalg.solve(pinned, [*correlations, total])[:5]
    singles, goal = np.arange(5, dtype=np.int32)[:, None], (np.mean(values**2), total, 0.0)
    chosen, weights, error = fitting.fit(
        singles, np.zeros(5, bool), samples.pack(lines), correlations, penalties, goal, 5, np.arange(5)
    )
    assert weights == pytest.approx(expected[chosen])
    assert error == pytest.approx(np.mean((values - design @ expected) ** 2) + penalties @ expected**2)
