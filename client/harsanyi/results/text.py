"""The text form of an explanation."""

import math
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from harsanyi.results.parts import Pattern, Reason
from harsanyi.v1.settings_pb2 import SELECTION_FIT
from harsanyi.wire.cells import Cell, as_text, is_missing

if TYPE_CHECKING:
    from harsanyi.results.explanation import Explanation

LOW_FIDELITY = 0.9
_MAX_PLAYERS, _MAX_INDEX_ROWS, _MAX_GROUP_CELLS, _MAX_TEXT = 20, 10, 4, 60
_MAX_QUOTE = 400
_SCALES = {"log_odds": "log-odds", "raw": "raw output"}


def safe(text: object) -> str:
    """Text that cannot move the cursor, colour the terminal or reorder the line."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in str(text))


def aligned(rows: Sequence[Sequence[str]], right: Sequence[int] = ()) -> list[str]:
    """Indented lines in columns; those listed in `right` are flush right."""
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        pads = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = [pads[i] + cell if i in right else cell + pads[i] for i, cell in enumerate(row)]
        lines.append(("  " + "  ".join(cells)).rstrip())
    return lines


def render(e: "Explanation", reasons: Sequence[Reason] = ()) -> str:
    writer = _Writer(e)
    sections = [writer.scores(), writer.patterns(), writer.coalitions(), writer.players()]
    sections += [writer.reasons(reasons), *map(writer.index, e.indices), writer.fidelity()]
    return "\n\n".join(filter(None, map("\n".join, sections)))


def low_fidelity_advice(e: "Explanation") -> str:
    other = "" if e.message.settings.selection == SELECTION_FIT else " or selection=fit"
    return f"That is low, so the patterns tell only part of the story. Try a larger max_patterns{other}."


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def _short(text: object) -> str:
    shown = safe(text)
    return shown if len(shown) <= _MAX_TEXT else shown[: _MAX_TEXT - 3] + "..."


class _Writer:
    def __init__(self, e: "Explanation") -> None:
        self.e = e
        self._labels = {(c.column, c.value): c.label for c in e.message.categories if c.label}
        # Four digits of the largest effect, and the same decimals everywhere, so that columns add up by eye.
        largest = max([abs(e.residual), *(abs(p.weight) for p in e.patterns)]) or abs(e.value) or 1
        self._decimals = min(max(3 - math.floor(math.log10(largest)), 0), 12)

    def scores(self) -> Iterator[str]:
        e = self.e
        classifier = e.scale in ("log_odds", "probability")
        kind = "class" if classifier or isinstance(e.target, str) else "output"
        of = f" of {kind} {_short(e.target)}" if classifier or e.target != 0 else ""
        yield f"{_short(e.model.name)}: {_SCALES.get(e.scale, e.scale)}{of}"
        if e.spans is not None:
            yield f"  {textwrap.shorten(safe(e.input), _MAX_QUOTE)}"
        if not e.exact:
            yield "  An estimate: the patterns and Shapley values come from a sample of the coalitions."
        rows = len(e.message.settings.background.rows)
        scores = (
            ("prediction", e.value),
            (
                f"background ({rows} rows)"
                if rows
                else "baseline"
                if e.spans is None
                else f"all {safe(e.baseline)}",
                e.base_value,
            ),
        )
        yield from aligned(
            [(name, self._number(score, ""), self._chance(score)) for name, score in scores], [1]
        )

    def patterns(self) -> Iterator[str]:
        e = self.e
        fitted = e.message.settings.selection == SELECTION_FIT
        anys = ", or for ANY at least one" if any(pattern.kind == "or" for pattern in e.patterns) else ""
        title = "Fitted patterns" if fitted else "Patterns"
        yield f"{title}: each adds its weight when all of its players are present{anys}"
        rows = [
            (f"P{i}", self._number(p.weight), self._terms(p) + (self._dividend(p) if fitted else ""))
            for i, p in enumerate(e.patterns, 1)
        ]
        rows.append(("", self._number(e.residual), "residual: all that these patterns leave out"))
        rows.append(("", self._number(e.value - e.base_value), "in all, from baseline to prediction"))
        yield from aligned(rows, [1])

    def coalitions(self) -> Iterator[str]:
        graph = self.e.graph
        if graph.coalitions:
            yield "Shared coalitions"
            rows = [
                (
                    node.name,
                    " & ".join(
                        self.name(child.players[0]) if child.kind == "leaf" else f"[{child.name}]"
                        for child in graph.children(node)
                    ),
                    "in " + ", ".join(parent.name for parent in graph.parents(node)),
                )
                for node in graph.coalitions
            ]
            yield from aligned([(f"[{name}]", *rest) for name, *rest in rows])

    def players(self) -> Iterator[str]:
        e, shapley, dummies = self.e, self.e.shapley, set(self.e.dummies)
        live = sorted((p for p in range(len(shapley)) if p not in dummies), key=lambda p: -abs(shapley[p]))
        if live:
            yield "Players"
            errors = e.shapley_errors
            rows = [
                (
                    "",
                    "value" * e.has_cells,
                    "baseline" if e.baseline and e.has_cells else "",
                    "Shapley",
                    "standard error" * (not e.exact),
                )
            ]
            rows += [
                (
                    self.name(p),
                    self._value(p, e.input),
                    self._value(p, e.baseline),
                    self._number(shapley[p]),
                    "" if errors is None else f"± {self._number(errors[p], '')}",
                )
                for p in live[:_MAX_PLAYERS]
            ]
            if rest := live[_MAX_PLAYERS:]:
                rows.append((f"{len(rest)} more", "", "", self._number(shapley[rest].sum()), ""))
            yield from aligned(rows, [3])
        if dummies:
            more = f" and {len(dummies) - _MAX_PLAYERS} more" if len(dummies) > _MAX_PLAYERS else ""
            names = ", ".join(_short(e.players[p]) for p in e.dummies[:_MAX_PLAYERS])
            yield f"Equal to their baseline, so without effect: {names}{more}"

    def reasons(self, reasons: Sequence[Reason]) -> Iterator[str]:
        if reasons:
            yield f"Reasons that push the score {'up' if reasons[0].shapley > 0 else 'down'}"
            rows = [
                (self._number(r.shapley), safe(r.code), safe(r.text) if r.text != r.code else "")
                for r in reasons
            ]
            yield from aligned(rows, [0])

    def index(self, name: str) -> Iterator[str]:
        values = self.e.indices[name]
        largest = (-abs(values.to_numpy())).argsort(kind="stable")[:_MAX_INDEX_ROWS].tolist()
        yield f"Index {name}: the {len(largest)} largest of {len(values):,} values"
        names = [" & ".join(_short(self.e.players[p]) for p in values.coalition(i)) for i in largest]
        yield from aligned(
            [(self._number(values.to_numpy()[i]), n) for i, n in zip(largest, names, strict=True)], [0]
        )

    def fidelity(self) -> Iterator[str]:
        e = self.e
        estimated = "" if e.fidelity_error is None else f" (estimated, standard error {e.fidelity_error:.3f})"
        # Rounded down, so that only a perfect graph shows 1.000.
        shown = math.floor(e.fidelity * 1000 + 1e-6) / 1000
        scope = "unseen" if estimated else "all"
        yield f"Fidelity {shown:.3f}{estimated}: R² of the patterns against the model, over {scope} coalitions."
        if e.fidelity < LOW_FIDELITY:
            yield low_fidelity_advice(e)
        if e.metrics:
            names = {"r_k": "R_k", "q_k": "Q_k", "non_objectiveness": "non-objectiveness"}
            measures = [
                f"{title} {value:.4g}"
                for name, title in names.items()
                if (value := getattr(e.metrics, name)) is not None
            ]
            yield ", ".join(measures) + (
                "." if e.metrics.non_objectiveness_error is None else " (estimated)."
            )
        source = "read off the trees" if e.method == "trees" else f"from {e.evaluations:,} evaluations"
        yield f"{'Exact dividends,' if e.exact else 'Estimated'} {source} on {e.model.provider}."

    def _number(self, number: float, sign: str = "+") -> str:
        return f"{number:{sign}z.{self._decimals}f}"

    def _chance(self, score: float) -> str:
        if self.e.scale != "log_odds":
            return ""
        percent = 50 * (1 + math.tanh(score / 2))
        shown = "over 99.9%" if percent > 99.9 else "under 0.1%" if percent < 0.1 else f"{percent:.1f}%"
        return f"probability {shown}"

    def name(self, player: int) -> str:
        """A word that occurs again carries its turn: the, the(2)."""
        name = self.e.players[player]
        turn = self.e.players[:player].count(name) + 1
        return _short(name) + (f"({turn})" if turn > 1 else "")

    def term(self, player: int) -> str:
        return self.name(player) + (f" = {self._value(player, self.e.input)}" if self.e.has_cells else "")

    def _terms(self, pattern: Pattern) -> str:
        terms = [self.term(player) for player in pattern.players]
        return " & ".join(terms) if pattern.kind == "and" else "ANY of " + " | ".join(terms)

    def _dividend(self, pattern: Pattern) -> str:
        return "" if pattern.dividend is None else f"  (dividend {self._number(pattern.dividend)})"

    def _value(self, player: int, row: list[Cell] | None) -> str:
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
            return _short(
                hot[len(prefix) + 1 :] if hot.startswith(prefix) and len(hot) > len(prefix) + 1 else hot
            )
        shown = [self._cell(column, row[column]) for column in columns[:_MAX_GROUP_CELLS]]
        return f"({', '.join(shown)}{', ...' if len(cells) > _MAX_GROUP_CELLS else ''})"

    def _cell(self, column: int, cell: Cell) -> str:
        if label := self._labels.get((column, as_text(cell))):
            return _short(label)
        if is_missing(cell) or cell == "":
            return "missing"
        fraction = isinstance(cell, float) and not (cell.is_integer() and abs(cell) < 1e15)
        return f"{cell:.6g}" if fraction else _short(as_text(cell))
