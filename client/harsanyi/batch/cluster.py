"""Running a job on Ray Data."""

import contextlib
import itertools
import logging
import os
import site
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from harsanyi._extras import require
from harsanyi.batch.explainer import BatchExplainer
from harsanyi.batch.local import keep_to_one_core
from harsanyi.batch.workspace import Workspace
from harsanyi.errors import SetupError

# The driver reads the file, so workers need no access to it. It hands over this many parts for each actor at
# a time, which bounds its memory.
_PARTS_PER_ACTOR = 64


class _Actor:
    def __init__(self, explainer: BatchExplainer) -> None:
        keep_to_one_core()
        self._explainer = explainer

    def __call__(self, rows: Any) -> Any:
        return self._explainer(rows)


def on_ray(
    explainer: BatchExplainer,
    parts: Iterator[Any],
    workspace: Workspace,
    seconds: float,
    address: str | None = None,
    gpu_share: float = 0.0,
) -> Iterator[int]:
    """An actor for each CPU, or for each `gpu_share` of a GPU. Without an address, Ray starts on loopback."""
    with _connected(address) as (ray, data):
        resources = ray.cluster_resources()
        actors = int(resources.get("GPU", 0) / gpu_share if gpu_share else resources.get("CPU", 0))
        if not actors:
            raise SetupError(f"The Ray cluster has no {'GPU' if gpu_share else 'CPU'} to run on.")
        while window := list(itertools.islice(parts, _PARTS_PER_ACTOR * actors)):
            explained = data.from_arrow(window).map_batches(
                _Actor,
                fn_constructor_args=(explainer,),
                batch_size=max(map(len, window)) if gpu_share else None,
                batch_format="pyarrow",
                compute=data.ActorPoolStrategy(size=min(actors, len(window))),
                **({"num_gpus": gpu_share} if gpu_share else {"num_cpus": 1}),
            )
            for table in explained.iter_batches(batch_size=None, batch_format="pyarrow"):
                yield from map(workspace.store, _runs(table))


@contextlib.contextmanager
def _connected(address: str | None) -> Iterator[tuple[Any, Any]]:
    environment = os.environ.copy()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")  # its failures arrive as exceptions
        if address is None:
            os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on any system, this keeps Ray on loopback
            # Even with its reports off, Ray asks the clouds' metadata hosts where it is, unless its home has this.
            Path(home, "ray_bootstrap_config.yaml").write_text("{}")
            os.environ.setdefault("XDG_CACHE_HOME", str(Path.home() / ".cache"))
            os.environ.update(PYTHONUSERBASE=site.getuserbase(), HOME=home)
        ray, data = (require(name, "--engine ray", "ray") for name in ("ray", "ray.data"))
        try:
            own = {} if address else {"include_dashboard": False}
            ray.init(address or "local", logging_level=logging.ERROR, log_to_driver=False, **own)
            logging.getLogger("ray.data").setLevel(logging.ERROR)
            data.DataContext.get_current().enable_progress_bars = False
            yield ray, data
        except (ConnectionError, ray.exceptions.RayError) as error:
            raise SetupError(f"Ray failed: {str(error).strip().splitlines()[-1]}") from None
        finally:
            ray.shutdown()
            os.environ.clear()
            os.environ.update(environment)


def _runs(table: Any) -> Iterator[Any]:
    """Ray may join blocks, so a table is cut wherever its rows are not consecutive."""
    starts = [0, *(np.flatnonzero(np.diff(table["row"].to_numpy()) != 1) + 1).tolist(), len(table)]
    return (table.slice(start, end - start) for start, end in itertools.pairwise(starts) if end > start)
