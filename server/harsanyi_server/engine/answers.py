"""Assembling the Explanation message."""

import functools
from importlib import metadata

import numba
import numpy as np

from harsanyi.v1 import explanation_pb2 as pb
from harsanyi.v1.model_pb2 import ModelInfo
from harsanyi.v1.settings_pb2 import SELECTION_FIT
from harsanyi.wire.cells import to_value
from harsanyi_kernels.coalitions import find_coalitions
from harsanyi_kernels.encoding import encode_graph
from harsanyi_server.engine.data.schema import Record
from harsanyi_server.engine.games.dividends import Dividends
from harsanyi_server.engine.games.estimates import Estimate
from harsanyi_server.engine.games.indices import interaction_indices
from harsanyi_server.engine.games.metrics import from_errors, measure
from harsanyi_server.engine.games.patterns import Patterns
from harsanyi_server.engine.games.selection import choose_patterns
from harsanyi_server.engine.limits import MAX_FITTED_PATTERNS
from harsanyi_server.engine.plans import Game, Plan
from harsanyi_server.engine.routes.route import Route
from harsanyi_server.model.runtime import onnxruntime


@functools.cache
def _versions() -> dict[str, str]:
    libraries = {"onnxruntime": onnxruntime(), "numba": numba, "numpy": np}
    return {"harsanyi": metadata.version("harsanyi")} | {n: m.__version__ for n, m in libraries.items()}


def encode(patterns: Patterns) -> bytes:
    """The `patterns` and `graph` fields of an Explanation."""
    members, ors, weights, dividends = patterns[:4]
    return encode_graph(members, ors, weights, dividends, find_coalitions(members, ors, weights)).tobytes()


class Answers:
    """Writes the explanations of one plan."""

    def __init__(self, plan: Plan, info: ModelInfo) -> None:
        self._plan, self._info = plan, info
        self._header = functools.lru_cache(maxsize=16)(self._build_header)
        self._recorded = set(map(id, plan.categories))

    def answer(
        self,
        game: Game,
        record: Record,
        route: Route,
        result: Dividends | Estimate,
        patterns: Patterns | None = None,
    ) -> pb.Explanation:
        """`patterns` stand in for those that would be chosen."""
        answer = pb.Explanation.FromString(self._header(game.target))
        if patterns is None:
            patterns = (
                choose_patterns(result, self._plan.settings)
                if isinstance(result, Dividends)
                else result.patterns
            )
        answer.value, answer.base_value, answer.method = result.value, result.base, route.method
        answer.residual = (
            0.0 if patterns.pinned else result.value - result.base - sum(patterns.weights.tolist())
        )
        answer.fidelity = patterns.fidelity
        answer.fidelities.extend(patterns.fidelities.tolist())
        if patterns.fidelity_error is not None:
            answer.fidelity_error = patterns.fidelity_error
        if len(game.players) < len(game.live):
            answer.dummies.extend((~game.live).nonzero()[0].tolist())
        answer.input.CopyFrom(record.message)
        if record.categories:
            answer.categories.extend(c for c in record.categories if id(c) not in self._recorded)
        answer.MergeFromString(encode(patterns))
        if isinstance(result, Dividends):
            answer.exact, answer.evaluations = True, route.evaluations
            self._add_exact(answer, result, patterns)
        else:
            self._add_estimated(answer, result, patterns)
        return answer

    def _add_exact(self, answer: pb.Explanation, dividends: Dividends, patterns: Patterns) -> None:
        settings, family = self._plan.settings, dividends.family
        answer.shapley.extend(family.shapley(dividends.values).tolist())
        if settings.metrics:
            answer.metrics.CopyFrom(measure(dividends, patterns, answer.residual, settings.seed))
        if settings.dividends:
            answer.dividends.CopyFrom(family.encode(dividends.values))
            answer.dividends.noise.extend([0, *dividends.floors[1 : family.sizes.max() + 1].tolist()])
        if settings.HasField("indices"):
            for name, values in interaction_indices(dividends, settings.indices):
                answer.indices[name].CopyFrom(values)

    def _add_estimated(self, answer: pb.Explanation, estimate: Estimate, patterns: Patterns) -> None:
        answer.evaluations, answer.settings.selection = estimate.evaluations, SELECTION_FIT
        answer.settings.max_patterns = min(answer.settings.max_patterns, MAX_FITTED_PATTERNS)
        answer.shapley.extend(estimate.shapley.tolist())
        answer.shapley_errors.extend(estimate.shapley_errors.tolist())
        if self._plan.settings.metrics:
            errors = estimate.held_out.errors(patterns)
            answer.metrics.CopyFrom(from_errors(errors, True, patterns, estimate.value, answer.residual))

    def _build_header(self, target: int) -> bytes:
        """The fields that all rows share. Parsing them is much faster than setting them."""
        plan = self._plan
        header = pb.Explanation(
            players=plan.players.names,
            target=to_value(plan.scoring.labels[target]),
            scale=plan.settings.scale,
            model=self._info,
            columns=() if plan.passage or plan.schema.anonymous else plan.schema.names.names,
            column_players=() if plan.passage else plan.players.owners.tolist(),
            spans=plan.passage and plan.passage.spans,
            categories=plan.categories,
            settings=plan.settings,
            versions=_versions(),
            reason_codes=plan.reason_codes,
            target_index=target,
            target_count=len(plan.scoring.labels),
        )
        labels = plan.scoring.labels
        header.settings.target.CopyFrom(
            header.target if labels.count(labels[target]) == 1 else to_value(target)
        )
        return header.SerializeToString()
