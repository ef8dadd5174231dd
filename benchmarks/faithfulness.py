"""How closely 20 patterns follow the paper's MLP-5s, by selection."""

import functools

import numpy as np
import onnxruntime

import harsanyi
from benchmarks import datasets
from benchmarks.sampling import graph_scores
from benchmarks.timing import race, table
from benchmarks.training import paper_network

ROWS = 200
SELECTIONS = ("salient", "faithful", "fit")


def run(arguments):
    header = ["dataset", "selection", "median fidelity", "10th percentile", "error ÷ salient's"]
    header += ["90th percentile of the relative residual", "largest gap to brute force", "ms a row"]
    rows = (row for name in datasets.NAMES for row in _measure(name, arguments))
    table(f"MLP-5, {ROWS} test rows, mean baseline, 20 patterns", header, rows)


def _measure(name, arguments):
    path, data = paper_network(arguments.data, name)
    baseline, rows = data.train.mean(0), data.test[:ROWS]
    model, session = harsanyi.load(path, baseline=baseline, fidelity=1), onnxruntime.InferenceSession(path)
    masks = (np.arange(1 << len(baseline))[:, None] >> np.arange(len(baseline)) & 1).astype(bool)
    games = [session.run(None, {"x": np.where(masks, row, baseline)})[0][:, 0].astype(float) for row in rows]
    errors = {}
    ms = race({name: functools.partial(model.explain, selection=name) for name in SELECTIONS}, rows)
    for selection in SELECTIONS:
        answers = list(model.explain_many(rows, selection=selection, errors="raise"))
        fidelities = np.array([e.fidelity for e in answers])
        pairs = list(zip(answers, games, strict=True))
        residuals = [abs(e.residual) / max(abs(e.value - e.base_value), v.std()) for e, v in pairs]
        gap = max(abs(e.fidelity - _fidelity(e, v, masks)) for e, v in pairs)
        errors[selection] = float(np.median(1 - fidelities))
        measures = [
            np.median(fidelities),
            np.quantile(fidelities, 0.1),
            errors[selection] / errors["salient"],
        ]
        yield [
            name,
            selection,
            *(f"{x:.3f}" for x in (*measures, np.quantile(residuals, 0.9))),
            f"{gap:.0e}",
            ms[selection],
        ]


def _fidelity(e, game, masks):
    return 1 - np.mean((game - graph_scores(e, masks)) ** 2) / game.var()
