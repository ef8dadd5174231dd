"""Shapley values from a sample, by weighted least squares.

Only (v(S) − v(N∖S)) / 2 is fitted, which cancels every pairwise interaction. Higher orders are noise to the
fit. So it also gets some functions whose own Shapley values are 0, and which take up much of that noise.
"""

import itertools
import math
from collections.abc import Callable

import numpy as np

from harsanyi_server.engine.games.patterns import Patterns

_CHUNK_CELLS = 1 << 21
_PAIRS_PER_CONTROL = 12


def estimate_shapley(
    halves: np.ndarray, values: np.ndarray, complements: np.ndarray, total: float, graph: Patterns
) -> tuple[np.ndarray, np.ndarray]:
    """Shapley values that add up to `total`, and their standard errors.

    `halves` are distinct coalitions of at most half the players: each single player, and others drawn
    uniformly within each size. `values` holds u(S) for them, and `complements` u(N∖S).
    """
    count, n = halves.shape
    contrasts, singles = (values - complements) / 2, halves.sum(axis=1) == 1
    rough, _ = _regress(halves, contrasts, total, lambda part: np.zeros((len(part), 0)), with_errors=False)
    directions = [
        rough,
        np.ones(n),
        values[singles] @ halves[singles],
        (total - complements[singles]) @ halves[singles],
    ]
    room = (count - n) // _PAIRS_PER_CONTROL

    def controls(part: np.ndarray) -> np.ndarray:
        return np.column_stack([*_cubics(part, directions), *_of_patterns(part, graph)])[:, :room]

    return _regress(halves, contrasts, total, controls, with_errors=True)


def _cubics(coalitions: np.ndarray, directions: list[np.ndarray]) -> list[np.ndarray]:
    """Products of three weighted sums of ±1, as a network's bends give, less their Shapley values."""
    signs, columns = 2.0 * coalitions - 1, []
    units = [direction / (np.linalg.norm(direction) or 1) for direction in directions]
    for (a, x), (b, y), (c, z) in itertools.combinations_with_replacement([(u, signs @ u) for u in units], 3):
        turns = ((a, b, c), (b, c, a), (c, a, b))
        # The product's terms in one player, and in three distinct ones, of which each player gets a third.
        ones = sum(p * (q @ r) for p, q, r in turns) - 2 * a * b * c
        threes = (
            sum(p * (q.sum() * r.sum() - q @ r) - 2 * q * r * p.sum() for p, q, r in turns) + 6 * a * b * c
        )
        columns.append(x * y * z - signs @ (ones + threes / 3))
    return columns


def _of_patterns(coalitions: np.ndarray, graph: Patterns) -> list[np.ndarray]:
    """An AND and an OR of the same players have the same contrast, and split their weight equally."""
    groups = (coalitions[:, players[players >= 0]] for players in graph.members)
    return [
        held.all(axis=1) - 2 * held.mean(axis=1) + held.any(axis=1) for held in groups if held.shape[1] > 2
    ]


def _regress(
    halves: np.ndarray,
    contrasts: np.ndarray,
    total: float,
    controls: Callable[[np.ndarray], np.ndarray],
    with_errors: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Weighting each size by its mass under the Shapley kernel makes least squares give the Shapley values."""
    count, n = halves.shape
    sizes = halves.sum(axis=1)
    # A coalition of half the players and its complement are of one size.
    drawn = np.bincount(sizes, minlength=n) * np.where(2 * np.arange(n) == n, 2, 1)
    weights, targets = 1 / (sizes * (n - sizes) * drawn[sizes]), contrasts - (sizes / n - 0.5) * total
    unseen = np.array([1 - int(drawn[size]) / math.comb(n, size) for size in range(n)])[sizes]
    parts = [slice(start, start + _CHUNK_CELLS // n) for start in range(0, count, _CHUNK_CELLS // n)]
    extras = [controls(halves[part]) for part in parts]

    def design(index: int) -> np.ndarray:
        return np.hstack([halves[parts[index]] - sizes[parts[index], None] / n, extras[index]])

    width = n + extras[0].shape[1]
    gram, moments = np.zeros((width, width)), np.zeros(width)
    for index, part in enumerate(parts):
        rows = design(index)
        moments += (weights[part] * targets[part]) @ rows
        rows *= np.sqrt(weights[part, None])
        gram += rows.T @ rows  # of one array with itself, which BLAS does in half the time
    # The design's first columns add up to 0, and controls can repeat each other.
    gram[:n, :n] += 1 / n**2
    gram[range(n, width), range(n, width)] += 1e-9 * gram.diagonal()[n:] + 1e-14
    inverse = np.linalg.inv(gram)
    solution, variances = inverse @ moments, np.zeros(n)
    for index, part in enumerate(parts if with_errors else ()):
        rows = design(index)
        influences = rows @ inverse * weights[part, None]
        # A fit leans towards its own data. Each error is scaled up as if its pair had been left out.
        leverages = np.minimum(np.einsum("ij,ij->i", influences, rows), 0.9)
        errors = (targets[part] - rows @ solution) / (1 - leverages)
        variances += (errors**2 * unseen[part]) @ influences[:, :n] ** 2
    return solution[:n] - solution[:n].mean() + total / n, np.sqrt(variances)
