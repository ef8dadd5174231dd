"""Top-k, and other passes that treat a coalition by its size."""

import numpy as np

from harsanyi_kernels.jit import Floats, Ints, Sizes, inner, kernel

# The bits of a non-negative float order it; its exponent and first mantissa bit pick a bucket.
_BUCKET_SHIFT = np.uint64(51)
_BUCKETS = 1 << 12
_INDEX_BITS = (1 << 16) - 1


@inner
def ticket(value: float, index: int) -> int:
    """A float's bits with an index in the lowest 16.

    A maximum of these integers vectorises, unlike argmax, and near ties go to the first index.
    """
    return (np.float64(value).view(np.int64) | _INDEX_BITS) - index  # type: ignore[return-value]


@inner
def holder(best: int) -> int:
    """The index on the largest ticket, or -1 if no value was positive."""
    return _INDEX_BITS - (best & _INDEX_BITS) if best > _INDEX_BITS else -1


@inner
def _strength(value: float, floor: float, factor: float) -> float:
    return abs(value) * factor if abs(value) > floor else 0.0


@inner
def _bucket(strength: float) -> np.uint64:
    return np.float64(strength).view(np.uint64) >> _BUCKET_SHIFT


@kernel
def top_k(values: Floats, sizes: Sizes, floors: Floats, factors: Floats, k: int) -> Ints:
    """The indices of the k largest |value| · factors[size], among those with |value| > floors[size].

    Ties go to the lower index, and the result is in no particular order. A histogram finds the bucket
    that holds the k-th entry, so only that bucket is sorted.
    """
    counts = np.zeros(_BUCKETS, np.int32)
    for i in range(len(values)):
        counts[_bucket(_strength(values[i], floors[sizes[i]], factors[sizes[i]]))] += 1
    edge, above = _BUCKETS - 1, 0
    while edge > 0 and above + counts[edge] < k:
        above += counts[edge]
        edge -= 1
    tied = counts[edge] if edge > 0 else 0
    chosen = np.empty(min(k, above + tied), np.int64)
    rivals, weakness = np.empty(tied, np.int64), np.empty(tied)
    taken = waiting = 0
    for i in range(len(values)):
        strength = _strength(values[i], floors[sizes[i]], factors[sizes[i]])
        bucket = np.int64(_bucket(strength))
        if bucket > edge:
            chosen[taken] = i
            taken += 1
        elif bucket == edge and edge > 0:
            rivals[waiting], weakness[waiting] = i, -strength
            waiting += 1
    order = stable_order(weakness)
    for place in range(taken, len(chosen)):
        chosen[place] = rivals[order[place - taken]]
    return chosen


@kernel
def stable_order(keys: Floats) -> Ints:
    """argsort, compiled once for all kernels."""
    return np.argsort(keys, kind="mergesort")


@kernel
def scale_by_size(values: Floats, sizes: Sizes, factors: Floats) -> Floats:
    """value · factors[size], with 0 for any further sizes. NumPy would need a temporary array."""
    scaled = np.empty(len(sizes))
    for i in range(len(values)):
        scaled[i] = values[i] * factors[sizes[i]]
    scaled[len(values) :] = 0.0
    return scaled


@kernel
def total_above(values: Floats, sizes: Sizes, floors: Floats) -> float:
    """Σ|value| over the entries with |value| > floors[size]."""
    total = 0.0
    for i in range(len(values)):
        total += _strength(values[i], floors[sizes[i]], 1.0)
    return total


@kernel
def sum_of_squares(values: Floats) -> float:
    """Σ value². BLAS would wake its threads, which then compete with the runtime's."""
    total = 0.0
    for i in range(len(values)):
        total += values[i] * values[i]
    return total
