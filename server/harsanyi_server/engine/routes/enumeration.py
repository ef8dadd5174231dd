"""The route for any model: run all 2^n masked rows, then take the Möbius transform."""

import functools

import numpy as np

from harsanyi.v1.settings_pb2 import METHOD_ENUMERATE
from harsanyi_kernels.transforms import mobius
from harsanyi_server.engine.games.dividends import Dividends, noise_floors
from harsanyi_server.engine.games.families import PowerSet
from harsanyi_server.engine.plans import Game, Progress
from harsanyi_server.engine.routes.route import Route, table_obstacle
from harsanyi_server.model.masking import Mix
from harsanyi_server.model.runner import OutOfMemoryError
from harsanyi_server.model.signature import take_rows

_NS_PER_CALL, _NS_PER_TREE = 60_000, 10


def enumeration_route(game: Game) -> Route | str:
    """The route, or why there is none."""
    live, model = np.flatnonzero(game.live), game.plan.model
    if obstacle := table_obstacle(game, len(live)):
        return obstacle
    rows = len(game.plan.background[0])
    trees = len(model.forest.ensemble.roots) if model.forest else 0
    nanoseconds = rows * (_NS_PER_CALL + _NS_PER_TREE * (trees << len(live)))
    return Route(METHOD_ENUMERATE, rows << len(live), nanoseconds, functools.partial(_dividends, game, live))


def _dividends(game: Game, live: np.ndarray, progress: Progress) -> Dividends:
    model = game.plan.model
    bits = min(model.batch_bits(game.plan.schema.shapes), len(live))
    while True:
        try:
            values = _scores(game, live, bits, progress)
            break
        except OutOfMemoryError:
            if bits == 0:
                raise
            bits -= 1
    value = float(values[-1])
    scale = max(values.max(), -values.min(), _cancellation(game, live, values) if model.smooth else 0)
    floors = noise_floors(model.epsilon * scale, len(live))
    floors[1:2] = 0
    mobius(values)
    return Dividends(PowerSet(live, len(game.live)), values, value, floors)


def _scores(game: Game, live: np.ndarray, bits: int, progress: Progress) -> np.ndarray:
    """The batch loop, through which every masked row goes."""
    plan = game.plan
    bit_of = np.full(len(game.live) + 1, -1)
    bit_of[live] = np.arange(len(live))
    owners = tuple(bit_of[players] for players in plan.owners)
    rows, done = len(plan.background[0]), 0
    values = np.zeros(1 << len(live))
    with np.errstate(all="ignore"):
        for row in range(rows):
            mix = Mix(game.row, take_rows(plan.background, slice(row, row + 1)), owners, len(live))
            for first, margins in plan.model.sweep(mix, bits):
                scores = game.score(margins)
                game.check_finite(scores, live, first)
                values[first : first + len(scores)] += scores
                done += len(scores)
                progress(done, rows << len(live))
    if rows > 1:
        values /= rows
    return values


def _cancellation(game: Game, live: np.ndarray, values: np.ndarray) -> float:
    """Σ|xᵢ · ∂v/∂xᵢ|: large inputs that cancel leave more rounding error than the score's size shows.

    Each slope is the difference quotient between the row and the row without that player.
    """
    count = len(game.live) + 1
    sizes, distances = np.zeros(count), np.zeros(count)
    for present, absent, owners in zip(game.row, game.plan.background, game.plan.owners, strict=True):
        if present.dtype.kind == "f":
            row = present.astype(np.float64).reshape(1, -1)
            sizes += np.bincount(owners % count, np.abs(row[0]), count)
            with np.errstate(invalid="ignore"):
                distances += np.bincount(
                    owners % count, np.abs(absent.reshape(len(absent), -1) - row).sum(0), count
                )
    changes = np.abs(values[-1] - values[~(1 << np.arange(len(live)))])
    usable = np.isfinite(distances[live]) & (distances[live] > 0)
    players = live[usable]
    return float(changes[usable] @ (sizes[players] / distances[players])) * len(game.plan.background[0])
