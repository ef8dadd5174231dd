"""Spreading work over the cores. onnxruntime and the kernels release the GIL."""

import functools
import itertools
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from harsanyi.errors import SettingsError

# Results are held back for about this long. An item that takes longer than the second goes alone.
_CHUNK_SECONDS, _SLOW_SECONDS = 0.02, 0.25

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

# A briefer item may be mostly Python, where a second thread only fights for the GIL. Timing tells.
_BRIEF_SECONDS, _TURNS = 5e-4, 16
# One chunk that was held up should not decide, so a time may rise only by this factor.
_RISE = 1.15
_FEW_TASKS = 64
_callers: list[int] = []  # the thread of each running `for_each`

THREADS_VARIABLE = "HARSANYI_THREADS"


@functools.cache
def cores() -> int:
    """The threads to use: as many as the affinity and the container's CPU quota allow, unless set."""
    if given := os.environ.get(THREADS_VARIABLE):
        if not given.isdecimal() or not int(given):
            raise SettingsError(f"{THREADS_VARIABLE} must be a whole number from 1 up.")
        return int(given)
    import loky

    return int(loky.cpu_count())


@functools.cache
def _helpers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(cores() - 1, 1), thread_name_prefix="harsanyi")


# A forked child has its parent's pool, but none of its threads.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_helpers.cache_clear)


def for_each(count: int, task: Callable[[int], None], parallel: bool = True) -> None:
    """Run task(0) to task(count − 1), here and on whichever helpers are free.

    The caller never waits for a helper to start, so busy helpers cost nothing and calls may nest. After
    a failure no further task starts, and the error of the lowest failed task is raised.
    """
    indices = iter(range(count))
    failures: dict[int, BaseException] = {}

    def work() -> None:
        while not failures and (index := next(indices, None)) is not None:
            try:
                task(index)
            except BaseException as error:
                failures[index] = error

    # Where other callers already fill the cores, helpers would only take turns from them. A long job keeps its own.
    _callers.append(caller := threading.get_ident())
    free = cores() - (1 if count > _FEW_TASKS else len(set(_callers)))
    futures = [_helpers().submit(work) for _ in range(min(free, count - 1) if parallel else 0)]
    work()
    _callers.remove(caller)
    for future in futures:
        if not future.cancel():
            future.result()
    if failures:
        raise failures[min(failures)]


class _Pace:
    """What an item took when a chunk last ran alone, and in parallel."""

    def __init__(self) -> None:
        self._alone = self._parallel = 0.0
        self._turns = itertools.count(1)

    def wants_parallel(self) -> bool:
        quicker = self._parallel < self._alone
        # The slower way gets a turn now and then, in case that was chance.
        return self._parallel > _BRIEF_SECONDS or (quicker if next(self._turns) % _TURNS else not quicker)

    def note(self, parallel: bool, seconds: float) -> None:
        before = self._parallel if parallel else self._alone
        seconds = min(seconds, _RISE * before) if before else seconds
        self._alone, self._parallel = (self._alone, seconds) if parallel else (seconds, self._parallel)


def map_in_order(
    function: Callable[[_Item], _Result], groups: Iterable[Sequence[_Item]]
) -> Iterator[_Result]:
    """`function` of every item, in chunks whose size follows how long the last one took."""
    size, pace = 1, _Pace()
    for group in groups:
        start = 0
        while chunk := group[start : start + size]:
            began, parallel = time.perf_counter(), pace.wants_parallel()
            results = _map(function, chunk, parallel)
            pace.note(parallel, each := (time.perf_counter() - began) / len(chunk))
            yield from results
            start += len(chunk)
            size = 1 if each > _SLOW_SECONDS else max(min(int(_CHUNK_SECONDS / each), 3 * size + 1), cores())


def _map(function: Callable[[_Item], _Result], items: Sequence[_Item], parallel: bool) -> list[_Result]:
    results: dict[int, _Result] = {}
    for_each(len(items), lambda index: results.update({index: function(items[index])}), parallel)
    return [results[index] for index in range(len(items))]
