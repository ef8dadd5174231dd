"""The flags that lead to a server."""

import argparse
from pathlib import Path

import harsanyi
from harsanyi.cli import environment

LOCAL = "127.0.0.1:50051"


def add_connection(parser: argparse.ArgumentParser, default: str | None = None) -> None:
    group = parser.add_argument_group(
        "server", "Each flag but --server is also a variable, such as HARSANYI_TOKEN."
    )
    meaning = f"default: {default}" if default else "call this server in place of loading a file"
    group.add_argument("--server", metavar="ADDR,...", default=default, help=meaning)
    environment.add_secret(group, "--token", "the bearer token")
    environment.add(
        group,
        "--tls",
        action=argparse.BooleanOptionalAction,
        help="default: on if a TLS file is given, or a token leaves this machine",
    )
    environment.add(
        group, "--tls-ca", type=Path, metavar="FILE", help="the authority of the server's certificate"
    )
    environment.add(group, "--tls-client-cert", type=Path, metavar="FILE", help="for mutual TLS")
    environment.add(group, "--tls-client-key", type=Path, metavar="FILE", help="for mutual TLS")
    environment.add(group, "--timeout", type=float, metavar="S", help="the deadline of each call")


def connect(arguments: argparse.Namespace) -> "harsanyi.Client":
    return harsanyi.Client(
        arguments.server,
        token=environment.secret(arguments, "token"),
        tls=arguments.tls,
        tls_ca=arguments.tls_ca,
        tls_cert=arguments.tls_client_cert,
        tls_key=arguments.tls_client_key,
        timeout=arguments.timeout,
    )


def name_and_version(given: str) -> tuple[str, int | None]:
    name, _, version = given.rpartition(":")
    return (name, int(version)) if name and version.isdecimal() and len(version) < 20 else (given, None)
