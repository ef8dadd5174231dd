"""From an Arrow table of rows to an Arrow table of their explanations."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np
import pyarrow as pa

from harsanyi._model import Model
from harsanyi.errors import HarsanyiError, InputError, ModelError
from harsanyi.results.explanation import Explanation
from harsanyi.tables.files import from_arrow
from harsanyi.tables.reference import fit_to
from harsanyi.tables.table import Table
from harsanyi.v1.explanation_pb2 import PATTERN_KIND_OR

FORMAT_VERSION = 1
# Columns that a reader may add: each row's number in its file, and why its line is malformed.
ROW, FAULT = "__row", "__fault"
# A column's name where its file has none.
UNNAMED = "__column"
PATTERNS = pa.list_(
    pa.struct(
        {
            "names": pa.list_(pa.string()),
            "kind": pa.string(),
            "weight": pa.float64(),
            "dividend": pa.float64(),
        }
    )
)
_SCALARS = {
    **dict.fromkeys(("target", "scale"), pa.string()),
    **dict.fromkeys(("value", "base_value", "residual", "fidelity", "fidelity_error"), pa.float64()),
    "exact": pa.bool_(),
}


@dataclasses.dataclass(frozen=True)
class BatchExplainer:
    """A callable that can be pickled. Each process opens the model when it first needs it."""

    open_model: Callable[[], Model]
    options: Mapping[str, Any] = dataclasses.field(default_factory=dict)  # of `explain`
    id_column: str | None = None
    drop: Sequence[str] = ()
    shapley: bool = False
    reasons: int = 0
    direction: Literal["up", "down"] = "up"
    # Where given, each table gets a column for these players' Shapley values, and must come from this model.
    players: Sequence[str] | None = None
    sha256: str | None = None

    @functools.cached_property
    def model(self) -> Model:
        return self.open_model()

    def having(self, model: Model) -> Self:
        """Spare this process from opening a model that it has."""
        vars(self)["model"] = model
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "model"}

    def outcomes(self, rows: Any) -> Iterator[Explanation | HarsanyiError]:
        table = self._table(rows)
        taken = self.id_column in self.model.columns and self.model.description.named
        table = fit_to(
            table,
            self.model.description,
            [*self.drop, *([self.id_column] if self.id_column and not taken else [])],
        )
        faults = rows[FAULT].to_pylist() if FAULT in rows.schema.names else [None] * len(rows)
        answers = self.model.explain_many(table.take([fault is None for fault in faults]), **self.options)
        return (InputError(fault) if fault else next(answers) for fault in faults)

    def __call__(self, rows: Any) -> Any:
        outcomes = list(self.outcomes(rows))
        answers = [outcome for outcome in outcomes if isinstance(outcome, Explanation)]
        if self.sha256 and any(e.message.model.sha256 != self.sha256 for e in answers):
            raise ModelError(
                "The model has changed since this job began. Put it back to resume, or start afresh."
            )
        failed = np.array([isinstance(outcome, HarsanyiError) for outcome in outcomes], bool)
        places = pa.array(np.cumsum(~failed) - 1, mask=failed)
        columns = {"row": rows[ROW]} if ROW in rows.schema.names else {}
        if self.id_column:
            header = self._table(rows.slice(0, 0))
            columns["id"] = rows[header.names[header.position(self.id_column)]]
        columns["error"] = pa.array(
            [None if isinstance(o, Explanation) else str(o) for o in outcomes], pa.string()
        )
        columns |= {name: values.take(places) for name, values in self._columns(answers)}
        return pa.table(columns | {"format_version": np.full(len(rows), FORMAT_VERSION, np.int8)})

    def _table(self, rows: Any) -> Table:
        chunk = from_arrow(rows.drop_columns([name for name in (ROW, FAULT) if name in rows.schema.names]))
        return Table([] if chunk.names[0].startswith(UNNAMED) else chunk.names, chunk.columns)

    def _columns(self, answers: list[Explanation]) -> Iterator[tuple[str, Any]]:
        for name, kind in _SCALARS.items():
            values = (getattr(e, name) for e in answers)
            yield name, pa.array(map(str, values) if name == "target" else values, kind, size=len(answers))
        reasons = [e.reasons(self.reasons, self.direction) for e in answers] if self.reasons else []
        for rank, field in itertools.product(range(self.reasons), ("code", "text")):
            values = (getattr(found[rank], field) if rank < len(found) else None for found in reasons)
            yield f"reason_{rank + 1}_{field}", pa.array(values, pa.string(), size=len(answers))
        if self.shapley:
            yield from self._shapley(answers)
        yield "patterns", _patterns(answers)
        yield "model_sha256", pa.array([e.message.model.sha256 for e in answers], pa.string())

    def _shapley(self, answers: list[Explanation]) -> Iterator[tuple[str, Any]]:
        values = [e.message.shapley[:] for e in answers]
        if self.model.description.text:
            yield "players", pa.array([e.players for e in answers], pa.list_(pa.string()))
            yield "shapley", pa.array(values, pa.list_(pa.float64()))
            return
        players = self.players or (answers[0].players if answers else [])
        for player, column in zip(players, np.reshape(values, (len(answers), len(players))).T, strict=True):
            yield f"shapley_{player}", pa.array(column)


def _patterns(answers: list[Explanation]) -> Any:
    """Built from flat lists, so that no dict is made for each pattern."""
    patterns = [pattern for e in answers for pattern in e.message.patterns]
    members = [pattern.players[:] for pattern in patterns]
    counts, sizes = [len(e.message.patterns) for e in answers], list(map(len, members))
    names = [e.message.players[:] for e in answers]
    firsts = np.repeat(np.repeat(_offsets(list(map(len, names)))[:-1], counts), sizes)
    flat = pa.array(itertools.chain.from_iterable(names), pa.string())
    fields = [
        pa.ListArray.from_arrays(
            _offsets(sizes), flat.take(firsts + np.fromiter(itertools.chain.from_iterable(members), int))
        ),
        pa.array(["or" if pattern.kind == PATTERN_KIND_OR else "and" for pattern in patterns], pa.string()),
        pa.array([pattern.weight for pattern in patterns], pa.float64()),
        pa.array([p.dividend or (0.0 if p.HasField("dividend") else None) for p in patterns], pa.float64()),
    ]
    return pa.ListArray.from_arrays(
        _offsets(counts), pa.StructArray.from_arrays(fields, fields=PATTERNS.value_type)
    )


def _offsets(sizes: list[int]) -> np.ndarray:
    return np.cumsum([0, *sizes], dtype=np.int32)
