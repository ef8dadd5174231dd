"""The RPCs."""

import itertools
import logging
import time
from collections.abc import Iterator
from typing import NoReturn

import grpc

from harsanyi.errors import HarsanyiError
from harsanyi.v1 import service_pb2 as pb
from harsanyi.v1.service_pb2_grpc import HarsanyiServiceServicer
from harsanyi.wire import failures
from harsanyi_server.engine.plans import Progress
from harsanyi_server.service.catalogue import Catalogue

log = logging.getLogger("harsanyi")

# Quick results share a response, which costs more than they do, and stay within a client's 4 MB.
_FLUSH_SECONDS, _FLUSH_BYTES = 0.005, 1 << 19


class _AbandonedError(Exception):
    """The caller has gone. gRPC would let the handler run on."""


class Servicer(HarsanyiServiceServicer):
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    def Explain(self, request: pb.ExplainRequest, context: grpc.ServicerContext) -> pb.ExplainResponse:
        try:
            explainer = self._catalogue.get(request.model, request.version)
            return pb.ExplainResponse(
                explanation=explainer.explain(request.row, request.settings, _watch(context))
            )
        except Exception as error:
            _abort(context, error)

    def ExplainMany(
        self, request_iterator: Iterator[pb.ExplainManyRequest], context: grpc.ServicerContext
    ) -> Iterator[pb.ExplainManyResponse]:
        first = next(request_iterator, None)
        if first is None:
            return
        indices = itertools.count()
        try:
            explainer = self._catalogue.get(first.model, first.version)
            for request in itertools.chain([first], request_iterator):
                response, size, started = pb.ExplainManyResponse(), 0, time.monotonic()
                for outcome in explainer.explain_many([request.rows], first.settings, _watch(context)):
                    if isinstance(outcome, HarsanyiError):
                        response.results.add(index=next(indices), error=failures.to_message(outcome))
                    else:
                        size += response.results.add(index=next(indices), explanation=outcome).ByteSize()
                    if size > _FLUSH_BYTES or time.monotonic() - started > _FLUSH_SECONDS:
                        yield response
                        response, size, started = pb.ExplainManyResponse(), 0, time.monotonic()
                if response.results:
                    yield response
        except Exception as error:
            _abort(context, error)

    def EstimateCost(
        self, request: pb.EstimateCostRequest, context: grpc.ServicerContext
    ) -> pb.EstimateCostResponse:
        try:
            call = request.request
            return self._catalogue.get(call.model, call.version).cost(call.row, call.settings)
        except Exception as error:
            _abort(context, error)

    def LearnBaseline(
        self, request: pb.LearnBaselineRequest, context: grpc.ServicerContext
    ) -> Iterator[pb.LearnBaselineResponse]:
        try:
            yield from self._catalogue.get(request.model, request.version).learn_baseline(
                request, _watch(context)
            )
        except Exception as error:
            _abort(context, error)

    def ListModels(
        self, request: pb.ListModelsRequest, context: grpc.ServicerContext
    ) -> pb.ListModelsResponse:
        return pb.ListModelsResponse(models=[explainer.info for explainer in self._catalogue.all()])

    def DescribeModel(
        self, request: pb.DescribeModelRequest, context: grpc.ServicerContext
    ) -> pb.DescribeModelResponse:
        try:
            return pb.DescribeModelResponse(
                description=self._catalogue.get(request.model, request.version).describe()
            )
        except Exception as error:
            _abort(context, error)


def _watch(context: grpc.ServicerContext) -> Progress:
    def progress(done: int, due: int) -> None:
        if done < due and not context.is_active():
            raise _AbandonedError

    return progress


def _abort(context: grpc.ServicerContext, error: Exception) -> NoReturn:
    if isinstance(error, _AbandonedError | grpc.RpcError):
        context.abort(grpc.StatusCode.CANCELLED, "The call was cancelled.")
    if not isinstance(error, HarsanyiError):
        log.error("unexpected failure", exc_info=error)
        error = HarsanyiError("The server failed unexpectedly. Its log has the cause.")
    message = failures.to_message(error)
    context.set_trailing_metadata(((failures.REASON_KEY, pb.ErrorReason.Name(message.reason)),))
    context.abort(grpc.StatusCode[failures.status_name(message)], message.message)
