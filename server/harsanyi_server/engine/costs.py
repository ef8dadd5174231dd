"""What a job will take, known before it runs."""

import math
import time
from typing import NamedTuple

import numpy as np

from harsanyi.v1 import settings_pb2 as pb
from harsanyi_server.engine.explainer import Job
from harsanyi_server.engine.routes.sampling import FIRST_STAGE
from harsanyi_server.engine.workers import cores
from harsanyi_server.model.loading import Model
from harsanyi_server.model.runtime import CPU
from harsanyi_server.model.signature import take_rows

_CALL_SECONDS, _ENTRY_SECONDS, _SAMPLE_SECONDS = 3e-4, 2e-8, 2e-5
_LONG_ENOUGH_SECONDS = 0.003
_TERM_NANOSECONDS, _TERM_BYTES = 30, 64


class Cost(NamedTuple):
    rows: int
    bytes: int
    seconds: float  # on an idle machine
    least_seconds: float  # if the work stops as early as it can


def time_per_value(model: Model) -> float:
    """The seconds that a row takes for each of its values, with all cores at work. Warms the session."""
    rows = model.trial_rows
    batching = model.batching(tuple(tensor.shape[1:] for tensor in rows))
    # A thread's own clock does not count the time that other work takes from it.
    clock = time.thread_time if model.provider == CPU else time.perf_counter
    best = math.inf
    for bits in (*range(0, batching.most_bits, 2), batching.most_bits):
        batch = take_rows(rows, np.arange(1 << bits) % len(rows[0]))
        start = clock()
        model.run(batch)
        seconds = clock() - start
        best = min(best, seconds / sum(tensor.size for tensor in batch))
        if seconds > _LONG_ENOUGH_SECONDS and bits > 2:
            break
    return best / (cores() if batching.parallel else 1)


def cost_of(job: Job, per_value: float) -> Cost:
    plan, route, players = job.game.plan, job.route, len(job.game.players)
    settings, per_row = plan.settings, per_value * plan.schema.width
    if route.method == pb.METHOD_SAMPLE:
        coalitions = route.evaluations // len(plan.background[0])
        seconds = route.evaluations * per_row + coalitions * _SAMPLE_SECONDS
        return Cost(
            route.evaluations,
            coalitions * (8 * players + 1000),
            seconds,
            seconds * min(FIRST_STAGE / coalitions, 1),
        )
    # The dividends and one table of sums, and more for what else is asked.
    tables = 2.25 + 3 * settings.dividends + (settings.selection == pb.SELECTION_FIT) + settings.metrics
    if route.method == pb.METHOD_TREES:
        seconds, size = route.nanoseconds / 1e9, route.nanoseconds / _TERM_NANOSECONDS * _TERM_BYTES
    else:
        seconds = route.evaluations * per_row + (1 << players) * _ENTRY_SECONDS
        size = 8 * tables * (1 << players)
    return Cost(route.evaluations, int(size), _CALL_SECONDS + seconds, seconds)
