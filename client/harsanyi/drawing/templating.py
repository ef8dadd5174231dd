"""Pages that are one file, and can load nothing else."""

import base64
import functools
import hashlib
from importlib import resources
from typing import Any

from harsanyi._extras import require


@functools.cache
def _environment() -> Any:
    jinja2 = require("jinja2", "An HTML page", "viz")
    loader = jinja2.PackageLoader("harsanyi.drawing")
    return jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )


def fill(template: str, script: str = "", **values: Any) -> str:
    """Only the named `script` may run, whatever else ends up in the page."""
    code = (
        resources.files("harsanyi.drawing").joinpath("templates", script).read_text("utf-8") if script else ""
    )
    digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    return str(_environment().get_template(template).render(script=code, digest=digest, **values))
