"""Search near the baseline for one that makes explanations concise."""

import argparse
import json
from pathlib import Path

from harsanyi._embedded import server_package
from harsanyi.cli import options as flags
from harsanyi.cli import sources
from harsanyi.cli.progress import progress_bar
from harsanyi.errors import SettingsError
from harsanyi.results.text import aligned
from harsanyi.results.wording import safe
from harsanyi.wire.cells import as_text, is_missing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=sources.MODEL_HELP)
    sources.add_sample(parser, rows=32)
    parser.add_argument("--radius", type=float, metavar="X", help="in standard deviations (default: 0.1)")
    parser.add_argument("--max-games", type=int, metavar="N", help="the baselines to try (default: 100)")
    parser.add_argument("--save", action="store_true", help="store it in harsanyi.toml as the default")
    parser.add_argument("--format", choices=("text", "json"), default="text")
    sources.add_source(parser)
    flags.add_settings(parser, without=("background", *flags.GRAPH_SETTINGS))


def run(arguments: argparse.Namespace) -> None:
    if arguments.save and (arguments.server or arguments.reference):
        raise SettingsError(
            "--save needs a model file whose harsanyi.toml has its columns. Run `harsanyi init`, then "
            "leave out --server and --reference."
        )
    model, options = sources.open_model(arguments, arguments.model)
    if arguments.server and arguments.reference:
        options["scales"] = sources.spreads(arguments, model)
    numbers, rows = sources.read_sample(arguments, model)
    with progress_bar("games") as progress:
        learned = model.learn_baseline(
            rows, radius=arguments.radius, max_games=arguments.max_games, progress=progress, **options
        )
    if arguments.format == "json":
        names = ("games", "loss_before", "loss_after", "patterns_before", "patterns_after")
        cells = {name: None if is_missing(cell) else cell for name, cell in learned.items()}
        print(json.dumps({"baseline": cells} | {name: getattr(learned, name) for name in names}))
    else:
        print(f"After {learned.games} games, as means over {len(numbers):,} rows:")
        figures = [
            ("Σ|dividend|", f"{learned.loss_before:.4g}", f"{learned.loss_after:.4g}"),
            ("patterns for Q_k ≥ 70%", f"{learned.patterns_before:.1f}", f"{learned.patterns_after:.1f}"),
        ]
        print(*aligned([("", "before", "after"), *figures], [1, 2]), "\nBaseline", sep="\n")
        print(
            *aligned(
                [
                    (safe(name), f"{c:.6g}" if isinstance(c, float) else safe(as_text(c)))
                    for name, c in learned.items()
                ]
            ),
            sep="\n",
        )
    if arguments.save:
        sources.log.info(
            "stored the baseline in %s", safe(server_package().store_baseline(Path(arguments.model), learned))
        )
