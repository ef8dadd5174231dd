"""A least-squares graph for a game whose dividends are known."""

import numpy as np

from harsanyi.v1 import settings_pb2 as pb
from harsanyi_kernels import ranking
from harsanyi_kernels.fitting import fit
from harsanyi_server.engine.games.dividends import HALVINGS, Dividends
from harsanyi_server.engine.games.families import ClosedFamily
from harsanyi_server.engine.games.growing import fit_sample
from harsanyi_server.engine.games.moments import Moments
from harsanyi_server.engine.games.patterns import Patterns, fitted
from harsanyi_server.engine.games.samples import sample_of

_NO_SAMPLE, _NO_START = np.zeros((0, 0), np.uint64), np.zeros(0, np.int64)


def fit_game(dividends: Dividends, settings: pb.Settings, pool_size: int) -> Patterns:
    family, total = dividends.family.closed(), dividends.value - dividends.base
    if family is None:
        patterns = fit_sample(
            sample_of(dividends, settings.seed, False), total, settings.max_patterns, settings.fidelity
        )
        return sample_of(dividends, settings.seed, True).measured(patterns).with_dividends(dividends)
    ands = _pool(dividends, family, pool_size)
    ors = ands[family.sizes[ands] > 1]
    members, is_or = family.members(np.concatenate([ands, ors])), np.arange(len(ands) + len(ors)) >= len(ands)
    if not len(ands):
        return fitted(members, is_or, np.zeros(0))  # constant, up to rounding
    moments = Moments(dividends.values, family, with_ors=True)
    correlations = np.concatenate([moments.correlations(ands, members), moments.or_correlations(ors)])
    goal = (moments.energy, total, (1 - settings.fidelity) * moments.variance)
    chosen, weights, error = fit(
        members, is_or, _NO_SAMPLE, correlations, np.zeros(len(is_or)), goal, settings.max_patterns, _NO_START
    )
    patterns = fitted(members[chosen], is_or[chosen], weights).with_dividends(dividends)
    return patterns.rated(correlations[chosen], moments.energy, moments.variance, error)


def _pool(dividends: Dividends, family: ClosedFamily, size: int) -> np.ndarray:
    """The coalitions with the strongest dividends, as ANDs or as ORs: the latter are ±Σ_{T⊇S} I(T)."""
    values, strengths = dividends.values, np.zeros(len(family.sizes))
    strengths[: len(values)] = values
    family.sum_supersets(strengths)
    np.abs(strengths, out=strengths)
    np.maximum(strengths[: len(values)], np.abs(values), out=strengths[: len(values)])
    pool = ranking.top_k(strengths, family.sizes, dividends.floors, HALVINGS, size)
    if len(pool) < size:
        # In a sparse game, terms can cancel both dividends of a subset that is itself a term.
        strengths[:] = 0
        strengths[pool] = 1
        family.sum_supersets(strengths)
        strengths[0] = 0
        below = ranking.top_k(strengths, family.sizes, np.zeros_like(HALVINGS), HALVINGS, size)
        pool = np.union1d(pool, below)
    return np.sort(pool)
