"""One column: from the cell that a user gives to the value that the model receives."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from harsanyi.errors import CELL, InputError, SettingsError
from harsanyi.v1 import model_pb2 as pb
from harsanyi.wire.cells import Cell, as_number, as_text
from harsanyi.wire.names import choices, listed, quoted
from harsanyi_server.engine.setup.config import ColumnConfig

_TYPES = {"f": pb.COLUMN_TYPE_FLOAT, "b": pb.COLUMN_TYPE_BOOL, "O": pb.COLUMN_TYPE_STRING}


WAYS_TO_GIVE_CODES = (
    "as `categories = { value = code }` in harsanyi.toml, with `init --from-lightgbm`, or with "
    "`load(categories=...)`"
)


class MissingCodesError(SettingsError):
    """A column's categories are known, but not their codes."""


class Reading(NamedTuple):
    recorded: Cell  # in the data's own spelling
    fed: Cell
    category: pb.Category | None = None


class Column:
    def __init__(
        self,
        index: int,
        config: ColumnConfig,
        dtype: np.dtype,
        vocabulary: Sequence[Cell] = (),
        strict: bool = False,
        categorical: bool = False,
    ) -> None:
        """`vocabulary` is what the graph's own encoder knows; if `strict`, the graph fails on anything else."""
        self.name, self.dtype = config.name, dtype
        self.is_text = dtype.kind == "O"
        self.vocabulary = vocabulary
        self.categorical = categorical or config.categorical or self.is_text or config.categories is not None
        accepted = config.categories if config.categories is not None else vocabulary if strict else ()
        codes = accepted if isinstance(accepted, dict) else {}
        if self.is_text and codes:
            raise SettingsError(
                f"The model takes text in column {quoted(self.name)}. List its categories, without codes."
            )
        self.categories = [
            pb.Category(column=index, value=value, code=codes.get(value), label=config.labels.get(value, ""))
            for value in map(as_text, accepted)
        ]
        # Labels can name some values of a column that accepts any.
        named = self.categories or [
            pb.Category(column=index, value=v, label=t) for v, t in config.labels.items()
        ]
        self._by_text = {c.label: c for c in named if c.label} | {c.value: c for c in named}
        self._by_number = {} if self.is_text else _by_number(named)
        self._largest = float(np.finfo(dtype).max) if dtype.kind == "f" else -1
        self._check(config)

    @property
    def plain(self) -> bool:
        """Any number that fits is taken as it is."""
        return self.dtype.kind in "fiu" and not self._by_text

    @property
    def placeholder(self) -> Cell:
        """Some value that the model accepts."""
        known = [category.value for category in self.categories] or self.vocabulary
        return self.read(known[0] if known else "" if self.is_text else 0).fed

    def describe(self) -> pb.Column:
        kind = _TYPES.get(self.dtype.kind, pb.COLUMN_TYPE_INTEGER)
        return pb.Column(name=self.name, type=kind, categorical=self.categorical, categories=self.categories)

    def read(self, cell: Cell) -> Reading:
        if type(cell) is float and abs(cell) <= self._largest and not self._by_text:
            return Reading(cell, cell)
        if isinstance(cell, list):
            raise InputError(f"Column {quoted(self.name)} takes one value, not a list.")
        if self.is_text:
            return self._read_text(as_text(cell))
        category = self._by_text.get(cell) if isinstance(cell, str) else None
        number = None if category else as_number(cell)
        category = category or self._by_number.get(number)
        if category and category.HasField("code"):
            return Reading(category.value, self._fit(category.code, cell), category)
        number = as_number(category.value) if category else number
        if self.categories and not category and (number is None or not math.isnan(number)):
            raise self._unknown(cell)
        if number is None:
            raise self._refusal(
                "takes a number, not", cell, "If it is a category, give the column's codes in harsanyi.toml."
            )
        return Reading(number, self._fit(number, cell), category)

    def _read_text(self, text: str) -> Reading:
        category = self._by_text.get(text)
        if self.categories and not category:
            raise self._unknown(text)
        text = category.value if category else text
        # scikit-learn's exporter spells the category of missing values "nan".
        return Reading(text, "nan" if not text and "nan" in self.vocabulary else text, category)

    def _unknown(self, cell: Cell) -> InputError:
        remedy = choices(cell, [category.value for category in self.categories])
        if cell == "":
            return InputError(f"Column {quoted(self.name)} takes no missing value. {remedy}")
        return self._refusal("has no category", cell, remedy)

    def _refusal(self, fault: str, cell: Cell, remedy: str = "") -> InputError:
        open_text, discreet = (
            f"Column {quoted(self.name)} {fault} {value}. {remedy}".strip() for value in (quoted(cell), CELL)
        )
        return InputError(open_text).hiding(discreet, quoted(cell))

    def _fit(self, number: float, cell: Cell) -> float:
        if self.dtype.kind == "f":
            if not math.isfinite(number) or abs(number) <= self._largest:
                return number
        elif number % 1 == 0:
            low, high = (
                (0, 1) if self.dtype.kind == "b" else (np.iinfo(self.dtype).min, np.iinfo(self.dtype).max)
            )
            if low <= number <= high:
                return int(number)
        fault = f"takes {self.dtype} values, which cannot hold"
        if math.isnan(number):
            raise InputError(f"Column {quoted(self.name)} {fault} a missing value.")
        raise self._refusal(fault, cell)

    def _check(self, config: ColumnConfig) -> None:
        uncoded = [
            c.value for c in self._by_text.values() if not c.HasField("code") and as_number(c.value) is None
        ]
        if uncoded and not self.is_text:
            raise MissingCodesError(
                f"Column {quoted(self.name)} holds categories such as {listed(uncoded[:3])}, but the model "
                "takes numbers, and codes are never guessed. Give the codes that it was trained with: "
                f"{WAYS_TO_GIVE_CODES}. Convert or drop a column of dates or ids."
            )
        values = {category.value for category in self.categories}
        if values and (stray := set(config.labels) - values):
            raise SettingsError(
                f"Column {quoted(self.name)} has labels for unknown categories: {listed(stray)}."
            )


def _by_number(categories: list[pb.Category]) -> dict[float | None, pb.Category]:
    """A number means the category that spells it. It means a code only where no category is a number."""
    spelled = {n: c for c in categories if (n := as_number(c.value)) is not None and not math.isnan(n)}
    return dict(spelled or {c.code: c for c in categories if c.HasField("code")})  # type: ignore[arg-type]
