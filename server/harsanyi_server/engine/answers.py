"""Assembling the Explanation message."""

import functools
from importlib import metadata

import numba
import numpy as np

from harsanyi.v1 import explanation_pb2 as pb
from harsanyi.v1.model_pb2 import ModelInfo
from harsanyi.wire.cells import to_value
from harsanyi_kernels.coalitions import find_coalitions
from harsanyi_kernels.encoding import encode_graph
from harsanyi_server.engine.data.schema import Record
from harsanyi_server.engine.games.dividends import Dividends
from harsanyi_server.engine.games.metrics import measure
from harsanyi_server.engine.games.selection import choose_patterns
from harsanyi_server.engine.plans import Game, Plan
from harsanyi_server.engine.routes.route import Route
from harsanyi_server.model.runtime import onnxruntime


@functools.cache
def _versions() -> dict[str, str]:
    libraries = {"onnxruntime": onnxruntime(), "numba": numba, "numpy": np}
    return {"harsanyi": metadata.version("harsanyi")} | {n: m.__version__ for n, m in libraries.items()}


class Answers:
    """Writes the explanations of one plan."""

    def __init__(self, plan: Plan, info: ModelInfo) -> None:
        self._plan, self._info = plan, info
        self._header = functools.lru_cache(maxsize=16)(self._build_header)
        self._recorded = set(map(id, plan.categories))

    def answer(self, game: Game, record: Record, route: Route, dividends: Dividends) -> pb.Explanation:
        settings = self._plan.settings
        patterns = choose_patterns(dividends, settings)
        residual = dividends.value - dividends.base - sum(patterns.weights.tolist())
        answer = pb.Explanation.FromString(self._header(game.target))
        answer.value, answer.base_value, answer.residual = dividends.value, dividends.base, residual
        answer.method, answer.evaluations, answer.fidelity = (
            route.method,
            route.evaluations,
            patterns.fidelity,
        )
        answer.shapley.extend(dividends.family.shapley(dividends.values).tolist())
        if len(game.players) < len(game.live):
            answer.dummies.extend((~game.live).nonzero()[0].tolist())
        answer.input.CopyFrom(record.message)
        if record.categories:
            answer.categories.extend(c for c in record.categories if id(c) not in self._recorded)
        graph = find_coalitions(patterns.members, patterns.weights)
        answer.MergeFromString(encode_graph(patterns.members, patterns.weights, *graph).tobytes())
        if patterns.fidelity_error is not None:
            answer.fidelity_error = patterns.fidelity_error
        if settings.metrics:
            answer.metrics.CopyFrom(measure(dividends, patterns, residual, settings.seed))
        if settings.dividends:
            answer.dividends.CopyFrom(dividends.family.encode(dividends.values))
        return answer

    def _build_header(self, target: int) -> bytes:
        """The fields that all rows share. Parsing them is much faster than setting them."""
        plan = self._plan
        header = pb.Explanation(
            players=plan.players.names,
            exact=True,
            target=to_value(plan.scoring.labels[target]),
            scale=plan.settings.scale,
            model=self._info,
            columns=plan.schema.names.names,
            column_players=plan.players.owners.tolist(),
            categories=plan.categories,
            settings=plan.settings,
            versions=_versions(),
        )
        header.settings.target.CopyFrom(header.target)
        return header.SerializeToString()
