"""Interaction indices. Each is Σ_{S⊇T} w(|T|, |S|) · I(S), and only the weight rule differs."""

import functools
import math
from collections.abc import Callable, Iterator
from fractions import Fraction

import numpy as np

from harsanyi.errors import LimitError
from harsanyi.v1 import explanation_pb2 as pb
from harsanyi.v1.settings_pb2 import IndexOrders
from harsanyi.wire.dividends import encode_list
from harsanyi_kernels import ranking
from harsanyi_server.engine.games.dividends import Dividends

# The weight of a dividend of s players in the index of t of them, at the order k.
Rule = Callable[[int, int, int], Fraction | int]


@functools.cache
def _bernoulli(m: int) -> Fraction:
    return -sum(math.comb(m + 1, j) * _bernoulli(j) for j in range(m)) / Fraction(m + 1) if m else Fraction(1)


def _k_sii(t: int, s: int, k: int) -> Fraction:
    terms = (_bernoulli(j) * Fraction(math.comb(s - t, j), s - t - j + 1) for j in range(min(k, s) - t + 1))
    return sum(terms, Fraction())


def _faith_shap(t: int, s: int, k: int) -> Fraction | int:
    if s <= k:
        return s == t
    share = Fraction(t * math.comb(k, t) * math.comb(s - 1, k), (k + t) * math.comb(s + k - 1, k + t))
    return -share if (k - t) % 2 else share


_RULES: dict[str, Rule] = {
    "sii": lambda t, s, k: Fraction(1, s - t + 1),
    "k_sii": _k_sii,
    "shapley_taylor": lambda t, s, k: Fraction(1, math.comb(s, k)) if t == k else s == t,
    "faith_shap": _faith_shap,
    "banzhaf": lambda t, s, k: Fraction(1, 2 ** (s - t)),
    "marginal_benefit": lambda t, s, k: 1,
}


def interaction_indices(dividends: Dividends, orders: IndexOrders) -> Iterator[tuple[str, pb.Dividends]]:
    family = dividends.family.closed()
    if family is None:
        raise LimitError(
            "This row has too many dividends for interaction indices. Use fewer background rows."
        )
    largest = int(family.sizes.max())
    for field, order in orders.ListFields():
        entries = np.flatnonzero(family.sizes <= order)[1:]
        sizes, values = family.sizes[entries], np.zeros(len(entries))
        for size in range(1, min(order, largest) + 1):
            weights = _weights(field.name, size, order, largest)
            sums = ranking.scale_by_size(dividends.values, family.sizes, weights)
            family.sum_supersets(sums)
            values[sizes == size] = sums[entries[sizes == size]]
        members = family.members(entries)
        yield field.name, encode_list(values, sizes, members[members >= 0])


@functools.lru_cache(maxsize=1024)
def _weights(index: str, size: int, order: int, largest: int) -> np.ndarray:
    return np.array([_RULES[index](size, s, order) if s >= size else 0 for s in range(largest + 1)], float)
