"""Explain one row of a file, or a text."""

import argparse
import json
import os.path
from pathlib import Path

from harsanyi.cli import options as flags
from harsanyi.cli import sources
from harsanyi.cli.progress import progress_bar
from harsanyi.errors import SettingsError
from harsanyi.results import text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=sources.MODEL_HELP)
    parser.add_argument("data", metavar="DATA", help=sources.DATA_HELP)
    parser.add_argument(
        "--row", type=int, default=0, metavar="N", help="the row, counted from 0 (default: 0)"
    )
    parser.add_argument(
        "--format", choices=("text", "json"), help="default: json for a .json output, else text"
    )
    parser.add_argument("--output", type=Path, metavar="FILE", help="write here in place of the terminal")
    flags.add_reasons(parser)
    sources.add_source(parser)
    flags.add_settings(parser)


def run(arguments: argparse.Namespace) -> None:
    output = arguments.output
    inputs = (arguments.model, arguments.data, arguments.reference, arguments.baseline, arguments.background)
    if output and any(path and os.path.realpath(path) == os.path.realpath(output) for path in inputs):
        raise SettingsError(f"--output {output} would overwrite an input. Choose another name.")
    model, options = sources.open_model(arguments, arguments.model)
    (row,) = sources.read_sample(arguments, model)[1]
    with progress_bar("evaluations") as progress:
        explanation = model.explain(row, progress=progress, **options)
    reasons = explanation.reasons(arguments.reasons, arguments.direction)
    as_json = arguments.format == "json" or (not arguments.format and output and output.suffix == ".json")
    with sources.output_to(output) as stream:
        if as_json:
            extra = {"reasons": [reason._asdict() for reason in reasons]} if arguments.reasons else {}
            print(json.dumps(explanation.to_dict() | extra), file=stream)
        else:
            print(text.render(explanation, reasons), file=stream)
