"""List a server's models, or describe one."""

import argparse
import json
import sys
from collections.abc import Iterator

from google.protobuf import json_format

import harsanyi
from harsanyi.cli import connecting
from harsanyi.results.text import aligned
from harsanyi.results.wording import safe
from harsanyi.v1.model_pb2 import ColumnType
from harsanyi.wire.names import listed
from harsanyi.wire.settings import word


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", nargs="?", help="a name on the server, or an ONNX file")
    connecting.add_connection(parser, connecting.LOCAL)
    parser.add_argument("--format", choices=("text", "json"), default="text")


def run(arguments: argparse.Namespace) -> None:
    as_json = arguments.format == "json"
    if arguments.model is None:
        client = connecting.connect(arguments)
        models = client.models()
        rows = [(safe(m.name), str(m.version), m.provider, m.sha256[:12]) for m in models]
        table = aligned([("name", "version", "provider", "sha256"), *rows])
        print(json.dumps([m._asdict() for m in models]) if as_json else "\n".join(table))
        for failure in client.failures():
            print(safe(failure), file=sys.stderr)
        return
    local = arguments.model.endswith(".onnx")
    model = (
        harsanyi.load(arguments.model)
        if local
        else connecting.connect(arguments).model(*connecting.name_and_version(arguments.model))
    )
    if as_json:
        print(json_format.MessageToJson(model.description, preserving_proto_field_name=True, indent=None))
    else:
        print(*_describe(model), sep="\n")


def _describe(model: harsanyi.Model) -> Iterator[str]:
    info, description = model.info, model.description
    yield f"{safe(info.name)}, version {info.version}, on {info.provider}"
    yield f"SHA-256 {info.sha256}"
    yield f"Output {safe(info.output)}, with the targets {listed(model.targets)}"
    yield from description.notes
    if description.locked:
        yield f"Locked: {listed(description.locked)}"
    yield "Inputs"
    yield from aligned(
        [(safe(entry.name), entry.dtype, str(tuple(entry.shape))) for entry in description.inputs]
    )
    if description.columns:
        yield "Columns"
        yield from aligned(
            [
                (
                    safe(column.name),
                    word(ColumnType.DESCRIPTOR, column.type),
                    listed(c.value for c in column.categories),
                )
                for column in description.columns
            ]
        )
