"""The paper's measures of a graph: Eq. 4, 8 and 14."""

import math

import numpy as np

from harsanyi.v1 import explanation_pb2 as pb
from harsanyi_kernels import ranking, transforms
from harsanyi_server.engine.games.dividends import Dividends
from harsanyi_server.engine.games.patterns import Patterns
from harsanyi_server.engine.games.samples import sample_of


def measure(dividends: Dividends, patterns: Patterns, residual: float, seed: int) -> pb.Metrics:
    family = dividends.family.closed()
    table = family.as_table(patterns.left_of(dividends, family)) if family else None
    if table is None:
        errors = sample_of(dividends, seed, held_out=True).errors(patterns)
    else:
        transforms.zeta(table)
        errors = table
    metrics = from_errors(errors, table is None, patterns, dividends.value, residual)
    if total := ranking.total_above(dividends.values, dividends.family.sizes, dividends.floors):
        # Fitted weights are not dividends, so a fitted graph counts those of its AND patterns.
        share = float(np.nansum(np.abs(patterns.dividends))) / total
        metrics.q_k = 1.0 if share > 1 - 1e-12 else share
    return metrics


def from_errors(
    errors: np.ndarray, sampled: bool, patterns: Patterns, value: float, residual: float
) -> pb.Metrics:
    """The measures that need no dividends, from v − g on all coalitions or a sample. Overwrites `errors`."""
    metrics = pb.Metrics()
    explained = float(np.abs(patterns.weights).sum())
    if explained or residual:
        metrics.r_k = explained / (explained + abs(residual))
    if value:
        np.abs(errors, out=errors)
        metrics.non_objectiveness = float(errors.mean()) / abs(value)
        if sampled:
            metrics.non_objectiveness_error = float(errors.std()) / math.sqrt(len(errors)) / abs(value)
    return metrics
