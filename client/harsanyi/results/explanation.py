"""The result of `explain`."""

import functools
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from harsanyi.errors import InputError, SettingsError
from harsanyi.results import conversions, documents, text
from harsanyi.results.dividends import Dividends
from harsanyi.results.graph import Graph, read_graph
from harsanyi.results.parts import Metrics, ModelInfo, Pattern, Reason, model_info
from harsanyi.v1 import explanation_pb2 as pb
from harsanyi.v1 import settings_pb2
from harsanyi.wire.cells import Cell, read_value, whole
from harsanyi.wire.names import choices, listed, quoted
from harsanyi.wire.rows import cells_of
from harsanyi.wire.settings import to_options, word

if TYPE_CHECKING:
    import networkx

_NO_PUSH = 1e-9


class Explanation:
    """A read-only view of the protobuf message, so that embedded and remote answers cannot differ.

    base_value + the patterns' weights + residual = value. `print` gives the text form.
    """

    message: pb.Explanation

    def __init__(self, message: pb.Explanation) -> None:
        self.__dict__["message"] = message

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("An Explanation is read-only.")

    @property
    def value(self) -> float:
        """v(N), the score of the row."""
        return self.message.value

    @property
    def base_value(self) -> float:
        """v(∅), the score of the baseline."""
        return self.message.base_value

    @property
    def residual(self) -> float:
        return self.message.residual

    @functools.cached_property
    def players(self) -> list[str]:
        return list(self.message.players)

    @property
    def shapley(self) -> np.ndarray:
        return np.array(self.message.shapley)

    @property
    def shapley_errors(self) -> np.ndarray | None:
        """The standard errors of estimated Shapley values; None for exact ones."""
        return None if self.exact else np.array(self.message.shapley_errors)

    @property
    def spans(self) -> list[tuple[int, int]] | None:
        """For a text, each player's place in it: input[start:end]."""
        return [(s.start, s.end) for s in self.message.spans] if self.message.input.HasField("text") else None

    @functools.cached_property
    def patterns(self) -> tuple[Pattern, ...]:
        """By falling absolute weight."""
        return tuple(
            Pattern(
                tuple(entry.players),
                tuple(self.players[player] for player in entry.players),
                word(pb.PatternKind.DESCRIPTOR, entry.kind),  # type: ignore[arg-type]
                entry.weight,
                _optional(entry, "dividend"),
            )
            for entry in self.message.patterns
        )

    @functools.cached_property
    def graph(self) -> Graph:
        return read_graph(self)

    @property
    def dummies(self) -> tuple[int, ...]:
        """The players that equal their baseline."""
        return tuple(self.message.dummies)

    @functools.cached_property
    def dividends(self) -> Dividends | None:
        """None unless asked for with dividends=True."""
        asked = self.message.HasField("dividends")
        return Dividends(self.message.dividends, len(self.players)) if asked else None

    @functools.cached_property
    def indices(self) -> dict[str, Dividends]:
        """The interaction indices that were asked for, each a mapping like `dividends`."""
        return {
            name: Dividends(entry, len(self.players)) for name, entry in sorted(self.message.indices.items())
        }

    @property
    def fidelity(self) -> float:
        """R² of the graph against the model over all coalitions."""
        return self.message.fidelity

    @property
    def fidelities(self) -> list[float]:
        """Entry k is the fidelity of the first k patterns alone."""
        return list(self.message.fidelities)

    @property
    def fidelity_error(self) -> float | None:
        """The standard error of an estimated fidelity; None for an exact one."""
        return _optional(self.message, "fidelity_error")

    @property
    def metrics(self) -> Metrics | None:
        """None unless asked for with metrics=True."""
        asked = self.message.HasField("metrics")
        return (
            Metrics(*(_optional(self.message.metrics, name) for name in Metrics._fields)) if asked else None
        )

    @property
    def exact(self) -> bool:
        return self.message.exact

    @property
    def method(self) -> str:
        return word(settings_pb2.Method.DESCRIPTOR, self.message.method)

    @property
    def evaluations(self) -> int:
        return self.message.evaluations

    @property
    def target(self) -> int | str:
        return whole(read_value(self.message.target))  # type: ignore[no-any-return]

    @property
    def scale(self) -> str:
        return word(settings_pb2.Scale.DESCRIPTOR, self.message.scale)

    @property
    def columns(self) -> list[str]:
        return list(self.message.columns)

    @functools.cached_property
    def input(self) -> Any:
        """The row as a list in column order, or the text."""
        row = self.message.input
        return row.text if row.HasField("text") else cells_of(row)

    @functools.cached_property
    def baseline(self) -> Any:
        """A list in column order; a token for a text; None under a background."""
        settings = self.message.settings
        if settings.HasField("baseline_token"):
            return settings.baseline_token
        if settings.HasField("baseline_value"):
            return [settings.baseline_value] * len(self.input)
        return cells_of(settings.baseline) if settings.HasField("baseline") else None

    @property
    def model(self) -> ModelInfo:
        return model_info(self.message.model)

    @property
    def settings(self) -> dict[str, Any]:
        """The options in force: `model.explain(e.input, **e.settings)` repeats this explanation."""
        return to_options(self.message.settings)

    @property
    def versions(self) -> dict[str, str]:
        return dict(sorted(self.message.versions.items()))

    @property
    def has_cells(self) -> bool:
        """The players are columns with values to show, not words or patches."""
        return bool(self.message.columns) and self.message.settings.WhichOneof("grouping") in (
            None,
            "players",
        )

    def columns_of(self, player: int) -> list[int]:
        return self._columns_by_player[player]

    def values_of(self, player: int) -> tuple[Any, Any]:
        """A player's value and baseline: a cell each, or tuples of them for a group of columns.

        A word has itself and its token. A patch has neither, since it holds thousands of values.
        """
        if self.message.input.HasField("text"):
            return self.players[player], self.baseline
        if not self.has_cells:
            return None, None
        columns = self.columns_of(player)

        def pick(row: list[Cell] | None) -> Any:
            return row and (row[columns[0]] if len(columns) == 1 else tuple(row[c] for c in columns))

        return pick(self.input), pick(self.baseline)

    def predict(self, players: Iterable[int | str]) -> float:
        """The graph's score when only these players, by index or name, are present."""
        present = self._coalition(players)
        return self.base_value + sum(pattern.weight for pattern in self.patterns if pattern.applies(present))

    def reasons(self, k: int = 4, direction: Literal["up", "down"] = "up") -> list[Reason]:
        """Up to k players whose Shapley values push the score furthest in a direction, strongest first."""
        if direction not in ("up", "down") or not isinstance(k, int | np.integer) or k < 0:
            raise SettingsError(
                f"reasons takes a count and 'up' or 'down', not {quoted(k)} and {quoted(direction)}."
            )
        pushes = self.shapley if direction == "up" else -self.shapley
        codes = {entry.player: (entry.code, entry.text) for entry in self.message.reason_codes}
        # What rounding leaves on a player without effect is no reason.
        count = min(k, int((pushes > _NO_PUSH * abs(pushes).max(initial=0)).sum()))
        reasons = []
        for player in np.argsort(-pushes, kind="stable")[:count].tolist():
            name, (code, wording) = self.players[player], codes.get(player, ("", ""))
            reasons.append(Reason(player, name, code or name, wording or name, self.message.shapley[player]))
        return reasons

    def marginal_benefit(self, players: Iterable[int | str], given: Iterable[int | str] = ()) -> float:
        """What these players do together when those in `given` are present: Σ_{L⊆given} I(players ∪ L)."""
        if self.dividends is None:
            raise SettingsError("A marginal benefit needs all dividends. Explain with dividends=True.")
        own, around = self._coalition(players), self._coalition(given)
        if own & around:
            raise InputError(f"{listed(self.players[p] for p in own & around)} cannot be on both sides.")
        # Only a coalition of all of `own` and no stranger reaches the full count.
        marks = np.array([1 if p in own else 0 if p in around else -1 for p in range(len(self.players))])
        return float(self.dividends.to_numpy()[self.dividends.sums(marks) == len(own)].sum())

    def to_networkx(self) -> "networkx.DiGraph[int]":
        return self.graph.to_networkx()

    def to_frame(self) -> Any:
        """The patterns as a pandas DataFrame."""
        return conversions.to_frame(self)

    def to_shap(self) -> Any:
        """The Shapley values as a `shap.Explanation`."""
        return conversions.to_shap([self])[0]

    def to_shapiq(self, index: str | None = None) -> Any:
        """A `shapiq.InteractionValues`: of an index that was asked for, else the dividends, else the Shapley values."""
        return conversions.to_shapiq(self, index)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write .svg, .png, .dot, .html, .json or .txt, by the file's suffix."""
        from harsanyi.drawing import formats

        formats.save(self, Path(path))

    def _repr_html_(self) -> str | None:
        from harsanyi.drawing import formats

        return formats.for_notebook(self)

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, under the names of these fields."""
        return documents.to_document(self)

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> Self:
        return cls(documents.from_document(document))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read an explanation that was saved as JSON."""
        return cls.from_dict(documents.read_document(path))

    def __str__(self) -> str:
        return text.render(self)

    def __repr__(self) -> str:
        return (
            f"<harsanyi.Explanation value={self.value:.6g} base_value={self.base_value:.6g} "
            f"patterns={len(self.message.patterns)} fidelity={self.fidelity:.3f}>"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Explanation, (self.message,)

    @functools.cached_property
    def _columns_by_player(self) -> list[list[int]]:
        # The extra last list takes the fixed columns.
        columns: list[list[int]] = [[] for _ in range(len(self.players) + 1)]
        for column, player in enumerate(self.message.column_players):
            columns[player].append(column)
        return columns[:-1]

    def _coalition(self, players: Iterable[int | str]) -> set[int]:
        return set(map(self._player, [players] if isinstance(players, str) else players))

    def _player(self, player: int | str) -> int:
        if isinstance(player, str) and player in self.players:
            if self.players.count(player) > 1:
                raise InputError(f"Several players are called {quoted(player)}. Give an index.")
            return self.players.index(player)
        if (
            isinstance(player, int | np.integer)
            and not isinstance(player, bool)
            and 0 <= player < len(self.players)
        ):
            return int(player)
        raise InputError(f"There is no player {quoted(player)}. {choices(player, self.players)}")


def _optional(message: Any, field: str) -> float | None:
    return getattr(message, field) if message.HasField(field) else None
