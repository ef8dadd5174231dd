"""The route for any model: run all 2^n masked rows, then take the Möbius transform."""

import functools
import itertools

import numpy as np

from harsanyi.v1.settings_pb2 import METHOD_ENUMERATE
from harsanyi_kernels.tables import magnitude
from harsanyi_kernels.transforms import mobius
from harsanyi_server.engine.games.dividends import Dividends, noise_floors
from harsanyi_server.engine.games.families import PowerSet
from harsanyi_server.engine.plans import Game, Progress
from harsanyi_server.engine.routes.route import Route, table_obstacle
from harsanyi_server.engine.workers import CORES, for_each
from harsanyi_server.model.masking import Mix
from harsanyi_server.model.runner import OutOfMemoryError
from harsanyi_server.model.signature import take_rows

_NS_PER_CALL, _NS_PER_TREE = 60_000, 10


def enumeration_route(game: Game) -> Route | str:
    """The route, or why there is none."""
    live, model = game.players, game.plan.model
    if obstacle := table_obstacle(game, len(live)):
        return obstacle
    rows = len(game.plan.background[0])
    trees = len(model.forest.ensemble.roots) if model.forest else 0
    nanoseconds = rows * (_NS_PER_CALL + _NS_PER_TREE * (trees << len(live)))
    return Route(METHOD_ENUMERATE, rows << len(live), nanoseconds, functools.partial(_dividends, game))


def _dividends(game: Game, progress: Progress) -> Dividends:
    live, model = game.players, game.plan.model
    batching = model.batching(game.plan.schema.shapes)
    bits = batching.bits(len(live), CORES)
    while True:
        try:
            values = _scores(game, bits, batching.parallel, progress)
            break
        except OutOfMemoryError:
            if bits == 0:
                raise
            bits -= 1
    value = float(values[-1])
    # Across a threshold, a difference quotient says nothing about rounding.
    scale = magnitude(values, live if model.smooth else live[:0], game.extents)
    floors = noise_floors(model.epsilon * scale, len(live))
    floors[1:2] = 0
    mobius(values)
    return Dividends(PowerSet(live, len(game.live)), values, value, floors)


def _scores(game: Game, bits: int, parallel: bool, progress: Progress) -> np.ndarray:
    """The batch loop, through which every masked row goes."""
    live, plan = game.players, game.plan
    bit_of = np.full(len(game.live) + 1, -1)
    bit_of[live] = np.arange(len(live))
    owners = tuple(bit_of[players] for players in plan.owners)
    rows = len(plan.background[0])
    mixes = [Mix(game.row, take_rows(plan.background, slice(row, row + 1)), owners) for row in range(rows)]
    values, runs = np.zeros(1 << len(live)), itertools.count(1)

    def run_batch(batch: int) -> None:
        first = batch << bits
        total = values[first : first + (1 << bits)]
        with np.errstate(all="ignore"):
            for mix in mixes:
                total += game.score(plan.model.run_masked(mix, first, bits))
                progress(next(runs) << bits, rows << len(live))
        game.check_finite(total, first)

    for_each(len(values) >> bits, run_batch, parallel)
    if rows > 1:
        values /= rows
    return values
