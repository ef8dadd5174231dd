"""Whether a saved explanation holds for a model file."""

import itertools
import math
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from harsanyi._embedded import model_path, server_package
from harsanyi.errors import SettingsError
from harsanyi.results.documents import read_document
from harsanyi.results.explanation import Explanation
from harsanyi.results.text import aligned
from harsanyi.results.wording import safe

TOLERANCE = 1e-4
# Rounding grows with a dividend's order, and from this one on it can pass the default tolerance.
_STEADY_ORDER = 10


class Finding(NamedTuple):
    claim: str
    holds: bool
    gap: float | None = None  # the largest difference from the replay, as a share of the largest score


class Verdict(NamedTuple):
    """True if every claim holds."""

    findings: tuple[Finding, ...]
    tolerance: float

    @property
    def holds(self) -> bool:
        return all(finding.holds for finding in self.findings)

    def __bool__(self) -> bool:
        return self.holds

    def __str__(self) -> str:
        rows = [
            ("ok" if f.holds else "FAILS", safe(f.claim), "" if f.gap is None else f"off by {f.gap:.1e}")
            for f in self.findings
        ]
        outcome = "holds" if self.holds else "does not hold"
        return "\n".join(
            [f"The explanation {outcome} within {self.tolerance:g} of its largest score.", *aligned(rows)]
        )


def verify(
    saved: Explanation | str | os.PathLike[str],
    model: str | os.PathLike[str],
    *,
    tolerance: float = TOLERANCE,
    device: Literal["auto", "cpu", "cuda"] = "auto",
) -> Verdict:
    """Replay an explanation, or a JSON file of one, on an ONNX file. No server is asked."""
    if not 0 <= tolerance < math.inf:
        raise SettingsError(f"tolerance must be a finite number of at least 0, not {tolerance}.")
    findings = []
    if not isinstance(saved, Explanation):
        document = read_document(saved)
        saved = Explanation.from_dict(document)
        # Names, leaves and the baseline stand in the file twice, and only one copy is replayed.
        again = saved.to_dict()
        findings.append(
            Finding("the file agrees with itself", all(document.get(k) == v for k, v in again.items()))
        )
    message = server_package().replay(saved.message, model_path(model), device)
    findings.append(Finding("the model's SHA-256", message is not None))
    if message is None:
        return Verdict(tuple(findings), tolerance)
    replayed = Explanation(message)
    same_players = all(
        getattr(saved, name) == getattr(replayed, name) for name in ("players", "dummies", "spans")
    )
    findings += [
        Finding("the players", same_players),
        Finding("exact or estimated", saved.exact == replayed.exact),
    ]
    if saved.players == replayed.players:
        findings += [Finding(claim, gap <= tolerance, gap) for claim, gap in _gaps(saved, replayed)]
    return Verdict(tuple(findings), tolerance)


def _gaps(saved: Explanation, replayed: Explanation) -> Iterator[tuple[str, float]]:
    scale = max(abs(replayed.value), abs(replayed.base_value), *abs(replayed.shapley)) or 1.0

    def gap(pairs: Iterable[tuple[Any, Any, int]], unit: float = scale) -> float:
        gaps = [
            0.0
            if a == b
            else math.inf
            if None in (a, b)
            else abs(a - b) / 2 ** (max(order - _STEADY_ORDER, 0) / 2)
            for a, b, order in pairs
        ]
        return math.inf if any(map(math.isnan, gaps)) else float(max(gaps, default=0) / unit)

    def of_mappings(first: Mapping[Any, float], second: Mapping[Any, float]) -> float:
        return gap((first[players], second[players], len(players)) for players in {*first, *second})

    patterns = list(zip(saved.patterns, replayed.patterns, strict=True))
    yield "the prediction", gap([(saved.value, replayed.value, 0)])
    yield "the base value", gap([(saved.base_value, replayed.base_value, 0)])
    yield "the Shapley values", gap((a, b, 0) for a, b in zip(saved.shapley, replayed.shapley, strict=True))
    if saved.shapley_errors is not None and replayed.shapley_errors is not None:
        yield (
            "their standard errors",
            gap((a, b, 0) for a, b in itertools.zip_longest(saved.shapley_errors, replayed.shapley_errors)),
        )
    yield "the patterns' weights", gap((a.weight, b.weight, len(a.players)) for a, b in patterns)
    known = [(a.dividend, b.dividend, len(a.players)) for a, b in patterns if a.dividend is not None]
    yield "the patterns' dividends", gap(known)
    longest = max((len(pattern.players) for pattern in saved.patterns), default=0)
    yield "the residual", gap([(saved.residual, replayed.residual, longest)])
    curves = itertools.zip_longest(
        [saved.fidelity, *saved.fidelities], [replayed.fidelity, *replayed.fidelities]
    )
    yield "the fidelity", gap(((a, b, 0) for a, b in curves), max(1.0, *map(abs, saved.fidelities)))
    if saved.metrics and replayed.metrics:
        pairs = [(a, b, 0) for a, b in zip(saved.metrics, replayed.metrics, strict=True)]
        yield "the metrics", gap(pairs, max(1.0, saved.metrics.non_objectiveness or 0))
    if saved.dividends is not None:
        yield (
            "all dividends",
            math.inf if replayed.dividends is None else of_mappings(saved.dividends, replayed.dividends),
        )
    for name, values in saved.indices.items():
        yield (
            f"the index {name}",
            of_mappings(values, replayed.indices[name]) if name in replayed.indices else math.inf,
        )
