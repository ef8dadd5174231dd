"""Choosing the patterns of a graph from a game's dividends."""

import math

import numpy as np

from harsanyi.v1 import settings_pb2 as pb
from harsanyi_kernels import ranking, selection
from harsanyi_server.engine.games.dividends import HALVINGS, SIZES, Dividends
from harsanyi_server.engine.games.fitting import fit_game
from harsanyi_server.engine.games.moments import Moments
from harsanyi_server.engine.games.patterns import Patterns
from harsanyi_server.engine.games.samples import sample_of

# Searching only the strongest candidates loses little fidelity, and bounds the cost for any game.
SMALL_GAME, SMALL_POOL, POOL = 4096, 256, 1024
# A graph may stop early when its residual is within this share of max(|value − base|, sd v).
RESIDUAL_SHARE = 0.05
_UNSCALED = np.ones(SIZES)


def choose_patterns(dividends: Dividends, settings: pb.Settings) -> Patterns:
    family, slots, wanted = dividends.family, settings.max_patterns, settings.fidelity
    size = max(SMALL_POOL if len(dividends.values) <= SMALL_GAME else POOL, min(4 * slots, slots + POOL))
    if settings.selection == pb.SELECTION_FIT:
        return fit_game(dividends, settings, size)
    faithful = settings.selection == pb.SELECTION_FAITHFUL
    # Ranking by |I(S)| alone fills the pool with high orders that cancel.
    factors = HALVINGS if faithful else _UNSCALED
    pool = ranking.top_k(
        dividends.values, family.sizes, dividends.floors, factors, size if faithful else slots
    )
    members, weights = family.members(pool), dividends.values[pool]
    if not len(pool):
        return Patterns(members, np.zeros(0, bool), weights, weights)  # constant, up to rounding
    closed = family.closed()
    moments = Moments(dividends.values, closed) if closed else sample_of(dividends, settings.seed, False)
    total, variance = dividends.value - dividends.base, moments.variance
    goal = (
        variance + moments.mean**2,
        total,
        (1 - wanted) * variance if wanted < 1 else -math.inf,
        RESIDUAL_SHARE * max(abs(total), math.sqrt(variance)),
    )
    search = faithful and (wanted < 1 or len(pool) > slots)
    correlations = moments.correlations(pool, members)
    chosen, error = selection.select(members, weights, correlations, goal, slots, search)
    weights = weights[chosen]
    patterns = Patterns(members[chosen], np.zeros(len(chosen), bool), weights, weights)
    if closed:
        return patterns.rated(correlations[chosen], goal[0], variance, error)
    return sample_of(dividends, settings.seed, True).measured(patterns)
