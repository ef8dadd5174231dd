"""Keeping matrix products on one thread. Their rounding would otherwise depend on the number of cores."""

import contextlib
import functools
import threading
from collections.abc import Iterator
from typing import Any

import threadpoolctl

_lock = threading.Lock()
_for_good = threading.Event()


@functools.cache
def _libraries() -> Any:
    return threadpoolctl.ThreadpoolController().select(user_api="blas")


def keep_one_thread() -> None:
    """For a process that is Harsanyi's own."""
    _libraries().limit(limits=1)
    _for_good.set()


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """The setting is the whole process's, and only the thread that made it can undo it. So threads take turns."""
    if _for_good.is_set():
        yield
        return
    with _lock, _libraries().limit(limits=1):
        yield
