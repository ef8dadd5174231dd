"""What every route returns."""

from typing import NamedTuple

import numpy as np

from harsanyi_server.engine.games.families import Family

# Arrays by coalition size have this length. No path in a tree meets more players.
SIZES = 1024
HALVINGS: np.ndarray = 0.5 ** np.arange(SIZES)
SIGNS: np.ndarray = (-1.0) ** np.arange(SIZES)
_NOISE_GROWTH: np.ndarray = np.r_[np.inf, 2 ** (np.arange(1, SIZES) / 2)]
_NOISE_MARGIN = 16


class Dividends(NamedTuple):
    family: Family
    values: np.ndarray  # I(S), untouched; entry 0 is v(∅)
    value: float  # v(N)
    floors: np.ndarray  # by size: a dividend no larger than this is never a pattern

    @property
    def base(self) -> float:
        return float(self.values[0])


def noise_floors(error: float, players: int) -> np.ndarray:
    """For scores that are each off by about `error`: I(S) adds 2^|S| of them, with signs."""
    floors: np.ndarray = _NOISE_GROWTH[: players + 1] * (_NOISE_MARGIN * error or 5e-324)
    return floors
