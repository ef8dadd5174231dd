"""Errors as messages, and back."""

from harsanyi import errors
from harsanyi.v1 import service_pb2 as pb

REASON_KEY = "harsanyi-reason"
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
}
_REASONS = {kind: reason for reason, (kind, _) in _KINDS.items()}


def to_message(error: errors.HarsanyiError) -> pb.Error:
    text = str(error).encode(errors="replace")[:_MAX_TEXT_BYTES].decode(errors="ignore")
    return pb.Error(reason=_REASONS.get(type(error), pb.ERROR_REASON_UNSPECIFIED), message=text)


def from_message(message: pb.Error) -> errors.HarsanyiError:
    kind, _ = _KINDS.get(message.reason, _KINDS[pb.ERROR_REASON_UNSPECIFIED])
    return kind(message.message)


def status_name(message: pb.Error) -> str:
    return _KINDS[message.reason][1]
