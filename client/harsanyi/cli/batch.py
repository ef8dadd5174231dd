"""Explain every row of a file. Run it again after a kill to resume. The exit status is 3 if any row fails."""

import argparse
import functools
from pathlib import Path

import harsanyi
from harsanyi.cli import options as flags
from harsanyi.cli import sources
from harsanyi.cli.progress import progress_bar
from harsanyi.errors import SettingsError
from harsanyi.results.wording import safe

SOME_ROWS_FAILED = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=sources.MODEL_HELP)
    parser.add_argument("data", metavar="DATA", type=Path, help="a CSV, Parquet or JSON Lines file")
    parser.add_argument(
        "--output", type=Path, required=True, metavar="OUT", help="a .parquet, .jsonl or .csv file"
    )
    parser.add_argument("--id", metavar="COLUMN", help="carry this column into the output")
    parser.add_argument("--shapley", action="store_true", help="add a column for each player's Shapley value")
    flags.add_reasons(parser)
    parser.add_argument("--summary", type=Path, metavar="FILE", help="also write a summary, as .html or .txt")
    parser.add_argument("--force", action="store_true", help="start afresh, and replace OUT")
    parser.add_argument("--engine", choices=("local", "ray"), default="local")
    parser.add_argument("--ray-address", metavar="ADDR", help="of a Ray cluster (default: start one here)")
    parser.add_argument(
        "--gpu-share", type=float, default=0, metavar="X", help="on Ray, the part of a GPU for each actor"
    )
    sources.add_source(parser)
    flags.add_settings(parser, without=("dividends", "metrics", "indices"))


def run(arguments: argparse.Namespace) -> int:
    from harsanyi.batch import BatchExplainer, cluster, jobs, local, summary  # needs an extra

    for output in (arguments.output, arguments.summary):
        sources.check_output(output, arguments)
    if arguments.summary:
        summary.summary_kind(arguments.summary)
    if arguments.engine != "ray" and (arguments.ray_address or arguments.gpu_share):
        raise SettingsError("--ray-address and --gpu-share need --engine ray.")
    if arguments.data.suffix.lower() == ".npy":
        raise SettingsError(
            "batch reads CSV, Parquet and JSON Lines. For arrays, use explain_many in Python."
        )
    model, options = sources.open_model(arguments, arguments.model)
    # Other processes must find the same model, whatever their folder and whichever version is then the highest.
    name = (
        f"{model.info.name}:{model.info.version}"
        if arguments.server
        else str(Path(arguments.model).absolute())
    )
    arguments.reference = arguments.reference and arguments.reference.absolute()
    explainer = BatchExplainer(
        functools.partial(_open, arguments, name),
        options,
        *(arguments.id, flags.dropped(arguments), arguments.shapley, arguments.reasons, arguments.direction),
    )
    if not arguments.server:
        explainer.having(model)
    engine: jobs.Engine = local.in_this_process if arguments.server else local.on_every_core
    if arguments.engine == "ray":
        engine = functools.partial(
            cluster.on_ray, address=arguments.ray_address, gpu_share=arguments.gpu_share
        )
    with progress_bar("rows") as progress:
        rows, failed = jobs.run_job(
            explainer, arguments.data, arguments.output, engine, arguments.force, progress
        )
    errors = f" {failed:,} of them have an error in place of an explanation." if failed else ""
    print(f"Wrote {rows:,} rows to {safe(arguments.output)}.{errors}")
    if arguments.summary:
        summary.summarise(arguments.output).save(arguments.summary)
    return SOME_ROWS_FAILED if failed else 0


def _open(arguments: argparse.Namespace, name: str) -> harsanyi.Model:
    return sources.open_model(arguments, name)[0]
