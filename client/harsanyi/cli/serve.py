"""Serve a model, or a folder of them, over gRPC."""

import argparse
from pathlib import Path

from harsanyi._embedded import server_package
from harsanyi.cli import options as flags


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path", metavar="PATH", type=Path, help="a .onnx file, or a folder of NAME/[VERSION/]model.onnx"
    )
    parser.add_argument("--host", default="127.0.0.1", help="default: 127.0.0.1, this machine only")
    parser.add_argument("--port", type=int, default=50051, help="default: 50051; 0 takes a free one")
    parser.add_argument(
        "--grace", type=float, default=30, metavar="S", help="seconds for running calls at shutdown"
    )
    flags.add_device(parser)


def run(arguments: argparse.Namespace) -> None:
    server_package().serve(
        arguments.path,
        arguments.host,
        arguments.port,
        arguments.device,
        arguments.grace,
        on_ready=lambda address: print(f"Listening on {address}", flush=True),
    )
