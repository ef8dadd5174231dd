"""CSV files as people save them. Cells stay text: the model's column decides what they mean."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import numpy as np

from harsanyi.errors import InputError
from harsanyi.tables.chunks import Chunk, chunk_rows
from harsanyi.wire.cells import as_number
from harsanyi.wire.names import quoted

_SAMPLE_LINES = 200
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+([eE][+-]?\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


def csv_chunks(path: Path, stream: TextIO) -> Iterator[Chunk]:
    head = list(islice(stream, _SAMPLE_LINES))
    delimiter, width = _layout(head)
    records = _records(chain(head, stream), delimiter)
    first = list(islice(records, _SAMPLE_LINES))
    # Titles above the header fill one cell.
    while len(first) > 1 and width > 1 and _is_title(first[0][1], first[1][1], width):
        del first[0]
    header = first.pop(0)[1] if first and _is_header(first[0][1]) else []
    if all(cell.isdecimal() for cell in header or [""]) and all(
        c.isdecimal() for _, cells in first for c in cells
    ):
        raise InputError(
            f"The first line of {path} may be a row, or pandas' numbers for columns. Give it a header of names."
        )
    if header and (len(header) < width and any(any(cells[len(header) :]) for _, cells in first)):
        raise InputError(f"The header of {path} has {len(header)} cells, but other lines have {width}.")
    # A column without a name is pandas' index, or what a trailing delimiter leaves.
    used = max((i + 1 for _, cells in first for i, cell in enumerate(cells[:width]) if cell), default=0)
    kept = [i for i, name in enumerate(header) if name] if header else list(range(used))
    width, decimals, records = max(kept, default=0) + 1, _DecimalCommas(path), chain(first, records)
    while lines := list(islice(records, chunk_rows(width))):
        faults = {
            row: f"Line {line} of {path} has {len(cells)} cells, but other lines have {width}."
            for row, (line, cells) in enumerate(lines)
            if len(cells) < width or any(cells[max(width, len(header)) :])
        }
        body = np.array([(cells + [""] * (width - len(cells)))[:width] for _, cells in lines], object)
        if delimiter != ",":
            decimals.convert(body)
        yield Chunk([header[i] for i in kept] if header else [], [body[:, i] for i in kept], faults)


def _records(lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The lines that hold anything, with their numbers."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    stripped = ((reader.line_num, list(map(str.strip, cells))) for cells in reader)
    return ((line, cells) for line, cells in stripped if any(cells))


def _layout(lines: list[str]) -> tuple[str, int]:
    """The delimiter that cuts the most lines into the same number of cells, and that number."""
    best = (0, ",", 1)
    for delimiter in "\t;|,":
        widths = Counter(len(cells) for _, cells in _records(lines, delimiter))
        for width, count in widths.items():
            if width > 1 and count > best[0]:
                best = (count, delimiter, width)
    return best[1:]


def _is_title(cells: list[str], following: list[str], width: int) -> bool:
    lone = not any(cells[1:]) and as_number(cells[0]) is None
    return lone or (len(cells) < width and _is_header(cells) and _is_header(following))


def _is_header(cells: list[str]) -> bool:
    # pandas writes 0, 1, 2, ... for columns without names.
    if [cell for cell in cells if cell] == [str(i) for i in range(max(sum(map(bool, cells)), 2))]:
        return True
    return any(as_number(cell) is None and not _DECIMAL_COMMA.fullmatch(cell) for cell in cells)


class _DecimalCommas:
    def __init__(self, path: Path) -> None:
        self._path, self._proven, self._dotted = path, False, ""

    def convert(self, body: np.ndarray) -> None:
        flat = body.ravel().tolist()
        places = [i for i, cell in enumerate(flat) if "," in cell and _DECIMAL_COMMA.fullmatch(cell)]
        self._proven = self._proven or not all(_THOUSANDS.fullmatch(flat[i]) for i in places)
        self._dotted = self._dotted or next((c for c in flat if "." in c and _THOUSANDS.fullmatch(c)), "")
        if unclear := self._dotted if self._proven else places and flat[places[0]]:
            raise InputError(
                f"In {self._path}, {quoted(unclear)} may hold a decimal mark or a thousands separator. "
                "Save the file with decimal points and no separators."
            )
        body.flat[places] = [flat[i].replace(",", ".") for i in places]
