"""The patterns of a graph, however they were chosen."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from harsanyi_kernels import overlaps, ranking
from harsanyi_server.engine.games.dividends import SIGNS, Dividends
from harsanyi_server.engine.games.families import ClosedFamily


class Patterns(NamedTuple):
    """By falling |weight|."""

    members: np.ndarray
    ors: np.ndarray
    weights: np.ndarray
    dividends: np.ndarray  # NaN for an OR pattern, and where it is not known
    fidelities: np.ndarray = np.ones(1)  # of the first 0, 1, 2, ... patterns
    fidelity_error: float | None = None
    pinned: bool = False  # the weights add up to v(N) − v(∅)

    @property
    def fidelity(self) -> float:
        return float(self.fidelities[-1])

    def rated(
        self, correlations: np.ndarray, energy: float, variance: float, error: float | None = None
    ) -> "Patterns":
        """With its fidelities. The search's own `error` is the more precise, and is exactly 0 for a perfect fit."""
        curve = overlaps.fidelities(
            self.members, self.ors, self.weights, correlations, energy, variance or 1.0
        )
        if error is not None:
            curve[-1] = 1 - error / (variance or 1.0)
        return Patterns(self.members, self.ors, self.weights, self.dividends, curve, None, self.pinned)

    def with_dividends(self, game: Dividends) -> "Patterns":
        entries = game.family.find(self.members)
        found = np.where(entries < 0, 0.0, game.values[entries])
        return self._replace(dividends=np.where(self.ors, np.nan, found))

    def left_of(self, game: Dividends, family: ClosedFamily) -> np.ndarray:
        """The dividends of v − g, over a closed family that holds the game and these patterns."""
        entries, marks = family.find(self.members), np.zeros(len(family.sizes))
        # An OR of S has the dividend −(−1)^|T| on every non-empty T ⊆ S.
        np.add.at(marks, entries[self.ors], self.weights[self.ors])
        if self.ors.any():
            family.sum_supersets(marks)
            marks = ranking.scale_by_size(marks, family.sizes, SIGNS)
        np.subtract.at(marks, entries[~self.ors], self.weights[~self.ors])
        marks[: len(game.values)] += game.values
        marks[0] = 0
        return marks


def fitted(members: np.ndarray, ors: np.ndarray, weights: np.ndarray) -> Patterns:
    return Patterns(members, ors, weights, np.full(len(weights), np.nan), pinned=bool(len(weights)))


def member_matrix(coalitions: Sequence[Sequence[int]]) -> np.ndarray:
    sizes = np.fromiter(map(len, coalitions), int)
    matrix = np.full((len(sizes), sizes.max(initial=1)), -1, np.int32)
    matrix[np.arange(matrix.shape[1]) < sizes[:, None]] = list(itertools.chain.from_iterable(coalitions))
    return matrix
