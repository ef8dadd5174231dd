"""The text form of an explanation."""

import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from harsanyi.results.parts import Reason
from harsanyi.results.wording import ESTIMATE, Wording, safe, short
from harsanyi.v1.settings_pb2 import SELECTION_FIT

if TYPE_CHECKING:
    from harsanyi.results.explanation import Explanation

_MAX_PLAYERS, _MAX_INDEX_ROWS = 20, 10
_MAX_QUOTE = 400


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


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


class _Writer(Wording):
    def scores(self) -> Iterator[str]:
        e = self.e
        yield self.title
        if e.spans is not None:
            yield f"  {textwrap.shorten(safe(e.input), _MAX_QUOTE)}"
        if not e.exact:
            yield f"  {ESTIMATE}"
        rows = len(e.message.settings.background.rows)
        absent = "baseline" if e.spans is None else f"all {safe(e.baseline)}"
        scores = (("prediction", e.value), (f"background ({rows} rows)" if rows else absent, e.base_value))
        yield from aligned(
            [(name, self.number(score, ""), self.chance(score)) for name, score in scores], [1]
        )

    def patterns(self) -> Iterator[str]:
        e = self.e
        fitted = e.message.settings.selection == SELECTION_FIT
        anys = ", or for ANY at least one" if any(pattern.kind == "or" for pattern in e.patterns) else ""
        title = "Fitted patterns" if fitted else "Patterns"
        yield f"{title}: each adds its weight when all of its players are present{anys}"
        rows = [
            (f"P{i}", self.number(p.weight), self.terms(p) + (self.dividend(p) if fitted else ""))
            for i, p in enumerate(e.patterns, 1)
        ]
        rows.append(("", self.number(e.residual), "residual: all that these patterns leave out"))
        rows.append(("", self.number(e.value - e.base_value), "in all, from baseline to prediction"))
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
                    self.value(p, e.input),
                    self.value(p, e.baseline),
                    self.number(shapley[p]),
                    "" if errors is None else f"± {self.number(errors[p], '')}",
                )
                for p in live[:_MAX_PLAYERS]
            ]
            if rest := live[_MAX_PLAYERS:]:
                rows.append((f"{len(rest)} more", "", "", self.number(shapley[rest].sum()), ""))
            yield from aligned(rows, [3])
        if dummies:
            more = f" and {len(dummies) - _MAX_PLAYERS} more" if len(dummies) > _MAX_PLAYERS else ""
            names = ", ".join(short(e.players[p]) for p in e.dummies[:_MAX_PLAYERS])
            yield f"Equal to their baseline, so without effect: {names}{more}"

    def reasons(self, reasons: Sequence[Reason]) -> Iterator[str]:
        if reasons:
            yield f"Reasons that push the score {'up' if reasons[0].shapley > 0 else 'down'}"
            rows = [
                (self.number(r.shapley), safe(r.code), safe(r.text) if r.text != r.code else "")
                for r in reasons
            ]
            yield from aligned(rows, [0])

    def index(self, name: str) -> Iterator[str]:
        values = self.e.indices[name]
        largest = (-abs(values.to_numpy())).argsort(kind="stable")[:_MAX_INDEX_ROWS].tolist()
        yield f"Index {name}: the {len(largest)} largest of {len(values):,} values"
        names = [" & ".join(short(self.e.players[p]) for p in values.coalition(i)) for i in largest]
        yield from aligned(
            [(self.number(values.to_numpy()[i]), n) for i, n in zip(largest, names, strict=True)], [0]
        )

    def fidelity(self) -> Iterator[str]:
        e = self.e
        yield from self.fidelity_lines()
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
        yield self.source
