"""A game known on some uniformly drawn coalitions."""

import math
from typing import NamedTuple

import numpy as np

from harsanyi_kernels import samples, trie
from harsanyi_server.engine.games.dividends import HALVINGS, Dividends
from harsanyi_server.engine.games.families import Trie
from harsanyi_server.engine.games.patterns import Patterns

SAMPLES = 8192


class Sample(NamedTuple):
    present: np.ndarray  # see `harsanyi_kernels.samples`
    values: np.ndarray  # u = v − v(∅)

    @property
    def mean(self) -> float:
        return float(self.values.mean())

    @property
    def variance(self) -> float:
        return float(self.values.var())

    def correlations(self, indices: np.ndarray, members: np.ndarray) -> np.ndarray:
        # The chance of S is known exactly, so only the deviation from the mean is estimated.
        holds = samples.applying(self.present, members, np.zeros(len(members), bool))
        deviations = samples.sums_where(holds, self.values - self.mean) / len(self.values)
        return np.asarray(deviations + self.mean * HALVINGS[(members >= 0).sum(axis=1)])

    def errors(self, patterns: Patterns) -> np.ndarray:
        """v − g on each coalition."""
        holds = samples.applying(self.present, patterns.members, patterns.ors)
        return np.asarray(self.values - samples.weighted_sum(holds, patterns.weights))

    def measured(self, patterns: Patterns) -> Patterns:
        """The patterns with their fidelity on these coalitions, and its delta-method standard error."""
        holds, left = samples.applying(self.present, patterns.members, patterns.ors), self.values
        losses = [np.mean(left**2)]
        for pattern in range(len(holds)):
            left = left - samples.weighted_sum(
                holds[pattern : pattern + 1], patterns.weights[pattern : pattern + 1]
            )
            losses.append(np.mean(left**2))
        if not (variance := self.variance):
            return patterns._replace(fidelities=(np.array(losses) < 1e-18) * 1.0, fidelity_error=math.inf)
        ratios = np.array(losses) / variance
        error = (
            float((left**2 - ratios[-1] * (self.values - self.mean) ** 2).std())
            / variance
            / math.sqrt(len(left))
        )
        return patterns._replace(fidelities=1 - ratios, fidelity_error=error)


def sample_of(dividends: Dividends, seed: int, held_out: bool) -> Sample:
    """For a sparse game whose closed forms cost too much."""
    family = dividends.family
    assert isinstance(family, Trie)
    rng = np.random.default_rng([seed, held_out])
    present = rng.integers(1 << 64, size=(family.players, SAMPLES // 64), dtype=np.uint64)
    return Sample(present, trie.evaluate(dividends.values, family.keys, present) - dividends.base)
