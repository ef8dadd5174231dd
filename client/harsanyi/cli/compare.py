"""Compare two models' dividends on the same rows, baseline and target."""

import argparse
import json

from harsanyi.cli import options as flags
from harsanyi.cli import sources
from harsanyi.review.comparison import compare


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("before", metavar="BEFORE", help=sources.MODEL_HELP)
    parser.add_argument("after", metavar="AFTER", help="the model to compare with it")
    sources.add_sample(parser, rows=100)
    parser.add_argument("--top", type=int, default=10, metavar="K", help="the changes to list (default: 10)")
    parser.add_argument("--format", choices=("text", "json"), default="text")
    sources.add_source(parser)
    flags.add_settings(parser, without=flags.GRAPH_SETTINGS)


def run(arguments: argparse.Namespace) -> None:
    before, options = sources.open_model(arguments, arguments.before)
    after, _ = sources.open_model(arguments, arguments.after)
    numbers, rows = sources.read_sample(arguments, before)
    comparison = compare(before, after, rows, top=max(arguments.top, 0), **options)
    if arguments.format == "json":
        changes = [change._asdict() for change in comparison.changes]
        print(json.dumps(comparison._asdict() | {"rows": numbers, "changes": changes}))
    else:
        print(comparison.describe(numbers))
