"""What a route offers before it runs."""

from collections.abc import Callable
from typing import NamedTuple

from harsanyi.v1.settings_pb2 import Method
from harsanyi_server.engine.games.dividends import Dividends
from harsanyi_server.engine.games.estimates import Estimate
from harsanyi_server.engine.limits import MAX_TABLE_PLAYERS
from harsanyi_server.engine.plans import Game, Progress


class Route(NamedTuple):
    method: Method
    evaluations: int
    nanoseconds: float  # rough, and only compared with other routes'
    run: Callable[[Progress], Dividends | Estimate]


def table_obstacle(game: Game, players: int) -> str:
    """Why a game's 2^n scores cannot be listed, or nothing."""
    rows, limit = len(game.plan.background[0]), game.plan.settings.max_evaluations
    if rows << players <= limit and players <= MAX_TABLE_PLAYERS:
        return ""
    cost = f"2^{players}" + (f" × {rows}" if rows > 1 else "")
    past, remedy = (
        (f"max_evaluations = {limit:,}", "Raise max_evaluations, group")
        if players <= MAX_TABLE_PLAYERS
        else (f"the limit of {MAX_TABLE_PLAYERS} players", "Group")
    )
    return (
        f"{players} players differ from their baseline, which takes {cost} evaluations, past {past}. "
        f"{remedy} {game.plan.players.advice}."
    )
