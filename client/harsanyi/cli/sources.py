"""Getting a command's model, options and rows, the same way for a file and a server."""

import argparse
import logging
import math
import os.path
from pathlib import Path
from typing import Any

import numpy as np

import harsanyi
from harsanyi.cli import connecting
from harsanyi.cli import options as flags
from harsanyi.errors import InputError, SettingsError
from harsanyi.tables.files import SUFFIXES, read_array
from harsanyi.tables.reference import align, fit_to, summarise
from harsanyi.tables.table import Table, read_table, to_table
from harsanyi.v1.settings_pb2 import STATISTIC_MEAN
from harsanyi.wire.cells import as_number
from harsanyi.wire.rows import from_cells

log = logging.getLogger("harsanyi")

DATA_HELP = "a file of rows, or for a text model the text itself"
MODEL_HELP = "an ONNX file, or with --server NAME[:VERSION]"
_STATISTICS = ("median", "mean")


def add_source(parser: argparse.ArgumentParser) -> None:
    connecting.add_connection(parser)
    flags.add_reference(parser)
    flags.add_device(parser)


def check_output(output: Path | None, arguments: argparse.Namespace) -> None:
    if output and not output.parent.is_dir():
        raise SettingsError(f"Cannot write {output}: there is no folder {output.parent}.")
    inputs = (
        getattr(arguments, name, None) for name in ("model", "data", "reference", "baseline", "background")
    )
    if output and any(path and os.path.realpath(path) == os.path.realpath(output) for path in inputs):
        raise SettingsError(f"{output} would overwrite an input. Choose another name.")


def open_model(arguments: argparse.Namespace, name: str) -> tuple[harsanyi.Model, dict[str, Any]]:
    """The model and the options of each call. On a server, NAME:VERSION pins a version."""
    options, drop = flags.read_settings(arguments), flags.dropped(arguments)
    reference = arguments.reference and to_table(arguments.reference)
    if arguments.server:
        model = connecting.connect(arguments).model(*connecting.name_and_version(name))
        if reference and "background" not in options and options.get("baseline", "median") in _STATISTICS:
            options = _with_reference(options, model, reference.drop(drop))
    else:
        model = harsanyi.load(name, reference=reference, drop=drop, device=arguments.device)
    baseline = options.get("baseline")
    if isinstance(baseline, str) and baseline not in _STATISTICS and not model.description.text:
        options["baseline"] = _baseline(baseline, model, drop)
    if "background" in options:
        options["background"] = read_rows(Path(options["background"]), model, drop)
    return model, options


def _baseline(given: str, model: harsanyi.Model, drop: list[str]) -> Any:
    if (number := as_number(given)) is not None:
        return number
    if not os.path.exists(given):  # noqa: PTH110 (never raises)
        raise SettingsError(
            f"--baseline takes median, mean, a number or a file, and there is no file {given}."
        )
    rows = read_rows(Path(given), model, drop)
    if len(rows) > 1:
        raise SettingsError(f"{given} has {len(rows)} rows. A baseline is one; try --background.")
    return next(iter(rows))


def read_rows(
    given: str | Path, model: harsanyi.Model, drop: list[str], enough: float = math.inf
) -> Table | np.ndarray:
    """A file may hold more columns than the model takes, if the model's have names."""
    path = Path(given)
    if model.description.text and path.suffix.lower() not in SUFFIXES and not os.path.isfile(given):  # noqa: PTH113 (a text may be too long for a path)
        return np.array([str(given)], object)
    if path.suffix.lower() == ".npy":
        array = read_array(path)
        return array if array.ndim > len(model.description.inputs[0].shape) else array[None]
    return fit_to(read_table(path, enough, model.description.text), model.description, drop, f"In {path}: ")


def add_sample(parser: argparse.ArgumentParser, rows: int) -> None:
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    group = parser.add_mutually_exclusive_group()
    group.add_argument(
        "--rows", type=int, default=rows, metavar="N", help=f"use a random sample of N rows (default: {rows})"
    )
    group.add_argument("--row", type=int, metavar="N", help="use only this row, counted from 0")


def read_sample(arguments: argparse.Namespace, model: harsanyi.Model) -> tuple[list[int], Table | np.ndarray]:
    """The rows that `add_sample`'s flags ask for, and their numbers."""
    enough = arguments.row + 1 if arguments.row is not None and arguments.row >= 0 else math.inf
    table = read_rows(arguments.data, model, flags.dropped(arguments), enough)
    if arguments.row is None:
        drawn = np.random.default_rng(abs(arguments.seed or 0)).permutation(len(table))
        numbers = sorted(drawn[: max(arguments.rows, 0)].tolist())
    elif 0 <= arguments.row < len(table):
        numbers = [arguments.row]
    else:
        raise InputError(f"{arguments.data} has no row {arguments.row}. Use --row 0 to {len(table) - 1}.")
    return numbers, table.take(numbers) if isinstance(table, Table) else table[numbers]


def spreads(arguments: argparse.Namespace, model: harsanyi.Model) -> list[float | None]:
    """The standard deviation of each column of the reference data."""
    table = to_table(read_rows(arguments.reference, model, flags.dropped(arguments)))
    return [summary.sd for summary in summarise(table, model.description.columns)[0]]


def _with_reference(options: dict[str, Any], model: harsanyi.Model, reference: Table) -> dict[str, Any]:
    """What `load(reference=...)` derives, worked out here so that the data stays here."""
    description = model.description
    if not description.columns:
        raise SettingsError(
            "The model's shapes are open, so --reference cannot be matched to it. Use --baseline."
        )
    table = align(reference, description)
    summaries, groups = summarise(table, description.columns)
    stored = "mean" if description.defaults.baseline_statistic == STATISTIC_MEAN else "median"
    cells = [getattr(summary, options.get("baseline", stored)) for summary in summaries]
    derived = {"players": groups} if groups and not description.defaults.HasField("players") else {}
    return derived | options | {"baseline": from_cells(cells, table.names)}
