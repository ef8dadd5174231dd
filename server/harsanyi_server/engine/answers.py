"""Assembling the Explanation message."""

import functools
from importlib import metadata

import numba
import numpy as np

from harsanyi.v1 import explanation_pb2 as pb
from harsanyi.v1.model_pb2 import ModelInfo
from harsanyi.wire.cells import to_value
from harsanyi_kernels.coalitions import find_coalitions
from harsanyi_server.engine.data.schema import Record
from harsanyi_server.engine.games.dividends import Dividends
from harsanyi_server.engine.games.metrics import measure
from harsanyi_server.engine.games.selection import Patterns, choose_patterns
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
        answer.dummies.extend((~game.live).nonzero()[0].tolist())
        answer.input.CopyFrom(record.message)
        if record.categories:
            answer.categories.extend(c for c in record.categories if id(c) not in self._recorded)
        _write_graph(answer, patterns)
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


def _write_graph(answer: pb.Explanation, patterns: Patterns) -> None:
    add = answer.patterns.add
    sizes = (patterns.members >= 0).sum(axis=1).tolist()
    for players, size, weight in zip(
        patterns.members.tolist(), sizes, patterns.weights.tolist(), strict=True
    ):
        add(players=players[:size], kind=pb.PATTERN_KIND_AND, weight=weight, dividend=weight)
    leaves, coalitions, edges = find_coalitions(patterns.members, patterns.weights)
    # Messages laid end to end parse as their merger, so a graph is a join of parts that recur.
    parts = [
        *map(_leaf, range(len(leaves)), leaves.tolist()),
        _upper_nodes(len(leaves), coalitions, len(sizes)),
        *map(_edge, *edges.T.tolist()),
    ]
    answer.graph.MergeFromString(b"".join(parts))


@functools.lru_cache(maxsize=1 << 15)
def _leaf(node: int, player: int) -> bytes:
    return pb.Graph(nodes=[pb.Node(id=node, kind=pb.NODE_KIND_LEAF, player=player)]).SerializeToString()


@functools.lru_cache(maxsize=1 << 15)
def _edge(parent: int, child: int) -> bytes:
    return pb.Graph(edges=[pb.Edge(parent=parent, child=child)]).SerializeToString()


@functools.lru_cache(maxsize=1 << 10)
def _upper_nodes(leaves: int, coalitions: int, patterns: int) -> bytes:
    """The nodes above the leaves, and the root's edges."""
    first = leaves + coalitions
    root = first + patterns + 1
    nodes = [
        *(pb.Node(id=node, kind=pb.NODE_KIND_COALITION) for node in range(leaves, first)),
        *(pb.Node(id=first + index, kind=pb.NODE_KIND_PATTERN, pattern=index) for index in range(patterns)),
        pb.Node(id=root - 1, kind=pb.NODE_KIND_RESIDUAL),
        pb.Node(id=root, kind=pb.NODE_KIND_ROOT),
    ]
    edges = [pb.Edge(parent=root, child=child) for child in range(first, root)]
    return pb.Graph(nodes=nodes, edges=edges).SerializeToString()
