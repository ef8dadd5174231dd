"""The flags that commands share. Those of the settings follow the Settings message."""

import argparse
import re
from pathlib import Path
from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from harsanyi.errors import SettingsError
from harsanyi.tables.files import read_array
from harsanyi.wire.settings import FIELDS, INDEX_ORDER, INDICES, OPTIONS, words

_HELP = {
    "baseline": "median or mean of the reference data, a file with one row, a number, or for text a token",
    "background": "a CSV file of rows to average over, in place of a baseline",
    "target": "the class label or output column to explain",
    "scale": "the unit of the score",
    "players": "make these columns one player; may be repeated",
    "split": "what the players of a text are (default: words)",
    "spans": "make these parts of a text the players, by character from 0",
    "fixed_spans": "parts of a text that stay",
    "grid": "cut an image or tensor into patches",
    "segments": "a .npy map from an image's pixels to players",
    "fixed": "columns that keep the row's value",
    "selection": "how patterns are chosen (default: faithful)",
    "max_patterns": "the most patterns to show (default: 20)",
    "fidelity": "stop adding patterns at this fidelity (default: 0.99)",
    "method": "how dividends are obtained (default: auto)",
    "max_evaluations": "the most model rows to spend (default: 1048576, and 4096 for text and images)",
    "dividends": "put every dividend in the JSON output",
    "metrics": "add the paper's R_k, Q_k and non-objectiveness",
    "seed": "seeds whatever is drawn at random (default: 0)",
    "indices": f"interaction indices up to an order (default: 2): {', '.join(INDICES)}",
}
# These shape an answer, but not the game behind it.
GRAPH_SETTINGS = ("selection", "max_patterns", "fidelity", "dividends", "metrics", "indices")


def split_names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


_SPANS = {"metavar": "START:END,...", "type": lambda text: [span.split(":") for span in split_names(text)]}
_SHAPES: dict[str, dict[str, Any]] = {
    "baseline": {"metavar": "VALUE"},
    "spans": _SPANS,
    "fixed_spans": _SPANS,
    "grid": {"metavar": "3x3", "type": lambda text: re.split("[x,]", text)},
    "segments": {"metavar": "FILE", "type": Path},
    "background": {"metavar": "FILE"},
    "target": {},
    "players": {"metavar": "NAME=COLUMN,...", "action": "append"},
    "fixed": {"metavar": "COLUMN,...", "action": "extend", "type": split_names},
    "indices": {"metavar": "NAME[:ORDER],...", "action": "extend", "type": split_names},
}


def add_settings(parser: argparse.ArgumentParser, without: tuple[str, ...] = ()) -> None:
    group = parser.add_argument_group("settings")
    for name in OPTIONS:
        if name not in without:
            group.add_argument(f"--{name.replace('_', '-')}", help=_HELP[name], **_shape(FIELDS[name]))
    parser.set_defaults(setting_names=[name for name in OPTIONS if name not in without])


def add_reference(parser: argparse.ArgumentParser, required: bool = False) -> None:
    parser.add_argument(
        "--reference",
        type=Path,
        metavar="FILE",
        required=required,
        help="typical rows, such as training data",
    )
    parser.add_argument(
        "--drop",
        action="extend",
        nargs="+",
        type=split_names,
        default=[],
        metavar="COLUMN",
        help="columns that the model does not take, such as an id or the label",
    )


def add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--device", choices=("auto", "cpu", "cuda"), default="auto", help="auto takes a GPU if one works"
    )


def add_reasons(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--reasons", type=int, default=0, metavar="K", help="add up to K reason codes")
    parser.add_argument(
        "--direction",
        choices=("up", "down"),
        default="up",
        help="the way that reasons push the score (default: up)",
    )


def dropped(arguments: argparse.Namespace) -> list[str]:
    return [name for names in arguments.drop for name in names]


def read_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    """The options that were given. Those that name files are still paths."""
    options = {
        name: value for name in arguments.setting_names if (value := getattr(arguments, name)) is not None
    }
    if "players" in options:
        groups = [text.partition("=") for text in options["players"]]
        if not all(name and columns for name, _, columns in groups):
            raise SettingsError("--players takes NAME=COLUMN,COLUMN,...")
        options["players"] = {name.strip(): split_names(columns) for name, _, columns in groups}
    if "segments" in options:
        options["segments"] = read_array(options["segments"])
    if "indices" in options:
        parts = [text.partition(":") for text in options["indices"]]
        options["indices"] = {n: int(k) if k.isdecimal() else k or INDEX_ORDER for n, _, k in parts}
    return options


def _shape(field: FieldDescriptor) -> dict[str, Any]:
    if field.name in _SHAPES:
        return _SHAPES[field.name]
    if field.enum_type:
        return {"choices": list(words(field.enum_type))}
    if field.type == FieldDescriptor.TYPE_BOOL:
        return {"action": "store_true", "default": None}
    return (
        {"type": float, "metavar": "X"}
        if field.type == FieldDescriptor.TYPE_DOUBLE
        else {"type": int, "metavar": "N"}
    )
