"""Drawing coalitions, as lines of bools. With the same seed, a larger draw begins with a smaller one."""

import bisect
import itertools
import math

import numpy as np


def keys_of(coalitions: np.ndarray) -> list[bytes]:
    lines = np.ascontiguousarray(np.packbits(coalitions, axis=1))
    return lines.view(f"V{lines.shape[1]}").ravel().tolist()  # type: ignore[no-any-return]


def uniformly(seed: int, stream: int, count: int, players: int) -> np.ndarray:
    words = np.random.default_rng([seed, stream]).integers(
        1 << 64, size=(count, -(-players // 64)), dtype=np.uint64
    )
    return np.unpackbits(words.view(np.uint8), axis=1, count=players).view(bool)


def by_size(seed: int, uniform: np.ndarray, pairs: int) -> np.ndarray:
    """The smaller halves of `pairs` distinct pairs: the uniform ones, and others that even out the sizes."""
    n = uniform.shape[1]
    uniform, sizes = _smaller_halves(uniform), np.arange(1, n // 2 + 1)
    counts = uniform.sum(axis=1)
    have = np.bincount(counts, minlength=n)[sizes]
    exist = np.array([min(math.comb(n, s) // (1 + (2 * s == n)), pairs) for s in sizes.tolist()])
    # Every single player, and then the same number for each size, as far as the pairs go.
    least = np.maximum(have, n * (sizes == 1))
    level = (
        bisect.bisect(range(pairs + 1), pairs, key=lambda level: least.clip(level).clip(0, exist).sum()) - 1
    )
    parts = []
    for size, wanted, possible in zip(
        sizes.tolist(), least.clip(level).tolist(), exist.tolist(), strict=True
    ):
        rng = np.random.default_rng([seed, 2, size])
        if possible < min(2 * wanted, pairs):
            chosen = rng.permutation(np.array(list(itertools.combinations(range(n), size))))
            np.put_along_axis(drawn := np.zeros((len(chosen), n), bool), chosen, True, axis=1)
        else:
            # The players with the lowest lots. A lot's last ten bits hold its player, so none are equal.
            lots = rng.integers(1 << 22, size=(wanted, n), dtype=np.uint32) << 10
            lots |= np.arange(n, dtype=np.uint32)
            drawn = lots < np.partition(lots, size)[:, size, None]
        lines = np.concatenate([uniform[counts == size], _smaller_halves(drawn)])
        parts.append(lines[list({key: line for line, key in enumerate(keys_of(lines))}.values())[:wanted]])
    return np.concatenate(parts)


def _smaller_halves(coalitions: np.ndarray) -> np.ndarray:
    """Of each coalition and its complement the smaller, or at equal sizes the one without player 0."""
    excess = 2 * coalitions.sum(axis=1) - coalitions.shape[1]
    return np.asarray(coalitions ^ ((excess > 0) | ((excess == 0) & coalitions[:, 0]))[:, None])
