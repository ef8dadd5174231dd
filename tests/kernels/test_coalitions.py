import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harsanyi.v1 import explanation_pb2 as pb
from harsanyi_kernels.coalitions import find_coalitions
from harsanyi_kernels.encoding import encode_graph
from support import oracles


def pattern_sets(players):
    return st.lists(st.frozensets(players, min_size=1, max_size=6), max_size=12, unique=True)


def arrays(patterns):
    members = np.full((len(patterns), max(map(len, patterns), default=0)), -1, np.int32)
    for row, players in zip(members, patterns, strict=True):
        row[: len(players)] = sorted(players)
    return members, np.sort(np.random.default_rng(0).exponential(size=len(patterns)))[::-1] * -1


def description_length(patterns, weights):
    """Eq. 5 as the paper writes it."""
    counts = Counter()
    for symbols, weight in zip(patterns, weights, strict=True):
        counts.update(dict.fromkeys(symbols, weight))
    p = {symbol: count / counts.total() for symbol, count in counts.items()}
    nodes = -10 / sum(weights) * sum(x * math.log(x) for x in p.values())
    return nodes - sum(
        w / sum(weights) * math.log(p[m]) for s, w in zip(patterns, weights, strict=True) for m in s
    )


def expansions(members, weights):
    """Each node's players, and the children of each coalition and pattern."""
    leaves, coalitions, edges = find_coalitions(members, np.zeros(len(weights), bool), weights)
    players = [[player] for player in leaves]
    children = [
        {c for p, c in edges if p == node}
        for node in range(len(leaves), len(leaves) + coalitions + len(weights))
    ]
    for parts in children:
        players.append(sorted(player for part in parts for player in players[part]))
    return players, children[:coalitions], len(leaves)


@given(pattern_sets(st.integers(0, 6)).filter(len))
def test_each_coalition_is_the_most_efficient_one_of_algorithm_1(patterns):
    members, weights = arrays(patterns)
    players, coalitions, leaves = expansions(members, weights)
    assert players[-len(patterns) :] == [sorted(s) for s in patterns]
    weights = np.abs(weights) * 20 / np.abs(weights).sum()
    written = [{players.index([player]) for player in s} for s in patterns]

    def rewritten(parts, symbol):
        return [s - parts | {symbol} if parts <= s else s for s in written]

    def saving(parts):
        change = description_length(written, weights) - description_length(rewritten(parts, -1), weights)
        return change / sum(len(players[part]) for part in parts)

    for symbol, chosen in enumerate([*coalitions, None], leaves):
        offers = [set(t) for s in written for t in oracles.subsets(s) if len(t) > 1]
        best = max((saving(t) for t in offers if sum(t <= s for s in written) > 1), default=0)
        if chosen is None:
            assert best < 1e-8
        else:
            assert saving(chosen) == pytest.approx(best, abs=1e-8)
            written = rewritten(chosen, symbol)


def test_coalitions_nest():
    players, coalitions, leaves = expansions(
        *arrays([{0, 1}, {0, 1, 5}, {0, 1, 2, 3}, {0, 1, 2, 4}, {0, 1, 2}])
    )
    assert players[leaves : leaves + 2] == [[0, 1], [0, 1, 2]]
    assert leaves in coalitions[1]


def test_many_long_patterns_still_expand_to_themselves():
    rng = np.random.default_rng(0)
    patterns = [set(rng.choice(150, 60, replace=False).tolist()) for _ in range(200)]
    assert expansions(*arrays(patterns))[0][-200:] == [sorted(s) for s in patterns]


@given(pattern_sets(st.sampled_from([0, 1, 2, 127, 128, 20_000, 1_000_000])))
def test_the_encoded_graph_equals_one_built_by_protobuf(patterns):
    members, weights = arrays(patterns)
    ors = np.zeros(len(weights), bool)
    leaves, coalitions, edges = found = find_coalitions(members, ors, weights)
    nodes = [{"kind": "NODE_KIND_LEAF", "player": player} for player in leaves.tolist()]
    nodes += [{"kind": "NODE_KIND_COALITION"}] * coalitions
    nodes += [{"kind": "NODE_KIND_PATTERN", "pattern": index} for index in range(len(patterns))]
    nodes += [{"kind": "NODE_KIND_RESIDUAL"}, {"kind": "NODE_KIND_ROOT"}]
    root = len(nodes) - 1
    links = edges.tolist() + [[root, child] for child in range(root - 1 - len(patterns), root)]
    expected = pb.Explanation(
        patterns=[
            {"players": sorted(s), "kind": "PATTERN_KIND_AND", "weight": w, "dividend": w}
            for s, w in zip(patterns, weights.tolist(), strict=True)
        ],
        graph={
            "nodes": [{"id": i} | n for i, n in enumerate(nodes)],
            "edges": [{"parent": p, "child": c} for p, c in links],
        },
    )
    assert (
        pb.Explanation.FromString(encode_graph(members, ors, weights, weights, found).tobytes()) == expected
    )
