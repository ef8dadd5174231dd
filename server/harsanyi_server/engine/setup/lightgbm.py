"""Column names and category codes from a model file that LightGBM saved."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harsanyi.errors import InputError
from harsanyi.tables.table import Table
from harsanyi.wire.cells import as_number, as_text
from harsanyi.wire.names import listed


def read_lightgbm(path: Path, reference: Table) -> tuple[list[str], dict[str, list[Any]]]:
    """The columns in the model's order, as the reference spells them, and their categories in code order."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        names = _field(text, r"^feature_names=(.*)$").split()
        lists = json.loads(_field(text, r"^pandas_categorical:(.*)$") or "null") or []
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path} as a LightGBM model: {error}") from None
    if not names:
        raise InputError(f"{path} has no feature_names. Give the file that booster.save_model() wrote.")
    if names == [f"Column_{index}" for index in range(len(names))]:
        return [], {}
    table = reference.select(names)
    indices = re.findall(r"\d+", _field(text, r"^\[categorical_feature: (.*)\]$"))
    places = _places(lists, table, [int(index) for index in indices])
    return table.names, {table.names[place]: values for place, values in zip(places, lists, strict=True)}


def _field(text: str, pattern: str) -> str:
    match = re.search(pattern, text, re.MULTILINE)
    return match[1].strip() if match else ""


def _places(lists: list[list[Any]], table: Table, categorical: Sequence[int]) -> list[int]:
    """The column of each list of categories. The file gives the lists in column order, but not their columns.

    They are usually the categorical features. Ordered pandas categoricals are not among those, and
    integer columns can be, so a list must also share values with its column.
    """
    values = [{as_text(cell) for cell in set(column.tolist())} for column in table.columns]
    spelled = [
        {as_text(as_number(v)) if as_number(v) is not None else v for v in column} - {""} for column in values
    ]
    texts = [i for i, column in enumerate(values) if any(as_number(value) is None for value in column)]
    for places in (sorted({*categorical, *texts}), texts):
        known = [{as_text(value) for value in values} for values in lists]
        if len(places) == len(lists) and all(
            not spelled[place] or (spelled[place] | values[place]) & names
            for place, names in zip(places, known, strict=True)
        ):
            return places
    if not lists:
        return []
    raise InputError(
        f"Cannot tell which columns the model's {len(lists)} lists of categories belong to; the data has text "
        f"in {listed(table.names[i] for i in texts) or 'no column'}. Write the codes in harsanyi.toml instead."
    )
