"""The sampling route against shapiq's ProxySPEX and shap's KernelSHAP, at equal model rows."""

import contextlib
import time
from collections.abc import Callable
from typing import Any, NamedTuple
from unittest import mock

import lightgbm
import numpy as np
import onnxruntime
import shap
import shapiq

import harsanyi
from benchmarks import datasets, training
from benchmarks.networks import network_file
from benchmarks.timing import table
from harsanyi_server.engine.limits import MAX_FITTED_PATTERNS

BUDGET, FRESH, ROWS = 4096, 8192, 20


class Case(NamedTuple):
    model: harsanyi.Model
    row: Any
    players: int
    game: Callable  # lines of bools to scores, through plain onnxruntime


def run(arguments):
    graphs({f"MLP-5, {n} features": _tabular(*network_file(n, arguments.folder)) for n in (50, 100)})
    wide = datasets.synthetic(57)
    trees = training.export_booster(
        training.train_booster("LightGBM", wide._replace(classify=False)), arguments.folder / "trees.onnx"
    )
    shapley_values(
        {
            "MLP-5, 20 features": _tabular(*network_file(20, arguments.folder)),
            "LightGBM, 57 features": _tabular(trees, wide),
        }
    )


def _tabular(path, data):
    baseline, session = data.train.mean(0), onnxruntime.InferenceSession(path)
    model = harsanyi.load(path, baseline=baseline)

    def game(row):
        return lambda masks: session.run(None, {"x": np.where(masks, row, baseline)})[0][:, 0].astype(float)

    return [Case(model, row, len(row), game(row)) for row in data.test[:ROWS]]


@contextlib.contextmanager
def split_time():
    """Gives a dict that ends up with the seconds in which some thread was inside onnxruntime, and the rest."""
    seconds, calls, original = {}, [], onnxruntime.InferenceSession.run

    def timed(*arguments, **options):
        start, outputs = time.perf_counter(), original(*arguments, **options)
        calls.append((start, time.perf_counter()))
        return outputs

    with mock.patch.object(onnxruntime.InferenceSession, "run", timed):
        reached = began = time.perf_counter()
        yield seconds
        total, inside = time.perf_counter() - began, 0.0
    for start, end in sorted(calls):
        inside, reached = inside + max(end - max(start, reached), 0), max(reached, end)
    seconds.update(inside=inside, outside=total - inside)


class _Spex(shapiq.ProxySPEX):
    """Keeps its Fourier terms, its most concise form."""

    def fourier_to_moebius(self, four_dict):
        self.terms = four_dict
        return super().fourier_to_moebius(four_dict)


def graph_scores(e, masks):
    join = {"and": np.all, "or": np.any}
    return e.base_value + sum(p.weight * join[p.kind](masks[:, p.players], 1) for p in e.patterns)


def graphs(groups, fresh=FRESH):
    def measure(case):
        with split_time() as theirs:
            peer = _Spex(
                n=case.players,
                proxy_model=lightgbm.LGBMRegressor(verbose=-1, random_state=0),
                hpo=False,
                random_state=0,
            )
            peer.approximate(BUDGET, case.game)
        terms = min(sum(map(bool, peer.terms)), MAX_FITTED_PATTERNS)
        with split_time() as ours:
            e = case.model.explain(case.row, max_evaluations=BUDGET, max_patterns=terms, fidelity=1)
        masks = np.random.default_rng(1).random((fresh, case.players)) < 0.5
        values, spex = case.game(masks), sum(w * (-1.0) ** masks[:, s].sum(1) for s, w in peer.terms.items())
        errors = [np.mean((values - scores) ** 2) / values.var() for scores in (graph_scores(e, masks), spex)]
        return [
            terms,
            *errors,
            1000 * ours["outside"],
            1000 * theirs["outside"],
            abs(e.fidelity - 1 + errors[0]),
        ]

    def row(name, cases):
        cases[0].model.explain(cases[0].row, max_evaluations=1024)  # loads the kernels
        results = np.array([measure(case) for case in cases])
        terms, ours, theirs, our_ms, their_ms, gap = np.median(results, axis=0).tolist()
        gaps = f"{gap:.3f}, {np.mean(results[:, -1] <= 0.02):.0%}"
        return [name, terms, ours, theirs, ours / theirs, our_ms, their_ms, their_ms / our_ms, gaps]

    header = [
        "model",
        "terms",
        "error",
        "ProxySPEX's",
        "ratio",
        "ms outside the model",
        "ProxySPEX's",
        "× faster",
    ]
    header.append("gap of the reported fidelity, share within 0.02")
    table(
        f"Graphs from {BUDGET:,} rows: medians, on {fresh:,} fresh coalitions",
        header,
        (row(*g) for g in groups.items()),
    )


def shapley_values(groups, budget=BUDGET):
    def measure(case):
        exact = case.model.explain(case.row, method="exact", max_evaluations=1 << 20).shapley
        e = case.model.explain(case.row, method="sample", max_evaluations=budget, fidelity=1)
        np.random.seed(0)
        peer = shap.KernelExplainer(lambda masks: case.game(masks.astype(bool)), np.zeros((1, case.players)))
        kernel = peer.shap_values(np.ones(case.players), nsamples=budget - 2, l1_reg=False, silent=True)
        errors = [np.linalg.norm(values - exact) / np.linalg.norm(exact) for values in (e.shapley, kernel)]
        return [*errors, np.mean(np.abs(e.shapley - exact) <= 2 * e.shapley_errors + 1e-6)]

    def row(name, cases):
        results = np.array([measure(case) for case in cases])
        ours, theirs = np.median(results[:, :2], axis=0).tolist()
        return [name, ours, theirs, ours / theirs, f"{results[:, 2].mean():.0%}"]

    header = ["model", "median relative error", "KernelSHAP's", "ratio", "within two standard errors"]
    table(f"Shapley values from {budget:,} rows", header, (row(*group) for group in groups.items()))
