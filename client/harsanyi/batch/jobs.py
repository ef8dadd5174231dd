"""Explaining a file into a file."""

import dataclasses
import hashlib
import itertools
import json
import logging
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from harsanyi.batch import outputs
from harsanyi.batch.explainer import FORMAT_VERSION, BatchExplainer
from harsanyi.batch.inputs import read_tables
from harsanyi.batch.workspace import Tally, Workspace
from harsanyi.errors import InputError
from harsanyi.results.explanation import Explanation
from harsanyi.tables.files import PARQUET
from harsanyi.wire.settings import to_settings

log = logging.getLogger("harsanyi")

# Explains tables into a workspace, and yields the rows of each part that it has stored.
Engine = Callable[[BatchExplainer, Iterator[Any], Workspace, float], Iterator[int]]

# A kill loses about this much work for each core.
_PART_SECONDS = 2.0
_TRIAL_SECONDS, _TRIAL_ROWS = 0.1, 256
_HOPELESS_ROWS = 10_000


def run_job(
    explainer: BatchExplainer,
    data: Path,
    output: Path,
    engine: Engine,
    force: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Tally:
    outputs.kind_of(output)
    workspace, texts = Workspace(output), explainer.model.description.text
    sample, seconds = _trial(explainer, read_tables(data, texts))
    explainer = _pinned(explainer, sample)
    with workspace.claimed(_identity(explainer, sample, data), force) as earlier:
        if done := earlier.rows:
            log.info("resuming after %s rows", f"{done:,}")
        size, read = max(int(_PART_SECONDS / seconds), 1), done
        due = _rough_count(data) if progress else 0

        def parts() -> Iterator[Any]:
            nonlocal read
            for table in read_tables(data, texts, earlier.rows):
                read += len(table)
                # A slice would take the whole table along to another process.
                yield from (
                    table.take(list(range(len(table))[at : at + size])) for at in range(0, len(table), size)
                )

        for rows in engine(explainer, parts(), workspace, seconds):
            done += rows
            if progress:
                progress(done, due and max(due, done))
        return workspace.finish(read)


def _trial(explainer: BatchExplainer, tables: Iterator[Any]) -> tuple[Explanation, float]:
    """A first answer and the seconds of a row. Bad settings fail here, before anything is written."""
    rows = (table.slice(row, 1) for table in tables for row in range(len(table)))
    errors: list[Exception] = []
    for row in itertools.islice(rows, _HOPELESS_ROWS):
        if not errors:
            explainer(row.slice(0, 0))  # finds a wrong id column
        start = time.perf_counter()
        (outcome,) = explainer.outcomes(row)
        if isinstance(outcome, Explanation):
            seconds = time.perf_counter() - start
            # The first call may have loaded kernels, so a quick model is timed again.
            if outcome.evaluations * len(outcome.input) < 1 << 20 and not outcome.spans:
                count = max(min(int(_TRIAL_SECONDS / seconds), _TRIAL_ROWS), 8)
                start = time.perf_counter()
                list(explainer.outcomes(row.take([0] * count)))
                seconds = (time.perf_counter() - start) / count
            return outcome, seconds
        errors.append(outcome)
    raise InputError(f"None of the first {len(errors):,} rows can be explained. In row 0: {errors[0]}")


def _pinned(explainer: BatchExplainer, sample: Explanation) -> BatchExplainer:
    pinned = dataclasses.replace(explainer, players=sample.players, sha256=sample.model.sha256)
    return pinned.having(explainer.model)


def _identity(explainer: BatchExplainer, sample: Explanation, data: Path) -> dict[str, Any]:
    """The first answer's settings are resolved, so they also show a changed harsanyi.toml or reference."""
    with data.open("rb") as stream:
        content = hashlib.file_digest(stream, "sha256").hexdigest()
    described, shown = explainer.model.description, sample.to_dict()
    messages = (to_settings(explainer.options), described.defaults, *described.columns)
    settings = [shown[name] for name in ("settings", "reason_codes", "players")]
    settings += [message.SerializeToString(deterministic=True).hex() for message in messages]
    columns = [
        explainer.id_column,
        list(explainer.drop),
        explainer.shapley,
        explainer.reasons,
        explainer.direction,
    ]
    return {
        "format": FORMAT_VERSION,
        "model": sample.model.sha256,
        "data": content,
        "settings": hashlib.sha256(json.dumps([settings, columns], sort_keys=True).encode()).hexdigest(),
    }


def _rough_count(data: Path) -> int:
    """For the progress bar only: the rows of a Parquet file, or the lines of any other."""
    if data.suffix.lower() in PARQUET:
        return int(pq.read_metadata(data).num_rows)
    with data.open("rb") as stream:
        return sum(block.count(b"\n") for block in iter(lambda: stream.read(1 << 20), b""))
