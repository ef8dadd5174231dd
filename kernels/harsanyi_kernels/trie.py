"""A sparse family of coalitions over any number of players.

Node 0 is the empty coalition. Every other node is an earlier node, its parent, plus one player that
is higher than all of the parent's: keys[node] = parent << 32 | player. An open-addressing table of
node numbers, with 0 for a free slot, finds a node from its key.
"""

import numpy as np

from harsanyi_kernels.jit import Floats, Int32s, Ints, Sizes, Words, brief, inner, kernel, popcount
from harsanyi_kernels.samples import add_where

PLAYER = (1 << 32) - 1
_SCATTER = np.uint64(0x9E3779B97F4A7C15)


@inner
def _slot(keys: Ints, slots: Int32s, key: int) -> np.uint64:
    mask = np.uint64(len(slots) - 1)
    mixed = np.uint64(key) * _SCATTER
    slot = (mixed >> np.uint64(popcount(~mask))) & mask
    while slots[slot] != 0 and keys[np.uint32(slots[slot])] != key:
        slot = (slot + np.uint64(1)) & mask
    return slot


@inner
def child(keys: Ints, slots: Int32s, count: int, parent: int, player: int) -> tuple[int, int]:
    """The node for parent + player, added if it is new, and the new number of nodes."""
    key = parent << 32 | player
    slot = _slot(keys, slots, key)
    if slots[slot] == 0:
        slots[slot] = count
        keys[np.uint64(count)] = key
        count += 1
    return np.int64(slots[slot]), count  # type: ignore[return-value]


def reserve(keys: Ints, room: int) -> tuple[Ints, Int32s]:
    """A copy of the nodes with space for `room` of them, and its table.

    Large arrays are made outside the kernels, since NumPy asks for huge pages and numba does not.
    """
    capacity = 1 << max(room - 1, 63).bit_length()
    grown, slots = np.empty(capacity, np.int64), np.zeros(2 * capacity, np.int32)
    _enter(keys, grown, slots)
    return grown, slots


@kernel
def _enter(keys: Ints, grown: Ints, slots: Int32s) -> None:
    grown[0] = 0
    for node in range(1, len(keys)):
        grown[node] = keys[node]
        slots[_slot(grown, slots, keys[node])] = node


@kernel
def coalition_sizes(keys: Ints) -> Sizes:
    """|S| for every node."""
    sizes = np.zeros(len(keys), np.uint16)
    for node in range(1, len(keys)):
        sizes[node] = sizes[keys[node] >> 32] + 1
    return sizes


@brief
def members(nodes: Ints, keys: Ints, sizes: Sizes) -> Int32s:
    """The member matrix of some nodes."""
    width = 0
    for node in nodes:
        width = max(width, sizes[node])
    matrix = np.full((len(nodes), width), -1, np.int32)
    for row, node in enumerate(nodes):
        for column in range(sizes[node] - 1, -1, -1):
            matrix[row, column] = keys[node] & PLAYER
            node = keys[node] >> 32
    return matrix


def find(members: Int32s, keys: Ints) -> Ints:
    """The node of each row of a member matrix, or -1 where there is none."""
    return _find(members, *reserve(keys, len(keys)))


@kernel
def _find(members: Int32s, keys: Ints, slots: Int32s) -> Ints:
    nodes = np.zeros(len(members), np.int64)
    for row in range(len(members)):
        for player in members[row]:
            if player >= 0 and nodes[row] >= 0:
                nodes[row] = slots[_slot(keys, slots, nodes[row] << 32 | player)] or -1
    return nodes


@kernel
def shapley(dividends: Floats, keys: Ints, sizes: Sizes, players: int) -> Floats:
    """φ(i) = Σ_{S∋i} I(S) / |S|: each node passes the shares of its subtree up to its parent."""
    values = np.zeros(players)
    below = np.zeros(len(keys))
    for node in range(len(keys) - 1, 0, -1):
        share = below[node] + dividends[node] / sizes[node]
        values[keys[node] & PLAYER] += share
        below[keys[node] >> 32] += share
    return values


@kernel
def evaluate(dividends: Floats, keys: Ints, present: Words) -> Floats:
    """v(S) for sampled coalitions. See `samples` for their form."""
    values = np.full(64 * present.shape[1], dividends[0])
    holders = np.empty(len(keys), np.uint64)
    holders[0] = ~np.uint64(0)
    for word in range(present.shape[1]):
        for node in range(1, len(keys)):
            holders[node] = holders[keys[node] >> 32] & present[keys[node] & PLAYER, word]
            add_where(values, word, holders[node], dividends[node])
    return values


def close(keys: Ints, players: int, max_links: int) -> tuple[Ints, Int32s]:
    """Add every subset of every node. Nodes keep their numbers.

    Returns the keys and the links (S, S without i) for all i in S, ordered by i, along which
    `sum_along` runs. Returns no keys when there would be more than `max_links` links.
    """
    count = len(keys)
    keys, slots = reserve(keys, 3 * count)
    starts = np.zeros(len(keys) + 1, np.int32)
    drops = np.empty((4 * len(keys), 2), np.int32)
    node = 1
    while True:
        node, count = _find_drops(keys, slots, count, starts, drops, node)
        if node == count:
            links = np.empty((starts[count], 2), np.int32)
            _sort_by_player(starts[: count + 1], drops, players, links)
            return keys[:count], links
        if starts[node] > max_links:
            return keys[:0], drops[:0]
        if 2 * starts[node] > len(drops):
            drops = np.concatenate((drops, np.empty_like(drops)))
        else:
            keys, slots = reserve(keys[:count], 2 * len(keys))
            starts = np.concatenate((starts, np.empty_like(starts)))


@kernel
def _find_drops(
    keys: Ints, slots: Int32s, count: int, starts: Int32s, drops: Int32s, node: int
) -> tuple[int, int]:
    """From `node` on and while there is room, list (S without i, i) for all i in each node S."""
    end = np.int64(starts[node])
    while node < count:
        parent, player = keys[node] >> 32, keys[node] & PLAYER
        first, last = starts[parent], starts[parent + 1]
        if count + last - first > len(keys) or end + last - first >= len(drops):
            break
        for inherited in range(first, last):
            subset, count = child(keys, slots, count, np.int64(drops[inherited, 0]), player)  # type: ignore[arg-type]
            drops[end, 0], drops[end, 1] = subset, drops[inherited, 1]
            end += 1
        drops[end, 0], drops[end, 1] = parent, player
        end += 1
        node += 1
        starts[node] = end
    return node, count


@kernel
def _sort_by_player(starts: Int32s, drops: Int32s, players: int, links: Int32s) -> None:
    places = np.zeros(players + 1, np.int64)
    for drop in range(starts[-1]):
        places[drops[drop, 1] + 1] += 1
    for player in range(players):
        places[player + 1] += places[player]
    for node in range(1, len(starts) - 1):
        for drop in range(starts[node], starts[node + 1]):
            place = places[drops[drop, 1]]
            links[place, 0], links[place, 1] = node, drops[drop, 0]
            places[drops[drop, 1]] = place + 1


@kernel
def sum_along(values: Floats, links: Int32s, downward: bool) -> None:
    """In place over a closed family: the sum over each node's subsets or, downward, its supersets."""
    source, target = (0, 1) if downward else (1, 0)
    for link in range(len(links)):
        values[np.uint32(links[link, target])] += values[np.uint32(links[link, source])]


@kernel
def listing(values: Floats, keys: Ints, sizes: Sizes) -> tuple[Floats, Int32s, Int32s]:
    """The root and the nodes whose value is not 0: their values, their sizes, and their players end to end."""
    count = entries = 0
    for node in range(len(keys)):
        if node == 0 or values[node] != 0:
            count += 1
            entries += sizes[node]
    kept, kept_sizes, players = np.empty(count), np.empty(count, np.int32), np.empty(entries, np.int32)
    for node in range(len(keys) - 1, -1, -1):
        if node == 0 or values[node] != 0:
            count -= 1
            kept[count], kept_sizes[count] = values[node], sizes[node]
            ancestor = node
            while ancestor:
                entries -= 1
                players[entries] = keys[ancestor] & PLAYER
                ancestor = keys[ancestor] >> 32
    return kept, kept_sizes, players


@kernel
def as_table(values: Floats, keys: Ints, bits: Ints, players: int) -> Floats:
    """The values as a table, where the player that node k adds is bit bits[k − 1]."""
    table, places = np.zeros(1 << players), np.zeros(len(keys), np.int64)
    table[0] = values[0]
    for node in range(1, len(keys)):
        places[node] = places[keys[node] >> 32] | 1 << bits[node - 1]
        table[places[node]] = values[node]
    return table
