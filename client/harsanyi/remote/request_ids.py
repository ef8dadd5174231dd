"""Naming calls in a server's log."""

import contextlib
import contextvars
from collections.abc import Iterator

from harsanyi.errors import SettingsError

current: contextvars.ContextVar[str] = contextvars.ContextVar("request_id", default="")


@contextlib.contextmanager
def request_id(name: str) -> Iterator[None]:
    """Calls made in this block, by this thread or task, carry the id."""
    if not (name.isascii() and name.isprintable()):
        raise SettingsError("A request id must be printable ASCII.")
    token = current.set(name)
    try:
        yield
    finally:
        current.reset(token)
