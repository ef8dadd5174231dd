"""The blocking client."""

import collections
import contextlib
import os
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self, Unpack

import grpc

from harsanyi import errors
from harsanyi._model import Model, Outcome
from harsanyi.model_files import files_of
from harsanyi.remote.connection import (
    ADDRESS,
    LONG,
    QUICK,
    Attempts,
    Connection,
    ConnectionOptions,
    work_seconds,
)
from harsanyi.remote.streams import Group
from harsanyi.results.parts import ModelFailure, ModelInfo, model_info
from harsanyi.v1 import service_pb2 as pb
from harsanyi.v1.explanation_pb2 import Explanation
from harsanyi.v1.model_pb2 import ModelDescription
from harsanyi.v1.row_pb2 import Row
from harsanyi.v1.settings_pb2 import Settings

_CHUNK_BYTES = 1 << 19
_SERVING = b"\x08\x01"  # a HealthCheckResponse; the package of its stubs needs the newest protobuf


class Client:
    """A connection to `harsanyi serve`, or to several replicas, which take turns. Threads may share one."""

    def __init__(self, address: str | Sequence[str] = ADDRESS, **options: Unpack[ConnectionOptions]) -> None:
        self._connection = Connection(grpc, address, **options)

    def models(self) -> list[ModelInfo]:
        return list(map(model_info, self._listing().models))

    def ready(self) -> bool:
        """Whether every replica says that it is serving, by grpc.health.v1."""
        checks = [
            channel.unary_unary("/grpc.health.v1.Health/Check") for channel in self._connection.channels
        ]
        try:
            return all(check(b"", timeout=self._connection.timeout or QUICK) == _SERVING for check in checks)
        except grpc.RpcError:
            return False

    def failures(self) -> list[ModelFailure]:
        """The model files that the server cannot load."""
        return [ModelFailure(entry.name, entry.version, entry.message) for entry in self._listing().failures]

    def model(self, name: str, version: int | None = None) -> Model:
        """Without a version, each call goes to the highest one."""
        return Model(_Remote(self._connection, name, version or 0))

    def reload(self) -> list[ModelFailure]:
        """Have every replica load what has changed in its folder. Gives what failed. Needs the admin token."""
        responses = self._on_each("ReloadModels", pb.ReloadModelsRequest())
        return sorted(
            {ModelFailure(f.name, f.version, f.message) for response in responses for f in response.failures}
        )

    def unload(self, name: str, version: int | None = None) -> None:
        """Have every replica stop serving a model until its next reload. Needs the admin token."""
        self._on_each("UnloadModel", pb.UnloadModelRequest(model=name, version=version))

    def upload(self, name: str, path: str | os.PathLike[str], version: int | None = None) -> ModelInfo:
        """Store an ONNX file and its side files as a new version, on the first replica. Needs the admin token."""
        try:
            files = files_of(Path(path))
            listed = [pb.UploadedFile(name=key, size=file.stat().st_size) for key, file in files.items()]
        except OSError as error:
            raise errors.ModelError(f"Cannot read {error.filename}: {error.strerror}.") from None
        unread: list[OSError] = []

        def requests() -> Iterator[pb.UploadModelRequest]:
            yield pb.UploadModelRequest(model=name, version=version, files=listed)
            try:
                for file in files.values():
                    with file.open("rb") as stream:
                        while chunk := stream.read(_CHUNK_BYTES):
                            yield pb.UploadModelRequest(content=chunk)
            except OSError as error:  # gRPC draws from this in its own thread, where the error would be lost
                unread.append(error)

        try:
            return model_info(_call(Attempts(self._connection, LONG, only=0), "UploadModel", requests()).info)
        finally:
            if unread:
                raise errors.ModelError(f"Cannot read {unread[0].filename}: {unread[0].strerror}.")

    def close(self) -> None:
        self._connection.retries = -1  # the calls that this cancels must not start again
        for channel in self._connection.channels:
            channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _listing(self) -> Any:
        return _call(Attempts(self._connection, QUICK), "ListModels", pb.ListModelsRequest())

    def _on_each(self, rpc: str, request: Any) -> list[Any]:
        replicas = range(len(self._connection.stubs))
        return [_call(Attempts(self._connection, LONG, only=replica), rpc, request) for replica in replicas]


def _call(attempts: Attempts, rpc: str, request: Any) -> Any:
    while True:
        try:
            return attempts.start(rpc, request)
        except grpc.RpcError as failure:
            time.sleep(attempts.pause_after(failure))


def _watch(attempts: Attempts, rpc: str, request: Any) -> Generator[Any]:
    """The responses of a call that reports progress. Another try starts it over."""
    while True:
        call = attempts.start(rpc, request)
        try:
            yield from call
            return
        except grpc.RpcError as failure:
            time.sleep(attempts.pause_after(failure))
        finally:
            call.cancel()


class _Remote:
    def __init__(self, connection: Connection, name: str, version: int) -> None:
        self._connection, self._name, self._version = connection, name, version

    def describe(self) -> ModelDescription:
        request = pb.DescribeModelRequest(model=self._name, version=self._version)
        return _call(Attempts(self._connection, QUICK), "DescribeModel", request).description  # type: ignore[no-any-return]

    def explain(
        self, row: Row, settings: Settings, progress: Callable[[int, int], None] | None = None
    ) -> Explanation:
        request = self._request(row, settings)
        attempts = Attempts(self._connection, work_seconds(settings), row)
        if progress is None:
            return _call(attempts, "Explain", request).explanation  # type: ignore[no-any-return]
        with contextlib.closing(
            _watch(attempts, "ExplainWithProgress", pb.ExplainWithProgressRequest(request=request))
        ) as responses:
            for response in responses:
                progress(response.done, response.due)
        return response.explanation  # type: ignore[no-any-return]

    def cost(self, row: Row, settings: Settings) -> pb.EstimateCostResponse:
        request = pb.EstimateCostRequest(request=self._request(row, settings))
        return _call(Attempts(self._connection, QUICK, row), "EstimateCost", request)  # type: ignore[no-any-return]

    def learn_baseline(self, request: pb.LearnBaselineRequest) -> Generator[pb.LearnBaselineResponse]:
        request.model, request.version = self._name, self._version
        return _watch(Attempts(self._connection, LONG), "LearnBaseline", request)

    def explain_many(self, groups: Iterable[Sequence[Row]], settings: Settings) -> Iterator[Outcome]:
        """While one group is read, each replica works on another. A lone row's sender may wait for its answer."""
        window: collections.deque[Group] = collections.deque()
        try:
            for rows in groups:
                window.append(Group(self._connection, self._name, self._version, rows, settings))
                if len(window) > len(self._connection.stubs) or len(rows) == 1:
                    yield from _read(window[0])
                    window.popleft()
            while window:
                yield from _read(window[0])
                window.popleft()
        finally:
            for group in window:
                group.call.cancel()

    def _request(self, row: Row, settings: Settings) -> pb.ExplainRequest:
        return pb.ExplainRequest(model=self._name, version=self._version, row=row, settings=settings)


def _read(group: Group) -> Iterator[Outcome]:
    while not group.finished:
        try:
            for response in group.call:
                yield from group.outcomes(response)
            return
        except grpc.RpcError as failure:
            if not group.finished:
                time.sleep(group.attempts.pause_after(failure))
                group.restart()
