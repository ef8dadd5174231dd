"""Choosing the patterns of a graph."""

import math
from typing import NamedTuple

import numpy as np

from harsanyi.v1 import settings_pb2 as pb
from harsanyi_kernels import ranking, selection
from harsanyi_server.engine.games.dividends import HALVINGS, SIZES, Dividends
from harsanyi_server.engine.games.moments import SAMPLES, Sample, moments_of

# Searching only the strongest candidates loses little fidelity, and bounds the cost for any game.
SMALL_GAME, SMALL_POOL, POOL = 4096, 256, 1024
# A graph may stop early when its residual is within this share of max(|value − base|, sd v).
RESIDUAL_SHARE = 0.05
_UNSCALED = np.ones(SIZES)


class Patterns(NamedTuple):
    """By falling |weight|."""

    indices: np.ndarray  # into the dividends' family
    members: np.ndarray
    weights: np.ndarray
    fidelity: float
    fidelity_error: float | None = None


def choose_patterns(dividends: Dividends, settings: pb.Settings) -> Patterns:
    family, slots, wanted = dividends.family, settings.max_patterns, settings.fidelity
    faithful = settings.selection == pb.SELECTION_FAITHFUL
    # Ranking by |I(S)| alone fills the pool with high orders that cancel.
    size = max(SMALL_POOL if len(dividends.values) <= SMALL_GAME else POOL, min(4 * slots, slots + POOL))
    factors = HALVINGS if faithful else _UNSCALED
    pool = ranking.top_k(
        dividends.values, family.sizes, dividends.floors, factors, size if faithful else slots
    )
    members, weights = family.members(pool), dividends.values[pool]
    if not len(pool):
        return Patterns(pool, members, weights, 1.0)  # constant, up to rounding
    moments = moments_of(dividends, settings.seed)
    total, variance = dividends.value - dividends.base, moments.variance
    goal = (
        variance + moments.mean**2,
        total,
        (1 - wanted) * variance if wanted < 1 else -math.inf,
        RESIDUAL_SHARE * max(abs(total), math.sqrt(variance)),
    )
    search = faithful and (wanted < 1 or len(pool) > slots)
    chosen, error = selection.select(
        members, weights, moments.correlations(pool, members), goal, slots, search
    )
    patterns = Patterns(
        pool[chosen], members[chosen], weights[chosen], 1 - error / variance if variance else 1.0
    )
    return _measured_afresh(patterns, dividends, settings.seed) if isinstance(moments, Sample) else patterns


def _measured_afresh(patterns: Patterns, dividends: Dividends, seed: int) -> Patterns:
    """The fidelity on coalitions that the search never saw, with a delta-method standard error."""
    sample = Sample(dividends, seed, held_out=True)
    errors, spreads = (
        sample.errors(patterns.members, patterns.weights) ** 2,
        (sample.values - sample.mean) ** 2,
    )
    if not sample.variance:
        return patterns._replace(fidelity=1.0, fidelity_error=math.inf)
    ratio = float(errors.mean()) / sample.variance
    error = float((errors - ratio * spreads).std()) / sample.variance / math.sqrt(SAMPLES)
    return patterns._replace(fidelity=1 - ratio, fidelity_error=error)
