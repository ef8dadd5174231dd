"""How alike two models' dividends are on the same rows."""

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple, Unpack

import numpy as np

from harsanyi._model import Model, Options
from harsanyi.errors import InputError, SettingsError
from harsanyi.results.explanation import Explanation
from harsanyi.results.text import aligned
from harsanyi.results.wording import safe
from harsanyi.v1.row_pb2 import Row
from harsanyi.wire.names import listed, quoted
from harsanyi.wire.rows import each_row


class Change(NamedTuple):
    """A coalition's dividend under each model, and the size of their difference: means over the rows."""

    names: tuple[str, ...]
    before: float
    after: float
    change: float


class Comparison(NamedTuple):
    """Both similarities are means over the rows, from 0 to 1."""

    similarity: float  # the signed Jaccard: dividends of opposite sign have nothing in common
    unsigned_similarity: float  # the paper's, which is 1 for a model and its negation
    row_similarities: tuple[float, ...]
    changes: tuple[Change, ...]

    def __str__(self) -> str:
        return self.describe(range(len(self.row_similarities)))

    def describe(self, row_numbers: Sequence[int]) -> str:
        rows, worst = len(self.row_similarities), int(np.argmin(self.row_similarities))
        lines = [
            f"Similarity {self.similarity:.3f}: the signed Jaccard of the dividends, over {rows:,} rows.",
            f"Ignoring signs, as the paper does: {self.unsigned_similarity:.3f}. "
            f"The least alike row is {row_numbers[worst]}, at {min(self.row_similarities):.3f}.",
        ]
        table = [
            (f"{c.change:.4g}", f"{c.before:+.4g}", f"{c.after:+.4g}", " & ".join(map(safe, c.names)))
            for c in self.changes
        ]
        if table:
            lines += ["", "Patterns that changed most, as means over the rows"]
            lines += aligned([("|change|", "before", "after", ""), *table], [0, 1, 2])
        return "\n".join(lines)


class _Tally:
    """Sums by coalition. Its key is the sum of a 64-bit hash of each player's name, so any width fits."""

    def __init__(self) -> None:
        self.keys, self.sums = np.zeros(0, np.uint64), np.zeros((3, 0))
        self.names: dict[int, tuple[str, ...]] = {}

    def add(self, keys: np.ndarray, values: np.ndarray) -> None:
        self.keys, self.sums = _summed(np.concatenate([self.keys, keys]), np.hstack([self.sums, values]))

    def changes(self, count: int, rows: int) -> tuple[Change, ...]:
        places = np.searchsorted(self.keys, np.array(list(self.names), np.uint64))
        found = [
            Change(names, *(self.sums[:, place] / rows).tolist())
            for names, place in zip(self.names.values(), places, strict=True)
        ]
        found.sort(key=lambda change: (-_effect(change.change, len(change.names)), change.names))
        return tuple(change for change in found[:count] if change.change)


def compare(
    before: Model, after: Model, rows: Any, *, top: int = 10, **options: Unpack[Options]
) -> Comparison:
    """Explain each row with both models, under the first one's baseline, players, scale and target."""
    if not (isinstance(before, Model) and isinstance(after, Model)):
        raise SettingsError("compare takes two models, from `harsanyi.load` or `Client.model`.")
    tally, targets = _Tally(), set(map(str, after.targets))
    signed: list[float] = []
    unsigned: list[float] = []
    asked: Any = options | {"dividends": True, "selection": "salient", "max_patterns": 1}
    for row in each_row(rows):
        first = before.explain(row, **asked)
        if str(first.target) not in targets:  # a number would pass for an index
            raise SettingsError(
                f"The second model has no target {quoted(first.target)}, only {listed(after.targets)}."
            )
        second = _repeat(first, after, before.description.named and after.description.named, asked)
        (first_keys, a, first_sizes), (second_keys, b, second_sizes) = _keyed(first), _keyed(second)
        apart = np.zeros((2, len(a) + len(b)))
        apart[0, : len(a)], apart[1, len(a) :] = a, b
        keys, (a, b) = _summed(np.concatenate([first_keys, second_keys]), apart)
        common, total, change = np.minimum(abs(a), abs(b)), abs(a).sum() + abs(b).sum(), abs(a - b)
        for shared, similarities in ((common[a * b > 0].sum(), signed), (common.sum(), unsigned)):
            similarities.append(float(shared / (total - shared)) if total else 1.0)
        tally.add(keys, np.array([a, b, change]))
        for e, own, sizes in ((first, first_keys, first_sizes), (second, second_keys, second_sizes)):
            assert e.dividends is not None
            effects = _effect(change[np.searchsorted(keys, own)], sizes)
            for index in np.argsort(-effects, kind="stable")[
                : min(8 * top, np.count_nonzero(effects))
            ].tolist():
                tally.names.setdefault(
                    int(own[index]), tuple(e.players[p] for p in e.dividends.coalition(index))
                )
    if not signed:
        raise InputError("There are no rows to compare on. Give at least one.")
    return Comparison(
        float(np.mean(signed)), float(np.mean(unsigned)), tuple(signed), tally.changes(top, len(signed))
    )


def _effect(change: Any, size: Any) -> Any:
    """How far a change moves the score, as a root mean square over coalitions. Size alone would pick noise."""
    return change * 0.5 ** (size / 2)


def _repeat(e: Explanation, model: Model, by_name: bool, options: dict[str, Any]) -> Explanation:
    """The same game on another model, whose columns may be in another order."""
    if not e.has_cells:
        shared = ["target", "scale", "split", "spans", "fixed_spans", "grid", "segments", "fixed"]
        shared += [] if e.spans else ["baseline", "background", "players"]  # each tokenizer has its own mask
        return model.explain(
            e.message.input, **(options | {k: v for k, v in e.settings.items() if k in shared})
        )
    names, settings = e.columns if by_name else [], e.message.settings
    columns = names or range(len(e.input))

    def named(row: Row) -> Row:
        return Row(numbers=row.numbers, values=row.values, shapes=row.shapes, names=names)

    game: dict[str, Any] = {
        "target": e.target,
        "scale": e.scale,
        "players": {name: [columns[c] for c in e.columns_of(p)] for p, name in enumerate(e.players)},
        "fixed": [columns[c] for c, player in enumerate(e.message.column_players) if player < 0],
        "baseline": None if e.baseline is None else named(settings.baseline),
        "background": list(map(named, settings.background.rows)) or None,
    }
    return model.explain(named(e.message.input), **(options | game))


def _keyed(e: Explanation) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The key, dividend and size of each coalition. The empty one and rounding noise count as 0."""
    assert e.dividends is not None
    sizes, values = e.dividends.sums(np.ones(len(e.players), int)), e.dividends.to_numpy()
    real = (abs(values) > np.array(e.message.dividends.noise)[sizes]) & (sizes > 0)
    return e.dividends.sums(_hashes(e.players)), np.where(real, values, 0), sizes


def _hashes(names: Sequence[str]) -> np.ndarray:
    """A word that occurs again is another player."""
    names = [f"{names[:index].count(name)} {name}" for index, name in enumerate(names)]
    return np.frombuffer(
        b"".join(hashlib.blake2b(name.encode(), digest_size=8).digest() for name in names), np.uint64
    )


def _summed(keys: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct keys in rising order, and each line of `values` summed by key."""
    distinct, places = np.unique(keys, return_inverse=True)
    return distinct, np.array([np.bincount(places, line, len(distinct)) for line in values])
