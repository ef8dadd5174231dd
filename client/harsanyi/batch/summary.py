"""Which patterns recur in a batch's output, and how faithful its graphs are."""

import itertools
import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harsanyi._writing import write_whole
from harsanyi.batch.outputs import read_output
from harsanyi.drawing import formats, templating
from harsanyi.errors import SettingsError
from harsanyi.results.text import aligned
from harsanyi.results.wording import joined, safe, short

# Past this many distinct patterns, the weaker half is forgotten.
MAX_TRACKED = 500_000
_STEPS = 1000  # fidelity is counted to three decimals, and below 0 as 0
_BINS = (0, 500, 700, 800, 900, 950, 990, _STEPS + 1)
_SUMS = ("rows", "strength", "weight", "positive")
_JOINT = "\x1f"


class Recurring(NamedTuple):
    """Its figures are over the rows that have it."""

    names: tuple[str, ...]
    kind: str
    share: float  # of the group's rows
    strength: float  # the mean |weight|
    weight: float  # the mean weight
    positive: float  # how often it is above 0

    @property
    def label(self) -> str:
        return joined(self.kind, map(short, self.names))


class Group(NamedTuple):
    target: str
    rows: int
    patterns: tuple[Recurring, ...]  # by falling total |weight|
    fidelity_counts: tuple[int, ...]  # by thousandths

    def fidelity(self, quantile: float) -> float:
        return int(np.searchsorted(np.cumsum(self.fidelity_counts), max(quantile * self.rows, 1))) / _STEPS

    def fidelity_line(self) -> str:
        low, middle, high = (f"{q:.3f}" if q else "0 or less" for q in map(self.fidelity, (0.1, 0.5, 0.9)))
        return f"Fidelity: median {middle}, 10th percentile {low}, 90th {high}."

    def histogram(self) -> Iterator[tuple[str, float]]:
        for low, high in itertools.pairwise(_BINS):
            label = f"{low / _STEPS:g} to {min(high / _STEPS, 1):g}" if low else f"under {high / _STEPS:g}"
            yield label, sum(self.fidelity_counts[low:high]) / self.rows


class Summary(NamedTuple):
    rows: int
    failed: int
    estimated: int
    complete: bool  # False if rare patterns had to be forgotten
    groups: tuple[Group, ...]  # the largest first

    def caveats(self) -> Iterator[str]:
        if self.failed:
            yield f"{self.failed:,} rows have an error in place of an explanation."
        if self.estimated:
            yield f"{self.estimated:,} explanations are estimates."
        if not self.complete:
            yield f"There are over {MAX_TRACKED:,} distinct patterns, so a rare one may be undercounted."

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an .html page or a .txt table."""
        kind = summary_kind(Path(path))
        content = templating.fill("summary.html", summary=self, plain=safe) if kind == "html" else f"{self}\n"
        write_whole(Path(path), content.encode())

    def __str__(self) -> str:
        lines = [f"{self.rows:,} rows.", *self.caveats()]
        for group in self.groups:
            table = [
                (f"{p.share:.1%}", f"{p.strength:.3g}", f"{p.weight:+.3g}", f"{p.positive:.0%}", p.label)
                for p in group.patterns
            ]
            lines += ["", f"Target {short(group.target)}: {group.rows:,} rows. {group.fidelity_line()}"]
            lines += aligned(
                [("in rows", "mean |weight|", "mean weight", "positive", ""), *table], [0, 1, 2, 3]
            )
        return "\n".join(lines)


def summary_kind(path: Path) -> str:
    if path.suffix.lower() not in (".html", ".txt"):
        raise SettingsError(f"A summary is saved as .html or .txt, not as {path}.")
    return formats.kind_of(path)


def summarise(output: str | os.PathLike[str], top: int = 20) -> Summary:
    """From a file that `harsanyi batch` wrote, with the `top` patterns of each target."""
    counts: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(_STEPS + 1, int))
    sums: list[Any] = []
    rows = failed = estimated = 0
    complete = True
    for table in read_output(Path(output)):
        good = table.filter(table["error"].is_null()).combine_chunks()
        rows, failed = rows + len(table), failed + len(table) - len(good)
        if not len(good):
            continue
        estimated += int((~good["exact"].to_numpy()).sum())
        steps = (good["fidelity"].to_numpy().clip(0, 1) * _STEPS + 1e-6).astype(int)
        for target in good["target"].unique():
            counts[target.as_py()] += np.bincount(
                steps[pc.equal(good["target"], target).to_numpy()], minlength=_STEPS + 1
            )
        sums.append(_pattern_sums(good))
        # Merging only once as much again has come keeps the whole job linear.
        if sum(map(len, sums[1:])) > len(sums[0]):
            sums = [_merged(sums)]
            if len(sums[0]) > MAX_TRACKED:
                sums = [sums[0].sort_by([("strength", "descending")]).slice(0, MAX_TRACKED // 2)]
                complete = False
    ranked = sums and _merged(sums).sort_by([("strength", "descending"), ("key", "ascending")])
    groups = [_group(target, fidelities, ranked, max(top, 0)) for target, fidelities in counts.items()]
    return Summary(
        rows, failed, estimated, complete, tuple(sorted(groups, key=lambda g: (-g.rows, g.target)))
    )


def _pattern_sums(table: Any) -> Any:
    """A pattern that a text holds twice, through a repeated word, counts as one with both weights."""
    lists = table["patterns"].chunk(0)
    patterns, parents = lists.flatten(), pc.list_parent_indices(lists)
    keys = pc.binary_join_element_wise(
        patterns.field("kind"), pc.binary_join(patterns.field("names"), _JOINT), _JOINT
    )
    each = pa.table({"row": parents, "key": keys, "weight": patterns.field("weight")})
    each = each.group_by(["row", "key"], use_threads=False).aggregate([("weight", "sum")])
    weights = each["weight_sum"].to_numpy()
    sums = dict(zip(_SUMS, (np.ones(len(weights)), abs(weights), weights, 1.0 * (weights > 0)), strict=True))
    return _merged([pa.table({"target": table["target"].take(each["row"]), "key": each["key"], **sums})])


def _merged(tables: list[Any]) -> Any:
    groups = pa.concat_tables(tables).group_by(["target", "key"], use_threads=False)
    totals = groups.aggregate([(name, "sum") for name in _SUMS])
    return totals.rename_columns([name.removesuffix("_sum") for name in totals.schema.names])


def _group(target: str, fidelities: np.ndarray, ranked: Any, top: int) -> Group:
    rows, patterns = int(fidelities.sum()), []
    for entry in ranked.filter(pc.equal(ranked["target"], target)).slice(0, top).to_pylist():
        kind, *names = entry["key"].split(_JOINT)
        means = (entry[name] / entry["rows"] for name in _SUMS[1:])
        patterns.append(Recurring(tuple(names), kind, entry["rows"] / rows, *means))
    return Group(target, rows, tuple(patterns), tuple(fidelities.tolist()))
