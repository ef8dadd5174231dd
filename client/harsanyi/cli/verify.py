"""Check a saved explanation against a model file. The exit status is 1 if it does not hold."""

import argparse
from pathlib import Path

from harsanyi.cli import options as flags
from harsanyi.review.verification import TOLERANCE, verify


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("saved", metavar="SAVED", type=Path, help="an explanation saved as JSON")
    parser.add_argument("model", metavar="MODEL", type=Path, help="the ONNX file")
    parser.add_argument(
        "--tolerance",
        type=float,
        default=TOLERANCE,
        metavar="X",
        help=f"as a share of the largest score (default: {TOLERANCE:g})",
    )
    flags.add_device(parser)


def run(arguments: argparse.Namespace) -> int:
    verdict = verify(arguments.saved, arguments.model, tolerance=arguments.tolerance, device=arguments.device)
    print(verdict)
    return 0 if verdict else 1
