"""Taking the cheapest route that the settings allow."""

from harsanyi.errors import LimitError, SettingsError
from harsanyi.v1 import settings_pb2 as pb
from harsanyi_server.engine.plans import Game, Plan
from harsanyi_server.engine.routes.enumeration import enumeration_route
from harsanyi_server.engine.routes.route import Route
from harsanyi_server.engine.routes.sampling import MIN_PLAYERS, sampling_route
from harsanyi_server.engine.routes.trees import TreeRoutes

# Below this, counting the cost of another route would not pay.
_CHEAP_NANOSECONDS = 60_000


class Router:
    def __init__(self, plan: Plan) -> None:
        method, forest = plan.settings.method, plan.model.forest
        if method == pb.METHOD_TREES and forest is None:
            raise SettingsError("The model is not a sum of trees over its columns. Use method='auto'.")
        self._settings = plan.settings
        self._offers = [TreeRoutes(plan, forest).route] if forest and method != pb.METHOD_ENUMERATE else []
        if method != pb.METHOD_TREES:
            self._offers.append(enumeration_route)

    def route(self, game: Game) -> Route:
        method = self._settings.method
        if method == pb.METHOD_SAMPLE and len(game.players) >= MIN_PLAYERS:
            return self._sampled(game, "")
        routes, obstacles = [], []
        for offer in self._offers:
            route = offer(game)
            if isinstance(route, str):
                obstacles.append(route)
            elif route.nanoseconds < _CHEAP_NANOSECONDS:
                return route
            else:
                routes.append(route)
        if routes:
            return min(routes, key=lambda route: route.nanoseconds)
        if method != pb.METHOD_AUTO or len(game.players) < MIN_PLAYERS:
            raise LimitError(obstacles[0])
        return self._sampled(game, obstacles[0])

    def _sampled(self, game: Game, exact_obstacle: str) -> Route:
        needs_all = self._settings.dividends or self._settings.indices.ListFields()
        route = "A sample gives neither all dividends nor indices." if needs_all else sampling_route(game)
        if isinstance(route, str):
            raise LimitError(f"{exact_obstacle} {route}".strip())
        return route
