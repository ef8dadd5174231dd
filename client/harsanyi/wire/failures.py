"""Errors as messages, and back."""

import re

from harsanyi import errors
from harsanyi.v1 import service_pb2 as pb
from harsanyi.v1.row_pb2 import Row
from harsanyi.wire.cells import read_value
from harsanyi.wire.names import quoted

REASON_KEY, REQUEST_ID_KEY, PUSHBACK_KEY = "harsanyi-reason", "x-request-id", "grpc-retry-pushback-ms"
# gRPC replaces a status whose percent-encoded text passes 8 KB.
_MAX_TEXT_BYTES = 2000

# Each reason with its exception and the name of its gRPC status code.
_KINDS: dict[pb.ErrorReason, tuple[type[errors.HarsanyiError], str]] = {
    pb.ERROR_REASON_UNSPECIFIED: (errors.HarsanyiError, "INTERNAL"),
    pb.ERROR_REASON_INPUT: (errors.InputError, "INVALID_ARGUMENT"),
    pb.ERROR_REASON_SETTINGS: (errors.SettingsError, "INVALID_ARGUMENT"),
    pb.ERROR_REASON_LIMIT: (errors.LimitError, "RESOURCE_EXHAUSTED"),
    pb.ERROR_REASON_SCORE: (errors.ScoreError, "FAILED_PRECONDITION"),
    pb.ERROR_REASON_MODEL: (errors.ModelError, "FAILED_PRECONDITION"),
    pb.ERROR_REASON_MODEL_NOT_FOUND: (errors.ModelNotFoundError, "NOT_FOUND"),
    pb.ERROR_REASON_OVERLOADED: (errors.OverloadedError, "RESOURCE_EXHAUSTED"),
    pb.ERROR_REASON_DEADLINE: (errors.DeadlineError, "DEADLINE_EXCEEDED"),
    pb.ERROR_REASON_AUTHENTICATION: (errors.AuthenticationError, "UNAUTHENTICATED"),
    pb.ERROR_REASON_PERMISSION: (errors.PermissionDeniedError, "PERMISSION_DENIED"),
    pb.ERROR_REASON_UNAVAILABLE: (errors.UnavailableError, "UNAVAILABLE"),
    pb.ERROR_REASON_SETUP: (errors.SetupError, "FAILED_PRECONDITION"),
}
_REASONS = {kind: reason for reason, (kind, _) in _KINDS.items()}


def to_message(error: errors.HarsanyiError, row: Row | None = None) -> pb.Error:
    """Errors end up in callers' logs, so a value of the row travels only as its position."""
    text = error.discreet or str(error)
    if error.cell and row and error.cell in (cells := _quoted_cells(row)):
        text = text.replace(errors.CELL, f"<value {cells.index(error.cell)}>")
    reason = next(_REASONS[kind] for kind in type(error).__mro__ if kind in _REASONS)
    return pb.Error(
        reason=reason, message=text.encode(errors="replace")[:_MAX_TEXT_BYTES].decode(errors="ignore")
    )


def from_message(message: pb.Error, row: Row | None = None) -> errors.HarsanyiError:
    kind, _ = _KINDS.get(message.reason, _KINDS[pb.ERROR_REASON_UNSPECIFIED])
    text = message.message
    if row and (found := re.search(r"<value (\d+)>", text)):
        text = text.replace(found[0], dict(enumerate(_quoted_cells(row))).get(int(found[1]), found[0]))
    return kind(text)


def status_name(message: pb.Error) -> str:
    return _KINDS[message.reason][1]


def _quoted_cells(row: Row) -> list[str]:
    values = list(row.values) or [row.columns.fields[name] for name in sorted(row.columns.fields)]
    nested = ("struct_value", "list_value")
    cells = (... if value.WhichOneof("kind") in nested else read_value(value) for value in values)
    return list(map(quoted, row.numbers or cells))
