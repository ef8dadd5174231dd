"""The one interface to a model, embedded or remote."""

import collections
import contextlib
import itertools
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence, Sized
from typing import Any, Literal, Protocol, TypedDict, Unpack, overload

from harsanyi.errors import HarsanyiError, InputError, SettingsError
from harsanyi.results.baselines import LearnedBaseline
from harsanyi.results.explanation import Explanation
from harsanyi.results.parts import Cost, ModelInfo, cost_of, model_info
from harsanyi.v1 import explanation_pb2
from harsanyi.v1.model_pb2 import ModelDescription
from harsanyi.v1.row_pb2 import Row
from harsanyi.v1.service_pb2 import EstimateCostResponse, LearnBaselineRequest, LearnBaselineResponse
from harsanyi.v1.settings_pb2 import Settings
from harsanyi.wire.cells import read_value, whole
from harsanyi.wire.names import quoted
from harsanyi.wire.rows import each_row, is_one_row, to_row
from harsanyi.wire.settings import set_scalar, to_settings

Outcome = explanation_pb2.Explanation | HarsanyiError
Progress = Callable[[int, int], None]

# Rows that are already in memory travel in groups of at most this many rows, and about this many values.
_GROUP_ROWS, _GROUP_VALUES = 256, 1 << 16


class Options(TypedDict, total=False):
    """The fields of the Settings message, for editors and type checkers. See docs/sdk.md."""

    baseline: Any
    background: Any
    target: int | str | None
    scale: Literal["log_odds", "raw", "probability", "margin"] | None
    players: Mapping[str, Iterable[str | int] | str | int] | None
    split: Literal["words", "sentences"] | None
    spans: Iterable[Sequence[int]] | None
    grid: Sequence[int] | int | None
    segments: Any
    fixed_spans: Iterable[Sequence[int]] | None
    fixed: Iterable[str | int] | str | int | None
    selection: Literal["faithful", "salient", "fit"] | None
    max_patterns: int | None
    fidelity: float | None
    method: Literal["auto", "exact", "enumerate", "trees", "sample"] | None
    max_evaluations: int | None
    dividends: bool | None
    metrics: bool | None
    seed: int | None
    indices: Mapping[str, int] | Iterable[str] | str | None


class Backend(Protocol):
    """Messages in, messages out: the engine itself, or a channel to it."""

    def describe(self) -> ModelDescription: ...

    def explain(
        self, row: Row, settings: Settings, progress: Progress = ...
    ) -> explanation_pb2.Explanation: ...

    def explain_many(self, groups: Iterable[Sequence[Row]], settings: Settings) -> Iterator[Outcome]: ...

    def cost(self, row: Row, settings: Settings) -> EstimateCostResponse: ...

    def learn_baseline(self, request: LearnBaselineRequest) -> Generator[LearnBaselineResponse]: ...


class Described:
    description: ModelDescription  # the model's inputs, columns, categories, targets and default settings

    @property
    def info(self) -> ModelInfo:
        return model_info(self.description.info)

    @property
    def columns(self) -> list[str]:
        """The columns' names, in order. Empty when the shape of an input is open."""
        return [column.name for column in self.description.columns]

    @property
    def targets(self) -> list[int | str]:
        return [whole(read_value(target)) for target in self.description.targets]

    def __repr__(self) -> str:
        return f"<harsanyi.{type(self).__name__} {self.info.name!r} version {self.info.version}>"


class Model(Described):
    """Made by `harsanyi.load` or `Client.model`. Threads may share one."""

    def __init__(self, backend: Backend) -> None:
        self._backend, self.description = backend, backend.describe()

    def explain(
        self, row: Any, *, progress: Progress | None = None, **options: Unpack[Options]
    ) -> Explanation:
        """Explain an array, a list, a dict, a pandas row or a text.

        `progress` is called with the evaluations done and due, and can cancel the work by raising.
        """
        watched = (progress,) if progress else ()
        return Explanation(self._backend.explain(to_row(row), to_settings(options), *watched))

    def cost(self, row: Any, **options: Unpack[Options]) -> Cost:
        """The route that `explain` would take and its evaluations, or the error that it would raise."""
        return cost_of(self._backend.cost(to_row(row), to_settings(options)))

    @overload
    def explain_many(
        self, rows: Any, *, errors: Literal["raise"], **options: Unpack[Options]
    ) -> Iterator[Explanation]: ...

    @overload
    def explain_many(
        self, rows: Any, *, errors: Literal["yield"] = ..., **options: Unpack[Options]
    ) -> Iterator[Explanation | HarsanyiError]: ...

    def explain_many(
        self, rows: Any, *, errors: str = "yield", **options: Unpack[Options]
    ) -> Iterator[Explanation | HarsanyiError]:
        """Explain a DataFrame, an array or any iterable of rows, streamed and in order.

        A bad row yields its error in place of an explanation, and the rest go on. With
        errors="raise", the first one is raised.
        """
        relay = Relay(errors)
        return (relay.result(o) for o in self._backend.explain_many(relay.groups(rows), to_settings(options)))

    def learn_baseline(
        self,
        rows: Any,
        *,
        radius: float | None = None,
        scales: Any = None,
        max_games: int | None = None,
        progress: Progress | None = None,
        **options: Unpack[Options],
    ) -> LearnedBaseline:
        """Search near the baseline for one that gives one row, or a set of them, fewer patterns.

        Args:
            radius: How far a column may move, in units of its scale. Default: 0.1.
            scales: A row or dict of scales. Default: the standard deviations of the reference data.
            max_games: The most baselines to try. Default: 100.
            progress: Called with the games done and due. It can cancel the search by raising.
        """
        request = LearnBaselineRequest(
            rows=map(to_row, [rows] if is_one_row(rows) else each_row(rows)),
            settings=to_settings(options),
            scales=None if scales is None else to_row(scales),
        )
        for name, value in (("radius", radius), ("max_games", max_games)):
            if value is not None:
                set_scalar(request, name, value)
        with contextlib.closing(self._backend.learn_baseline(request)) as responses:
            for response in responses:
                if progress and not response.HasField("result"):
                    progress(response.games, response.max_games)
        return LearnedBaseline(response)


class Relay:
    """Rows in as messages, and their results out. A row that has no message still takes its turn."""

    def __init__(self, errors: str) -> None:
        if errors not in ("yield", "raise"):
            raise SettingsError(f"errors must be 'yield' or 'raise', not {quoted(errors)}.")
        self._strict = errors == "raise"
        self._faults: collections.deque[InputError | None] = collections.deque()

    def message(self, row: Any) -> Row:
        try:
            message, fault = to_row(row), None
        except InputError as error:
            message, fault = Row(), error
        self._faults.append(fault)
        return message

    def groups(self, rows: Any) -> Iterator[list[Row]]:
        # An iterator may wait for its next row, so each of its rows is sent at once.
        return _grouped(map(self.message, each_row(rows)), _GROUP_ROWS if isinstance(rows, Sized) else 1)

    def result(self, outcome: Outcome) -> Explanation | HarsanyiError:
        outcome = self._faults.popleft() or outcome
        if not isinstance(outcome, HarsanyiError):
            return Explanation(outcome)
        if self._strict:
            raise outcome
        return outcome


def _grouped(rows: Iterator[Row], size: int) -> Iterator[list[Row]]:
    for first in rows:
        fit = 8 * _GROUP_VALUES // (first.ByteSize() + 1) if size > 1 else 0
        yield [first, *itertools.islice(rows, min(size - 1, fit))]
