"""Everything about a request that does not depend on the row, worked out once."""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from harsanyi.errors import InputError, ScoreError, SettingsError
from harsanyi.v1 import settings_pb2 as pb
from harsanyi.v1.explanation_pb2 import ReasonCode
from harsanyi.v1.model_pb2 import Category
from harsanyi.v1.row_pb2 import Row
from harsanyi.wire.names import choices, listed, quoted
from harsanyi.wire.rows import from_cells
from harsanyi_kernels.masks import compare_rows
from harsanyi_server.engine.data.patches import FIXED
from harsanyi_server.engine.data.players import Players, find_players
from harsanyi_server.engine.data.schema import Record, Schema
from harsanyi_server.engine.data.texts import Passage
from harsanyi_server.engine.limits import COSTLY_EVALUATIONS, EVALUATIONS
from harsanyi_server.engine.scores import Score, Scoring
from harsanyi_server.engine.setup.config import Config
from harsanyi_server.model.loading import MAX_SCORE, Model
from harsanyi_server.model.signature import Tensors, join_rows

# Told the model rows done and due after every batch. It cancels the work by raising.
Progress = Callable[[int, int], None]


class Plan:
    def __init__(
        self,
        model: Model,
        config: Config,
        schema: Schema,
        settings: pb.Settings,
        passage: Passage | None = None,
    ) -> None:
        """Takes `settings` over, and resolves them in place. A text has a plan of its own."""
        self.model, self.schema, self.settings, self.passage = model, schema, settings, passage
        self.players: Players = passage.players if passage else find_players(schema, settings)
        self.reason_codes = [
            ReasonCode(player=player, code=str(reason.code), text=reason.text)
            for player, name in enumerate(self.players.names)
            if (reason := config.reasons.get(name))
        ]
        self.scoring = Scoring(model, config.classes, settings.scale, settings.HasField("target"))
        self.target = self.scoring.target(settings)
        records = [passage.masked] if passage else read_absence(schema, config, settings, self.players)
        self.background: Tensors = join_rows([record.tensors for record in records])
        self.categories: list[Category] = list({id(c): c for r in records for c in r.categories}.values())
        settings.scale = self.scoring.scale  # type: ignore[assignment]
        if not settings.HasField("max_evaluations"):
            costly = passage or settings.WhichOneof("grouping") in ("grid", "segments")
            settings.max_evaluations = COSTLY_EVALUATIONS if costly else EVALUATIONS
        if passage:
            settings.baseline_token = passage.masked.message.text
        elif settings.HasField("background"):
            settings.background.CopyFrom(
                pb.Settings(background={"rows": [r.message for r in records]}).background
            )
        elif not settings.HasField("baseline_value"):
            settings.baseline.CopyFrom(records[0].message)

    def read(self, row: Row) -> Record:
        return self.passage.record if self.passage else self.schema.read(row)

    @functools.cached_property
    def owners(self) -> tuple[np.ndarray, ...]:
        """The player of each element of each input."""
        return tuple(self.players.owners[columns] for columns in self.schema.ranges)

    def game(self, row: Tensors) -> "Game":
        target = int(self.model.run(row)[0].argmax()) if self.target is None else self.target
        # The extra last entry takes the fixed columns.
        live = np.zeros(len(self.players.names) + 1, bool)
        extents = np.zeros((len(self.players.names) + 1, 2))
        for present, absent, owners in zip(row, self.background, self.owners, strict=True):
            present, absent = present.reshape(1, -1), absent.reshape(len(absent), -1)
            if present.dtype.kind != "f":
                live[owners[(present != absent).any(axis=0)]] = True
            elif present.itemsize == 2:  # numba has no float16
                compare_rows(present.astype(np.float32), absent.astype(np.float32), owners, live, extents)
            else:
                compare_rows(present, absent, owners, live, extents)
        live = live[:-1]
        return Game(self, row, target, self.scoring.score(target), live, live.nonzero()[0], extents)


class Game(NamedTuple):
    """v(S): the mean score over the background rows, with the players in S taken from the row."""

    plan: Plan
    row: Tensors
    target: int
    score: Score
    live: np.ndarray  # False for a dummy: a player that equals its baseline
    players: np.ndarray  # the live ones
    extents: np.ndarray  # see `compare_rows`

    def check_finite(self, values: np.ndarray, first: int | np.ndarray = 0) -> None:
        """values[i] is the score of the coalition that holds players[b] for each bit b of first + i.

        In place of a number, `first` may list the coalitions as lines of bools.
        """
        finite = np.abs(values) < MAX_SCORE
        if finite.all():
            return
        index = int(finite.argmin())
        present = (
            [(first + index) >> bit & 1 for bit in range(len(self.players))]
            if isinstance(first, int)
            else first[index]
        )
        names = [self.plan.players.names[p] for p, held in zip(self.players, present, strict=True) if held]
        coalition = f"only {listed(names)} present" if names else "every player at its baseline"
        remedy = (
            "Check the row and the baseline for missing or extreme values."
            if self.score.prepare is None
            else "A probability of 0 or 1 has no log-odds: use scale='probability'."
        )
        discreet = (
            self.plan.passage and f"The score is {values[index]} with {len(names)} of the words present."
        )
        raise ScoreError(f"The score is {values[index]} with {coalition}. {remedy}").hiding(discreet)


def read_absence(schema: Schema, config: Config, settings: pb.Settings, players: Players) -> Sequence[Record]:
    """The baseline or the background rows."""
    kind = settings.WhichOneof("absence")
    if kind == "background":
        rows = list(settings.background.rows)
    elif kind == "baseline":
        rows = [settings.baseline]
    elif kind == "baseline_value":
        rows = [Row(numbers=[settings.baseline_value] * schema.width)]
    elif kind == "baseline_token":
        word = settings.baseline_token
        raise SettingsError(f"Unknown baseline {quoted(word)}. {choices(word, ['median', 'mean'])}")
    else:
        rows = [from_cells(_derived_baseline(config, settings.baseline_statistic, players))]
    fixed = frozenset(np.flatnonzero(players.owners == FIXED).tolist())
    try:
        return [schema.read(row, fixed) for row in rows]
    except InputError as error:
        place = "In the background" if kind == "background" else "In the baseline"
        raise SettingsError(f"{place}: {error}").hiding(
            error.discreet and f"{place}: {error.discreet}"
        ) from None


def _derived_baseline(config: Config, statistic: int, players: Players) -> list[object]:
    columns = config.columns
    lacking = [
        c.name
        for c, owner in zip(columns, players.owners, strict=False)
        if c.baseline is None and owner != FIXED
    ]
    if lacking or not columns:
        scope = f" for {listed(lacking)}" if len(lacking) < len(columns) else ""
        raise SettingsError(
            f"There is no baseline{scope}. Give baseline=ROW or background=ROWS, load the model with "
            "reference=ROWS (--reference on the command line), or run `harsanyi init`."
        )
    if statistic != pb.STATISTIC_MEAN:
        return [column.baseline for column in columns]
    if all(column.mean is None and not column.categorical and not column.categories for column in columns):
        raise SettingsError("The columns' means are not known. Give reference data, or run `harsanyi init`.")
    return [column.baseline if column.mean is None else column.mean for column in columns]
