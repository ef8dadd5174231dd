"""Comparing an export with the training library's own scores, at `init` and at every load.

Exporters, column orders and category codes can all be wrong without any error.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from harsanyi.errors import InputError, ModelError
from harsanyi.tables.table import Table
from harsanyi.v1 import settings_pb2 as pb
from harsanyi.wire.cells import as_number
from harsanyi.wire.names import quoted
from harsanyi.wire.rows import cells_of, from_cells
from harsanyi.wire.settings import to_settings, word
from harsanyi_server.engine.data.schema import Record
from harsanyi_server.engine.explainer import Explainer
from harsanyi_server.engine.scores import Scoring
from harsanyi_server.engine.setup.config import Check
from harsanyi_server.model.signature import Tensors, join_rows, take_rows

KEPT_ROWS = 8
MAX_COMPARED_ROWS = 10_000
# Of the scores' standard deviation and of each score: above float32's error and four saved decimals.
_SPREAD_SHARE, _SCORE_SHARE = 1e-3, 1e-5
_MAX_TIED_SHARE = 0.05
_CAUSES = "The export, the column order or a category's code is wrong."


class Comparison(NamedTuple):
    checks: list[Check]
    rows: int
    tied: int  # rows that differ only because a value lies on a float32 threshold


class _Reading(NamedTuple):
    """What the given scores might be: a scale, each row's target, and the model's scores for those."""

    scoring: Scoring
    targets: np.ndarray
    scores: np.ndarray


def run_checks(explainer: Explainer) -> None:
    for number, check in enumerate(explainer.config.checks, 1):
        settings = to_settings({"scale": check.scale, "target": check.target})
        scoring, row = explainer.scoring(settings.scale), from_cells(check.row)
        try:
            tensors = explainer.layouts.read(row).tensors
        except InputError as error:
            raise ModelError(f"Check {number} in harsanyi.toml no longer fits the columns: {error}") from None
        (score,) = _scores(explainer, tensors, scoring, scoring.target(settings) or 0)
        if not abs(score - check.score) <= check.tolerance:
            raise ModelError(
                f"The model scores {score:.6g} on check {number} in harsanyi.toml, where the training library "
                f"gave {check.score:.6g}. {_CAUSES} For a new model, run `harsanyi init --check-scores` again."
            )


def compare_scores(explainer: Explainer, table: Table, cells: np.ndarray, seed: int) -> Comparison:
    rng = np.random.default_rng(seed)
    picked = np.sort(rng.permutation(len(table))[:MAX_COMPARED_ROWS])
    given = np.array([_given_score(cell) for cell in cells[picked].tolist()])
    records = list(map(explainer.layouts.read, table.take(picked)))
    rows = join_rows([record.tensors for record in records])
    tolerances = _SPREAD_SHARE * given.std() + _SCORE_SHARE * np.abs(given)
    reading = max(_readings(explainer, rows), key=lambda r: (np.abs(r.scores - given) <= tolerances).sum())
    wrong = np.flatnonzero(~(np.abs(reading.scores - given) <= tolerances))
    few = explainer.model.forest is not None and len(wrong) <= _MAX_TIED_SHARE * len(given)
    for index in wrong:
        if not few or not any(
            (
                np.abs(_scores(explainer, nudged, reading.scoring, reading.targets[index]) - given[index])
                <= tolerances[index]
            ).any()
            for nudged in _nudges(take_rows(rows, slice(index, index + 1)))
        ):
            raise ModelError(
                f"The ONNX model disagrees with the given scores on {len(wrong):,} of {len(given):,} rows. For "
                f"row {picked[index]} it gives {reading.scores[index]:.6g}, not {given[index]:.6g}. {_CAUSES}"
            )
    right = np.setdiff1d(np.arange(len(given)), wrong)
    # Rows from the lowest score to the highest say more than random ones.
    spread = right[np.argsort(given[right])][np.unique(np.linspace(0, len(right) - 1, KEPT_ROWS).astype(int))]
    checks = [_check(records[i], reading, i, given[i], tolerances[i]) for i in spread]
    return Comparison(checks, len(given), len(wrong))


def _given_score(cell: object) -> float:
    number = as_number(cell)  # type: ignore[arg-type]
    if number is None or not math.isfinite(number):
        raise InputError(f"The column of scores holds {quoted(cell)}. It needs a number in every row.")
    return float(number)


def _margins(explainer: Explainer, rows: Tensors) -> np.ndarray:
    model = explainer.model
    step = 1 << model.batching(tuple(tensor.shape[1:] for tensor in rows)).most_bits
    batches = (take_rows(rows, slice(start, start + step)) for start in range(0, len(rows[0]), step))
    return np.concatenate(
        [model.run(batch, not all(e.batched for e in model.signature.inputs)) for batch in batches]
    )


def _scores(explainer: Explainer, rows: Tensors, scoring: Scoring, target: int) -> np.ndarray:
    with np.errstate(all="ignore"):
        return scoring.score(target)(_margins(explainer, rows))


def _readings(explainer: Explainer, rows: Tensors) -> Iterator[_Reading]:
    """The output or the margin: of the second class of two, and otherwise of any class or the predicted one."""
    margins = _margins(explainer, rows)
    scales = [pb.SCALE_RAW, pb.SCALE_MARGIN]
    if explainer.scoring(explainer.defaults.scale).scale == pb.SCALE_LOG_ODDS:
        scales.append(pb.SCALE_PROBABILITY)
    for scoring in map(explainer.scoring, scales):
        count = len(scoring.labels)
        with np.errstate(all="ignore"):
            table = np.stack([scoring.score(target)(margins) for target in range(count)], axis=1)
        fixed = [np.full(len(table), target) for target in range(count == 2, count)]
        for targets in [*fixed, table.argmax(axis=1)] if count > 2 else fixed:
            yield _Reading(scoring, targets, table[np.arange(len(table)), targets])


def _nudges(row: Tensors) -> Iterator[Tensors]:
    """The row with each float moved to its neighbours. LightGBM compares in float64, ONNX in float32."""
    for place, tensor in enumerate(row):
        for direction in (-np.inf, np.inf) if tensor.dtype.kind == "f" else ():
            copies = take_rows(row, np.zeros(tensor.size, int))
            moved = np.nextafter(tensor.ravel(), tensor.dtype.type(direction))
            np.fill_diagonal(copies[place].reshape(tensor.size, -1), moved)
            yield copies


def _check(record: Record, reading: _Reading, index: int, score: float, tolerance: float) -> Check:
    return Check(
        row=[math.nan if cell is None else cell for cell in cells_of(record.message)],
        score=float(score),
        tolerance=float(f"{1.1 * tolerance:.2g}"),
        scale=word(pb.Scale.DESCRIPTOR, reading.scoring.scale),
        target=reading.scoring.labels[reading.targets[index]],
    )
