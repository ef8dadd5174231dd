"""CSV files as people save them. Cells stay text: the model's column decides what they mean."""

import csv
import io
import os
import re
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np

from harsanyi.errors import InputError
from harsanyi.wire.cells import as_number
from harsanyi.wire.names import quoted

_SAMPLE_LINES = 200
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+([eE][+-]?\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


def read_csv(path: str | os.PathLike[str]) -> tuple[list[str], list[np.ndarray]]:
    """The header, empty if there is none, and the columns."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
        delimiter, width = _layout(text)
        records = _records(text, delimiter)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError(f"{path} is not a UTF-8 CSV file ({error}). Save it as CSV UTF-8.") from None
    # Titles above the header fill one cell.
    while len(records) > 1 and width > 1 and _is_title(records[0][1], records[1][1], width):
        del records[0]
    for line, cells in records:
        if len(cells) < width or any(cells[width:]):
            raise InputError(f"Line {line} of {path} has {len(cells)} cells, but other lines have {width}.")
    table = np.array([cells[:width] for _, cells in records], object).reshape(len(records), width)
    names = table[0].tolist() if records and _is_header(table[0].tolist()) else []
    body = table[1:] if names else table
    if delimiter != ",":
        _read_decimal_commas(body, path)
    # A column without a name is pandas' index, or what a trailing delimiter leaves.
    kept = [i for i in range(width) if (names[i] if names else any(body[:, i]))]
    return [names[i] for i in kept] if names else [], [body[:, i] for i in kept]


def read_array(path: Path) -> np.ndarray:
    try:
        return np.asarray(np.load(path, mmap_mode="r"))
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"Cannot read {path} as a NumPy array: {error}") from None


def read_lines(path: Path) -> np.ndarray:
    """A text on each line that holds one."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"Cannot read {path} as UTF-8 text: {error}") from None
    return np.array([line for line in lines if line.strip()], object)


def _records(text: str, delimiter: str, limit: int | None = None) -> list[tuple[int, list[str]]]:
    """The lines that hold anything, with their numbers."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    stripped = ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
    return list(islice(((line, cells) for line, cells in stripped if any(cells)), limit))


def _layout(text: str) -> tuple[str, int]:
    """The delimiter that cuts the most lines into the same number of cells, and that number."""
    best = (0, ",", 1)
    for delimiter in "\t;|,":
        widths = Counter(len(cells) for _, cells in _records(text, delimiter, _SAMPLE_LINES))
        for width, lines in widths.items():
            if width > 1 and lines > best[0]:
                best = (lines, delimiter, width)
    return best[1:]


def _is_title(cells: list[str], following: list[str], width: int) -> bool:
    lone = not any(cells[1:]) and as_number(cells[0]) is None
    return lone or (len(cells) < width and _is_header(cells) and _is_header(following))


def _is_header(cells: list[str]) -> bool:
    # pandas writes 0, 1, 2, ... for columns without names.
    if [cell for cell in cells if cell] == [str(i) for i in range(max(sum(map(bool, cells)), 2))]:
        return True
    return any(as_number(cell) is None and not _DECIMAL_COMMA.fullmatch(cell) for cell in cells)


def _read_decimal_commas(body: np.ndarray, path: object) -> None:
    flat = body.ravel().tolist()
    places = [i for i, cell in enumerate(flat) if "," in cell and _DECIMAL_COMMA.fullmatch(cell)]
    if not places:
        return
    unclear = [cell for cell in flat if "." in cell and _THOUSANDS.fullmatch(cell)]
    if all(_THOUSANDS.fullmatch(flat[i]) for i in places):
        unclear = [flat[places[0]]]
    if unclear:
        raise InputError(
            f"In {path}, {quoted(unclear[0])} may hold a decimal mark or a thousands separator. "
            "Save the file with decimal points and no separators."
        )
    body.flat[places] = [flat[i].replace(",", ".") for i in places]
