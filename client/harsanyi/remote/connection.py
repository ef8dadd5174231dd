"""Channels, credentials, deadlines, and when a failed call is tried again."""

import ipaddress
import itertools
import os
import random
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypedDict, Unpack

import grpc

from harsanyi import errors
from harsanyi.remote import request_ids
from harsanyi.v1 import service_pb2 as pb
from harsanyi.v1.row_pb2 import Row
from harsanyi.v1.service_pb2_grpc import HarsanyiServiceStub
from harsanyi.v1.settings_pb2 import Settings
from harsanyi.wire import failures

ADDRESS = "127.0.0.1:50051"
# Default deadlines in seconds. An explanation gets more for each evaluation that it asks for.
QUICK, WORK, LONG, PER_EVALUATION = 30.0, 600.0, 6 * 3600.0, 1e-5
RETRIES = 5
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 5.0
_CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", -1),  # all dividends of 22 players take 34 MB
    ("grpc.lb_policy_name", "round_robin"),  # over the addresses of one name
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 2000),
]


class ConnectionOptions(TypedDict, total=False):
    """See docs/sdk.md."""

    timeout: float | None
    retries: int
    token: str | None
    tls: bool | None
    tls_ca: str | os.PathLike[str] | None
    tls_cert: str | os.PathLike[str] | None
    tls_key: str | os.PathLike[str] | None


class Connection:
    def __init__(
        self, library: Any, address: str | Sequence[str], **options: Unpack[ConnectionOptions]
    ) -> None:
        """`library` is grpc or grpc.aio."""
        if unknown := options.keys() - ConnectionOptions.__annotations__.keys():
            raise TypeError(f"Unknown argument {min(unknown)!r}.")
        self.addresses = (
            [a.strip() for a in address.split(",")] if isinstance(address, str) else list(address)
        )
        self.timeout = options.get("timeout")
        self.retries = options.get("retries", RETRIES)
        token = options.get("token")
        if not self.addresses or not all(self.addresses):
            raise errors.SettingsError("Give at least one address, as HOST:PORT.")
        if token and not (token.isascii() and token.isprintable()):
            raise errors.SettingsError("A token must be printable ASCII, without a line break.")
        self._metadata = (("authorization", f"Bearer {token}"),) if token else ()
        credentials = _credentials(self.addresses, options)
        self.channels = [
            library.secure_channel(target, credentials, _CHANNEL_OPTIONS)
            if credentials
            else library.insecure_channel(target, _CHANNEL_OPTIONS)
            for target in self.addresses
        ]
        self.stubs = [HarsanyiServiceStub(channel) for channel in self.channels]
        self.turns = itertools.count(random.randrange(len(self.stubs)))

    @property
    def metadata(self) -> tuple[tuple[str, str], ...]:
        name = request_ids.current.get()
        return (*self._metadata, (failures.REQUEST_ID_KEY, name)) if name else self._metadata


def work_seconds(settings: Settings) -> float:
    return WORK + PER_EVALUATION * settings.max_evaluations


class Attempts:
    """The tries of one call, each on the next replica, within one deadline."""

    def __init__(
        self, connection: Connection, seconds: float, row: Row | None = None, only: int | None = None
    ) -> None:
        """A call for `only` one replica changes something there, and so is never repeated."""
        self._connection, self._seconds, self._row = connection, connection.timeout or seconds, row
        self._replica, self._repeatable = next(connection.turns) if only is None else only, only is None
        self._metadata = connection.metadata
        self.advanced()
        self._fresh = False

    def start(self, rpc: str, request: Any) -> Any:
        stub = self._connection.stubs[self._replica % len(self._connection.stubs)]
        return getattr(stub, rpc)(request, timeout=self._deadline - time.monotonic(), metadata=self._metadata)

    def advanced(self) -> None:
        """A stream has given a row, so the deadline and the retries start afresh for the rest."""
        self._deadline, self._failures, self._fresh = time.monotonic() + self._seconds, 0, True

    def pause_after(self, failure: grpc.RpcError) -> float:
        """The seconds until the next try. Raises the error if there is none."""
        error, replicas = self._error(failure), len(self._connection.stubs)
        fresh, self._fresh = self._fresh, False
        if fresh and isinstance(error, errors.DeadlineError):
            self._deadline = time.monotonic() + self._seconds
            return 0.0
        self._replica, self._failures = self._replica + 1, self._failures + 1
        rounds, others_tried = divmod(self._failures, replicas)
        backoff = max(
            min(_FIRST_PAUSE * 2 ** min(rounds - 1, 16), _LONGEST_PAUSE), getattr(error, "retry_after", 0)
        )
        pause = 0.0 if others_tried else backoff * random.uniform(1, 1.5)
        hopeful = rounds <= self._connection.retries and time.monotonic() + pause < self._deadline
        if isinstance(error, errors.UnavailableError) and self._repeatable and hopeful:
            return pause
        raise error from None

    def _error(self, failure: grpc.RpcError) -> errors.HarsanyiError:
        code, details = failure.code(), failure.details() or ""
        entries: Any = failure.trailing_metadata()
        trailers = {key: value for key, value in entries or ()}  # noqa: C416 (asyncio's has keys() too)
        if (reason := trailers.get(failures.REASON_KEY)) in pb.ErrorReason.keys():  # noqa: SIM118 (not a dict)
            error = failures.from_message(pb.Error(reason=reason, message=details), self._row)
            if isinstance(error, errors.OverloadedError):
                error.retry_after = int(trailers.get(failures.PUSHBACK_KEY, 0)) / 1000
            return error
        # A server that is stopping cancels the calls that it had not yet accepted.
        if code in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED):
            address = self._connection.addresses[self._replica % len(self._connection.stubs)]
            return errors.UnavailableError(
                f"Cannot reach {address}. Is `harsanyi serve` running there, with TLS "
                f"if and only if this client uses it? {details}"
            )
        if code == grpc.StatusCode.DEADLINE_EXCEEDED:
            return errors.DeadlineError(f"No answer within {self._seconds:g} s. Raise the timeout.")
        if code == grpc.StatusCode.RESOURCE_EXHAUSTED and "larger than max" in details:
            return errors.LimitError(f"The request is past the server's --max-request-mb. {details}")
        overloaded = code == grpc.StatusCode.RESOURCE_EXHAUSTED
        return (errors.OverloadedError if overloaded else errors.HarsanyiError)(f"{code.name}: {details}")


def _credentials(addresses: list[str], options: ConnectionOptions) -> grpc.ChannelCredentials | None:
    files, tls = [options.get("tls_ca"), options.get("tls_key"), options.get("tls_cert")], options.get("tls")
    if bool(files[1]) != bool(files[2]) or (tls is False and any(files)):
        raise errors.SettingsError("tls_cert and tls_key go together, and no TLS file goes with tls=False.")
    # A token leaves this machine in the clear only if that is asked for.
    if tls is None:
        tls = any(files) or (bool(options.get("token")) and not all(map(_is_local, addresses)))
    try:
        return (
            grpc.ssl_channel_credentials(*(Path(f).read_bytes() if f else None for f in files))
            if tls
            else None
        )
    except OSError as error:
        raise errors.SetupError(f"Cannot read {error.filename}: {error.strerror}.") from None


def _is_local(address: str) -> bool:
    host = address.rpartition(":")[0].strip("[]")
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
