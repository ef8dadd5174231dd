"""The route for tree ensembles: dividends from the paths on which a row and its baseline part ways."""

import functools
from dataclasses import replace

import numpy as np

from harsanyi.errors import LimitError
from harsanyi.v1.settings_pb2 import METHOD_TREES
from harsanyi_kernels import trees
from harsanyi_kernels.transforms import mobius, zeta
from harsanyi_server.engine.games.dividends import SIZES, Dividends, noise_floors
from harsanyi_server.engine.games.families import PowerSet, Trie
from harsanyi_server.engine.limits import MAX_TREE_TERMS
from harsanyi_server.engine.plans import Game, Plan, Progress
from harsanyi_server.engine.routes.route import Route, table_obstacle
from harsanyi_server.engine.scores import Score
from harsanyi_server.model.forest import Forest, Margin, Paths

_EPSILON = float(np.finfo(np.float64).eps)
_NS_PER_TABLE_TERM, _NS_PER_TRIE_TERM, _NS_PER_WALK, _NS_PER_TREE, _NS_PER_ENTRY = 2, 30, 20_000, 100, 15
_MAX_TABLE_ENTRIES = 1 << 25
_FEW_PLAYERS, _MAX_TABLE_PLAYERS = 10, 22


class TreeRoutes:
    """What the walks of one plan share."""

    def __init__(self, plan: Plan, forest: Forest) -> None:
        self._forest, self._width = forest, plan.model.width
        self._background = forest.features(plan.background)
        self._sides = forest.sides(self._background)
        # A constant feature takes the extra last entry, and so keeps the row's value.
        self._owners = np.append(plan.players.owners, -1)[forest.columns]
        self._margin = functools.lru_cache(maxsize=256)(self._build_margin)
        self._floors = functools.lru_cache(maxsize=256)(_constant_floors)

    def route(self, game: Game) -> Route | str:
        """The route, or why there is none."""
        return self._additive_route(game) if game.score.additive else self._table_route(game)

    def _build_margin(self, terms: tuple[tuple[int, float], ...], offset: float) -> Margin:
        coefficients = np.zeros(self._width)
        for column, coefficient in terms:
            coefficients[column] = coefficient
        return self._forest.margin(coefficients, offset)

    def _additive_route(self, game: Game) -> Route | str:
        """The walk comes first: it counts the terms before any is written."""
        margin = self._margin(game.score.terms, game.score.offset)
        paths = self._forest.walk(margin, self._forest.features(game.row)[0], self._sides, self._owners)
        if paths is None:
            return _too_many_terms("too many")
        live = game.players
        dense = len(live) <= _MAX_TABLE_PLAYERS and 1 << len(live) <= 4 * paths.terms
        nanoseconds = paths.terms * (_NS_PER_TABLE_TERM if dense else _NS_PER_TRIE_TERM)
        if nanoseconds > MAX_TREE_TERMS * _NS_PER_TRIE_TERM:
            return _too_many_terms(f"{paths.terms:.3g}")

        def run(_progress: Progress) -> Dividends:
            family: PowerSet | Trie
            if dense:
                family, values = PowerSet(live, len(game.live)), _as_table(paths, game)
            else:
                keys, values = trees.expand_to_trie(paths.forks, paths.weights, self._forest.depth)
                family, values[0] = Trie(keys, len(game.live)), paths.base
            return Dividends(family, values, paths.value, self._floors(margin.magnitude))

        return Route(METHOD_TREES, 0, nanoseconds, run)

    def _table_route(self, game: Game) -> Route | str:
        """Under a nonlinear link: list each margin's 2^n values, apply the link, and transform."""
        score = game.score
        if score.terms:
            margins = [self._margin(score.terms, score.offset)]
            score = replace(score, terms=((0, 1.0),), offset=0.0)
        else:
            margins = [self._margin(((column, 1.0),), 0.0) for column in range(self._width)]
        if len(game.players) > _FEW_PLAYERS:
            game = self._narrowed(game, margins)
        live = game.players
        remedy = " With scale='margin', trees are explained exactly at any width."
        if obstacle := table_obstacle(game, len(live)):
            return obstacle + remedy
        if len(margins) << len(live) > _MAX_TABLE_ENTRIES:
            return (
                f"{len(margins)} tables of 2^{len(live)} margins are past the limit of 2^25 entries.{remedy}"
            )
        per_row = sum(
            _NS_PER_WALK + _NS_PER_TREE * len(m.roots) + (_NS_PER_ENTRY << len(live)) for m in margins
        )
        run = functools.partial(self._from_tables, game, margins, score)
        return Route(METHOD_TREES, 0, per_row * len(self._background), run)

    def _narrowed(self, game: Game, margins: list[Margin]) -> Game:
        """The same game without the players on which no path forks. Each would double the tables."""
        features, live = self._forest.features(game.row)[0], np.zeros_like(game.live)
        for margin in margins:
            paths = self._forest.walk(margin, features, self._sides, self._owners)
            if paths is None:
                return game
            live[paths.forks[:, 1]] = True
        return game._replace(live=live, players=live.nonzero()[0])

    def _from_tables(self, game: Game, margins: list[Margin], score: Score, progress: Progress) -> Dividends:
        live = game.players
        features, rows = self._forest.features(game.row)[0], len(self._background)
        values, tables = np.zeros(1 << len(live)), np.empty((len(margins), 1 << len(live)))
        for row in range(rows):
            # The link comes before the mean, so each background row needs its own tables.
            sides = self._sides if rows == 1 else trees.sides_of_row(self._sides, row)
            for table, margin in zip(tables, margins, strict=True):
                paths = self._forest.walk(margin, features, sides, self._owners)
                if paths is None:
                    raise LimitError(_too_many_terms("too many"))
                table[:] = _as_table(paths, game)
                zeta(table)
            with np.errstate(all="ignore"):
                scores = score(tables.T)
            game.check_finite(scores)
            values += scores / rows
            progress((row + 1) << len(live), rows << len(live))
        value, scale = float(values[-1]), float(np.abs(values).max())
        error = _EPSILON * max(scale, 1) * max(1, *(margin.magnitude for margin in margins))
        mobius(values)
        return Dividends(PowerSet(live, len(game.live)), values, value, noise_floors(error, len(live)))


def _as_table(paths: Paths, game: Game) -> np.ndarray:
    table = trees.expand_to_table(paths.forks, paths.weights, game.live, len(game.players))
    table[0] = paths.base
    return table


def _constant_floors(magnitude: float) -> np.ndarray:
    """A tree dividend is a short sum of leaves, so its error does not grow with its order."""
    return np.append(np.inf, np.full(SIZES - 1, 16 * _EPSILON * magnitude))


def _too_many_terms(count: str) -> str:
    return (
        f"The trees give {count} terms for this row, past the limit of 2^25. Use fewer background rows, "
        "group columns with players=, or hold some with fixed=."
    )
