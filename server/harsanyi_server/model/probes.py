"""Trial rows, on which every rewrite is checked against the unmodified model."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from harsanyi_server.model.signature import OPEN, Input, Shapes, Signature, Tensors, column_ranges

_MAX_ROWS, _MIN_ROWS = 64, 6
_MAX_CELLS = 1 << 18
# For open axes: a short sentence, then images that survive more and more pooling.
_TRIAL_SIZES = (8, 64, 224)

Known = Mapping[int, Sequence[object] | np.ndarray]


def trial_shapes(signature: Signature, examples: Tensors | None) -> list[Shapes]:
    if examples is not None:
        return [tuple(tensor.shape[1:] for tensor in examples)]
    shapes = [
        tuple(tuple(trial if size == OPEN else size for size in entry.shape) for entry in signature.inputs)
        for trial in _TRIAL_SIZES
    ]
    return [
        shape for shape in dict.fromkeys(shapes) if shape == shapes[0] or max(map(math.prod, shape)) < 1 << 22
    ]


def trial_rows(
    signature: Signature, shapes: Shapes, examples: Tensors | None, vocabularies: Known, thresholds: Known
) -> Iterator[Tensors]:
    """Sets of rows, from the most varied to the most likely to be accepted."""
    count = min(max(_MAX_CELLS // max(sum(map(math.prod, shapes)), 1), _MIN_ROWS), _MAX_ROWS)
    for daring in (2, 1, 0) if examples is not None else (2, 1):
        rng = np.random.default_rng(0)
        rows = []
        for place, (entry, columns) in enumerate(zip(signature.inputs, column_ranges(shapes), strict=True)):
            size = (count, columns.stop - columns.start)
            cells = _random_cells(rng, entry, size, wide=daring == 2)
            if examples is not None:
                # Masked rows mix the columns of real ones, so these do too.
                real = examples[place].reshape(len(examples[place]), -1)
                mixed = np.take_along_axis(real, rng.integers(len(real), size=size), 0)
                invent = rng.random(size) < (0.5 if daring and entry.dtype.kind != "O" else 0)
                cells = np.where(invent, cells, mixed)
            for column in range(columns.start, columns.stop) if vocabularies or thresholds else ():
                values = cells[:, column - columns.start]
                if column in vocabularies:
                    values[:] = rng.choice(np.array(vocabularies[column]), count).tolist()
                elif column in thresholds and daring == 2 and entry.dtype.kind == "f":
                    values[::2] = _near(rng, np.asarray(thresholds[column]), values[::2])
            if not entry.batched and any(other.batched for other in signature.inputs):
                cells[:] = cells[0]
            rows.append(cells.reshape(count, *shapes[place]))
        yield tuple(rows)
    if examples is not None:
        yield from trial_rows(signature, shapes, None, vocabularies, thresholds)


def _random_cells(rng: np.random.Generator, entry: Input, size: tuple[int, int], wide: bool) -> np.ndarray:
    if entry.dtype.kind == "O":
        return rng.choice(np.array(["", "a", "b c"], object), size)
    if entry.dtype.kind != "f":
        return rng.integers(0, 2, size).astype(entry.dtype)
    scales = np.resize([1, 1, 0.1, 10], (size[0], 1))
    return (rng.normal(size=size) * scales if wide else rng.random(size)).astype(entry.dtype)


def _near(rng: np.random.Generator, thresholds: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Values on thresholds and just beside them, and some NaN: where two readings of a tree would differ."""
    limit = np.finfo(like.dtype).max / 2
    on = rng.choice(thresholds, len(like)).clip(-limit, limit).astype(like.dtype)
    beside = np.nextafter(on, rng.choice(np.array([-np.inf, np.inf], like.dtype), len(like)))
    return np.where(rng.random(len(like)) < 0.05, np.nan, np.where(rng.random(len(like)) < 0.5, on, beside))


def agree(first: np.ndarray, second: np.ndarray, tolerance: float) -> bool:
    """Equal within a share of the largest output. Rows that overflow in either say nothing."""
    if first.shape != second.shape or (np.isnan(first) != np.isnan(second)).mean() > 0.5:
        return False
    finite = np.isfinite(first) & np.isfinite(second)
    first, second = first[finite].astype(np.float64), second[finite].astype(np.float64)
    scale = np.maximum(np.abs(first), np.quantile(np.abs(first), 0.75) if first.size else 0)
    return bool((np.abs(first - second) <= tolerance * scale).all())
