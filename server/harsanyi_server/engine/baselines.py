"""Learning a baseline that makes explanations concise (the paper's Eq. 3), without gradients."""

import math
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from harsanyi.errors import InputError, LimitError, ScoreError, SettingsError
from harsanyi.v1 import service_pb2 as pb
from harsanyi.v1.row_pb2 import Row
from harsanyi.v1.settings_pb2 import METHOD_AUTO, METHOD_EXACT, METHOD_SAMPLE, Settings
from harsanyi.wire.cells import Cell, as_number, read_value
from harsanyi.wire.names import quoted
from harsanyi.wire.rows import cells_of, from_cells
from harsanyi_server.engine.data.patches import FIXED
from harsanyi_server.engine.data.schema import Record
from harsanyi_server.engine.games.dividends import Dividends
from harsanyi_server.engine.limits import MAX_GAMES, MAX_LEARNING_ROWS
from harsanyi_server.engine.plans import Plan, Progress
from harsanyi_server.engine.routes.choice import Router
from harsanyi_server.engine.setup.config import Config
from harsanyi_server.engine.workers import map_in_order

RADIUS, GAMES = 0.1, 100
# Patterns are counted up to this share of Σ|I(S)|, as in the paper's appendix I.
COVERAGE = 0.7
# One sweep over the columns for each step length, in radii. The best values are mostly at the ends.
_STEPS = (2, 2, 1, 1, 1 / 2, 1 / 2, 1 / 4, 1 / 4, 1 / 8, 1 / 8, 1 / 16, 1 / 32)


class _Trial(NamedTuple):
    cells: list[Cell]
    loss: float
    patterns: float


def learn(
    plan: Plan, config: Config, request: pb.LearnBaselineRequest, progress: Progress
) -> Generator[pb.LearnBaselineResponse]:
    """A coordinate search, which must be bounded: a baseline on the row itself has no dividends at all."""
    radius = request.radius if request.HasField("radius") else RADIUS
    budget = request.max_games if request.HasField("max_games") else GAMES
    _check(plan, radius, budget)
    records = [plan.schema.read(row) for row in request.rows]
    start = cells_of(plan.settings.baseline) or [plan.settings.baseline_value] * plan.schema.width
    reach = radius * _scales(plan, config, request, start)

    def evaluate(cells: list[Cell]) -> _Trial:
        settings = Settings()
        settings.CopyFrom(plan.settings)
        settings.baseline.CopyFrom(from_cells(cells))
        if settings.method in (METHOD_AUTO, METHOD_SAMPLE):
            settings.method = METHOD_EXACT  # the loss needs every dividend
        trial = Plan(plan.model, config, plan.schema, settings)
        return _Trial(cells, *_conciseness(trial, records, progress))

    first = best = evaluate(start)
    tried = {tuple(start)}
    yield pb.LearnBaselineResponse(games=1, max_games=budget)
    for cells in _moves(plan, config, records, start, reach, lambda: best.cells):  # noqa: B023 (meant to be late)
        if len(tried) == budget:
            break
        if tuple(cells) in tried:
            continue
        tried.add(tuple(cells))
        try:
            trial = evaluate(cells)
        except (ScoreError, LimitError):  # the model is not defined there, or a dummy came alive
            trial = best
        # The loss alone also falls when every dividend shrinks alike, which saves the reader nothing.
        no_worse = trial.loss <= first.loss and trial.patterns <= first.patterns
        if no_worse and trial.loss * trial.patterns < best.loss * best.patterns:
            best = trial
        yield pb.LearnBaselineResponse(games=len(tried), max_games=budget)
    result = pb.LearnedBaseline(
        baseline=from_cells(best.cells, plan.schema.names.names),
        loss_before=first.loss,
        loss_after=best.loss,
        patterns_before=first.patterns,
        patterns_after=best.patterns,
    )
    yield pb.LearnBaselineResponse(games=len(tried), max_games=budget, result=result)


def check_rows(rows: Sequence[Row]) -> None:
    if not rows:
        raise InputError("There are no rows to learn a baseline on. Give at least one.")
    if len(rows) > MAX_LEARNING_ROWS:
        raise LimitError(f"Take a sample of at most {MAX_LEARNING_ROWS:,} of these {len(rows):,} rows.")


def _check(plan: Plan, radius: float, budget: int) -> None:
    if plan.passage or plan.schema.anonymous:
        raise SettingsError("Baselines are learned for the columns of a table, not for text or images.")
    if plan.settings.HasField("background"):
        raise SettingsError("A search starts from one baseline, not a background. Give baseline=.")
    if not 0 <= radius < math.inf:
        raise SettingsError(f"radius must be a finite number of at least 0, not {radius}.")
    if not 1 <= budget <= MAX_GAMES:
        raise (LimitError if budget else SettingsError)(f"max_games must be from 1 to {MAX_GAMES:,}.")


def _scales(plan: Plan, config: Config, request: pb.LearnBaselineRequest, start: list[Cell]) -> np.ndarray:
    """0 for each column that must stay."""
    columns, given = plan.schema.columns, request.scales
    scales: list[Cell] = [column.sd for column in config.columns] or [None] * len(columns)
    if request.HasField("scales"):
        names = list(given.names or given.columns.fields)
        cells = cells_of(given) or [read_value(given.columns.fields[name]) for name in names]
        if names:
            places = plan.schema.names.locate(names, config.ignored, optional=range(len(columns)))
            cells = [None if place is None else cells[place] for place in places]
        if len(cells) != len(columns):
            raise SettingsError(f"There are {len(cells)} scales for {len(columns)} columns.")
        scales = cells
    elif all(scale is None for scale in scales):
        raise SettingsError(
            "The columns' spreads are not known. Give scales=, or reference data with numeric columns."
        )
    numbers = np.zeros(len(columns))
    for index, (column, scale, cell) in enumerate(zip(columns, scales, start, strict=True)):
        number = as_number(scale)
        if number is None or number < 0 or number == math.inf:
            raise SettingsError(f"The scale of {quoted(column.name)} must be 0 or more, not {quoted(scale)}.")
        movable = (
            not column.categorical and column.dtype.kind in "fiu" and plan.players.owners[index] != FIXED
        )
        if movable and isinstance(cell, int | float) and math.isfinite(cell + number):
            numbers[index] = number
    return numbers


def _moves(
    plan: Plan,
    config: Config,
    records: list[Record],
    start: list[Cell],
    reach: np.ndarray,
    current: Callable[[], list[Cell]],
) -> Iterator[list[Cell]]:
    """Baselines to try: the nearest to the rows, then steps along each column that halve in length."""
    rng, columns = np.random.default_rng(plan.settings.seed), np.flatnonzero(reach).tolist()
    rows = [cells_of(record.message) for record in records]

    counts = {index for index, column in enumerate(config.columns) if column.whole}

    def moved(cells: list[Cell], wishes: dict[int, float]) -> list[Cell]:
        cells = cells.copy()
        for column, wish in wishes.items():
            origin, dtype = _number(start[column]), plan.schema.columns[column].dtype
            step = float(np.clip(np.nan_to_num(wish - origin), -reach[column], reach[column]))
            limits = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
            step = int(step) if dtype.kind != "f" or (column in counts and origin % 1 == 0) else step
            # Taken as it is, a value of the row makes its player a dummy.
            value = wish if step == wish - origin else origin + step
            cells[column] = min(max(value, float(limits.min)), float(limits.max))
        return cells

    middles = {c: float(np.sort([_number(row[c]) for row in rows])[(len(rows) - 1) // 2]) for c in columns}
    yield moved(start, middles)
    for length in _STEPS:
        for column in rng.permutation(columns).tolist():
            before = current()
            for sign in (1, -1):
                if current() is before:
                    yield moved(before, {column: _number(before[column]) + sign * length * reach[column]})


def _number(cell: Cell) -> float:
    return math.nan if (number := as_number(cell)) is None else number


def _conciseness(plan: Plan, records: list[Record], progress: Progress) -> tuple[float, float]:
    """The means of Σ|I(S)| and of the fewest patterns that cover most of it, rounding noise left out."""
    router = Router(plan)

    def of_row(record: Record) -> tuple[float, int]:
        progress(0, 1)
        dividends = router.route(plan.game(record.tensors)).run(progress)
        assert isinstance(dividends, Dividends)
        strengths = np.abs(dividends.values)
        sums = np.cumsum(np.sort(strengths[strengths > dividends.floors[dividends.family.sizes]])[::-1])
        return (
            (float(sums[-1]), int(np.searchsorted(sums, COVERAGE * sums[-1])) + 1) if len(sums) else (0.0, 0)
        )

    loss, patterns = np.mean(list(map_in_order(of_row, [records])), axis=0).tolist()
    return loss, patterns
