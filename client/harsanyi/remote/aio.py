"""The asyncio client."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Sequence
from typing import Any, Literal, Self, Unpack

import grpc

from harsanyi._model import Described, Options, Relay
from harsanyi.errors import HarsanyiError
from harsanyi.remote.connection import ADDRESS, QUICK, Attempts, Connection, ConnectionOptions, work_seconds
from harsanyi.remote.streams import Group
from harsanyi.results.explanation import Explanation
from harsanyi.results.parts import Cost, ModelInfo, cost_of, model_info
from harsanyi.v1 import service_pb2 as pb
from harsanyi.v1.model_pb2 import ModelDescription
from harsanyi.v1.row_pb2 import Row
from harsanyi.wire.rows import to_row
from harsanyi.wire.settings import to_settings


class AsyncClient:
    """Like `Client`, for the calls that a service makes. Create it inside the event loop that will use it."""

    def __init__(self, address: str | Sequence[str] = ADDRESS, **options: Unpack[ConnectionOptions]) -> None:
        self._connection = Connection(grpc.aio, address, **options)

    async def models(self) -> list[ModelInfo]:
        response = await _call(Attempts(self._connection, QUICK), "ListModels", pb.ListModelsRequest())
        return list(map(model_info, response.models))

    async def model(self, name: str, version: int | None = None) -> "AsyncModel":
        request = pb.DescribeModelRequest(model=name, version=version)
        response = await _call(Attempts(self._connection, QUICK), "DescribeModel", request)
        return AsyncModel(self._connection, name, version or 0, response.description)

    async def close(self) -> None:
        for channel in self._connection.channels:
            await channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class AsyncModel(Described):
    """Cancelling a task cancels its work on the server."""

    def __init__(
        self, connection: Connection, name: str, version: int, description: ModelDescription
    ) -> None:
        self._connection, self._name, self._version, self.description = connection, name, version, description

    async def explain(self, row: Any, **options: Unpack[Options]) -> Explanation:
        request = self._request(row, options)
        attempts = Attempts(self._connection, work_seconds(request.settings), request.row)
        return Explanation((await _call(attempts, "Explain", request)).explanation)

    async def cost(self, row: Any, **options: Unpack[Options]) -> Cost:
        request = pb.EstimateCostRequest(request=self._request(row, options))
        return cost_of(
            await _call(Attempts(self._connection, QUICK, request.request.row), "EstimateCost", request)
        )

    async def explain_many(
        self, rows: Any, *, errors: Literal["yield", "raise"] = "yield", **options: Unpack[Options]
    ) -> AsyncIterator[Explanation | HarsanyiError]:
        """`rows` may also be an asynchronous iterable."""
        relay, settings = Relay(errors), to_settings(options)
        async for group_rows in _groups(relay, rows):
            group = Group(self._connection, self._name, self._version, group_rows, settings)
            while not group.finished:
                try:
                    async for response in group.call:
                        for outcome in group.outcomes(response):
                            yield relay.result(outcome)
                    break
                except grpc.RpcError as failure:
                    if not group.finished:
                        await asyncio.sleep(group.attempts.pause_after(failure))
                finally:
                    group.call.cancel()
                if not group.finished:
                    group.restart()

    def _request(self, row: Any, options: Options) -> pb.ExplainRequest:
        return pb.ExplainRequest(
            model=self._name, version=self._version, row=to_row(row), settings=to_settings(options)
        )


async def _call(attempts: Attempts, rpc: str, request: Any) -> Any:
    while True:
        try:
            return await attempts.start(rpc, request)
        except grpc.RpcError as failure:
            await asyncio.sleep(attempts.pause_after(failure))


async def _groups(relay: Relay, rows: Any) -> AsyncIterator[list[Row]]:
    if isinstance(rows, AsyncIterable):
        async for row in rows:
            yield [relay.message(row)]
    else:
        for group in relay.groups(rows):
            yield group
