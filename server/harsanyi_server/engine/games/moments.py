"""Averages of u = v − v(∅) over all coalitions, each equally likely."""

from typing import Protocol

import numpy as np

from harsanyi_kernels import ranking, trie
from harsanyi_server.engine.games.dividends import HALVINGS, Dividends
from harsanyi_server.engine.games.families import ClosedFamily, Trie

SAMPLES = 8192
_WITHOUT_BASE = np.r_[0.0, HALVINGS[1:]]


class Moments(Protocol):
    mean: float
    variance: float

    def correlations(self, indices: np.ndarray, members: np.ndarray) -> np.ndarray:
        """E[u · 1_S] for some entries of the dividends' family."""


class ExactMoments:
    """From the Fourier coefficients F(U) = Σ_{T⊇U} I(T) 2^−|T|.

    The variance is Σ F(U)² over non-empty U, and the mean of u when S is present is Σ_{U⊆S} F(U).
    """

    def __init__(self, dividends: Dividends, family: ClosedFamily) -> None:
        self._sizes = family.sizes
        sums = ranking.scale_by_size(dividends.values, family.sizes, _WITHOUT_BASE)
        family.sum_supersets(sums)
        self.mean, self.variance = float(sums[0]), ranking.sum_of_squares(sums[1:])
        family.sum_subsets(sums)
        self._means_when_present = sums

    def correlations(self, indices: np.ndarray, members: np.ndarray) -> np.ndarray:
        return ranking.scale_by_size(self._means_when_present[indices], self._sizes[indices], HALVINGS)


class Sample:
    """Uniform coalitions and their u, for a sparse game whose closed form costs too much."""

    def __init__(self, dividends: Dividends, seed: int, held_out: bool) -> None:
        family = dividends.family
        assert isinstance(family, Trie)
        rng = np.random.default_rng([seed, held_out])
        words = rng.integers(1 << 64, size=(SAMPLES // 64, family.players), dtype=np.uint64)
        self.values = trie.evaluate(dividends.values, family.keys, words) - dividends.base
        self.mean, self.variance = float(self.values.mean()), float(self.values.var())
        bits = words.T[:, :, None] >> np.arange(64, dtype=np.uint64) & np.uint64(1)
        self._present = bits.reshape(family.players, SAMPLES).astype(bool)

    def holds(self, players: np.ndarray) -> np.ndarray:
        """Which coalitions hold all of a row of a member matrix."""
        return self._present[players[players >= 0]].all(axis=0)  # type: ignore[no-any-return]

    def correlations(self, indices: np.ndarray, members: np.ndarray) -> np.ndarray:
        # The chance of S is known exactly, so only the deviation from the mean is estimated.
        centred = self.values - self.mean
        deviations = np.array([centred[self.holds(players)].sum() for players in members]) / SAMPLES
        return deviations + self.mean * HALVINGS[(members >= 0).sum(axis=1)]  # type: ignore[no-any-return]

    def errors(self, members: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """v − g on each coalition, for the graph g of some patterns."""
        errors = self.values.copy()
        for players, weight in zip(members, weights, strict=True):
            errors -= weight * self.holds(players)
        return errors


def moments_of(dividends: Dividends, seed: int) -> Moments:
    family = dividends.family.closed()
    return ExactMoments(dividends, family) if family else Sample(dividends, seed, held_out=False)
