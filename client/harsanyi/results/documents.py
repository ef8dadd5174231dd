"""The JSON form of an explanation."""

import math
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from harsanyi.results.explanation import Explanation

FORMAT_VERSION = 1

_PLAIN_FIELDS = (
    *("value", "base_value", "residual", "fidelity", "fidelity_error", "exact", "method", "evaluations"),
    *("target", "scale", "model", "players", "dummies", "patterns", "graph", "metrics", "columns", "input"),
    *("baseline", "settings", "versions"),
)


def to_document(e: "Explanation") -> dict[str, Any]:
    message = e.message
    document = {"format_version": FORMAT_VERSION} | {name: getattr(e, name) for name in _PLAIN_FIELDS}
    document["shapley"] = list(message.shapley)
    document["column_players"] = list(message.column_players)
    document["shapes"] = [list(shape.sizes) for shape in message.input.shapes]
    document["categories"] = [
        {
            "column": c.column,
            "value": c.value,
            "code": c.code if c.HasField("code") else None,
            "label": c.label,
        }
        for c in message.categories
    ]
    document["dividends"] = e.dividends and [
        {"players": players, "dividend": dividend}
        for players, dividend in zip(e.dividends, e.dividends.to_numpy().tolist(), strict=True)
    ]
    return _as_json(document)  # type: ignore[no-any-return]


def _as_json(value: Any) -> Any:
    """JSON has no NaN or infinity: a missing value is null, and an infinite one is text."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {name: _as_json(entry) for name, entry in value.items()}
    return [_as_json(entry) for entry in value] if isinstance(value, list | tuple) else value
