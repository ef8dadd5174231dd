"""The And-Or graph in Graphviz's language, and laid out."""

import html
import itertools
import textwrap
from collections.abc import Iterator

from harsanyi._extras import require
from harsanyi.errors import LimitError
from harsanyi.results.explanation import Explanation
from harsanyi.results.graph import Node
from harsanyi.results.wording import ESTIMATE, Wording

# Layout time grows steeply with the edges, and nobody can read more.
MAX_PATTERNS = 300
RED, BLUE, INK, GREY, LINE = (200, 40, 50), (30, 95, 185), "#1c2330", "#66707f", "#9aa3b0"
# With more patterns or leaves than this, the layers stand side by side, so that the picture grows downwards.
_ACROSS_PATTERNS, _ACROSS_LEAVES = 24, 16
_LINE_LENGTH, _LONG_TEXT, _MAX_NAMES, _MAX_INCHES = 22, 24, 56, 60


def draw(source: str, kind: str) -> bytes:
    graph = require("pygraphviz", "Drawing", "viz").AGraph(string=source)
    if kind == "png":
        graph.graph_attr.update(dpi=120, size=f"{_MAX_INCHES},{_MAX_INCHES}")
    return bytes(graph.draw(format=kind, prog="dot"))


def source(e: Explanation, caption: bool = True) -> str:
    if len(e.patterns) > MAX_PATTERNS:
        raise LimitError(
            f"A picture holds at most {MAX_PATTERNS} patterns, not {len(e.patterns):,}. Lower max_patterns."
        )
    return "\n".join(_Picture(e).lines(caption))


def _text(words: str, size: int = 0, colour: str = "", bold: bool = False) -> str:
    # Graphviz reads \N and the like even in HTML labels, and fails on an empty element.
    escaped = html.escape(words.replace("\\", "\\\\"), quote=False) or " "
    details = (f' point-size="{size}"' if size else "") + (f' color="{colour}"' if colour else "")
    escaped = f"<b>{escaped}</b>" if bold else escaped
    return f"<font{details}>{escaped}</font>" if details else escaped


def _label(*lines: str) -> str:
    return f"label=<{'<br/>'.join(lines)}>"


def _colour(weight: float, strength: float) -> str:
    return "#" + "".join(
        f"{round(255 + (part - 255) * strength):02x}" for part in (RED if weight > 0 else BLUE)
    )


def _arrow(value: object, baseline: object) -> str:
    if isinstance(value, float) and isinstance(baseline, float) and abs(value - baseline) > 0:
        return " ↑" if value > baseline else " ↓"
    return ""


class _Picture(Wording):
    def __init__(self, e: Explanation) -> None:
        super().__init__(e)
        self._leaves = {node.players[0]: node for node in e.graph.nodes if node.kind == "leaf"}
        self._largest = max((abs(pattern.weight) for pattern in e.patterns), default=0) or 1
        self._ors = {f"P{number}" for number, pattern in enumerate(e.patterns, 1) if pattern.kind == "or"}
        self._row = list(self._bottom_row())
        self._across = len(e.patterns) <= _ACROSS_PATTERNS and len(self._row) <= _ACROSS_LEAVES

    def lines(self, caption: bool) -> Iterator[str]:
        nodes = self.e.graph.nodes
        yield "digraph explanation {"
        gap = 0.55 if self.e.graph.coalitions or len(self.e.patterns) < 8 else 1.1
        spacing = (
            f"rankdir=BT nodesep=0.1 ranksep={gap}"
            if self._across
            else f"rankdir=LR nodesep=0.07 ranksep={2 * gap}"
        )
        ports = "tailport=n headport=s" if self._across else "tailport=e headport=w"
        yield f"graph [{spacing} pad=0.15 outputorder=edgesfirst]"
        yield f'graph [fontname="Helvetica" fontsize=11 fontcolor="{GREY}"]'
        if caption:
            yield f"graph [labelloc=b {_label(*map(_text, self._caption()))}]"
        yield f'node [shape=box style="rounded,filled" fillcolor=white color="{LINE}" fontname="Helvetica" fontsize=11]'
        yield f'node [fontcolor="{INK}" margin="0.07,0.04" width=0.3 height=0.25]'
        yield f'edge [dir=none color="{LINE}"]'
        yield "{ rank=same"
        yield from (f"{name} [id={name} {details}]" for name, details in self._row)
        if self.e.spans and len(self._row) > 1:
            yield " -> ".join(name for name, _ in self._row) + " [style=invis]"
        yield "}"
        yield from (f"n{n.id} [id=n{n.id} {self._details(n)}]" for n in nodes if n.kind != "leaf")
        yield "{ rank=same " + " ".join(f"n{n.id}" for n in nodes if n.kind in ("pattern", "residual")) + " }"
        for parent, child in self.e.graph.edges:
            ends = ports.split()[0] if nodes[parent].kind == "root" else ports
            yield f"n{child} -> n{parent} [id=e{parent}_{child} {ends} {self._edge(nodes[parent], nodes[child])}]"
        yield "}"

    def _caption(self) -> Iterator[str]:
        yield self.title
        if not self.e.exact:
            yield ESTIMATE
        yield from self.fidelity_lines()
        anys = ", a dashed one when ANY is" if self._ors else ""
        yield f"A pattern adds its weight when all of its players are present{anys}."
        yield "Red raises the score, and blue lowers it."
        if self.e.has_cells and self.e.baseline:
            yield "↑ and ↓: above and below the baseline."

    def _bottom_row(self) -> Iterator[tuple[str, str]]:
        """A text shows its other words too, though a long one only the ends of each run of them."""
        e = self.e
        shown = range(len(e.players)) if e.spans else self._leaves
        for used, group in itertools.groupby(shown, self._leaves.__contains__):
            players = list(group)
            if used:
                yield from ((f"n{self._leaves[p].id}", self._leaf(self._leaves[p])) for p in players)
            else:
                words = [self.name(p, counted=False) for p in players]
                words = (
                    [words[0], "…", words[-1]] if len(words) > 3 and len(e.players) > _LONG_TEXT else words
                )
                lines = (
                    _text(line, colour=GREY) for line in textwrap.wrap(" ".join(words), 2 * _LINE_LENGTH)
                )
                yield f"w{players[0]}", f'shape=plaintext style="" {_label(*lines)}'

    def _leaf(self, node: Node) -> str:
        player = node.players[0]
        length = _LINE_LENGTH * (1 if len(self.e.patterns) <= _ACROSS_PATTERNS else 2)
        lines = [_text(line, bold=True) for line in textwrap.wrap(self.name(player, counted=False), length)]
        if self.e.has_cells:
            arrow = _arrow(node.value, node.baseline)
            lines += map(_text, textwrap.wrap(self.value(player, self.e.input) + arrow, length))
            against = self.e.baseline and f"baseline {self.value(player, self.e.baseline)}"
            lines += (_text(line, 8, GREY) for line in textwrap.wrap(against or "", length + 6))
        return f'fillcolor="#f1f3f6" {_label(*lines or [" "])}'

    def _details(self, node: Node) -> str:
        weight, e = node.weight or 0.0, self.e
        if node.kind == "coalition":
            return f'shape=circle style=filled fillcolor="#fff6dd" margin=0.01 {_label(_text(node.name, 10))}'
        if node.kind == "root":
            lines = [
                _text(f"prediction {self.number(e.value, '')}", 13, bold=True),
                _text(self.chance(e.value), 10),
            ]
            lines = [
                *lines[: 1 + (e.scale == "log_odds")],
                _text(f"base value {self.number(e.base_value, '')}", 10, GREY),
            ]
            return f'color="{INK}" margin="0.15,0.08" {_label(*lines)}'
        strength, is_or = min(abs(weight) / self._largest, 1) ** 0.6, node.name in self._ors
        ink = "white" if strength > 0.62 and node.kind == "pattern" else INK
        parts = [_text(node.name + " ANY" * is_or, 8, ink), _text(self.number(weight), colour=ink)]
        if node.players and not self._across:  # among so many edges, the eye cannot follow one
            names = (" | " if is_or else " & ").join(self.name(p, counted=False)[:30] for p in node.players)
            parts.append(_text(names if len(names) <= _MAX_NAMES else names[: _MAX_NAMES - 1] + "…", 9, ink))
        label = _label(*parts) if self._across else _label("&nbsp;&nbsp;".join(parts))
        if node.kind == "residual":
            return f'style="rounded,dotted" color="{GREY}" {label}'
        shape = (
            f'style="filled,dashed" color="{INK}" penwidth=1.5' if is_or else f'color="{_colour(weight, 1)}"'
        )
        return f'{shape} fillcolor="{_colour(weight, 0.08 + 0.92 * strength)}" {label}'

    def _edge(self, parent: Node, child: Node) -> str:
        owner = child if parent.kind == "root" else parent
        if owner.kind != "pattern":
            return "style=dotted" if owner.kind == "residual" else ""
        strength = (abs(owner.weight or 0) / self._largest) ** 0.6
        dashed = " style=dashed" if parent.name in self._ors else ""
        colour = _colour(owner.weight or 0, (0.3 if self._across else 0.16) + 0.65 * strength)
        return f'color="{colour}" penwidth={0.6 + 1.8 * strength:.2f}{dashed}'
