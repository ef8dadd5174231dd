"""Table 1: do the k largest dividends find k planted patterns? The functions follow appendix D.2."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

import harsanyi
from benchmarks import datasets
from benchmarks.paper.models import exported, train
from benchmarks.timing import table

FUNCTIONS, FUNCTION_ROWS = 100, 200
RULES, RULE_ROWS, CLEARLY_ON = 3, 1000, 0.5


def table_1(arguments):
    rng = np.random.default_rng(0)
    rows = [
        [
            name,
            "the functions",
            f"{np.mean([x for _ in range(FUNCTIONS) for x in make(rng, arguments.folder)]):.4f}",
        ]
        for name, make in (("Addition-Multiplication", _products), ("products and sigmoids", _sigmoids))
    ]
    inputs = {
        "And-Or rules on Gaussian rows": rng.normal(size=(100_000, 8)).astype(np.float32),
        "And-Or rules on TV news rows": datasets.standardised(arguments.data, "tv_news").train,
    }
    for name, x in inputs.items():
        rules = [_rule(rng, x.shape[1]) for _ in range(RULES)]
        for architecture in ("MLP-5", "ResMLP-5"):
            scores = [score for rule in rules for score in _learned(rule, x, architecture, arguments.folder)]
            rows.append([name, architecture, f"{np.mean(scores):.4f}"])
    table("Table 1: mean IoU with the planted patterns", ["dataset", "model", "IoU"], rows)


def _ious(model, rows, truths):
    for row, truth in zip(rows, truths, strict=True):
        if truth:
            e = model.explain(row, selection="salient", max_patterns=len(truth), fidelity=1)
            found = {pattern.players for pattern in e.patterns}
            yield len(found & truth) / len(found | truth)


def _function(folder, n, terms):
    """Σ coefficient · term, where a term is a product, or sigmoid(5 · product − 5 · blocker − 2.5)."""
    nodes, constants = [], {"axes": np.array([1]), "five": np.float32(5), "half": np.float32(0.5)}

    def add(operator, *inputs, **attributes):
        names = [x if isinstance(x, str) else f"c{len(nodes)}_{i}" for i, x in enumerate(inputs)]
        constants.update({name: x for name, x in zip(names, inputs, strict=True) if not isinstance(x, str)})
        nodes.append(helper.make_node(operator, names, [f"t{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    parts = []
    for players, blocker, coefficient in terms:
        term = add("ReduceProd", add("Gather", "x", np.array(players), axis=1), "axes")
        if blocker is not None:
            margin = add("Sub", add("Sub", term, add("Gather", "x", np.array([blocker]), axis=1)), "half")
            term = add("Sigmoid", add("Mul", margin, "five"))
        parts.append(add("Mul", term, np.float32(coefficient)))
    ends = [
        [helper.make_tensor_value_info(*end)] for end in (("x", 1, [None, n]), (add("Sum", *parts), 1, None))
    ]
    weights = [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()]
    graph = helper.make_graph(nodes, "function", *ends, weights)
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=10),
        folder / "f.onnx",
    )
    return folder / "f.onnx"


def _products(rng, folder, n=10):
    masks = rng.choice(np.arange(1, 1 << n), rng.integers(10, 101), replace=False)
    terms = [tuple(i for i in range(n) if mask >> i & 1) for mask in masks]
    model = harsanyi.load(_function(folder, n, [(term, None, 1) for term in terms]), baseline=np.zeros(n))
    rows = rng.integers(2, size=(FUNCTION_ROWS, n))
    return _ious(model, rows, [{term for term in terms if row[list(term)].all()} for row in rows])


def _sigmoids(rng, folder):
    """Terms share no variable, and each variable's baseline is the value that switches its term off."""
    n = int(rng.integers(6, 13))
    groups = [tuple(sorted(group.tolist())) for group in np.array_split(rng.permutation(n), n // 3)]
    terms = [(*((g[:-1], g[-1]) if rng.random() < 0.5 else (g, None)), rng.choice([-1, 1])) for g in groups]
    baseline = np.isin(np.arange(n), [blocker for _, blocker, _ in terms if blocker is not None]).astype(int)
    model = harsanyi.load(_function(folder, n, terms), baseline=baseline)
    rows = rng.integers(2, size=(FUNCTION_ROWS, n))
    return _ious(model, rows, [{g for g in groups if (row != baseline)[list(g)].all()} for row in rows])


def _rule(rng, n):
    """An OR of three ANDs, none inside another."""
    while True:
        terms = [set(rng.choice(n, rng.integers(2, 4), replace=False).tolist()) for _ in range(3)]
        if sum(a <= b for a in terms for b in terms) == len(terms):
            return [tuple(sorted(term)) for term in terms]


def _learned(rule, x, architecture, folder):
    labels = np.any([(x[:, term] > 0).all(1) for term in rule], 0).astype(int)
    data = datasets.Dataset(x, labels, x, labels, True)
    model, rows = exported(train(data, architecture), data, folder / "rule.onnx").model, x[:RULE_ROWS]
    return list(_ious(model, rows, [{t for t in rule if (row[list(t)] > CLEARLY_ON).all()} for row in rows]))
