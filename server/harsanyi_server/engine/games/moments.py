"""Averages of u = v − v(∅) over all coalitions, each equally likely."""

import numpy as np

from harsanyi_kernels import ranking
from harsanyi_server.engine.games.dividends import HALVINGS, SIGNS
from harsanyi_server.engine.games.families import ClosedFamily

_WITHOUT_BASE = np.r_[0.0, HALVINGS[1:]]


class Moments:
    """From the Fourier coefficients F(U) = Σ_{T⊇U} I(T) 2^−|T|.

    The variance is Σ F(U)² over non-empty U. The mean of u is Σ_{U⊆S} F(U) when S is present, and
    Σ_{U⊆S} (−1)^|U| F(U) when S is absent.
    """

    def __init__(self, dividends: np.ndarray, family: ClosedFamily, with_ors: bool = False) -> None:
        self._sizes = family.sizes
        sums = ranking.scale_by_size(dividends, family.sizes, _WITHOUT_BASE)
        family.sum_supersets(sums)
        self.mean, self.variance = float(sums[0]), ranking.sum_of_squares(sums[1:])
        if with_ors:
            self._means_when_absent = ranking.scale_by_size(sums, family.sizes, SIGNS)
            family.sum_subsets(self._means_when_absent)
        family.sum_subsets(sums)
        self._means_when_present = sums

    @property
    def energy(self) -> float:
        """E u²."""
        return self.variance + self.mean**2

    def correlations(self, indices: np.ndarray, members: np.ndarray) -> np.ndarray:
        """E[u · 1_S] for some entries of the family."""
        return ranking.scale_by_size(self._means_when_present[indices], self._sizes[indices], HALVINGS)

    def or_correlations(self, indices: np.ndarray) -> np.ndarray:
        absent = ranking.scale_by_size(self._means_when_absent[indices], self._sizes[indices], HALVINGS)
        return self.mean - absent
