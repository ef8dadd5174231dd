"""The interactive page of one explanation."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

from harsanyi.drawing import dot, images, templating
from harsanyi.results.explanation import Explanation
from harsanyi.results.parts import Reason
from harsanyi.results.wording import ESTIMATE, Wording, fidelity_text, safe

_MAX_PLAYERS = 20


def render(e: Explanation, reasons: Sequence[Reason] = ()) -> str:
    wording, source = Wording(e), dot.source(e, caption=False)
    svg = dot.draw(source, "svg").decode()
    totals = list(itertools.accumulate((pattern.weight for pattern in e.patterns), initial=e.base_value))
    low, high = min(*totals, e.value), max(*totals, e.value)

    def place(score: float) -> float:
        return round(100 * (score - low) / ((high - low) or 1), 3)

    rest = [
        {
            "from": place(total),
            "text": wording.number(e.value - total),
            "up": e.value > total,
            "fidelity": fidelity_text(f),
        }
        for total, f in zip(totals, e.fidelities, strict=True)
    ]
    nodes = [node.id for node in e.graph.nodes if node.kind == "pattern"]
    data = {
        "patterns": [
            {"node": node, "players": pattern.players}
            for node, pattern in zip(nodes, e.patterns, strict=True)
        ],
        "edges": e.graph.edges,
        "residualNode": len(e.graph.nodes) - 2,
        "end": place(e.value),
        "rest": rest,
    }
    shapley, dummies = e.shapley, set(e.dummies)
    order, largest = (-abs(shapley)).argsort(kind="stable").tolist(), abs(shapley).max(initial=0) or 1
    live = [player for player in order if player not in dummies]
    return templating.fill(
        "explanation.html",
        "explanation.js",
        e=e,
        wording=wording,
        estimate=ESTIMATE,
        # Graphviz's titles are internal names, which a browser would show on hover.
        svg=re.sub(r"<title>[^<]*</title>", "", svg[svg.index("<svg") :]),
        data=data,
        tall="rankdir=LR" in source,
        steps=list(zip(e.patterns, map(place, totals), map(place, totals[1:]), strict=False)),
        shapley=[(player, value := shapley[player], 50 * abs(value) / largest) for player in live][:1000],
        shown_players=_MAX_PLAYERS,
        pieces=list(_pieces(e)),
        image=images.image_of(e),
        reasons=[(wording.number(r.shapley), safe(r.code), safe(r.text)) for r in reasons],
    )


def _pieces(e: Explanation) -> Iterator[tuple[Any, str]]:
    """A text in order, as each player with its words, and None with what lies between."""

    def shown(start: int, end: int | None) -> str:
        return safe(re.sub(r"\s+", " ", e.input[start:end]))

    reached = 0
    for player, (start, end) in sorted(enumerate(e.spans or ()), key=lambda entry: entry[1]):
        yield from ((None, shown(reached, start)), (player, shown(start, end)))
        reached = end
    if e.spans is not None:
        yield None, shown(reached, None)
