"""What a sample says about a game that is too large to list."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from harsanyi_server.engine.games.patterns import Patterns
from harsanyi_server.engine.games.samples import Sample


class Estimate(NamedTuple):
    patterns: Patterns
    value: float
    base: float
    shapley: np.ndarray
    shapley_errors: np.ndarray
    held_out: Sample
    evaluations: int
    # The exact dividends of the marked rows of a member matrix, and NaN for the others.
    dividends_of: Callable[[np.ndarray, np.ndarray], np.ndarray]
