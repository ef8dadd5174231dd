"""Serve a model, or a folder of them, over gRPC. Each flag is also a variable: --tls-cert is HARSANYI_TLS_CERT."""

import argparse
import dataclasses
import datetime
import functools
import json
import logging
from collections.abc import Callable
from pathlib import Path

from harsanyi._embedded import server_package
from harsanyi.cli import environment
from harsanyi.errors import SettingsError


class _JsonLines(logging.Formatter):
    """Leaves out exceptions, whose text and stack could show a caller's data."""

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.datetime.fromtimestamp(record.created, datetime.UTC).isoformat(
            timespec="milliseconds"
        )
        event = record.getMessage() if record.name == "harsanyi" else f"a message from {record.name}"
        return json.dumps(
            {"time": time, "level": record.levelname.lower(), "event": event} | getattr(record, "fields", {})
        )


def _within(kind: type, least: float, most: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not least <= (value := kind(text)) <= most:
            raise argparse.ArgumentTypeError(f"must be from {least:,} to {most:,}")
        return value  # type: ignore[no-any-return]

    return number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    port, seconds, megabytes = _within(int, 0, 65535), _within(float, 0, 10**6), _within(int, 1, 10**7)
    add = functools.partial(environment.add, parser)
    add(
        "path",
        nargs="?",
        metavar="PATH",
        type=Path,
        help="a .onnx file, or a folder of NAME/[VERSION/]model.onnx",
    )
    add("--host", default="127.0.0.1", help="default: 127.0.0.1, this machine only")
    add("--port", type=port, default=50051, help="default: 50051; 0 takes a free one")
    add("--device", choices=("auto", "cpu", "cuda"), default="auto", help="auto takes a GPU if one works")

    add = functools.partial(environment.add, group := parser.add_argument_group("access"))
    environment.add_secret(group, "--token", "the bearer token that callers need")
    environment.add_secret(group, "--admin-token", "turns on upload, reload and unload")
    add("--tls-cert", type=Path, metavar="FILE", help="the server's certificate chain, in PEM")
    add("--tls-key", type=Path, metavar="FILE", help="its private key")
    add("--tls-client-ca", type=Path, metavar="FILE", help="require client certificates from this authority")
    add(
        "--allow-anonymous",
        action="store_true",
        help="listen beyond loopback without a token or client certificates",
    )

    add = functools.partial(environment.add, parser.add_argument_group("load"))
    add(
        "--threads",
        type=_within(int, 1, 4096),
        metavar="N",
        help="default: the cores that the CPU quota allows",
    )
    add(
        "--memory",
        type=megabytes,
        default=4096,
        metavar="MB",
        help="for the tables of running calls (default: 4096)",
    )
    add(
        "--queue-seconds",
        type=seconds,
        default=2,
        metavar="S",
        help="how much short work may wait (default: 2)",
    )
    add("--max-request-mb", type=_within(int, 1, 2047), default=64, metavar="MB", help="default: 64")
    add("--max-upload-mb", type=megabytes, default=8192, metavar="MB", help="default: 8192")

    add = functools.partial(environment.add, parser.add_argument_group("operations"))
    add("--metrics-port", type=port, metavar="PORT", help="serve Prometheus metrics here (default: off)")
    add("--metrics-host", default="127.0.0.1", metavar="HOST", help="default: 127.0.0.1")
    add("--log-level", choices=("info", "warning", "error"), default="info", help="info logs every call")
    add(
        "--drain-delay",
        type=seconds,
        default=0,
        metavar="S",
        help="at shutdown, accept calls this long after going unready (default: 0)",
    )
    add(
        "--grace",
        type=seconds,
        default=3600,
        metavar="S",
        help="the longest wait for accepted calls (default: 3600)",
    )


def run(arguments: argparse.Namespace) -> None:
    if arguments.path is None:
        raise SettingsError("Give the PATH of a model or a folder of them, or set HARSANYI_PATH.")
    logging.getLogger().handlers[0].setFormatter(_JsonLines())
    logging.getLogger("harsanyi").setLevel(arguments.log_level.upper())
    options, serve = server_package().service()
    given = vars(arguments) | {name: environment.secret(arguments, name) for name in ("token", "admin_token")}
    serve(
        options(**{field.name: given[field.name] for field in dataclasses.fields(options)}),
        on_ready=lambda address: print(f"Listening on {address}", flush=True),
    )
