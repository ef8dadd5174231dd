"""Replaying a saved explanation from what it records, without the harsanyi.toml that it was made with."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from harsanyi.v1 import explanation_pb2 as pb
from harsanyi.v1.settings_pb2 import SELECTION_FIT, Settings
from harsanyi.wire.cells import whole
from harsanyi_kernels import ranking
from harsanyi_server.engine.explainer import unwatched
from harsanyi_server.engine.games.dividends import Dividends
from harsanyi_server.engine.games.estimates import Estimate
from harsanyi_server.engine.games.moments import Moments
from harsanyi_server.engine.games.patterns import Patterns, member_matrix
from harsanyi_server.engine.games.samples import sample_of
from harsanyi_server.engine.opening import build_explainer
from harsanyi_server.engine.setup.config import ColumnConfig, Config
from harsanyi_server.model.files import read_model
from harsanyi_server.model.runtime import provider_for


def replay(saved: pb.Explanation, path: Path, device: str) -> pb.Explanation | None:
    """The model's answer today, but for the saved graph: its true dividends and its true fidelity.

    On another processor, rounding can lead the search to another graph that is just as right. None stands for
    another model.
    """
    if (file := read_model(path)).sha256 != saved.model.sha256:
        return None
    settings = Settings()
    settings.CopyFrom(saved.settings)
    settings.target.number_value = saved.target_index
    config = Config(
        output=saved.model.output,
        classes=[f"#{index}" for index in range(saved.target_count)] if saved.target_count > 1 else None,
        columns=list(_columns(saved)),
    )
    explainer = build_explainer(file, config, provider_for(device), settings, saved.model.name)
    answers, game, record, route = explainer.begin(saved.input, Settings())
    result = route.run(unwatched)
    same_players = list(saved.players) == game.plan.players.names
    return answers.answer(game, record, route, result, _measured(saved, result) if same_players else None)


def _columns(saved: pb.Explanation) -> Iterator[ColumnConfig]:
    codes: dict[int, dict[str, int | float]] = {}
    for category in saved.categories:
        if category.HasField("code"):
            codes.setdefault(category.column, {})[category.value] = whole(category.code)
    return (ColumnConfig(name=name, categories=codes.get(i)) for i, name in enumerate(saved.columns))


def _measured(saved: pb.Explanation, game: Dividends | Estimate) -> Patterns:
    members = member_matrix([pattern.players for pattern in saved.patterns])
    ors = np.array([pattern.kind == pb.PATTERN_KIND_OR for pattern in saved.patterns], bool)
    weights = np.array([pattern.weight for pattern in saved.patterns])
    patterns = Patterns(members, ors, weights, weights)
    if isinstance(game, Estimate):
        claimed = np.array([pattern.HasField("dividend") for pattern in saved.patterns], bool) & ~ors
        return game.held_out.measured(patterns._replace(dividends=game.dividends_of(members, claimed)))
    patterns = patterns.with_dividends(game)
    if saved.settings.selection != SELECTION_FIT:
        patterns = patterns._replace(weights=np.nan_to_num(patterns.dividends))
    family = game.family.closed()
    if family is None:
        return sample_of(game, saved.settings.seed, held_out=True).measured(patterns)
    if ((entries := family.find(members)) < 0).any():
        return patterns._replace(fidelities=np.full(1, np.nan))  # a pattern holds players that never interact
    if not len(weights) and not ranking.total_above(game.values, game.family.sizes, game.floors):
        return patterns  # constant, up to rounding
    moments = Moments(game.values, family, with_ors=True)
    correlations = np.where(ors, moments.or_correlations(entries), moments.correlations(entries, members))
    return patterns.rated(correlations, moments.energy, moments.variance)
