"""The `harsanyi` command."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Sequence
from typing import Any

from harsanyi.cli import (
    admin,
    batch,
    compare,
    explain,
    health,
    init,
    learn_baseline,
    models,
    serve,
    summary,
    verify,
)
from harsanyi.errors import HarsanyiError
from harsanyi.results.wording import safe


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib import metadata  # slow to import, so only when asked

        print(f"harsanyi {metadata.version('harsanyi')}")
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="harsanyi", description="Explain predictions of ONNX models, exactly."
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for module in (
        explain,
        batch,
        summary,
        init,
        serve,
        models,
        learn_baseline,
        compare,
        verify,
        admin,
        health,
    ):
        name = module.__name__.rpartition(".")[2].replace("_", "-")
        command = commands.add_parser(
            name, help=str(module.__doc__).partition(". ")[0], description=module.__doc__
        )
        command.set_defaults(run=module.run)
        module.add_arguments(command)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """0 on success, 1 on an error, 2 on wrong usage."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a terminal that lacks a character
    logging.basicConfig(format="harsanyi: %(message)s")
    logging.getLogger("harsanyi").setLevel(logging.INFO)
    try:
        arguments = _parser().parse_args(argv)
        status: int | None = arguments.run(arguments)
        sys.stdout.flush()
    except HarsanyiError as error:
        print(f"harsanyi: {safe(error)}", file=sys.stderr)
        return 1
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        return 130
    return status or 0
