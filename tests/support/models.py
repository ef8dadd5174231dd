"""Small ONNX models whose games are known."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.helper import make_node as node

ZOO = Path(__file__).parents[1] / "zoo"
EXAMPLE = Path(__file__).parents[2] / "examples" / "diabetes"


def zoo_rows(name):
    """A zoo model's sample rows, each a dict of tensors, and the training library's scores for them."""
    with np.load(ZOO / f"{name}.npz") as arrays:
        inputs = {key.removeprefix("in:"): arrays[key] for key in arrays if key != "native"}
        rows = [dict(zip(inputs, row, strict=True)) for row in zip(*inputs.values(), strict=True)]
        return rows, arrays["native"]


def save(path, nodes, inputs, constants=None, outputs=("y",), dtype=np.float32):
    """`inputs` is a width, or maps names to (dtype, shape)."""
    inputs = {"x": (dtype, [None, inputs])} if isinstance(inputs, int) else inputs
    element = helper.np_dtype_to_tensor_dtype
    graph = helper.make_graph(
        nodes,
        "test",
        [helper.make_tensor_value_info(n, element(np.dtype(t)), shape) for n, (t, shape) in inputs.items()],
        [helper.make_tensor_value_info(name, element(np.dtype(dtype)), None) for name in outputs],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in (constants or {}).items()],
    )
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("ai.onnx.ml", 3)]
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=10), path)
    return path


def table_model(path, values):
    """For the row of ones and the baseline of zeros, v(S) = values[S]: any game at all."""
    n = len(values).bit_length() - 1
    nodes = [
        node("MatMul", ["x", "powers"], ["sum"]),
        node("Cast", ["sum"], ["index"], to=onnx.TensorProto.INT64),
        node("Gather", ["table", "index"], ["y"]),
    ]
    constants = {"powers": 2.0 ** np.arange(n)[:, None], "table": np.array(values, float)}
    return save(path, nodes, n, constants, dtype=np.float64)


def and_or_game(n, terms):
    """The table of Σ weight · AND or OR, for terms that map (players, kind) to a weight."""
    bits = np.arange(1 << n)[:, None] >> np.arange(n) & 1
    parts = (
        w * (bits[:, s].all(1) if kind == "and" else bits[:, s].any(1)) for (s, kind), w in terms.items()
    )
    return sum(parts, np.zeros(1 << n))


def polynomial(path, n, terms, constant=0.0, dtype=np.float32):
    nodes, constants = [], {"c": np.full(1, constant, dtype), "axes": np.array([1])}
    for i, (players, coefficient) in enumerate(terms.items()):
        constants |= {f"p{i}": np.array(players), f"c{i}": np.array(coefficient, dtype)}
        nodes += [
            node("Gather", ["x", f"p{i}"], [f"g{i}"], axis=1),
            node("ReduceProd", [f"g{i}", "axes"], [f"r{i}"]),
            node("Mul", [f"r{i}", f"c{i}"], [f"t{i}"]),
        ]
    nodes.append(node("Sum", ["c", *(f"t{i}" for i in range(len(terms)))], ["y"]))
    return save(path, nodes, n, constants, dtype=dtype)


def linear(path, weights, bias=0.0, tail="Identity"):
    weights = np.array(weights, np.float32).reshape(len(weights), -1)
    nodes = [node("Gemm", ["x", "w", "b"], ["m"]), node(tail, ["m"], ["y"])]
    return save(path, nodes, len(weights), {"w": weights, "b": np.full(weights.shape[1], bias, np.float32)})


def pixel_sum(path, shape, dtype=np.float32):
    nodes = [
        node("Cast", ["x"], ["f"], to=1),
        node("Flatten", ["f"], ["l"]),
        node("ReduceSum", ["l", "a"], ["y"]),
    ]
    return save(path, nodes, {"x": (dtype, [None, *shape])}, {"a": [1]})


def network(path, n, outputs=1, tail="Identity", width=16, gain=1.0):
    rng = np.random.default_rng(0)
    shapes = {"w1": (n, width), "b1": (width,), "w2": (width, outputs)}
    constants = {name: (rng.normal(size=shape) / 2).astype(np.float32) for name, shape in shapes.items()}
    constants["w2"] *= gain
    nodes = [
        node("Gemm", ["x", "w1", "b1"], ["h"]),
        node("Tanh", ["h"], ["a"]),
        node("MatMul", ["a", "w2"], ["m"]),
        node(tail, ["m"], ["y"]),
    ]
    return save(path, nodes, n, constants)


MODES = ("BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ")


def random_trees(rng, n, output="y", trees=5, depth=4, classes=0, **attributes):
    """A tree node with every branch mode, whole thresholds from -2 to 2, and some trees of one leaf."""
    nodes, votes = [], []

    def grow(tree, levels):
        entry = [tree, sum(other[0] == tree for other in nodes), 0, "LEAF", 0.0, 0, 0, 0]
        nodes.append(entry)
        if levels and rng.random() < 0.85:
            entry[2:6] = (
                int(rng.integers(n)),
                str(rng.choice(MODES)),
                float(rng.integers(-2, 3)),
                int(rng.integers(2)),
            )
            entry[6:] = grow(tree, levels - 1), grow(tree, levels - 1)
        else:
            votes.append([tree, entry[1], tree % classes if classes > 2 else 0, float(rng.normal())])
        return entry[1]

    for tree in range(trees):
        grow(tree, depth)
    names = (
        "treeids",
        "nodeids",
        "featureids",
        "modes",
        "values",
        "missing_value_tracks_true",
        "truenodeids",
        "falsenodeids",
    )
    attributes |= {
        f"nodes_{name}": column for name, column in zip(names, zip(*nodes, strict=True), strict=True)
    }
    prefix, fields = "class" if classes else "target", ("treeids", "nodeids", "ids", "weights")
    attributes |= {
        f"{prefix}_{name}": column for name, column in zip(fields, zip(*votes, strict=True), strict=True)
    }
    if classes:
        labels = list(range(classes))
        return node(
            "TreeEnsembleClassifier",
            ["x"],
            ["label", output],
            domain="ai.onnx.ml",
            classlabels_int64s=labels,
            **attributes,
        )
    return node("TreeEnsembleRegressor", ["x"], [output], domain="ai.onnx.ml", n_targets=1, **attributes)
