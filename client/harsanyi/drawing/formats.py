"""An explanation in each format that it can be saved in."""

import html
import json
from collections.abc import Sequence
from pathlib import Path

from harsanyi._writing import write_whole
from harsanyi.drawing import dot, page
from harsanyi.errors import LimitError, SettingsError, SetupError
from harsanyi.results import text
from harsanyi.results.explanation import Explanation
from harsanyi.results.parts import Reason

_KINDS = {
    ".html": "html",
    ".htm": "html",
    ".svg": "svg",
    ".png": "png",
    ".dot": "dot",
    ".json": "json",
    ".txt": "text",
}


def kind_of(path: Path) -> str:
    if path.suffix.lower() not in _KINDS:
        raise SettingsError(f"Cannot tell a format from {path}. End it in one of {', '.join(_KINDS)}.")
    return _KINDS[path.suffix.lower()]


def render(e: Explanation, kind: str, reasons: Sequence[Reason] = ()) -> bytes:
    if kind in ("svg", "png"):
        return dot.draw(dot.source(e), kind)
    if kind == "json":
        extra = {"reasons": [reason._asdict() for reason in reasons]} if reasons else {}
        return f"{json.dumps(e.to_dict() | extra)}\n".encode()
    content = dot.source(e) if kind == "dot" else (page if kind == "html" else text).render(e, reasons)
    return f"{content}\n".encode()


def save(e: Explanation, path: Path) -> None:
    write_whole(path, render(e, kind_of(path)))


def for_notebook(e: Explanation) -> str:
    """A frame keeps the page's styles and script apart from the notebook's."""
    try:
        return f'<iframe srcdoc="{html.escape(page.render(e))}" style="width:100%;height:900px;border:0"></iframe>'
    except (SetupError, LimitError):
        return f"<pre>{html.escape(str(e))}</pre>"
