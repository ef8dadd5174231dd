"""The threads on which calls run."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

_Result = TypeVar("_Result")


class CallThreads(ThreadPoolExecutor):
    """As many as there have been calls at once. The one that was busy last goes first, while its cache is warm.

    Under load one shared pool loses count of its idle threads, and so grows to its limit.
    """

    def __init__(self) -> None:
        super().__init__()
        self._idle: list[ThreadPoolExecutor] = []

    def submit(self, function: Callable[..., _Result], /, *arguments: Any, **options: Any) -> Future[_Result]:
        """gRPC calls this from one thread."""
        thread = self._idle.pop() if self._idle else ThreadPoolExecutor(1)
        future = thread.submit(function, *arguments, **options)
        future.add_done_callback(lambda _: self._idle.append(thread))
        return future
