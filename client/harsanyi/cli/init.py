"""Write harsanyi.toml beside a model, so that a server needs no training data."""

import argparse
from pathlib import Path

from harsanyi._embedded import server_package
from harsanyi.cli import options as flags
from harsanyi.errors import SettingsError
from harsanyi.results.text import aligned
from harsanyi.results.wording import safe
from harsanyi.tables.table import to_table
from harsanyi.wire.cells import as_text
from harsanyi.wire.settings import to_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", type=Path, help="an ONNX file")
    flags.add_reference(parser, required=True)
    parser.add_argument(
        "--from-lightgbm",
        type=Path,
        metavar="FILE",
        help="take the column order and category codes from model.txt",
    )
    parser.add_argument(
        "--check-scores",
        metavar="COLUMN",
        help="compare the model with the training library's scores in this column, now and at every load",
    )
    parser.add_argument("--background", type=int, metavar="N", help="store N random rows to average over")
    parser.add_argument(
        "--classes", type=flags.split_names, metavar="LABEL,...", help="name the model's classes"
    )
    parser.add_argument(
        "--model-output", metavar="NAME", help="the graph output to explain, if there are several"
    )
    parser.add_argument(
        "--force", action="store_true", help="renew the file, keeping its codes, labels and settings"
    )
    flags.add_settings(parser, without=("background",))


def run(arguments: argparse.Namespace) -> None:
    options, server = flags.read_settings(arguments), server_package()
    if options.get("baseline") not in (None, "median", "mean"):
        raise SettingsError("init takes --baseline median or mean. Edit the file for any other baseline.")
    declared = server.Declarations(
        to_table(arguments.reference),
        drop=flags.dropped(arguments),
        classes=arguments.classes,
        output=arguments.model_output,
    )
    path, config, comparison = server.initialise(
        arguments.model,
        declared,
        to_settings(options),
        lightgbm=arguments.from_lightgbm,
        background=arguments.background,
        scores_column=arguments.check_scores,
        force=arguments.force,
    )
    groups = config.settings.get("players", {})
    player_of = {column: f"part of {name}" for name, columns in groups.items() for column in columns}
    rows = [
        (
            column.name,
            as_text(column.baseline),
            f"{len(column.categories)} categories" if column.categories else player_of.get(column.name, ""),
        )
        for column in config.columns
    ]
    print(f"Wrote {safe(path)}. Check that these are the model's columns, in its order:")
    print(*aligned([("column", "baseline", ""), *([safe(cell) for cell in row] for row in rows)]), sep="\n")
    if isinstance(config.settings.get("baseline"), dict | list):
        print("The baseline under [settings] is kept, and comes before these. --baseline median replaces it.")
    if comparison:
        tied = f", but for {comparison.tied:,} that lie on a float32 threshold" if comparison.tied else ""
        print(
            f"The model gives the same scores on {comparison.rows:,} rows{tied}. "
            f"{len(comparison.checks)} are checked at every load."
        )
