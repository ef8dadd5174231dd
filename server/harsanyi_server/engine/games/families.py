"""The coalitions on which a game's dividends are stored: all subsets of some players, or a sparse list."""

import functools
from typing import Protocol

import numpy as np

from harsanyi.v1 import explanation_pb2 as pb
from harsanyi.wire.dividends import encode_list, encode_table
from harsanyi_kernels import tables, transforms, trie

# Closing a family costs about 40 ns and 16 bytes a link.
MAX_LINKS = 1 << 23
_SMALL_TABLE = 20


class Family(Protocol):
    """An array over a family has one entry for each coalition. Entry 0 is the empty one."""

    @property
    def sizes(self) -> np.ndarray: ...

    def members(self, indices: np.ndarray) -> np.ndarray:
        """The member matrix of some entries."""

    def find(self, members: np.ndarray) -> np.ndarray:
        """The entry of each row of a member matrix, or -1 where there is none."""

    def shapley(self, dividends: np.ndarray) -> np.ndarray: ...

    def closed(self) -> "ClosedFamily | None":
        """This family followed by its missing subsets, or None if those are too many."""

    def as_table(self, values: np.ndarray) -> np.ndarray | None:
        """The values over every subset of the players that occur, or None if those are too many."""

    def encode(self, dividends: np.ndarray) -> pb.Dividends: ...


class ClosedFamily(Family, Protocol):
    """Holds every subset of its coalitions, so that both sums can run in place."""

    def sum_subsets(self, values: np.ndarray) -> None: ...

    def sum_supersets(self, values: np.ndarray) -> None: ...


@functools.cache
def _shared_sizes() -> np.ndarray:
    return tables.coalition_sizes(_SMALL_TABLE)


class PowerSet:
    """Every subset of `live`, some of `players` players. Bit b of an index stands for live[b]."""

    def __init__(self, live: np.ndarray, players: int) -> None:
        self.live, self.players = live, players
        small = len(live) <= _SMALL_TABLE
        self.sizes = _shared_sizes()[: 1 << len(live)] if small else tables.coalition_sizes(len(live))

    sum_subsets = staticmethod(transforms.zeta)
    sum_supersets = staticmethod(transforms.superset_sums)

    def members(self, indices: np.ndarray) -> np.ndarray:
        return tables.members(indices, self.live)

    def find(self, members: np.ndarray) -> np.ndarray:
        # A dummy makes the sum negative. The extra last entry takes the padding.
        bits = np.full(self.players + 1, -len(self.sizes))
        bits[self.live], bits[-1] = 1 << np.arange(len(self.live)), 0
        return np.asarray(np.maximum(bits[members].sum(axis=1), -1))

    def shapley(self, dividends: np.ndarray) -> np.ndarray:
        values = np.zeros(self.players)
        values[self.live] = tables.shapley(dividends)
        return values

    def closed(self) -> "PowerSet":
        return self

    def as_table(self, values: np.ndarray) -> np.ndarray:
        return values

    def encode(self, dividends: np.ndarray) -> pb.Dividends:
        return encode_table(dividends, self.live)


class Trie:
    """See `harsanyi_kernels.trie`."""

    def __init__(self, keys: np.ndarray, players: int) -> None:
        self.keys, self.players = keys, players
        self.sizes = trie.coalition_sizes(keys)
        self._closure: ClosedTrie | None = None
        self._untried = len(keys) <= MAX_LINKS // 4

    def members(self, indices: np.ndarray) -> np.ndarray:
        return trie.members(indices, self.keys, self.sizes)

    def find(self, members: np.ndarray) -> np.ndarray:
        return trie.find(members, self.keys)

    def shapley(self, dividends: np.ndarray) -> np.ndarray:
        return trie.shapley(dividends, self.keys, self.sizes, self.players)

    def closed(self) -> "ClosedTrie | None":
        if self._untried:
            keys, links = trie.close(self.keys, self.players, MAX_LINKS)
            self._closure = ClosedTrie(keys, self.players, links) if len(keys) else None
            self._untried = False
        return self._closure

    def as_table(self, values: np.ndarray) -> np.ndarray | None:
        live, bits = np.unique(self.keys[1:] & trie.PLAYER, return_inverse=True)
        return trie.as_table(values, self.keys, bits, len(live)) if len(live) <= _SMALL_TABLE else None

    def encode(self, dividends: np.ndarray) -> pb.Dividends:
        return encode_list(*trie.listing(dividends, self.keys, self.sizes))


class ClosedTrie(Trie):
    def __init__(self, keys: np.ndarray, players: int, links: np.ndarray) -> None:
        super().__init__(keys, players)
        self._links = links

    def closed(self) -> "ClosedTrie":
        return self

    def sum_subsets(self, values: np.ndarray) -> None:
        trie.sum_along(values, self._links, False)

    def sum_supersets(self, values: np.ndarray) -> None:
        trie.sum_along(values, self._links, True)
