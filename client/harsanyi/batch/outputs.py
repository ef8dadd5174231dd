"""The formats of a batch's output: writing a part, joining the parts, and reading them back."""

import csv
import json
import shutil
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from harsanyi.batch.explainer import FORMAT_VERSION, PATTERNS
from harsanyi.errors import InputError, SettingsError
from harsanyi.tables.files import JSON_LINES, PARQUET, opened, parquet_batches
from harsanyi.wire.cells import as_number

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")
_SUMMARISED = pa.schema(
    {
        "error": pa.string(),
        "target": pa.string(),
        "fidelity": pa.float64(),
        "exact": pa.bool_(),
        "patterns": PATTERNS,
        "format_version": pa.int64(),
    }
)
_READ_ROWS = 4096


def kind_of(path: Path) -> str:
    kinds = {".csv": "csv"} | dict.fromkeys(PARQUET, "parquet") | dict.fromkeys(JSON_LINES, "jsonl")
    if path.suffix.lower() not in kinds:
        raise SettingsError(f"Cannot tell a format from {path}. End it in .parquet, .jsonl or .csv.")
    return kinds[path.suffix.lower()]


def write_part(table: Any, kind: str, path: Path, first: bool) -> None:
    if kind == "parquet":
        with pa.ipc.new_file(
            path, table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
        ) as file:
            file.write(table)
        return
    # JSON has no infinity, which a standard error can be.
    errors = [None if error == float("inf") else error for error in table["fidelity_error"].to_pylist()]
    rows = table.set_column(
        table.schema.get_field_index("fidelity_error"), "fidelity_error", pa.array(errors, pa.float64())
    ).to_pylist()
    with path.open("w", encoding="utf-8", newline="") as stream:
        if kind == "jsonl":
            stream.writelines(f"{_JSON.encode(row)}\n" for row in rows)
        else:
            csv.writer(stream).writerows(
                [table.schema.names] * first + [list(map(_cell, row.values())) for row in rows]
            )


def join_parts(parts: Sequence[Path], kind: str, path: Path) -> None:
    if kind == "parquet":
        with pq.ParquetWriter(path, _read_part(parts[0]).schema, compression="zstd") as writer:
            for part in parts:
                writer.write(_read_part(part))
        return
    with path.open("wb") as joined:
        for part in parts:
            with part.open("rb") as stream:
                shutil.copyfileobj(stream, joined)


def read_output(path: Path) -> Iterator[Any]:
    """The columns that a summary needs, some thousands of rows at a time."""
    try:
        for table in map(pa.table, parquet_batches(path)) if kind_of(path) == "parquet" else _read_text(path):
            if (version := table["format_version"][0].as_py()) != FORMAT_VERSION:
                raise InputError(
                    f"{path} has format_version {version}, and this Harsanyi reads {FORMAT_VERSION}."
                )
            yield table.select(_SUMMARISED.names).cast(_SUMMARISED)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not the output of `harsanyi batch` ({error!r:.200}).") from None


_JSON = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str, check_circular=False)


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that begins like a formula. A leading ' keeps it text."""
    if isinstance(value, str) and value.startswith(_FORMULA_STARTS) and as_number(value) is None:
        return f"'{value}"
    return _JSON.encode(value) if isinstance(value, list | bool) else value


def _read_part(path: Path) -> Any:
    with pa.OSFile(str(path)) as file:
        return pa.ipc.open_file(file).read_all()


def _read_text(path: Path) -> Iterator[Any]:
    csv.field_size_limit(1 << 30)
    with opened(path) as stream:
        rows = map(json.loads, stream) if kind_of(path) == "jsonl" else map(_from_csv, csv.DictReader(stream))
        while part := list(islice(rows, _READ_ROWS)):
            yield pa.Table.from_pylist(part, _SUMMARISED)


def _from_csv(row: dict[str, str]) -> dict[str, Any]:
    def parse(name: str) -> Any:
        return row[name].removeprefix("'") if name in ("error", "target") else json.loads(row[name])

    return {name: parse(name) if row[name] else None for name in _SUMMARISED.names}
