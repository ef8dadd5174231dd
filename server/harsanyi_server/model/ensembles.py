"""Reading one tree node, in either of ONNX's two encodings, into arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx

from harsanyi_server.model.graphs import attribute
from harsanyi_server.model.heads import class_labels, has_one_score, post_transform

TREE_OPS = ("TreeEnsembleRegressor", "TreeEnsembleClassifier", "TreeEnsemble")

# The branch modes in TreeEnsemble's numbering.
_MODES = (
    "BRANCH_LEQ",
    "BRANCH_LT",
    "BRANCH_GTE",
    "BRANCH_GT",
    "BRANCH_EQ",
    "BRANCH_NEQ",
    "BRANCH_MEMBER",
    "LEAF",
)
_LEQ, _LT, _GTE, _GT, _EQ, _NEQ, _MEMBER, _LEAF = range(len(_MODES))
_AGGREGATES = ("AVERAGE", "SUM", "MIN", "MAX")


@dataclass(frozen=True)
class Ensemble:
    """Splits as `harsanyi_kernels.trees` takes them. Output column c is base[c] plus the votes for c."""

    splits: np.ndarray
    bounds: np.ndarray
    roots: np.ndarray
    leaf_count: int
    vote_leaves: np.ndarray
    vote_columns: np.ndarray
    vote_weights: np.ndarray
    base: np.ndarray


def read_ensemble(node: onnx.NodeProto) -> Ensemble | None:
    """None unless the node's output is a sum of leaves. The runtime has already validated the node."""
    aggregate = attribute(node, "aggregate_function", "SUM")
    aggregate = _AGGREGATES[aggregate] if isinstance(aggregate, int) else aggregate
    if aggregate not in ("SUM", "AVERAGE") or post_transform(node) != "NONE":
        return None
    ensemble = _read_indexed(node) if node.op_type == "TreeEnsemble" else _read_by_id(node)
    if aggregate == "AVERAGE":
        ensemble.vote_weights[:] /= len(ensemble.roots)
    return ensemble


def depth_of(ensemble: Ensemble) -> int | None:
    """The most splits on any path, or None if a path never ends. Splits may share children."""
    level = ensemble.roots
    for depth in range(len(ensemble.splits) + 1):
        level = np.unique(level[level >= 0])
        if not len(level):
            return depth
        level = ensemble.splits[level, :2].ravel()
    return None


def has_cycle(node: onnx.NodeProto) -> bool:
    if node.op_type == "TreeEnsemble":
        return depth_of(_read_indexed(node)) is None
    # Most exporters number each child after its parent, which settles it quickly.
    ids, is_split = _array(node, "nodes_nodeids"), np.array(attribute(node, "nodes_modes")) != _MODES[_LEAF]
    rising = all((_array(node, f"nodes_{side}nodeids") > ids)[is_split].all() for side in ("true", "false"))
    return not rising and depth_of(_read_by_id(node)) is None


def equality_features(node: onnx.NodeProto) -> set[int]:
    """The features that are tested as categories."""
    tests = {_EQ, _NEQ, _MEMBER, _MODES[_EQ], _MODES[_NEQ]}
    pairs = zip(attribute(node, "nodes_featureids", ()), attribute(node, "nodes_modes", ()), strict=False)
    return {feature for feature, mode in pairs if mode in tests}


def _array(node: onnx.NodeProto, name: str, dtype: type = np.int64, default: Any = ()) -> np.ndarray:
    value = attribute(node, name)
    return np.array(attribute(node, f"{name}_as_tensor", default) if value is None else value, dtype)


def _read_by_id(node: onnx.NodeProto) -> Ensemble:
    """TreeEnsembleRegressor and TreeEnsembleClassifier, whose nodes and leaves share (tree, node) ids."""
    trees = _array(node, "nodes_treeids")
    ids = trees << 32 | _array(node, "nodes_nodeids")
    modes = np.array([_MODES.index(mode) for mode in attribute(node, "nodes_modes")])
    is_split = modes != _LEAF
    numbers = np.where(is_split, np.cumsum(is_split) - 1, -np.cumsum(~is_split))
    order = np.argsort(ids)

    def number(tree_ids: np.ndarray, node_ids: np.ndarray) -> np.ndarray:
        places = np.searchsorted(ids, tree_ids << 32 | node_ids, sorter=order)
        return np.asarray(numbers[order[places]])

    def of_splits(name: str, dtype: type = np.int64) -> np.ndarray:
        return np.compress(is_split, _array(node, f"nodes_{name}", dtype, np.zeros(len(ids))))

    children = [number(trees[is_split], of_splits(name)) for name in ("falsenodeids", "truenodeids")]
    table = np.stack([*children, of_splits("featureids"), of_splits("missing_value_tracks_true")], 1)
    prefix = "class" if node.op_type == "TreeEnsembleClassifier" else "target"
    leaves = ~number(_array(node, f"{prefix}_treeids"), _array(node, f"{prefix}_nodeids"))
    columns, weights = _array(node, f"{prefix}_ids"), _array(node, f"{prefix}_weights", np.float64)
    base = np.zeros(len(class_labels(node)) or attribute(node, "n_targets", 1))
    given = _array(node, "base_values", np.float64)
    base[: len(given)] = given
    if has_one_score(node):
        # The runtime gives [1 − s, s] if no leaf is negative, else [−s, s].
        base = np.array([(weights.min() >= 0) - base[0], base[0]])
        leaves, columns, weights = (
            np.tile(leaves, 2),
            np.repeat([0, 1], len(leaves)),
            np.r_[-weights, weights],
        )
    roots = numbers[np.r_[True, trees[1:] != trees[:-1]]]
    splits, bounds = _as_intervals(table, modes[is_split], of_splits("values", np.float64))
    votes = leaves >= 0  # a vote on a split is never reached
    leaf_count = int((~is_split).sum())
    return Ensemble(splits, bounds, roots, leaf_count, leaves[votes], columns[votes], weights[votes], base)


def _read_indexed(node: onnx.NodeProto) -> Ensemble:
    """TreeEnsemble, which lists its splits and its leaves apart."""
    modes, thresholds = _array(node, "nodes_modes"), _array(node, "nodes_splits", np.float64)
    children = [
        np.where(_array(node, f"nodes_{side}leafs"), ~(ids := _array(node, f"nodes_{side}nodeids")), ids)
        for side in ("false", "true")
    ]
    nan_sides = _array(node, "nodes_missing_value_tracks_true", default=np.zeros(len(modes)))
    table = np.stack([*children, _array(node, "nodes_featureids"), nan_sides], 1).tolist()
    tests = thresholds.tolist()
    values = _array(node, "membership_values", np.float64)
    sets = np.split(values, np.flatnonzero(np.isnan(values)) + 1)
    # A membership test becomes a chain of equality tests that share their true child.
    for split, members in zip(np.flatnonzero(modes == _MEMBER).tolist(), sets, strict=False):
        *others, tests[split] = members[~np.isnan(members)].tolist() or [np.nan]
        for member in others:
            table.append(list(table[split]))
            tests.append(member)
            table[split][0] = len(table) - 1
    modes = np.r_[np.where(modes == _MEMBER, _EQ, modes), np.full(len(table) - len(modes), _EQ)]
    splits, bounds = _as_intervals(np.array(table), modes, np.array(tests))
    columns, weights = _array(node, "leaf_targetids"), _array(node, "leaf_weights", np.float64)
    base, leaves = np.zeros(attribute(node, "n_targets")), np.arange(len(weights))
    return Ensemble(splits, bounds, _array(node, "tree_roots"), len(leaves), leaves, columns, weights, base)


def _as_intervals(
    table: np.ndarray, modes: np.ndarray, thresholds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Every comparison as a closed interval, so that the walk has one test and no branch on the mode.

    x > t is the negation of x <= t, x < t of x >= t and x != t of x == t, except for NaN: it fails
    every comparison but !=.
    """
    low = np.where(np.isin(modes, (_LEQ, _GT)), -np.inf, thresholds)
    high = np.where(np.isin(modes, (_GTE, _LT)), np.inf, thresholds)
    table[:, 3] = (table[:, 3] != 0) | (modes == _NEQ)
    negated = np.isin(modes, (_LT, _GT, _NEQ))
    table[negated] = table[negated][:, [1, 0, 2, 3]] ^ [0, 0, 0, 1]
    return table.astype(np.int32), np.stack([low, high], 1)
