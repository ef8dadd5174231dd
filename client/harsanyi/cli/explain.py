"""Explain one row of a file, or a text."""

import argparse
import sys
from pathlib import Path

from harsanyi._writing import write_whole
from harsanyi.cli import options as flags
from harsanyi.cli import sources
from harsanyi.cli.progress import progress_bar
from harsanyi.drawing import formats


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=sources.MODEL_HELP)
    parser.add_argument("data", metavar="DATA", help=sources.DATA_HELP)
    parser.add_argument(
        "--row", type=int, default=0, metavar="N", help="the row, counted from 0 (default: 0)"
    )
    parser.add_argument(
        "--format", choices=("text", "json"), help="default: by the suffix of --output, else text"
    )
    parser.add_argument(
        "--output", type=Path, metavar="FILE", help="a .html, .svg, .png, .dot, .json or .txt file"
    )
    flags.add_reasons(parser)
    sources.add_source(parser)
    flags.add_settings(parser)


def run(arguments: argparse.Namespace) -> None:
    output = arguments.output
    sources.check_output(output, arguments)
    kind = arguments.format or (formats.kind_of(output) if output else "text")
    model, options = sources.open_model(arguments, arguments.model)
    (row,) = sources.read_sample(arguments, model)[1]
    with progress_bar("evaluations") as progress:
        explanation = model.explain(row, progress=progress, **options)
    content = formats.render(explanation, kind, explanation.reasons(arguments.reasons, arguments.direction))
    if output:
        write_whole(output, content)
    else:
        sys.stdout.write(content.decode())
