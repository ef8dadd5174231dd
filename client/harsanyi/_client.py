"""Calling a server."""

import contextlib
from collections.abc import Generator, Iterable, Iterator, Sequence
from typing import Any, Self

import grpc

from harsanyi import errors
from harsanyi._model import Model, Outcome
from harsanyi.results.parts import ModelInfo, model_info
from harsanyi.v1 import service_pb2 as pb
from harsanyi.v1.explanation_pb2 import Explanation
from harsanyi.v1.model_pb2 import ModelDescription
from harsanyi.v1.row_pb2 import Row
from harsanyi.v1.service_pb2_grpc import HarsanyiServiceStub
from harsanyi.v1.settings_pb2 import Settings
from harsanyi.wire import failures


class Client:
    """A connection to `harsanyi serve`. `timeout` is in seconds, for each call that is not a stream."""

    def __init__(self, address: str = "127.0.0.1:50051", *, timeout: float = 300.0) -> None:
        self.address, self.timeout = address, timeout
        # All dividends of 22 players take 34 MB.
        self._channel = grpc.insecure_channel(address, [("grpc.max_receive_message_length", -1)])
        self._stub = HarsanyiServiceStub(self._channel)

    def models(self) -> list[ModelInfo]:
        with self._translated():
            response = self._stub.ListModels(pb.ListModelsRequest(), timeout=self.timeout)
        return [model_info(info) for info in response.models]

    def model(self, name: str, version: int | None = None) -> Model:
        """Without a version, each call goes to the highest one."""
        model = Model(_Remote(self, name, version or 0))
        _ = model.description  # a wrong name or address fails here, as a wrong path fails in `load`
        return model

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextlib.contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            raise self._error(error) from None

    def _error(self, error: grpc.RpcError) -> errors.HarsanyiError:
        code, details = error.code(), error.details() or ""
        trailers: Any = error.trailing_metadata()
        reason = dict(trailers or ()).get(failures.REASON_KEY)
        if reason in pb.ErrorReason.keys():  # noqa: SIM118 (not a dict)
            return failures.from_message(pb.Error(reason=reason, message=details))
        if code == grpc.StatusCode.UNAVAILABLE:
            return errors.UnavailableError(
                f"Cannot reach {self.address}. Is `harsanyi serve` running there? {details}"
            )
        if code == grpc.StatusCode.DEADLINE_EXCEEDED:
            return errors.DeadlineError(f"No answer within {self.timeout:g} s. Raise the Client's timeout.")
        kinds = {
            grpc.StatusCode.RESOURCE_EXHAUSTED: errors.LimitError,
            grpc.StatusCode.CANCELLED: errors.DeadlineError,
        }
        return kinds.get(code, errors.HarsanyiError)(f"{code.name}: {details}")


class _Remote:
    def __init__(self, client: Client, name: str, version: int) -> None:
        self._client, self._name, self._version = client, name, version

    def describe(self) -> ModelDescription:
        request = pb.DescribeModelRequest(model=self._name, version=self._version)
        with self._client._translated():
            response: pb.DescribeModelResponse = self._client._stub.DescribeModel(
                request, timeout=self._client.timeout
            )
        return response.description

    def explain(self, row: Row, settings: Settings) -> Explanation:
        request = pb.ExplainRequest(model=self._name, version=self._version, row=row, settings=settings)
        with self._client._translated():
            response: pb.ExplainResponse = self._client._stub.Explain(request, timeout=self._client.timeout)
        return response.explanation

    def cost(self, row: Row, settings: Settings) -> pb.EstimateCostResponse:
        request = pb.ExplainRequest(model=self._name, version=self._version, row=row, settings=settings)
        with self._client._translated():
            response: pb.EstimateCostResponse = self._client._stub.EstimateCost(
                pb.EstimateCostRequest(request=request), timeout=self._client.timeout
            )
        return response

    def learn_baseline(self, request: pb.LearnBaselineRequest) -> Generator[pb.LearnBaselineResponse]:
        request.model, request.version = self._name, self._version
        call = self._client._stub.LearnBaseline(request)
        try:
            with self._client._translated():
                yield from call
        finally:
            call.cancel()

    def explain_many(self, groups: Iterable[Sequence[Row]], settings: Settings) -> Iterator[Outcome]:
        raised: list[Exception] = []

        def requests() -> Iterator[pb.ExplainManyRequest]:
            # gRPC draws from this in its own thread, where the caller's exception would be lost.
            try:
                yield pb.ExplainManyRequest(model=self._name, version=self._version, settings=settings)
                for rows in groups:
                    yield pb.ExplainManyRequest(rows=rows)
            except Exception as error:
                raised.append(error)

        call = self._client._stub.ExplainMany(requests())
        try:
            with self._client._translated():
                for response in call:
                    for result in response.results:
                        yield (
                            failures.from_message(result.error)
                            if result.HasField("error")
                            else result.explanation
                        )
        finally:
            call.cancel()
        if raised:
            raise raised[0]
