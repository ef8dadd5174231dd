"""A model whose margins are sums of tree leaves, in the form that the tree kernels walk."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from harsanyi_kernels import trees
from harsanyi_server.model.ensembles import TREE_OPS, Ensemble, depth_of, read_ensemble
from harsanyi_server.model.graphs import Graph
from harsanyi_server.model.heads import Head
from harsanyi_server.model.lineage import Lineage
from harsanyi_server.model.signature import Tensors

# About 40 bytes each while the walk runs.
MAX_FORKS = 1 << 23


class Margin(NamedTuple):
    """One weighted sum of the model's margins: the trees that matter to it, and their leaves."""

    roots: np.ndarray
    leaves: np.ndarray
    offset: float
    magnitude: float  # what rounding errors are relative to


class Paths(NamedTuple):
    """A row's game on one margin. See `harsanyi_kernels.trees.walk`."""

    forks: np.ndarray
    weights: np.ndarray
    base: float
    value: float
    terms: float


@dataclass(frozen=True)
class Forest:
    ensemble: Ensemble
    depth: int
    tensor: str  # the trees' input
    columns: np.ndarray  # the model column behind each feature, or CONSTANT
    copied: np.ndarray  # the same, for features that are a column's own value
    # Runs the preprocessing before the trees; None when they read the model's only input.
    preprocess: Callable[[Tensors], np.ndarray] | None = None

    def features(self, rows: Tensors) -> np.ndarray:
        values = self.preprocess(rows) if self.preprocess else rows[0]
        # The runtime compares integers as float32.
        values = values if values.dtype.kind == "f" else values.astype(np.float32)
        return values.astype(np.float64).reshape(len(values), -1)

    def sides(self, features: np.ndarray) -> np.ndarray:
        return trees.background_sides(self.ensemble.splits, self.ensemble.bounds, features)

    def margin(self, coefficients: np.ndarray, offset: float = 0.0) -> Margin:
        e = self.ensemble
        leaves = np.bincount(e.vote_leaves, e.vote_weights * coefficients[e.vote_columns], e.leaf_count)
        largest = _largest_leaves(e, np.abs(leaves), self.depth)
        offset += float(e.base @ coefficients)
        return Margin(
            e.roots[largest > 0].astype(np.int32), leaves, offset, float(largest.sum()) + abs(offset)
        )

    def walk(
        self, margin: Margin, features: np.ndarray, sides: np.ndarray, owners: np.ndarray
    ) -> Paths | None:
        """None when the paths are too many to hold."""
        e = self.ensemble
        capacity = len(margin.roots) * 512 + 1
        while True:
            capacity = min(capacity, MAX_FORKS)
            forks, weights, base, value, terms = trees.walk(
                e.splits, e.bounds, margin.roots, margin.leaves, self.depth, features, sides, owners, capacity
            )
            if terms >= 0:
                return Paths(forks, weights, base + margin.offset, value + margin.offset, terms)
            if capacity == MAX_FORKS:
                return None
            capacity *= 16

    def predict(self, margin: Margin, rows: Tensors) -> np.ndarray:
        """The margin of each row, by a walk in which nothing is masked."""
        features = self.features(rows)
        sides, owners = self.sides(features[:1]), np.full(features.shape[1], -1)
        return np.array([paths.base for row in features if (paths := self.walk(margin, row, sides, owners))])

    def tested_values(self) -> dict[int, np.ndarray]:
        """The thresholds on each column that reaches the trees unchanged."""
        low, high = self.ensemble.bounds.T
        thresholds = np.where(np.isfinite(low), low, high)
        columns = self.copied[self.ensemble.splits[:, trees.FEATURE]]
        order = np.argsort(columns, kind="stable")
        distinct, starts = np.unique(columns[order], return_index=True)
        groups = np.split(thresholds[order], starts[1:])
        return {
            column: group for column, group in zip(distinct.tolist(), groups, strict=False) if column >= 0
        }


def read_forest(graph: Graph, head: Head, lineage: Lineage) -> Forest | None:
    """None unless the margins of a rewritten graph are sums of leaves over per-column features."""
    found = _read_sum(graph, head.tensor)
    if found is None or found[1] not in lineage.sources:
        return None
    ensemble, tensor = found
    columns = lineage.sources[tensor].ravel()
    features = ensemble.splits[:, trees.FEATURE]
    depth = depth_of(ensemble)
    if depth is None or features.min(initial=0) < 0 or features.max(initial=0) >= len(columns):
        return None
    if head.second_column:
        kept = ensemble.vote_columns == 1
        leaves, weights = ensemble.vote_leaves[kept], ensemble.vote_weights[kept]
        votes = {"vote_leaves": leaves, "vote_columns": np.zeros_like(leaves), "vote_weights": weights}
        ensemble = replace(ensemble, base=ensemble.base[1:], **votes)
    return Forest(ensemble, depth, tensor, columns, lineage.copies[tensor].ravel())


def _read_sum(graph: Graph, tensor: str) -> tuple[Ensemble, str] | None:
    """The ensemble that a tensor equals, through sums and constant factors, and the tensor that it reads."""
    node = graph.producers.get(tensor)
    if node is None:
        return None
    if node.op_type in TREE_OPS:
        ensemble = read_ensemble(node) if tensor == node.output[-1] else None
        return (ensemble, node.input[0]) if ensemble else None
    if graph.passes_through(node):
        return _read_sum(graph, node.input[0])
    if node.op_type in ("Add", "Sub", "Mul", "Div") and (operand := graph.scalar_operand(node)):
        inner, number = _read_sum(graph, operand[0]), operand[1]
        maps = {
            "Add": (1, number),
            "Sub": (1, -number),
            "Mul": (number, 0),
            "Div": (1 / (number or np.nan), 0),
        }
        return inner and (_affine(inner[0], *maps[node.op_type]), inner[1])
    if node.op_type in ("Add", "Sum", "Mean"):
        parts = [part for name in node.input if (part := _read_sum(graph, name))]
        if len(parts) == len(node.input) and len({(len(part.base), read) for part, read in parts}) == 1:
            total = _merge([part for part, _ in parts])
            return _affine(total, 1 / len(parts) if node.op_type == "Mean" else 1, 0), parts[0][1]
    return None


def _affine(ensemble: Ensemble, factor: float, offset: float) -> Ensemble:
    return replace(
        ensemble, vote_weights=ensemble.vote_weights * factor, base=ensemble.base * factor + offset
    )


def _merge(parts: list[Ensemble]) -> Ensemble:
    splits, roots, leaves = [], [], []
    split_count = leaf_count = 0
    for part in parts:
        table = part.splits.copy()
        table[:, :2] += np.where(table[:, :2] < 0, -leaf_count, split_count)
        splits.append(table)
        roots.append(part.roots + np.where(part.roots < 0, -leaf_count, split_count))
        leaves.append(part.vote_leaves + leaf_count)
        split_count, leaf_count = split_count + len(table), leaf_count + part.leaf_count
    return Ensemble(
        np.concatenate(splits),
        np.concatenate([part.bounds for part in parts]),
        np.concatenate(roots),
        leaf_count,
        np.concatenate(leaves),
        np.concatenate([part.vote_columns for part in parts]),
        np.concatenate([part.vote_weights for part in parts]),
        np.sum([part.base for part in parts], axis=0),
    )


def _largest_leaves(ensemble: Ensemble, leaves: np.ndarray, depth: int) -> np.ndarray:
    """Each tree's largest leaf, passed up a level at a time. Reversed and last, leaf ~c has the index c."""
    values = np.concatenate([np.zeros(len(ensemble.splits)), leaves[::-1]])
    for _ in range(depth):
        values[: len(ensemble.splits)] = np.maximum(
            values[ensemble.splits[:, 0]], values[ensemble.splits[:, 1]]
        )
    return values[ensemble.roots]  # type: ignore[no-any-return]
