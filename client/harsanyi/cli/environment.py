"""Flags that can also be set as HARSANYI_NAME in the environment."""

import argparse
import os
from pathlib import Path
from typing import Any

from harsanyi.errors import SettingsError, SetupError

_TRUTHS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


def add(group: Any, flag: str, **details: Any) -> None:
    """argparse converts a default that is text just as it would the flag's value."""
    variable = "HARSANYI_" + flag.lstrip("-").replace("-", "_").upper()
    if given := os.environ.get(variable):
        switch, choices = "action" in details, details.get("choices")
        details["default"] = _TRUTHS.get(given.lower()) if switch else given
        if details["default"] is None or (choices and given not in choices):
            raise SettingsError(f"{variable} must be one of {', '.join(choices or _TRUTHS)}.")
    group.add_argument(flag, **details)


def add_secret(group: Any, flag: str, meaning: str) -> None:
    add(
        group,
        flag,
        metavar="TOKEN",
        help=f"{meaning}; other users can read a command line, so prefer the file or the variable",
    )
    add(group, f"{flag}-file", type=Path, metavar="FILE", help=f"read {flag} from this file")


def secret(arguments: argparse.Namespace, name: str) -> str | None:
    token, file = getattr(arguments, name), getattr(arguments, f"{name}_file")
    try:
        token = file.read_text(encoding="utf-8-sig") if file else token
    except (OSError, UnicodeDecodeError) as error:
        raise SetupError(
            f"Cannot read a token from {file}: {getattr(error, 'strerror', 'it is not text')}."
        ) from None
    if token is not None and not (token.strip() and token.isascii() and token.strip().isprintable()):
        raise SettingsError(
            f"The {name.replace('_', ' ')} must be one line of printable ASCII, and not empty."
        )
    return token and token.strip()  # type: ignore[no-any-return]
