"""The format of harsanyi.toml."""

import math
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import tomlkit

from harsanyi._writing import write_whole
from harsanyi.errors import SettingsError
from harsanyi.model_files import config_path

FORMAT_VERSION = 1

Scalar = bool | int | float | str


class _Table(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    """A misspelt key must not pass for an absent one."""


class ColumnConfig(_Table):
    name: str
    baseline: Scalar | None = None
    mean: Scalar | None = None
    sd: float | None = None
    whole: bool = False  # a count or a flag, which a learned baseline keeps whole
    categorical: bool = False
    # The accepted values, or for each the code that the model receives.
    categories: list[Scalar] | dict[str, int | float] | None = None
    labels: dict[str, str] = {}


class Check(_Table):
    """A row and the training library's own score for it."""

    row: list[Scalar]
    score: float
    tolerance: float
    scale: str
    target: int | str


class Reason(_Table):
    code: int | str = ""
    text: str = ""


class Config(_Table):
    format_version: int = 0
    model: str | None = None  # the file that this describes
    sha256: str | None = None  # of the model for which the categories' codes were written
    named: bool = True  # False when the columns' names are placeholders
    output: str | None = None
    classes: list[int | str] | None = None
    ignored: list[str] = []
    locked: list[str] = []  # options that a request cannot change
    settings: dict[str, Any] = {}
    reasons: dict[str, Reason] = {}  # by player
    columns: list[ColumnConfig] = []
    checks: list[Check] = []


def read_config(path: Path) -> Config:
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        version = document.setdefault("format_version", FORMAT_VERSION)
        if version != FORMAT_VERSION:
            raise SettingsError(
                f"{path} has format_version {version!r}, and this Harsanyi reads {FORMAT_VERSION}. Upgrade it."
            )
        return msgspec.convert(document, Config)
    except (FileNotFoundError, NotADirectoryError):
        return Config()
    except (OSError, ValueError, msgspec.ValidationError) as error:
        raise SettingsError(f"Cannot use {path}: {error}") from None


def write_config(config: Config, path: Path) -> None:
    document = tomlkit.document()
    document.add(
        tomlkit.comment("The columns are in the model's order. An absent player takes its baseline.")
    )
    document.update(msgspec.to_builtins(msgspec.structs.replace(config, format_version=FORMAT_VERSION)))
    if "background" in config.settings:
        document["settings"]["background"].multiline(True)
    write_whole(path, tomlkit.dumps(document).encode())


def store_baseline(model: Path, baseline: Mapping[str, Any]) -> Path:
    """Make a row the model's default baseline. The rest of the file stays as its user wrote it."""
    path = config_path(model)
    read_config(path)  # a faulty file is reported, not rewritten
    fresh = f"format_version = {FORMAT_VERSION}\n"
    document = tomlkit.parse(path.read_text(encoding="utf-8-sig") if path.exists() else fresh)
    settings = document.setdefault("settings", tomlkit.table())
    if "background" in settings:
        raise SettingsError(f"{path} has a background, which a baseline would replace. Remove it first.")
    settings["baseline"] = {name: math.nan if cell is None else cell for name, cell in baseline.items()}
    write_whole(path, tomlkit.dumps(document).encode())
    return path
