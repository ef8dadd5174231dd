"""Show which patterns recur in the output of `batch`, by target."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="FILE", type=Path, help="what `harsanyi batch` wrote")
    parser.add_argument(
        "--top", type=int, default=20, metavar="K", help="the patterns of each target (default: 20)"
    )
    parser.add_argument("--output", type=Path, metavar="FILE", help="an .html page or a .txt table")


def run(arguments: argparse.Namespace) -> None:
    from harsanyi.batch import summarise  # needs an extra

    summary = summarise(arguments.data, arguments.top)
    if arguments.output:
        summary.save(arguments.output)
    else:
        print(summary)
