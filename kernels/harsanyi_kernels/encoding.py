"""The patterns and the graph of an Explanation in protobuf's wire format.

Building their hundred small messages one by one costs as much as explaining a tree ensemble, while parsing
them takes microseconds. The field and enum numbers are those of explanation.proto.
"""

import numpy as np
from numpy.typing import NDArray

from harsanyi_kernels.jit import Bools, Floats, Int32s, Ints, brief, inner

Bytes = NDArray[np.uint8]

_VARINT, _DOUBLE, _NESTED = 0, 1, 2
_PATTERNS, _GRAPH = 6, 7
_PLAYERS, _PATTERN_KIND, _WEIGHT, _DIVIDEND = 1, 2, 3, 4
_NODES, _EDGES = 1, 2
_ID, _NODE_KIND, _PLAYER, _PATTERN = 1, 2, 3, 4
_PARENT, _CHILD = 1, 2
_AND, _OR = 1, 2
_LEAF, _COALITION, _PATTERN_NODE, _RESIDUAL, _ROOT = 1, 2, 3, 4, 5
# A length is written as a varint of this many bytes, so that it can be filled in afterwards.
_LENGTH_BYTES = 4


@brief
def encode_graph(
    members: Int32s, ors: Bools, weights: Floats, dividends: Floats, graph: tuple[Ints, int, Ints]
) -> Bytes:
    """From some patterns and what `coalitions.find_coalitions` gives for them. A NaN dividend is left out."""
    leaves, coalitions, edges = graph
    first = len(leaves) + coalitions
    root = first + len(weights) + 1
    out = np.empty(32 * (root + len(edges) + 2 * len(weights) + 3) + 6 * members.size, np.uint8)
    at = 0
    for pattern in range(len(weights)):
        start = at = _open(out, at, _PATTERNS)
        for player in members[pattern]:
            if player >= 0:
                at = _integer(out, at, _PLAYERS, player)
        at = _integer(out, at, _PATTERN_KIND, _OR if ors[pattern] else _AND)
        at = _double(out, at, _WEIGHT, weights[pattern])
        if not np.isnan(dividends[pattern]):
            at = _double(out, at, _DIVIDEND, dividends[pattern])
        _close(out, start, at)
    nodes = at = _open(out, at, _GRAPH)
    for node in range(root + 1):
        start = at = _open(out, at, _NODES)
        at = _integer(out, at, _ID, node)
        kind = _ROOT if node == root else _RESIDUAL if node == root - 1 else _COALITION
        if node < len(leaves):
            kind, at = _LEAF, _integer(out, at, _PLAYER, leaves[node])
        elif first <= node < root - 1:
            kind, at = _PATTERN_NODE, _integer(out, at, _PATTERN, node - first)
        at = _integer(out, at, _NODE_KIND, kind)
        _close(out, start, at)
    for edge in range(len(edges) + root - first):
        inner = edge < len(edges)
        start = at = _open(out, at, _EDGES)
        at = _integer(out, at, _PARENT, edges[edge, 0] if inner else root)
        at = _integer(out, at, _CHILD, edges[edge, 1] if inner else first + edge - len(edges))
        _close(out, start, at)
    _close(out, nodes, at)
    return out[:at]


@inner
def _integer(out: Bytes, at: int, field: int, value: int) -> int:
    out[at] = field << 3 | _VARINT
    while value >= 128:
        at += 1
        out[at] = value & 127 | 128
        value >>= 7
    out[at + 1] = value
    return at + 2


@inner
def _double(out: Bytes, at: int, field: int, value: float) -> int:
    out[at] = field << 3 | _DOUBLE
    bits = np.float64(value).view(np.int64)
    for byte in range(8):
        out[at + 1 + byte] = bits >> 8 * byte & 255
    return at + 9


@inner
def _open(out: Bytes, at: int, field: int) -> int:
    out[at] = field << 3 | _NESTED
    return at + 1 + _LENGTH_BYTES


@inner
def _close(out: Bytes, start: int, end: int) -> None:
    for byte in range(_LENGTH_BYTES):
        out[start - _LENGTH_BYTES + byte] = (end - start) >> 7 * byte & 127 | 128 * (byte < _LENGTH_BYTES - 1)
