"""The paper's measures of a graph: Eq. 4, 8 and 14."""

import math

import numpy as np

from harsanyi.v1 import explanation_pb2 as pb
from harsanyi_kernels import ranking, transforms
from harsanyi_server.engine.games.dividends import Dividends
from harsanyi_server.engine.games.moments import SAMPLES, Sample
from harsanyi_server.engine.games.selection import Patterns


def measure(dividends: Dividends, patterns: Patterns, residual: float, seed: int) -> pb.Metrics:
    metrics = pb.Metrics()
    explained = float(np.abs(patterns.weights).sum())
    if explained or residual:
        metrics.r_k = explained / (explained + abs(residual))
    left_out = dividends.values.copy()
    left_out[0] = left_out[patterns.indices] = 0
    if total := explained + ranking.total_above(left_out, dividends.family.sizes, dividends.floors):
        metrics.q_k = explained / total
    if dividends.value:
        table = dividends.family.as_table(left_out)
        if table is None:
            errors = np.abs(Sample(dividends, seed, held_out=True).errors(patterns.members, patterns.weights))
            metrics.non_objectiveness_error = float(errors.std()) / math.sqrt(SAMPLES) / abs(dividends.value)
        else:
            transforms.zeta(table)
            errors = np.abs(table, out=table)
        metrics.non_objectiveness = float(errors.mean()) / abs(dividends.value)
    return metrics
