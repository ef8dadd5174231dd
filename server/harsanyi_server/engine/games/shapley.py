"""Shapley values from a sample, by weighted least squares.

Only (v(S) − v(N∖S)) / 2 is fitted, which cancels every pairwise interaction. Higher orders are noise to the
fit. So it also gets some functions whose own Shapley values are 0, and which take up much of that noise.
"""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from harsanyi_server.engine.games import blas
from harsanyi_server.engine.games.patterns import Patterns

_CHUNK_CELLS = 1 << 19
_PAIRS_PER_CONTROL = 12


@blas.one_thread()
def estimate_shapley(
    halves: np.ndarray, values: np.ndarray, complements: np.ndarray, total: float, graph: Patterns
) -> tuple[np.ndarray, np.ndarray]:
    """Shapley values that add up to `total`, and their standard errors.

    `halves` are distinct coalitions of at most half the players: each single player, and others drawn
    uniformly within each size. `values` holds u(S) for them, and `complements` u(N∖S).
    """
    count, n = halves.shape
    fit, singles = _Regression(halves, (values - complements) / 2, total), halves.sum(axis=1) == 1
    alone, last = values[singles] @ halves[singles], (total - complements[singles]) @ halves[singles]
    controls = [*_cubics(halves, [fit.rough(), np.ones(n), alone, last]), *_of_patterns(halves, graph)]
    return fit.controlled(np.column_stack(controls)[:, : (count - n) // _PAIRS_PER_CONTROL])


def _cubics(coalitions: np.ndarray, directions: list[np.ndarray]) -> list[np.ndarray]:
    """Products of three weighted sums of ±1, as a network's bends give, less their Shapley values."""
    units = [direction / (np.linalg.norm(direction) or 1) for direction in directions]
    sums, products, shares = _signed_sums(coalitions, units), [], []
    for (a, x), (b, y), (c, z) in itertools.combinations_with_replacement(zip(units, sums, strict=True), 3):
        turns = ((a, b, c), (b, c, a), (c, a, b))
        # The product's terms in one player, and in three distinct ones, of which each player gets a third.
        ones = sum(p * (q @ r) for p, q, r in turns) - 2 * a * b * c
        threes = (
            sum(p * (q.sum() * r.sum() - q @ r) - 2 * q * r * p.sum() for p, q, r in turns) + 6 * a * b * c
        )
        products.append(x * y * z)
        shares.append(ones + threes / 3)
    return list(products - _signed_sums(coalitions, shares))


def _signed_sums(coalitions: np.ndarray, lines: list[np.ndarray]) -> np.ndarray:
    """[line, coalition]: the line's entries added for present players, and subtracted for absent ones."""
    matrix = np.array(lines)
    held = np.hstack([matrix @ coalitions[part].astype(float).T for part in _parts(coalitions)])
    return np.asarray(2 * held - matrix.sum(axis=1, keepdims=True))


def _parts(coalitions: np.ndarray) -> list[slice]:
    step = _CHUNK_CELLS // coalitions.shape[1]
    return [slice(start, start + step) for start in range(0, len(coalitions), step)]


def _of_patterns(coalitions: np.ndarray, graph: Patterns) -> list[np.ndarray]:
    """An AND and an OR of the same players have the same contrast, and split their weight equally."""
    groups = (coalitions[:, players[players >= 0]] for players in graph.members)
    return [
        held.all(axis=1) - 2 * held.mean(axis=1) + held.any(axis=1) for held in groups if held.shape[1] > 2
    ]


class _Regression:
    """Weighting each size by its mass under the Shapley kernel makes least squares give the Shapley values."""

    def __init__(self, halves: np.ndarray, contrasts: np.ndarray, total: float) -> None:
        n, sizes = halves.shape[1], halves.sum(axis=1)
        # A coalition of half the players and its complement are of one size.
        drawn = np.bincount(sizes, minlength=n) * np.where(2 * np.arange(n) == n, 2, 1)
        self._halves, self._total, self._means = halves, total, sizes / n
        self._roots = (sizes * (n - sizes) * drawn[sizes]) ** -0.5  # of the weights
        self._targets = self._roots * (contrasts - (self._means - 0.5) * total)
        self._unseen = np.array([1 - int(drawn[size]) / math.comb(n, size) for size in range(n)])[sizes]
        # The design's columns add up to 0, so the Gram matrix needs a constant to be inverted.
        self._gram, self._moments = np.full((n, n), 1 / n**2), np.zeros(n)
        for part, rows in self._design():
            self._gram += rows.T @ rows
            self._moments += self._targets[part] @ rows

    def rough(self) -> np.ndarray:
        return self._adding_up(np.linalg.solve(self._gram, self._moments))

    def controlled(self, controls: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The Shapley values and their standard errors, with these further columns in the design."""
        n, extras = len(self._moments), controls * self._roots[:, None]
        across, among = sum(extras[part].T @ rows for part, rows in self._design()), extras.T @ extras
        among += np.diag(1e-9 * among.diagonal() + 1e-14)  # controls can repeat each other
        inverse = np.linalg.inv(np.block([[self._gram, np.transpose(across)], [across, among]]))
        solution, variances = inverse @ np.append(self._moments, self._targets @ extras), np.zeros(n)
        for part, own in self._design():
            rows = np.hstack([own, extras[part]])
            influences = rows @ inverse
            # A fit leans towards its own data. Each error is scaled up as if its pair had been left out.
            leverages = np.minimum(np.einsum("ij,ij->i", influences, rows), 0.9)
            errors = (self._targets[part] - rows @ solution) / (1 - leverages)
            variances += (errors**2 * self._unseen[part]) @ np.square(influences, out=influences)[:, :n]
        return self._adding_up(solution[:n]), np.sqrt(variances)

    def _design(self) -> Iterator[tuple[slice, np.ndarray]]:
        for part in _parts(self._halves):
            rows = self._halves[part].astype(float)
            rows -= self._means[part, None]
            rows *= self._roots[part, None]
            yield part, rows

    def _adding_up(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(values - values.mean() + self._total / len(values))
