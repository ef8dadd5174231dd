"""The result of `learn_baseline`."""

from collections.abc import Iterator, Mapping

from harsanyi.v1 import service_pb2 as pb
from harsanyi.wire.cells import Cell
from harsanyi.wire.rows import cells_of


class LearnedBaseline(Mapping[str, Cell]):
    """A row by column name, usable as `baseline=`. Its figures are means over the rows that it was learned on.

    The loss is Σ|I(S)| over non-empty S, and the patterns are the fewest that reach Q_k ≥ 70%.
    """

    def __init__(self, response: pb.LearnBaselineResponse) -> None:
        result = response.result
        self._cells = dict(zip(result.baseline.names, cells_of(result.baseline), strict=True))
        self.games = response.games
        self.loss_before, self.loss_after = result.loss_before, result.loss_after
        self.patterns_before, self.patterns_after = result.patterns_before, result.patterns_after

    def __getitem__(self, column: str) -> Cell:
        return self._cells[column]

    def __iter__(self) -> Iterator[str]:
        return iter(self._cells)

    def __len__(self) -> int:
        return len(self._cells)

    def __repr__(self) -> str:
        return (
            f"<harsanyi.LearnedBaseline loss {self.loss_before:.4g} → {self.loss_after:.4g}, "
            f"patterns {self.patterns_before:.4g} → {self.patterns_after:.4g}>"
        )
