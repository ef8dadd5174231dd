"""An explanation as other libraries' objects."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from harsanyi._extras import require
from harsanyi.errors import HarsanyiError, SettingsError
from harsanyi.results.parts import Pattern
from harsanyi.results.wording import Wording
from harsanyi.wire.settings import index_name

if TYPE_CHECKING:
    from harsanyi.results.explanation import Explanation

_SHAPIQ_NAMES = {
    "sii": "SII",
    "k_sii": "k-SII",
    "shapley_taylor": "STII",
    "faith_shap": "FSII",
    "banzhaf": "BII",
    "marginal_benefit": "Co-Moebius",
}


def to_frame(e: "Explanation") -> Any:
    frame = require("pandas", "to_frame").DataFrame(list(e.patterns), columns=Pattern._fields)
    return frame.astype({"weight": float, "dividend": float}).assign(fidelity=e.fidelities[1:])


def to_shap(explanations: Iterable["Explanation"]) -> Any:
    """Many rows as one `shap.Explanation`, for plots such as its beeswarm."""
    answers = list(explanations) if isinstance(explanations, Iterable) else [explanations]
    for answer in answers:
        if isinstance(answer, HarsanyiError):
            raise answer
    if len({(tuple(e.players), e.scale, e.target) for e in answers}) != 1:
        raise SettingsError(
            "to_shap takes one or more explanations with the same players, scale and target=."
        )
    cells = [_shap_cells(e) for e in answers]
    numeric = not any(isinstance(cell, str) for row in cells for cell in row)
    errors = [np.zeros(len(e.players)) if e.exact else e.shapley_errors for e in answers]
    return require("shap", "to_shap").Explanation(
        values=np.array([e.shapley for e in answers]),
        base_values=np.array([e.base_value for e in answers]),
        data=np.array(cells, float if numeric else object) if answers[0].has_cells else None,
        feature_names=answers[0].players,
        error_std=None if all(e.exact for e in answers) else np.array(errors),
    )


def _shap_cells(e: "Explanation") -> list[float | str]:
    """shap colours and places a value only if it is a number."""
    wording = Wording(e)

    def shown(player: int) -> float | str:
        cell = e.values_of(player)[0]
        if isinstance(cell, str | tuple):
            return wording.value(player, e.input)
        return np.nan if cell is None else float(cell)

    return list(map(shown, range(len(e.players))))


def to_shapiq(e: "Explanation", index: str | None) -> Any:
    name = index_name(index) if index else next(iter(e.indices), None)
    if name and name not in e.indices:
        raise SettingsError(f"The explanation does not hold {name}. Ask for it with indices=.")
    source = e.indices[name] if name else e.dividends
    values: dict[tuple[int, ...], float] = {
        (player,): value for player, value in enumerate(e.shapley.tolist())
    }
    if source is not None:
        values = dict(zip(source, source.to_numpy().tolist(), strict=True))
    values = {(): e.base_value} | values
    return require("shapiq", "to_shapiq").InteractionValues(
        values=np.array(list(values.values())),
        interaction_lookup={players: place for place, players in enumerate(values)},
        index=_SHAPIQ_NAMES[name] if name else "SV" if source is None else "Moebius",
        min_order=0,
        max_order=e.settings["indices"][name] if name else max(map(len, values)),
        n_players=len(e.players),
        baseline_value=e.base_value,
        estimated=not e.exact,
        estimation_budget=None if e.exact else e.evaluations,
    )
