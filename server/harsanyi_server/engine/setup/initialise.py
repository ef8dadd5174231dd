"""`harsanyi init`: write down what a server needs to know, so that it needs no training data."""

import dataclasses
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from harsanyi.errors import SettingsError
from harsanyi.model_files import config_path
from harsanyi.tables.reference import align
from harsanyi.tables.table import Table
from harsanyi.v1.settings_pb2 import Settings
from harsanyi.wire.cells import whole
from harsanyi.wire.rows import cells_of
from harsanyi.wire.settings import to_options
from harsanyi_server.engine.data.columns import MissingCodesError
from harsanyi_server.engine.explainer import Explainer
from harsanyi_server.engine.limits import MAX_BACKGROUND_ROWS
from harsanyi_server.engine.opening import build_explainer
from harsanyi_server.engine.setup.checks import Comparison, compare_scores
from harsanyi_server.engine.setup.config import Config, read_config, write_config
from harsanyi_server.engine.setup.drafting import Declarations, draft_config
from harsanyi_server.engine.setup.lightgbm import read_lightgbm
from harsanyi_server.model.files import read_model
from harsanyi_server.model.runtime import provider_for


class Written(NamedTuple):
    path: Path
    config: Config
    comparison: Comparison | None


def initialise(
    path: Path,
    declared: Declarations,
    settings: Settings,
    lightgbm: Path | None = None,
    background: int | None = None,
    scores_column: str | None = None,
    force: bool = False,
) -> Written:
    """With `force`, an existing file is rewritten, keeping its codes, labels and settings."""
    file, target, table = read_model(path), config_path(path), declared.reference
    assert table is not None
    if target.exists() and not force:
        raise SettingsError(
            f"{target} exists. Add --force to renew it; its codes, labels and settings are kept."
        )
    if background is not None and not 1 <= background <= MAX_BACKGROUND_ROWS:
        raise SettingsError(f"--background takes 1 to {MAX_BACKGROUND_ROWS:,} rows, not {background:,}.")
    drop = [table.names[table.position(name)] for name in (*declared.drop, *filter(None, [scores_column]))]
    declared = dataclasses.replace(declared, drop=drop)
    if lightgbm:
        columns, categories = read_lightgbm(lightgbm, table)
        declared = dataclasses.replace(declared, columns=columns, categories=categories)
    config = draft_config(file, read_config(target), declared)
    config = replace(config, model=path.name, settings=config.settings | to_options(settings))
    config = replace(
        config, sha256=file.sha256 if any(column.categories for column in config.columns) else None
    )
    if config.named:
        taken = {table.position(column.name) for column in config.columns} if table.names else set()
        unused = [name for place, name in enumerate(table.names) if place not in taken]
        config = replace(config, ignored=list(dict.fromkeys([*config.ignored, *unused])))
    if scores_column:
        config = replace(config, checks=[])
    try:
        explainer = build_explainer(file, config, provider_for("cpu"), Settings(), path.stem)
    except MissingCodesError as error:
        write_config(config, target)
        raise SettingsError(
            f"{error} The categories are now listed in {target}, for you to fill in."
        ) from None
    rows = align(table.drop(drop), explainer.describe())
    comparison = None
    if scores_column:
        comparison = compare_scores(
            explainer, rows, table.columns[table.position(scores_column)], settings.seed
        )
        config = replace(config, checks=comparison.checks)
    if background:
        others = {name: value for name, value in config.settings.items() if name != "baseline"}
        config = replace(
            config, settings=others | {"background": _sample(explainer, rows, background, settings.seed)}
        )
    write_config(config, target)
    return Written(target, config, comparison)


def _sample(explainer: Explainer, table: Table, size: int, seed: int) -> list[list[object]]:
    picked = table.take(np.sort(np.random.default_rng(seed).permutation(len(table))[:size]))
    messages = (explainer.layouts.read(row).message for row in picked)
    return [[math.nan if cell is None else whole(cell) for cell in cells_of(message)] for message in messages]
