"""Scores from logits."""

import math

import numpy as np

from harsanyi_kernels.jit import Floats, kernel


@kernel
def softmax_log_odds(logits: Floats, target: int) -> Floats:
    """log(p / (1 − p)) of one softmax class for each row, without forming p, so it never saturates."""
    rows, classes = logits.shape
    log_odds = np.empty(rows)
    for row in range(rows):
        largest = -math.inf
        for other in range(classes):
            if other != target:
                largest = max(largest, logits[row, other])
        total = 0.0
        for other in range(classes):
            if other != target:
                total += math.exp(logits[row, other] - largest)
        log_odds[row] = logits[row, target] - largest - math.log(total)
    return log_odds
