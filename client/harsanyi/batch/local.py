"""Running a job on this machine."""

import collections
import itertools
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from harsanyi._embedded import server_package
from harsanyi.batch.explainer import BatchExplainer
from harsanyi.batch.workspace import Workspace
from harsanyi.errors import SetupError

# A slower row spends its time outside Python, where threads use every core with one copy of the model.
_QUICK_SECONDS = 0.01
_PARTS_BEFORE_WORKERS = 3

_worker: list[Any] = []  # its explainer and workspace


def in_this_process(
    explainer: BatchExplainer, parts: Iterator[Any], workspace: Workspace, seconds: float
) -> Iterator[int]:
    return (workspace.store(explainer(part)) for part in parts)


def on_every_core(
    explainer: BatchExplainer, parts: Iterator[Any], workspace: Workspace, seconds: float
) -> Iterator[int]:
    cores, ahead = server_package().cores(), list(itertools.islice(parts, _PARTS_BEFORE_WORKERS))
    parts, few = itertools.chain(ahead, parts), len(ahead) < _PARTS_BEFORE_WORKERS
    if few or cores == 1 or seconds > _QUICK_SECONDS or not explainer.model.info.provider.startswith("CPU"):
        yield from in_this_process(explainer, parts, workspace, seconds)
        return
    # Forking is not safe once threads run.
    pool = ProcessPoolExecutor(cores, multiprocessing.get_context("spawn"), _start, (explainer, workspace))
    pending: collections.deque[Future[int]] = collections.deque()
    try:
        for part in parts:
            pending.append(pool.submit(_explain, part))
            if len(pending) > 2 * cores:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
    except BrokenProcessPool:
        raise SetupError(
            "A worker process died, perhaps for lack of memory. Run the command again to resume."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def keep_to_one_core() -> None:
    """For a worker process among others."""
    os.environ["HARSANYI_THREADS"] = "1"


def _start(explainer: BatchExplainer, workspace: Workspace) -> None:
    keep_to_one_core()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _worker[:] = explainer, workspace


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _explain(part: Any) -> int:
    explainer, workspace = _worker
    return int(workspace.store(explainer(part)))
