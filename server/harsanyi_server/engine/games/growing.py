"""A least-squares graph for a game that is known on a sample. Its candidates grow from round to round."""

import functools
import itertools

import numpy as np

from harsanyi_kernels import ranking, samples
from harsanyi_kernels.fitting import fit
from harsanyi_server.engine.games.dividends import HALVINGS
from harsanyi_server.engine.games.patterns import Patterns, fitted, member_matrix
from harsanyi_server.engine.games.samples import Sample

_MAX_ROUNDS, _MIN_PROGRESS = 24, 0.002
# Each round offers this many grown candidates, from the chosen patterns and the strongest players.
_GROWN, _STRONG_PLAYERS, _LONGEST_RUN = 384, 20, 8
# The prior's strength, a player's least influence as a share of the mean, and the largest penalty.
_DOUBT, _LEAST_INFLUENCE, _MAX_PENALTY = 12, 0.3, 0.1

Candidate = tuple[tuple[int, ...], bool]  # its players, and whether it is an OR


def fit_sample(
    sample: Sample, total: float, slots: int, fidelity: float, start: Patterns | None = None
) -> Patterns:
    """Rounds of fitting, in which the chosen patterns may gain or lose a player. The result is not rated."""
    count, variance = len(sample.values), sample.variance
    slopes = 2 * samples.sums_where(sample.present, sample.values - sample.mean) / count
    strong = np.argsort(-np.abs(slopes), kind="stable")[:_STRONG_PLAYERS]
    seeds = [((player,), is_or) for player in strong.tolist() for is_or in (False, True)]
    standing = [((player,), False) for player in range(len(slopes))] + _among(strong, slopes)
    influences = (np.abs(slopes) + _LEAST_INFLUENCE * np.abs(slopes).mean()).clip(min=1e-50)
    chosen, weights = ([], np.zeros(0)) if start is None else (_candidates(start), start.weights)
    goal = (variance + sample.mean**2, total, (1 - fidelity) * variance)
    errors, last_error = sample.values if start is None else sample.errors(start), np.inf
    for turn in range(_MAX_ROUNDS):
        parents = [*chosen, *seeds, *((players, True) for players, _ in chosen if len(players) == 1)]
        if turn == 1 and start is None:
            # Every pair gets one look, once the main effects are gone. An exclusive or has none.
            parents += standing[: len(slopes)]
        grown = _grown(sample, list(dict.fromkeys(parents)), errors)
        pool = list(dict.fromkeys([*chosen, *standing, *_shrunk(chosen), *grown]))
        members, ors = _as_arrays(pool)
        holds = samples.applying(sample.present, members, ors)
        correlations = samples.sums_where(holds, sample.values) / count
        penalties = _penalties(members, influences, weights, min(errors.var(), variance) / count)
        search = functools.partial(fit, members, ors, holds, correlations, penalties, goal, slots)
        kept, weights, error = search(np.arange(len(chosen)))
        if error >= (1 - _MIN_PROGRESS) * last_error:
            # A small graph can be stuck with what it chose before the good candidates had grown.
            kept, weights, error = min((kept, weights, error), search(kept[:0]), key=lambda found: found[2])
        chosen = [pool[index] for index in kept]
        patterns = fitted(members[kept], ors[kept], weights)
        if error >= (1 - _MIN_PROGRESS) * last_error:
            break
        errors, last_error = sample.errors(patterns), error
    return patterns


def _penalties(members: np.ndarray, influences: np.ndarray, weights: np.ndarray, noise: float) -> np.ndarray:
    """A ridge penalty for each candidate. The first ones were chosen last time, with these weights.

    Among thousands of candidates some fit the noise, so a weight is expected to be as large as its two weakest
    players' influences allow. A strong pattern outgrows that doubt, and an exact fit leaves none.
    """
    sizes = (members >= 0).sum(axis=1)
    expected = np.sort(np.where(members >= 0, influences[members], np.inf))[:, :2].prod(axis=1)
    expected[: len(weights)] += weights**2
    # A long pattern seldom applies, so that a fixed penalty would outweigh any evidence for it.
    most = np.minimum(_MAX_PENALTY, 2 * HALVINGS[sizes])
    return np.asarray(np.where(sizes > 1, np.minimum(_DOUBT * noise / expected, most), 0))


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
    # Rounded errors rank the candidates as well, and their sums are counts of bits.
    levels = np.rint((errors - errors.min()) / (np.ptp(errors) or 1) * 255).astype(np.uint8)
    bits = samples.pack(np.unpackbits(levels[:, None], axis=1).view(bool))
    gains = samples.splits(holds, sample.present, bits).ravel()
    # All are ranked as of one size, with no floor and no factor.
    best = ranking.top_k(gains, np.zeros(len(gains), np.uint16), np.zeros(1), np.ones(1), _GROWN)
    pairs = (divmod(index, len(sample.present)) for index in best[np.lexsort((best, -gains[best]))].tolist())
    return [(tuple(sorted((*parents[row][0], player))), parents[row][1]) for row, player in pairs]


def _shrunk(chosen: list[Candidate]) -> list[Candidate]:
    """Each pattern without one of its players, and as the other kind."""
    smaller = [
        (players[:place] + players[place + 1 :], is_or)
        for players, is_or in chosen
        for place in range(len(players) if len(players) > 2 else 0)
    ]
    return smaller + [(players, not is_or) for players, is_or in chosen if len(players) > 1]
