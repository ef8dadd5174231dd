"""The RPCs. `calls` surrounds each of them."""

import itertools
import time
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor, wait

from harsanyi.errors import HarsanyiError, LimitError
from harsanyi.v1 import service_pb2 as pb
from harsanyi.v1.explanation_pb2 import Explanation
from harsanyi.wire import failures
from harsanyi_server.engine import baselines
from harsanyi_server.engine.costs import Cost, cost_of
from harsanyi_server.engine.explainer import Job
from harsanyi_server.engine.limits import MAX_GAMES
from harsanyi_server.engine.plans import Progress
from harsanyi_server.engine.workers import cores
from harsanyi_server.service import telemetry, uploads
from harsanyi_server.service.admission import Admission
from harsanyi_server.service.calls import Call
from harsanyi_server.service.catalogue import Catalogue, Entry

MAX_ROWS_IN_MESSAGE = 65_536
# Quick results share a response, which costs more than they do, and stay within a client's 4 MB.
_FLUSH_SECONDS, _FLUSH_BYTES = 0.005, 1 << 19
_PROGRESS_SECONDS = 0.2


class Servicer:
    def __init__(self, catalogue: Catalogue, admission: Admission, max_upload_mb: int) -> None:
        self._catalogue, self._admission, self._max_upload_mb = catalogue, admission, max_upload_mb

    def Explain(self, request: pb.ExplainRequest, call: Call) -> pb.ExplainResponse:
        return pb.ExplainResponse(explanation=self._explain(request, call, call.progress))

    def ExplainWithProgress(
        self, request: pb.ExplainWithProgressRequest, call: Call
    ) -> Generator[pb.ExplainWithProgressResponse]:
        reached = (0, 0)

        def progress(done: int, due: int) -> None:
            nonlocal reached
            reached = (done, due)
            call.progress(done, due)

        with ThreadPoolExecutor(1) as worker:
            answer = worker.submit(self._explain, request.request, call, progress)
            while not wait([answer], _PROGRESS_SECONDS).done:
                yield pb.ExplainWithProgressResponse(done=reached[0], due=reached[1])
        yield pb.ExplainWithProgressResponse(done=reached[0], due=reached[1], explanation=answer.result())

    def ExplainMany(
        self, requests: Iterator[pb.ExplainManyRequest], call: Call
    ) -> Generator[pb.ExplainManyResponse]:
        with self._admission.stream():
            requests = _noting_idleness(requests, call)
            if (first := next(requests, None)) is None:
                return
            entry, indices = self._entry(first.model, first.version, call), itertools.count()
            for request in itertools.chain([first], requests):
                if len(request.rows) > MAX_ROWS_IN_MESSAGE:
                    raise LimitError(
                        f"A message holds at most {MAX_ROWS_IN_MESSAGE:,} rows. Send more messages."
                    )
                outcomes = entry.explainer.explain_many(
                    [request.rows],
                    first.settings,
                    lambda job: self._run(job, entry, call, call.progress, patient=True),
                )
                yield from _bundled(
                    pb.Result(index=next(indices), error=failures.to_message(outcome, row))
                    if isinstance(outcome, HarsanyiError)
                    else pb.Result(index=next(indices), explanation=outcome)
                    for row, outcome in zip(request.rows, outcomes, strict=True)
                )

    def EstimateCost(self, request: pb.EstimateCostRequest, call: Call) -> pb.EstimateCostResponse:
        asked, call.row = request.request, request.request.row
        return self._entry(asked.model, asked.version, call).explainer.cost(asked.row, asked.settings)

    def LearnBaseline(
        self, request: pb.LearnBaselineRequest, call: Call
    ) -> Generator[pb.LearnBaselineResponse]:
        entry = self._entry(request.model, request.version, call)
        search = entry.explainer.learn_baseline(request, call.progress)
        one = cost_of(entry.explainer.begin(request.rows[0], request.settings), entry.per_value)
        rows = len(request.rows)
        games = rows * min(request.max_games or baselines.GAMES, MAX_GAMES)
        cost = Cost(
            one.rows * games,
            2 * one.bytes * min(rows, cores()),
            one.seconds * games,
            one.least_seconds * rows,
        )
        with self._admission.turn(cost, call.seconds_left, call.check):
            yield from search

    def ListModels(self, request: pb.ListModelsRequest, call: Call) -> pb.ListModelsResponse:
        models = [explainer.info for explainer in self._catalogue.all()]
        return pb.ListModelsResponse(models=models, failures=self._catalogue.failures())

    def DescribeModel(self, request: pb.DescribeModelRequest, call: Call) -> pb.DescribeModelResponse:
        return pb.DescribeModelResponse(
            description=self._entry(request.model, request.version, call).explainer.describe()
        )

    def ReloadModels(self, request: pb.ReloadModelsRequest, call: Call) -> pb.ReloadModelsResponse:
        self._catalogue.reload()
        listing = self.ListModels(pb.ListModelsRequest(), call)
        return pb.ReloadModelsResponse(models=listing.models, failures=listing.failures)

    def UnloadModel(self, request: pb.UnloadModelRequest, call: Call) -> pb.UnloadModelResponse:
        self._entry(request.model, request.version, call)
        self._catalogue.unload(request.model, request.version)
        return pb.UnloadModelResponse()

    def UploadModel(self, requests: Iterator[pb.UploadModelRequest], call: Call) -> pb.UploadModelResponse:
        with self._admission.stream():
            info = uploads.receive(self._catalogue, requests, self._max_upload_mb).info
        call.fields.update(model=info.name, version=info.version)
        return pb.UploadModelResponse(info=info)

    def _entry(self, name: str, version: int, call: Call) -> Entry:
        entry = self._catalogue.get(name, version)
        call.fields.update(model=name, version=entry.explainer.info.version)
        return entry

    def _explain(self, request: pb.ExplainRequest, call: Call, progress: Progress) -> Explanation:
        started, call.row = time.perf_counter(), request.row
        entry = self._entry(request.model, request.version, call)
        job = entry.explainer.begin(request.row, request.settings)
        telemetry.READ.observe(time.perf_counter() - started)
        return self._run(job, entry, call, progress)

    def _run(
        self, job: Job, entry: Entry, call: Call, progress: Progress, patient: bool = False
    ) -> Explanation:
        arrived = time.perf_counter()
        with self._admission.turn(cost_of(job, entry.per_value), call.seconds_left, call.check, patient):
            admitted = time.perf_counter()
            result = job.route.run(progress)
            evaluated = time.perf_counter()
            answer = job.answers.answer(job.game, job.record, job.route, result)
        telemetry.QUEUE.observe(admitted - arrived)
        telemetry.DIVIDENDS.observe(evaluated - admitted)
        telemetry.GRAPH.observe(time.perf_counter() - evaluated)
        telemetry.evaluations_of(entry.explainer.info.name).inc(answer.evaluations)
        call.fields["evaluations"] = call.fields.get("evaluations", 0) + answer.evaluations
        return answer


def _noting_idleness(
    requests: Iterator[pb.ExplainManyRequest], call: Call
) -> Iterator[pb.ExplainManyRequest]:
    call.idle = True
    for request in requests:
        call.idle = False
        yield request
        call.idle = True


def _bundled(results: Iterator[pb.Result]) -> Iterator[pb.ExplainManyResponse]:
    """What is done is sent even if a later row ends the call."""
    bundle: list[pb.Result] = []
    size, started = 0, time.monotonic()
    try:
        for result in results:
            bundle.append(result)
            size += result.ByteSize()
            if size > _FLUSH_BYTES or time.monotonic() - started > _FLUSH_SECONDS:
                yield pb.ExplainManyResponse(results=bundle)
                bundle, size, started = [], 0, time.monotonic()
    except HarsanyiError:
        if bundle:
            yield pb.ExplainManyResponse(results=bundle)
        raise
    if bundle:
        yield pb.ExplainManyResponse(results=bundle)
