"""An explanation as other libraries' objects."""

from typing import TYPE_CHECKING, Any

import numpy as np

from harsanyi._extras import require
from harsanyi.errors import SettingsError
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


def to_shap(e: "Explanation") -> Any:
    wording, players = Wording(e), range(len(e.players))
    cells = [e.values_of(player)[0] for player in players]
    numeric = all(isinstance(cell, float) for cell in cells)
    shown = np.array(cells) if numeric else np.array([wording.value(p, e.input) for p in players], object)
    return require("shap", "to_shap").Explanation(
        values=e.shapley,
        base_values=e.base_value,
        data=shown if e.has_cells else None,
        feature_names=e.players,
        error_std=e.shapley_errors,
    )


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
