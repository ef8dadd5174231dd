"""The route for any model: run all 2^n masked rows, then take the Möbius transform."""

import functools

from harsanyi.v1.settings_pb2 import METHOD_ENUMERATE
from harsanyi_kernels.tables import magnitude
from harsanyi_kernels.transforms import mobius
from harsanyi_server.engine.games.dividends import Dividends, noise_floors
from harsanyi_server.engine.games.families import PowerSet
from harsanyi_server.engine.plans import Game, Progress
from harsanyi_server.engine.routes.evaluation import Evaluator
from harsanyi_server.engine.routes.route import Route, table_obstacle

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
    values = Evaluator(game, progress, 1 << len(live)).all_scores()
    value = float(values[-1])
    # Across a threshold, a difference quotient says nothing about rounding.
    scale = magnitude(values, live if model.smooth else live[:0], game.extents)
    floors = noise_floors(model.epsilon * scale, len(live))
    floors[1:2] = 0
    mobius(values)
    return Dividends(PowerSet(live, len(game.live)), values, value, floors)
