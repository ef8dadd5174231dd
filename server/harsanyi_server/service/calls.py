"""What surrounds every RPC: its token, its errors as statuses, its log line and its metrics."""

import contextlib
import functools
import logging
import math
import secrets
import time
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import grpc
from google.protobuf import any_pb2, message_factory
from google.protobuf.message import DecodeError
from google.rpc import error_details_pb2, status_pb2

from harsanyi.errors import HarsanyiError, InputError, OverloadedError
from harsanyi.v1 import service_pb2 as pb
from harsanyi.v1.row_pb2 import Row
from harsanyi.wire import failures
from harsanyi_server.service import telemetry
from harsanyi_server.service.access import Tokens

log = logging.getLogger("harsanyi")

SERVICE = pb.DESCRIPTOR.services_by_name["HarsanyiService"]
ADMIN_RPCS = ("ReloadModels", "UnloadModel", "UploadModel")
_MAX_ID = 128
_HANDLERS: dict[tuple[bool, bool], Callable[..., Any]] = {
    (False, False): grpc.unary_unary_rpc_method_handler,
    (False, True): grpc.unary_stream_rpc_method_handler,
    (True, False): grpc.stream_unary_rpc_method_handler,
    (True, True): grpc.stream_stream_rpc_method_handler,
}


class _AbandonedError(Exception):
    """The caller has gone. gRPC would let the handler run on."""


class Call:
    def __init__(self, context: grpc.ServicerContext) -> None:
        self._context = context
        self.fields: dict[str, Any] = {}  # for the log line
        self.row: Row | None = None  # to which an error may point
        self.idle = False  # it only waits for its caller's next message

    @property
    def seconds_left(self) -> float:
        left = self._context.time_remaining()
        return math.inf if left is None else left

    def check(self) -> None:
        if not self._context.is_active():
            raise _AbandonedError

    def progress(self, done: int, due: int) -> None:
        if done < due:
            self.check()


class Calls:
    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        self._open: set[Call] = set()

    @property
    def busy(self) -> bool:
        return any(not call.idle for call in self._open.copy())

    def handlers(self, servicer: Any) -> grpc.GenericRpcHandler:
        """The servicer's methods take a request, or an iterator of them, and a Call."""
        methods = {
            method.name: self._handler(method, getattr(servicer, method.name)) for method in SERVICE.methods
        }
        return grpc.method_handlers_generic_handler(SERVICE.full_name, methods)

    def _handler(self, method: Any, function: Callable[[Any, Call], Any]) -> Any:
        kind = message_factory.GetMessageClass(method.input_type)

        def begin(given: Any, call: Call) -> Any:
            # Parsed here, and not by gRPC, bad bytes are the caller's error and cost nothing without a token.
            return function(
                map(kind.FromString, given) if method.client_streaming else kind.FromString(given), call
            )

        def unary(given: Any, context: grpc.ServicerContext) -> Any:
            with self.guarded(method.name, context) as call:
                return begin(given, call).SerializeToString()

        def streaming(given: Any, context: grpc.ServicerContext) -> Iterator[bytes]:
            with (
                self.guarded(method.name, context) as call,
                contextlib.closing(begin(given, call)) as responses,
            ):
                for response in responses:
                    yield response.SerializeToString()

        return _HANDLERS[method.client_streaming, method.server_streaming](
            streaming if method.server_streaming else unary
        )

    @contextlib.contextmanager
    def guarded(self, rpc: str, context: grpc.ServicerContext) -> Iterator[Call]:
        started, call = time.perf_counter(), Call(context)
        metadata: dict[str, Any] = dict(context.invocation_metadata())
        request_id = metadata.get(failures.REQUEST_ID_KEY, "")[:_MAX_ID] or secrets.token_hex(8)
        trailers: list[tuple[str, Any]] = [(failures.REQUEST_ID_KEY, request_id)]
        code, text = grpc.StatusCode.CANCELLED, "The call was cancelled."
        self._open.add(call)
        try:
            self._tokens.check(metadata.get("authorization", ""), rpc in ADMIN_RPCS)
            yield call
            code = grpc.StatusCode.OK
        except (_AbandonedError, grpc.RpcError):
            code = grpc.StatusCode.CANCELLED if call.seconds_left else grpc.StatusCode.DEADLINE_EXCEEDED
        except Exception as caught:
            error = _as_error(caught, call)
            message = failures.to_message(error, call.row)
            code, text = grpc.StatusCode[failures.status_name(message)], message.message
            call.fields["reason"] = pb.ErrorReason.Name(message.reason)
            trailers += [(failures.REASON_KEY, call.fields["reason"]), *_retry_advice(error, code, text)]
        finally:
            self._open.discard(call)
            record = functools.partial(_record, rpc, request_id, code, time.perf_counter() - started, call)
            # Once the answer has left, so that the caller does not wait for the log.
            if not context.add_callback(record):
                record()
        context.set_trailing_metadata(tuple(trailers))
        if code != grpc.StatusCode.OK:
            context.abort(code, text)


def _record(rpc: str, request_id: str, code: grpc.StatusCode, seconds: float, call: Call) -> None:
    telemetry.calls_of(rpc, code.name).inc()
    telemetry.latency_of(rpc).observe(seconds)
    fields = {"request_id": request_id, "rpc": rpc, "code": code.name, "ms": round(1000 * seconds, 2)}
    level = logging.ERROR if "fault" in call.fields else logging.INFO
    log.log(level, "call", extra={"fields": fields | call.fields})


def fault_of(error: BaseException) -> str:
    """Where an unexpected exception came from. Its message and its stack could show a caller's data."""
    frames = traceback.extract_tb(error.__traceback__)
    frame = next((frame for frame in reversed(frames) if "harsanyi" in frame.filename), frames[-1])
    return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"


def _as_error(error: Exception, call: Call) -> HarsanyiError:
    if isinstance(error, HarsanyiError):
        return error
    if isinstance(error, DecodeError):
        return InputError("The request is not a valid message of this RPC.")
    if isinstance(error, MemoryError):
        return OverloadedError("The server ran out of memory. Retry later.")
    call.fields["fault"] = fault_of(error)
    return HarsanyiError(
        "The server failed unexpectedly. Its log has the place, under this call's request id."
    )


def _retry_advice(error: HarsanyiError, code: grpc.StatusCode, text: str) -> list[tuple[str, Any]]:
    """For gRPC's own retry policies, and as a RetryInfo."""
    if not isinstance(error, OverloadedError):
        return [(failures.PUSHBACK_KEY, "-1")] if code == grpc.StatusCode.RESOURCE_EXHAUSTED else []
    milliseconds, info, detail = round(1000 * error.retry_after), error_details_pb2.RetryInfo(), any_pb2.Any()
    info.retry_delay.FromMilliseconds(milliseconds)
    detail.Pack(info)
    status = status_pb2.Status(code=code.value[0], message=text, details=[detail])
    return [
        (failures.PUSHBACK_KEY, str(milliseconds)),
        ("grpc-status-details-bin", status.SerializeToString()),
    ]
