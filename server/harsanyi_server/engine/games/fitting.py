"""Finding the candidates for a least-squares graph: among a game's dividends, or by growing them on a sample."""

import itertools

import numpy as np

from harsanyi.v1 import settings_pb2 as pb
from harsanyi_kernels import ranking, samples
from harsanyi_kernels.fitting import fit
from harsanyi_server.engine.games.dividends import HALVINGS, Dividends
from harsanyi_server.engine.games.families import ClosedFamily
from harsanyi_server.engine.games.moments import Moments
from harsanyi_server.engine.games.patterns import Patterns, fitted, member_matrix
from harsanyi_server.engine.games.samples import Sample, sample_of

_NO_SAMPLE, _NO_START = np.zeros((0, 0), np.uint64), np.zeros(0, np.int64)
_MAX_ROUNDS, _MIN_PROGRESS = 24, 0.002
# Each round offers this many grown candidates, from the chosen patterns and the strongest players.
_GROWN, _STRONG_PLAYERS, _LONGEST_RUN = 384, 20, 8

Candidate = tuple[tuple[int, ...], bool]  # its players, and whether it is an OR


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
        members, is_or, _NO_SAMPLE, correlations, goal, settings.max_patterns, _NO_START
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


def fit_sample(
    sample: Sample, total: float, slots: int, fidelity: float, start: Patterns | None = None
) -> Patterns:
    """Rounds of fitting, in which the chosen patterns may gain or lose a player. The result is not rated."""
    players = len(sample.present)
    slopes = samples.sums_where(sample.present, sample.values - sample.mean)
    strong = np.argsort(-np.abs(slopes), kind="stable")[:_STRONG_PLAYERS]
    standing = [((player,), False) for player in range(players)] + _among(strong, slopes)
    chosen = [] if start is None else _candidates(start)
    goal = (sample.variance + sample.mean**2, total, (1 - fidelity) * sample.variance)
    errors, last_error = sample.values if start is None else sample.errors(start), np.inf
    for _ in range(_MAX_ROUNDS):
        parents = list(
            dict.fromkeys([*chosen, *(((int(p),), kind) for p in strong for kind in (False, True))])
        )
        parents += [(players, True) for players, _ in chosen if len(players) == 1]
        pool = list(dict.fromkeys([*chosen, *standing, *_shrunk(chosen), *_grown(sample, parents, errors)]))
        members, ors = _as_arrays(pool)
        holds = samples.applying(sample.present, members, ors)
        correlations = samples.sums_where(holds, sample.values) / len(sample.values)
        kept, weights, error = fit(members, ors, holds, correlations, goal, slots, np.arange(len(chosen)))
        chosen = [pool[index] for index in kept]
        patterns = fitted(members[kept], ors[kept], weights)
        if error >= (1 - _MIN_PROGRESS) * last_error:
            break
        errors, last_error = sample.errors(patterns), error
    return patterns


def _among(strong: np.ndarray, slopes: np.ndarray) -> list[Candidate]:
    """Pairs of strong players, and runs of those that push one way. Alone, few of these would look promising."""
    sides = [strong[slopes[strong] * sign > 0].tolist()[:_LONGEST_RUN] for sign in (1, -1)]
    runs = [side[:size] for side in sides for size in range(3, len(side) + 1)]
    groups = (*itertools.combinations(strong.tolist(), 2), *runs)
    return [(tuple(sorted(group)), is_or) for group in groups for is_or in (False, True)]


def _candidates(patterns: Patterns) -> list[Candidate]:
    rows = zip(patterns.members.tolist(), patterns.ors.tolist(), strict=True)
    return [(tuple(player for player in players if player >= 0), is_or) for players, is_or in rows]


def _as_arrays(candidates: list[Candidate]) -> tuple[np.ndarray, np.ndarray]:
    return member_matrix([players for players, _ in candidates]), np.array([c[1] for c in candidates], bool)


def _grown(sample: Sample, parents: list[Candidate], errors: np.ndarray) -> list[Candidate]:
    """A new player changes an AND only where it applies, and an OR only where it does not."""
    members, ors = _as_arrays(parents)
    holds = samples.applying(sample.present, members, ors)
    holds[ors] = ~holds[ors]
    gains = samples.splits(holds, sample.present, errors)
    best = np.argsort(-gains.ravel(), kind="stable")[: min(_GROWN, np.count_nonzero(gains))]
    pairs = (divmod(index, gains.shape[1]) for index in best.tolist())
    return [(tuple(sorted((*parents[row][0], player))), parents[row][1]) for row, player in pairs]


def _shrunk(chosen: list[Candidate]) -> list[Candidate]:
    """Each pattern without one of its players, and as the other kind."""
    smaller = [
        (players[:place] + players[place + 1 :], is_or)
        for players, is_or in chosen
        for place in range(len(players) if len(players) > 2 else 0)
    ]
    return smaller + [(players, not is_or) for players, is_or in chosen if len(players) > 1]
