"""One loaded model, answering requests. The embedded SDK and the gRPC service both call this."""

import functools
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import NamedTuple

from harsanyi.errors import HarsanyiError, InputError, LimitError, ModelError, ScoreError
from harsanyi.v1 import model_pb2 as pb
from harsanyi.v1.explanation_pb2 import Explanation
from harsanyi.v1.row_pb2 import Row
from harsanyi.v1.service_pb2 import EstimateCostResponse, LearnBaselineRequest, LearnBaselineResponse
from harsanyi.v1.settings_pb2 import Settings
from harsanyi.wire.cells import to_value
from harsanyi.wire.settings import overlay
from harsanyi_server.engine import baselines
from harsanyi_server.engine.answers import Answers
from harsanyi_server.engine.data.layouts import Layouts
from harsanyi_server.engine.data.schema import Record, Schema
from harsanyi_server.engine.data.texts import TextReader, text_of
from harsanyi_server.engine.limits import check_settings
from harsanyi_server.engine.locks import Locks
from harsanyi_server.engine.plans import Game, Plan, Progress
from harsanyi_server.engine.routes.choice import Router
from harsanyi_server.engine.routes.route import Route
from harsanyi_server.engine.scores import Scoring
from harsanyi_server.engine.setup.config import Config
from harsanyi_server.engine.workers import map_in_order
from harsanyi_server.model.loading import Model


def unwatched(done: int, due: int) -> None:
    """The progress of work that nobody follows or cancels."""


class Prepared(NamedTuple):
    plan: Plan
    router: Router
    answers: Answers


class Job(NamedTuple):
    """A row whose route is chosen, so that its cost is known, but has not run."""

    answers: Answers
    game: Game
    record: Record
    route: Route

    def run(self, progress: Progress = unwatched) -> Explanation:
        return self.answers.answer(self.game, self.record, self.route, self.route.run(progress))


class Explainer:
    def __init__(
        self,
        model: Model,
        config: Config,
        layouts: Layouts,
        defaults: Settings,
        name: str,
        version: int,
        reader: TextReader | None,
    ) -> None:
        self.model, self.config, self.layouts, self.defaults = model, config, layouts, defaults
        self.reader, self._locks = reader, Locks(config.locked)
        self.info = pb.ModelInfo(
            name=name, version=version, sha256=model.sha256, provider=model.provider, output=model.head.output
        )
        self._default_names = absence_names(defaults)
        self._prepared = functools.lru_cache(maxsize=16)(self._prepare)

    def describe(self) -> pb.ModelDescription:
        schema = self.layouts.default
        schema = None if self.reader or (schema and schema.anonymous) else schema
        return pb.ModelDescription(
            info=self.info,
            inputs=[
                pb.Input(name=e.name, dtype=e.dtype.name, shape=e.shape) for e in self.model.signature.inputs
            ],
            columns=[column.describe() for column in schema.columns] if schema else [],
            named=bool(schema and schema.named),
            ignored=self.config.ignored,
            targets=map(to_value, self.scoring(self.defaults.scale).labels),
            defaults=self.defaults,
            notes=self.model.notes,
            text=bool(self.reader),
            locked=self.config.locked,
        )

    def scoring(self, scale: int) -> Scoring:
        return Scoring(self.model, self.config.classes, scale, has_target=True)

    def prepare(self, row: Row, settings: Settings) -> Prepared:
        return self._prepare_row(row, settings, settings.SerializeToString(deterministic=True))

    def begin(self, row: Row, settings: Settings) -> Job:
        return _job(self.prepare(row, settings), row)

    def explain(self, row: Row, settings: Settings, progress: Progress = unwatched) -> Explanation:
        return self.begin(row, settings).run(progress)

    def cost(self, row: Row, settings: Settings) -> EstimateCostResponse:
        job = self.begin(row, settings)
        return EstimateCostResponse(
            method=job.route.method, evaluations=job.route.evaluations, players=len(job.game.players)
        )

    def explain_many(
        self, groups: Iterable[Sequence[Row]], settings: Settings, run: Callable[[Job], Explanation] = Job.run
    ) -> Iterator[Explanation | HarsanyiError]:
        """A row's own error takes its place. One that is not the row's fault is raised."""
        key = settings.SerializeToString(deterministic=True)

        def outcome(row: Row) -> Explanation | HarsanyiError:
            try:
                return run(_job(self._prepare_row(row, settings, key), row))
            except (InputError, LimitError, ModelError, ScoreError) as error:
                return error

        return map_in_order(outcome, groups)

    def learn_baseline(
        self, request: LearnBaselineRequest, progress: Progress = unwatched
    ) -> Generator[LearnBaselineResponse]:
        baselines.check_rows(request.rows)
        return baselines.learn(
            self.prepare(request.rows[0], request.settings).plan, self.config, request, progress
        )

    def _prepare_row(self, row: Row, settings: Settings, key: bytes) -> Prepared:
        if self.reader and (text := text_of(row)) is not None:
            return self._prepare(text, key)
        return self._prepared(self.layouts.for_row(row, self._default_names or absence_names(settings)), key)

    def _prepare(self, subject: Schema | str, key: bytes) -> Prepared:
        changes = Settings.FromString(key)
        plan = self._plan(subject, changes)
        self._locks.check(changes, plan, functools.partial(self._plan, subject))
        return Prepared(plan, Router(plan), Answers(plan, self.info))

    def _plan(self, subject: Schema | str, changes: Settings) -> Plan:
        settings = overlay(self.defaults, changes)
        check_settings(settings)
        if isinstance(subject, Schema):
            return Plan(self.model, self.config, subject, settings)
        assert self.reader
        passage = self.reader.read(subject, settings)
        schema = self.layouts.for_shapes(tuple(tensor.shape[1:] for tensor in passage.record.tensors))
        return Plan(self.model, self.config, schema, settings, passage)


def absence_names(settings: Settings) -> Sequence[str]:
    """The column names that a baseline or background brings along."""
    kind = settings.WhichOneof("absence")
    if kind == "background" and settings.background.rows:
        return settings.background.rows[0].names
    return settings.baseline.names if kind == "baseline" else ()


def _job(prepared: Prepared, row: Row) -> Job:
    record = prepared.plan.read(row)
    game = prepared.plan.game(record.tensors)
    return Job(prepared.answers, game, record, prepared.router.route(game))
