"""How an explanation's names, values and numbers are put into words, in text and pictures alike."""

import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from harsanyi.results.parts import Pattern
from harsanyi.v1.settings_pb2 import SELECTION_FIT
from harsanyi.wire.cells import Cell, as_text, is_missing

if TYPE_CHECKING:
    from harsanyi.results.explanation import Explanation

LOW_FIDELITY = 0.9
ESTIMATE = "An estimate: the patterns and Shapley values come from a sample of the coalitions."
_MAX_GROUP_CELLS, _MAX_TEXT = 4, 60
_SCALES = {"log_odds": "log-odds", "raw": "raw output"}


def safe(text: object) -> str:
    """Text that cannot move the cursor, colour the terminal or reorder the line."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in str(text))


def short(text: object) -> str:
    shown = safe(text)
    return shown if len(shown) <= _MAX_TEXT else shown[: _MAX_TEXT - 3] + "..."


def joined(kind: str, terms: Iterable[str]) -> str:
    return " & ".join(terms) if kind == "and" else "ANY of " + " | ".join(terms)


def fidelity_text(fidelity: float) -> str:
    """Rounded down, so that only a perfect graph shows 1.000."""
    return f"{math.floor(fidelity * 1000 + 1e-6) / 1000:.3f}"


class Wording:
    def __init__(self, e: "Explanation") -> None:
        self.e = e
        self._labels = {(c.column, c.value): c.label for c in e.message.categories if c.label}
        # Four digits of the largest effect, and the same decimals everywhere, so that columns add up by eye.
        largest = max([abs(e.residual), *(abs(p.weight) for p in e.patterns)]) or abs(e.value) or 1
        self._decimals = min(max(3 - math.floor(math.log10(largest)), 0), 12)

    @property
    def title(self) -> str:
        e = self.e
        classifier = e.scale in ("log_odds", "probability")
        kind = "class" if classifier or isinstance(e.target, str) else "output"
        of = f" of {kind} {short(e.target)}" if classifier or e.target != 0 else ""
        return f"{short(e.model.name)}: {_SCALES.get(e.scale, e.scale)}{of}"

    @property
    def source(self) -> str:
        e = self.e
        source = "read off the trees" if e.method == "trees" else f"from {e.evaluations:,} evaluations"
        return f"{'Exact dividends,' if e.exact else 'Estimated'} {source} on {e.model.provider}."

    def fidelity_lines(self) -> Iterator[str]:
        e = self.e
        estimated = "" if e.fidelity_error is None else f" (estimated, standard error {e.fidelity_error:.3f})"
        scope = "unseen" if estimated else "all"
        shown = fidelity_text(e.fidelity)
        yield f"Fidelity {shown}{estimated}: R² of the patterns against the model, over {scope} coalitions."
        if e.fidelity < LOW_FIDELITY:
            other = "" if e.message.settings.selection == SELECTION_FIT else " or selection=fit"
            yield f"That is low, so the patterns tell only part of the story. Try a larger max_patterns{other}."

    def number(self, number: float, sign: str = "+") -> str:
        return f"{number:{sign}z.{self._decimals}f}"

    def chance(self, score: float) -> str:
        if self.e.scale != "log_odds":
            return ""
        percent = 50 * (1 + math.tanh(score / 2))
        shown = "over 99.9%" if percent > 99.9 else "under 0.1%" if percent < 0.1 else f"{percent:.1f}%"
        return f"probability {shown}"

    def name(self, player: int, counted: bool = True) -> str:
        """A word that occurs again carries its turn: the, the(2)."""
        name = self.e.players[player]
        turn = self.e.players[:player].count(name) + 1
        return short(name) + (f"({turn})" if turn > 1 and counted else "")

    def term(self, player: int) -> str:
        return self.name(player) + (f" = {self.value(player, self.e.input)}" if self.e.has_cells else "")

    def terms(self, pattern: Pattern) -> str:
        return joined(pattern.kind, map(self.term, pattern.players))

    def dividend(self, pattern: Pattern) -> str:
        return "" if pattern.dividend is None else f"  (dividend {self.number(pattern.dividend)})"

    def value(self, player: int, row: list[Cell] | None) -> str:
        if row is None or not self.e.has_cells:
            return ""
        columns = self.e.columns_of(player)
        cells = [row[column] for column in columns]
        if len(cells) == 1:
            return self._cell(columns[0], cells[0])
        if all(cell in (0, 1) for cell in cells) and cells.count(1) <= 1:
            # One-hot: name the column that is set, without the group's prefix.
            hot = self.e.message.columns[columns[cells.index(1)]] if 1 in cells else "none"
            prefix = self.e.players[player]
            return short(
                hot[len(prefix) + 1 :] if hot.startswith(prefix) and len(hot) > len(prefix) + 1 else hot
            )
        shown = [self._cell(column, row[column]) for column in columns[:_MAX_GROUP_CELLS]]
        return f"({', '.join(shown)}{', ...' if len(cells) > _MAX_GROUP_CELLS else ''})"

    def _cell(self, column: int, cell: Cell) -> str:
        if label := self._labels.get((column, as_text(cell))):
            return short(label)
        if is_missing(cell) or cell == "":
            return "missing"
        fraction = isinstance(cell, float) and not (cell.is_integer() and abs(cell) < 1e15)
        return f"{cell:.6g}" if fraction else short(as_text(cell))
