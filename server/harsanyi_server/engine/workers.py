"""Spreading work over the cores. onnxruntime and the kernels release the GIL."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

_helpers = ThreadPoolExecutor(max(CORES - 1, 1), thread_name_prefix="harsanyi")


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

    futures = [_helpers.submit(work) for _ in range(min(CORES, count) - 1 if parallel else 0)]
    work()
    for future in futures:
        if not future.cancel():
            future.result()
    if failures:
        raise failures[min(failures)]
