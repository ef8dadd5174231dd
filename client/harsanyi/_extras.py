"""Importing a library that only some features need."""

import importlib
from typing import Any

from harsanyi.errors import SetupError


def require(module: str, purpose: str, extra: str | None = None) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        package = f"harsanyi[{extra}]" if extra else module
        raise SetupError(f"{purpose} needs {error.name}. Install {package}.") from None
