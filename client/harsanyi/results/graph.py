"""The And-Or graph."""

from typing import TYPE_CHECKING, Any, NamedTuple

from harsanyi._extras import require
from harsanyi.v1 import explanation_pb2 as pb
from harsanyi.wire.settings import word

if TYPE_CHECKING:
    import networkx

    from harsanyi.results.explanation import Explanation


class Node(NamedTuple):
    id: int
    kind: str  # "leaf", "coalition", "pattern", "residual" or "root"
    players: tuple[int, ...]  # all that lie under it; none for the residual and the root
    name: str  # a leaf's player; A, B, ... for coalitions; P1, P2, ... for patterns
    weight: float | None = None  # of a pattern or the residual; the root's is the explanation's value
    value: Any = None  # of a leaf: a cell, or a tuple of them for a group of columns
    baseline: Any = None  # likewise; None under a background


class Graph(NamedTuple):
    """Children come before their parents. An edge is (parent, child), by id."""

    nodes: tuple[Node, ...]
    edges: tuple[tuple[int, int], ...]

    @property
    def coalitions(self) -> tuple[Node, ...]:
        return tuple(node for node in self.nodes if node.kind == "coalition")

    def children(self, node: Node) -> tuple[Node, ...]:
        return tuple(self.nodes[child] for parent, child in self.edges if parent == node.id)

    def parents(self, node: Node) -> tuple[Node, ...]:
        return tuple(self.nodes[parent] for parent, child in self.edges if child == node.id)

    def to_networkx(self) -> "networkx.DiGraph[int]":
        """Nodes by id, with their fields as attributes, and edges from parent to child."""
        graph: networkx.DiGraph[int] = require("networkx", "to_networkx").DiGraph()
        graph.add_nodes_from((node.id, node._asdict()) for node in self.nodes)
        graph.add_edges_from(self.edges)
        return graph


def read_graph(e: "Explanation") -> Graph:
    message = e.message.graph
    edges = tuple((edge.parent, edge.child) for edge in message.edges)
    nodes: list[Node] = []
    coalitions = 0
    for entry in message.nodes:
        node = Node(entry.id, word(pb.NodeKind.DESCRIPTOR, entry.kind), (), "")
        if node.kind == "leaf":
            value, baseline = e.values_of(entry.player)
            node = node._replace(
                players=(entry.player,), name=e.players[entry.player], value=value, baseline=baseline
            )
        elif node.kind == "coalition":
            below = (
                player for parent, child in edges if parent == node.id for player in nodes[child].players
            )
            node = node._replace(players=tuple(sorted(below)), name=_letters(coalitions))
            coalitions += 1
        elif node.kind == "pattern":
            pattern = e.patterns[entry.pattern]
            node = node._replace(players=pattern.players, name=f"P{entry.pattern + 1}", weight=pattern.weight)
        else:
            node = node._replace(name=node.kind, weight=e.value if node.kind == "root" else e.residual)
        nodes.append(node)
    return Graph(tuple(nodes), edges)


def _letters(index: int) -> str:
    """A to Z, then AA, AB and so on."""
    return (_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)
