"""Exit with 0 if a server is ready for calls, and with 1 if not."""

import argparse

from harsanyi.cli import connecting


def add_arguments(parser: argparse.ArgumentParser) -> None:
    connecting.add_connection(parser, connecting.LOCAL)


def run(arguments: argparse.Namespace) -> int:
    ready = connecting.connect(arguments).ready()
    print("ready" if ready else "not ready")
    return 0 if ready else 1
