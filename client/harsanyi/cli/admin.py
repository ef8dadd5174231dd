"""Upload, reload or unload a server's models. Needs its admin token."""

import argparse
from pathlib import Path

from harsanyi.cli import connecting, environment
from harsanyi.results.wording import safe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    upload = actions.add_parser("upload", help="store a model as a new version, and serve it")
    unload = actions.add_parser("unload", help="stop serving a model until the next reload")
    for action in (upload, unload):
        action.add_argument("name", metavar="NAME[:VERSION]", type=connecting.name_and_version)
    upload.add_argument("file", metavar="FILE", type=Path, help="an ONNX file; its side files go with it")
    for action in (upload, unload, actions.add_parser("reload", help="load what has changed in the folder")):
        connecting.add_connection(action, connecting.LOCAL)
        environment.add_secret(action, "--admin-token", "used in place of --token")


def run(arguments: argparse.Namespace) -> int:
    if token := environment.secret(arguments, "admin_token"):
        arguments.token, arguments.token_file = token, None
    client = connecting.connect(arguments)
    if arguments.action == "upload":
        info = client.upload(arguments.name[0], arguments.file, arguments.name[1])
        print(f"{safe(info.name)} version {info.version} is served. SHA-256 {info.sha256}")
    elif arguments.action == "unload":
        client.unload(*arguments.name)
    elif failures := client.reload():
        print(*map(safe, failures), sep="\n")
        return 1
    return 0
