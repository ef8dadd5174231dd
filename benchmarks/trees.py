"""Boosted trees against shapiq's C++ interventional TreeExplainer, at the same orders."""

import numpy as np
import shapiq

import harsanyi
from benchmarks import datasets, training
from benchmarks.timing import race, table
from harsanyi.v1.settings_pb2 import Settings
from harsanyi.wire.rows import to_row
from harsanyi_server.engine.explainer import unwatched

CASES = [
    (library, trees, width)
    for library in ("LightGBM", "XGBoost")
    for trees, width in ((300, 12), (300, 20), (1000, 20), (300, 57), (1000, 100), (300, 500))
]
STREAM_ROWS = 100


def run(arguments):
    models = {case: _train(*case, arguments.folder) for case in CASES}
    names = ["library", "trees", "features", "orders", "shapiq"]
    header = [*names, "dividends", "× faster", "explain_many", "× faster", "explain", "× faster"]
    table("One baseline, ms a row", header, ([*case, *_measure(*models[case], 1)] for case in CASES))
    table("100 background rows, ms a row", header, ([*case, *_measure(*models[case], 100)] for case in CASES))


def _train(library, trees, width, folder):
    data = datasets.synthetic(width)
    booster = training.train_booster(library, data, trees)
    return booster, training.export_booster(booster, folder / f"{library}{trees}x{width}.onnx"), data


def _measure(booster, path, data, background_rows):
    background = data.train[:background_rows] if background_rows > 1 else data.train.mean(0)[None]
    model = harsanyi.load(path, background=background)
    rows = data.test[: STREAM_ROWS if background_rows == 1 else 20]
    answers = [model.explain(row, dividends=True) for row in rows]
    orders = max(len(players) for answer in answers for players, value in answer.dividends.items() if value)
    peer = shapiq.TreeExplainer(
        booster,
        mode="interventional",
        index="Moebius",
        reference_dataset=background,
        max_order=orders,
        class_index=1,
    )
    for players, value in peer.explain(rows[0]).dict_values.items():
        assert abs(answers[0].dividends[players] - value) < 1e-4 or not players
    prepared = model._backend.prepare(to_row(rows[0]), Settings())

    def dividends(row):
        """From the array to the dividends, as far as shapiq goes."""
        return prepared.router.route(prepared.plan.game((row[None],))).run(unwatched)

    contenders = {
        "shapiq": peer.explain,
        "dividends": dividends,
        "many": lambda _: list(model.explain_many(rows, errors="raise")),
        "one": model.explain,
    }
    ms = race(contenders, rows, seconds=0.15)
    ms["many"] /= len(rows)
    pairs = [(ms[name], ms["shapiq"] / ms[name]) for name in ("dividends", "many", "one")]
    return [orders, ms["shapiq"], *np.ravel(pairs).tolist()]
