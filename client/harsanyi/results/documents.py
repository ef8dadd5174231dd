"""The JSON form of an explanation, and the way back."""

import json
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harsanyi.errors import HarsanyiError, InputError
from harsanyi.results.dividends import Dividends
from harsanyi.v1 import explanation_pb2 as pb
from harsanyi.v1.row_pb2 import Row, Shape, Span
from harsanyi.wire.cells import to_value
from harsanyi.wire.dividends import encode_list
from harsanyi.wire.rows import from_cells
from harsanyi.wire.settings import to_settings

if TYPE_CHECKING:
    from harsanyi.results.explanation import Explanation

FORMAT_VERSION = 1

# Fields that the message and the document hold alike.
_SHARED_FIELDS = (
    *("value", "base_value", "residual", "fidelity"),
    *("exact", "evaluations", "players", "dummies", "versions"),
)
_VIEW_FIELDS = (
    *("fidelity_error", "method", "target", "scale", "model", "patterns", "graph", "metrics", "columns"),
    *("input", "baseline", "settings"),
)


def to_document(e: "Explanation") -> dict[str, Any]:
    message = e.message
    document = {"format_version": FORMAT_VERSION}
    document |= {name: getattr(e, name) for name in (*_SHARED_FIELDS, *_VIEW_FIELDS)}
    return _as_json(  # type: ignore[no-any-return]
        document
        | {
            "shapley": list(message.shapley),
            "shapley_errors": None if e.exact else list(message.shapley_errors),
            "spans": e.spans,
            "fidelities": list(message.fidelities),
            "target_index": message.target_index,
            "target_count": message.target_count,
            "column_players": list(message.column_players),
            "shapes": [list(shape.sizes) for shape in message.input.shapes],
            "categories": [
                {
                    "column": c.column,
                    "value": c.value,
                    "code": c.code if c.HasField("code") else None,
                    "label": c.label,
                }
                for c in message.categories
            ],
            "reason_codes": [
                {"player": r.player, "code": r.code, "text": r.text} for r in message.reason_codes
            ],
            "dividends": None if e.dividends is None else _entries(e.dividends, "dividend"),
            "dividend_noise": list(message.dividends.noise),
            "indices": {name: _entries(values, "value") for name, values in e.indices.items()},
        }
    )


def read_document(path: str | os.PathLike[str]) -> Any:
    try:
        return json.loads(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON ({error}).") from None


def from_document(document: Any) -> pb.Explanation:
    version = document.get("format_version") if isinstance(document, Mapping) else None
    if version is None:
        raise InputError("This is not a saved explanation: it has no format_version.")
    if version != FORMAT_VERSION:
        raise InputError(
            f"The explanation has format_version {version!r}, and this Harsanyi reads {FORMAT_VERSION}. Upgrade it."
        )
    try:
        message = _message(document)
        _check(message)
    except KeyError as error:
        raise InputError(f"The saved explanation lacks the field {error}.") from None
    except (HarsanyiError, AttributeError, IndexError, OverflowError, TypeError, ValueError) as error:
        raise InputError(f"The saved explanation is damaged: {error}") from None
    return message


def _message(document: Mapping[str, Any]) -> pb.Explanation:
    same = [*_SHARED_FIELDS, "shapley", "fidelities", "target_index", "target_count", "column_players"]
    same += ["columns", "categories", "reason_codes", "model", "metrics"]
    shapes = [Shape(sizes=sizes) for sizes in document["shapes"]]
    options = dict(document["settings"])
    if isinstance(options.get("baseline"), list):
        options["baseline"] = _row(options["baseline"], shapes)
    if "background" in options:
        options["background"] = [_row(cells, shapes) for cells in options["background"]]
    error, dividends = document["fidelity_error"], document["dividends"]
    return pb.Explanation(
        **{name: document[name] for name in same},
        fidelity_error=None if error is None else float(error),
        method=f"METHOD_{document['method'].upper()}",
        scale=f"SCALE_{document['scale'].upper()}",
        target=to_value(document["target"]),
        input=Row(text=row) if isinstance(row := document["input"], str) else _row(row, shapes),
        shapley_errors=document["shapley_errors"],
        spans=[Span(start=start, end=end) for start, end in document["spans"] or ()],
        settings=to_settings(options),
        patterns=[
            pb.Pattern(
                players=p["players"],
                kind=f"PATTERN_KIND_{p['kind'].upper()}",
                weight=p["weight"],
                dividend=p["dividend"],
            )
            for p in document["patterns"]
        ],
        graph=pb.Graph(
            nodes=map(_node, document["graph"]["nodes"]),
            edges=[pb.Edge(parent=parent, child=child) for parent, child in document["graph"]["edges"]],
        ),
        dividends=None if dividends is None else _listed(dividends, "dividend", document["dividend_noise"]),
        indices={name: _listed(entries, "value", []) for name, entries in document["indices"].items()},
    )


def _check(message: pb.Explanation) -> None:
    """Views and kernels trust the indices in a message."""
    players, nodes = range(len(message.players)), message.graph.nodes
    coalitions = [list(pattern.players) for pattern in message.patterns]
    faults = {
        "its Shapley values do not match its players": len(message.shapley) != len(players),
        "its fidelities do not match its patterns": len(message.fidelities) != len(coalitions) + 1,
        "a pattern has unknown players": any(
            not c or c != sorted(set(c)) or c[-1] not in players for c in coalitions
        ),
        "a column has an unknown player": any(p not in players and p != -1 for p in message.column_players),
        "its input does not match its columns": len(message.input.numbers or message.input.values)
        != len(message.column_players),
        "its graph has unknown nodes": any(not e.child < e.parent < len(nodes) for e in message.graph.edges)
        or any(
            n.id != i or n.player >= max(len(players), 1) or n.pattern >= max(len(coalitions), 1)
            for i, n in enumerate(nodes)
        ),
    }
    if found := [fault for fault, present in faults.items() if present]:
        raise ValueError(f"{found[0]}.")


def _row(cells: list[Any], shapes: list[Shape]) -> Row:
    special = {None: math.nan, "inf": math.inf, "-inf": -math.inf}
    numeric = all(isinstance(cell, float) or cell in special for cell in cells)
    row = from_cells([special.get(cell, cell) for cell in cells] if numeric else cells)
    row.shapes.extend(shapes)
    return row


def _node(node: Mapping[str, Any]) -> pb.Node:
    kind = node["kind"]
    return pb.Node(
        id=node["id"],
        kind=f"NODE_KIND_{kind.upper()}",
        player=node["players"][0] if kind == "leaf" else None,
        pattern=int(node["name"][1:]) - 1 if kind == "pattern" else None,
    )


def _entries(values: Dividends, name: str) -> list[dict[str, Any]]:
    return [
        {"players": players, name: value}
        for players, value in zip(values, values.to_numpy().tolist(), strict=True)
    ]


def _listed(entries: list[dict[str, Any]], name: str, noise: list[float]) -> pb.Dividends:
    coalitions = [entry["players"] for entry in entries]
    players = [player for coalition in coalitions for player in coalition]
    message = encode_list([entry[name] for entry in entries], list(map(len, coalitions)), players)
    message.noise.extend(noise)
    return message


def _as_json(value: Any) -> Any:
    """JSON has no NaN or infinity: a missing value is null, and an infinite one is text."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {name: _as_json(entry) for name, entry in value.items()}
    return [_as_json(entry) for entry in value] if isinstance(value, list | tuple) else value
