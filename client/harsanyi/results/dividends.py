"""All dividends, or an interaction index, as a mapping that decodes only what is asked for."""

import functools
import itertools
import operator
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from harsanyi.v1 import explanation_pb2 as pb

Coalition = tuple[int, ...]


class Dividends(Mapping[Coalition, float]):
    """From a sorted tuple of players to its value. A coalition that is not among the keys reads as 0."""

    def __init__(self, message: pb.Dividends, players: int) -> None:
        self._message, self._players = message, players
        self._values = np.frombuffer(message.values, "<f8")
        self._bits = {player: 1 << bit for bit, player in enumerate(message.power_set.players)}
        self._listed = message.HasField("listed")

    def __getitem__(self, coalition: Iterable[int]) -> float:
        index = self._index(coalition)
        return 0.0 if index is None else float(self._values[index])

    def __contains__(self, coalition: object) -> bool:
        try:
            return self._index(coalition) is not None  # type: ignore[arg-type]
        except KeyError:
            return False

    def __len__(self) -> int:
        return len(self._values)

    def __iter__(self) -> Iterator[Coalition]:
        if self._listed:
            players = self._members.tolist()
            return (tuple(players[start:end]) for start, end in itertools.pairwise(self._bounds.tolist()))
        return map(self.coalition, range(len(self)))

    def to_numpy(self) -> np.ndarray:
        """The dividends in the order of the keys, without a copy."""
        return self._values

    def coalition(self, index: int) -> Coalition:
        """The key at a position."""
        if self._listed:
            return tuple(self._members[self._bounds[index] : self._bounds[index + 1]].tolist())
        return tuple(player for player, bit in self._bits.items() if index & bit)

    def sums(self, numbers: np.ndarray) -> np.ndarray:
        """For each key in turn, the sum of its players' entries of `numbers`."""
        sums = np.zeros(1, numbers.dtype)
        if self._listed:
            sums = np.diff(np.concatenate([sums, np.cumsum(numbers[self._members])])[self._bounds])
        for player in self._bits:
            sums = np.concatenate([sums, sums + numbers[player]])
        return sums

    def __repr__(self) -> str:
        return f"<values of {len(self):,} coalitions>"

    @functools.cached_property
    def _members(self) -> np.ndarray:
        return np.frombuffer(self._message.listed.players, "<u4")

    @functools.cached_property
    def _bounds(self) -> np.ndarray:
        return np.append(0, np.cumsum(np.frombuffer(self._message.listed.sizes, "<u4"), dtype=int))

    @functools.cached_property
    def _places(self) -> dict[Coalition, int]:
        return {coalition: index for index, coalition in enumerate(self)}

    def _index(self, coalition: Iterable[int]) -> int | None:
        try:
            players = set(map(operator.index, coalition))
        except TypeError:
            raise KeyError(f"{coalition!r} is not a tuple of indices into `players`") from None
        if not all(0 <= player < self._players for player in players):
            raise KeyError(coalition)
        if self._listed:
            return self._places.get(tuple(sorted(players)))
        return sum(self._bits[player] for player in players) if players <= self._bits.keys() else None
