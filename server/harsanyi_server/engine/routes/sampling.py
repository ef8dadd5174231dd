"""The route past 2^n: fit a graph to a budget of coalitions, and test it on others."""

import functools
import math

import numpy as np

from harsanyi.v1.settings_pb2 import METHOD_SAMPLE
from harsanyi_kernels.samples import pack
from harsanyi_kernels.transforms import mobius
from harsanyi_server.engine.games.estimates import Estimate
from harsanyi_server.engine.games.growing import fit_sample
from harsanyi_server.engine.games.samples import Sample
from harsanyi_server.engine.games.shapley import estimate_shapley
from harsanyi_server.engine.limits import MAX_FITTED_PATTERNS, MAX_SAMPLED_PLAYERS
from harsanyi_server.engine.plans import Game, Progress
from harsanyi_server.engine.routes.draws import by_size, keys_of, uniformly
from harsanyi_server.engine.routes.evaluation import Evaluator
from harsanyi_server.engine.routes.route import Route

# The smallest sample would hold every coalition of fewer players.
MIN_PLAYERS = 9
_MIN_COALITIONS, _PER_PLAYER, FIRST_STAGE, _MAX_COALITIONS = 256, 8, 1 << 12, 1 << 17
# A stage's shares. What is left goes to small and large coalitions, which Shapley values need.
_HELD_OUT, _UNIFORM, _DIVIDENDS = 3 / 16, 7 / 16, 1 / 32
# Sampling stops once twice the rows add less fidelity than this, and Shapley errors are below this share
# of the largest value.
_FIDELITY_GAIN, _SHAPLEY_ERROR = 0.003, 0.01


def sampling_route(game: Game) -> Route | str:
    """The route, or why there is none."""
    players, rows = len(game.players), len(game.plan.background[0])
    if players > MAX_SAMPLED_PLAYERS:
        return f"A sample takes at most {MAX_SAMPLED_PLAYERS:,} players, not {players:,}."
    budget = min(game.plan.settings.max_evaluations // rows, _MAX_COALITIONS, 1 << players)
    if budget < (least := max(_MIN_COALITIONS, _PER_PLAYER * players)):
        return f"A sample of {players} players needs max_evaluations of at least {least * rows:,}."
    return Route(METHOD_SAMPLE, budget * rows, math.inf, functools.partial(_estimate, game, budget))


class _Ledger:
    """u(S) for lines of bools over the live players. No coalition runs twice."""

    def __init__(self, game: Game, progress: Progress, budget: int) -> None:
        self.evaluator, self.known = Evaluator(game, progress, budget), dict[bytes, float]()
        self.base = 0.0
        self.base, self.value = self(np.repeat([[False], [True]], len(game.players), axis=1)).tolist()

    def __call__(self, coalitions: np.ndarray) -> np.ndarray:
        keys = keys_of(coalitions)
        if fresh := {key: line for line, key in enumerate(keys) if key not in self.known}:
            self.known.update(
                zip(fresh, self.evaluator.scores(coalitions[list(fresh.values())]).tolist(), strict=True)
            )
        return np.array([self.known[key] - self.base for key in keys])

    def sample(self, coalitions: np.ndarray) -> Sample:
        whole_words = coalitions[: len(coalitions) // 64 * 64]
        return Sample(pack(whole_words), self(whole_words))

    def dividends(self, members: np.ndarray, wanted: np.ndarray, players: int, limit: float) -> np.ndarray:
        """The exact dividends of the wanted patterns, short ones first, while at most `limit` coalitions are known."""
        dividends, sizes = np.full(len(members), np.nan), (members >= 0).sum(axis=1)
        for pattern in np.argsort(sizes, kind="stable").tolist():
            if wanted[pattern] and 1 << (size := int(sizes[pattern])) <= min(limit, _MAX_COALITIONS):
                subsets = np.zeros((1 << size, players), bool)
                subsets[:, members[pattern, :size]] = np.arange(1 << size)[:, None] >> np.arange(size) & 1
                if len(self.known) + sum(key not in self.known for key in keys_of(subsets)) <= limit:
                    mobius(table := self(subsets))
                    dividends[pattern] = table[-1]
        return dividends


def _estimate(game: Game, budget: int, progress: Progress) -> Estimate:
    """Each stage doubles the last. Its draws begin with the last one's, so those rows are not run again."""
    settings, n, ledger = game.plan.settings, len(game.players), _Ledger(game, progress, budget)
    total, slots = ledger.value - ledger.base, min(settings.max_patterns, MAX_FITTED_PATTERNS)
    reserved = uniformly(settings.seed, 0, max(int(_HELD_OUT * budget), 64), n)
    barred = set(keys_of(reserved)) | set(keys_of(~reserved))
    stage, patterns = min(max(FIRST_STAGE, 2 * _PER_PLAYER * n), budget), None
    while True:
        held_out = ledger.sample(reserved[: max(int(_HELD_OUT * stage), 64)])
        uniform = uniformly(settings.seed, 1, stage, n)
        uniform = uniform[[key not in barred for key in keys_of(uniform)]][
            : max(int(_UNIFORM * stage) // 64, 1) * 32
        ]
        earlier = patterns
        patterns = fit_sample(
            ledger.sample(np.concatenate([uniform, ~uniform])), total, slots, settings.fidelity, earlier
        )
        patterns = held_out.measured(patterns)
        gain = patterns.fidelity - held_out.measured(earlier).fidelity if earlier else math.inf
        if stage == budget or gain < _FIDELITY_GAIN or patterns.fidelity >= min(settings.fidelity, 1 - 1e-9):
            room = int((1 - _DIVIDENDS) * stage) - 2 - len(held_out.values)
            halves = by_size(settings.seed, uniform, room // 2)
            shapley, errors = estimate_shapley(halves, ledger(halves), ledger(~halves), total, patterns)
            if stage == budget or errors.max() <= _SHAPLEY_ERROR * np.abs(shapley).max():
                break
        stage = min(2 * stage, budget)
    dividends = ledger.dividends(patterns.members, ~patterns.ors, n, min(2 * stage, budget))
    # From the live players to all.
    live, places = np.append(game.players, -1), np.append(np.cumsum(game.live) - 1, -1)
    figures = np.zeros((2, len(game.live)))
    present = np.zeros((len(game.live), held_out.present.shape[1]), np.uint64)
    figures[:, game.players], present[game.players] = (shapley, errors), held_out.present
    return Estimate(
        patterns._replace(members=live[patterns.members].astype(np.int32), dividends=dividends),
        *(ledger.value, ledger.base, figures[0], figures[1], held_out._replace(present=present)),
        evaluations=ledger.evaluator.evaluations,
        dividends_of=lambda members, wanted: ledger.dividends(places[members], wanted, n, math.inf),
    )
