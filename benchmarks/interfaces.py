"""Other kinds of model through every interface, each beside bare onnxruntime on as many rows. And start-up."""

import asyncio
import functools
import subprocess
import sys
import time
from pathlib import Path

import lightgbm
import numpy as np
import onnx
import onnxruntime
import pandas as pd
import torch
from skl2onnx import to_onnx
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from torch import nn

import harsanyi
from benchmarks import datasets, training
from benchmarks.census import command
from benchmarks.servers import harsanyi_server
from benchmarks.timing import race, table

EXAMPLE = Path(__file__).parents[1] / "examples" / "diabetes"
BATCH_SECONDS = 8
SHAP_SCRIPT = f"""
import numpy as np, onnxruntime, shap
session = onnxruntime.InferenceSession({str(EXAMPLE / "model.onnx")!r})
rows = np.loadtxt({str(EXAMPLE / "patients.csv")!r}, np.float32, delimiter=",", skiprows=1)
feed = lambda x: {{session.get_inputs()[0].name: x.astype(np.float32)}}
predict = lambda x: np.array([scores["fast"] for scores in session.run(None, feed(x))[-1]])
print(shap.explainers.Exact(predict, np.median(rows, 0)[None])(rows[:1]).values)
"""


def run(arguments):
    cases = {
        "Linear, 8 columns": (functools.partial(_network, 8, [], 1), []),
        "MLP 14×512×512×10 classes": (functools.partial(_network, 14, [512, 512], 10), []),
        "MLP of 12 layers × 32, 17 columns": (functools.partial(_network, 17, [32] * 11, 1), []),
        "MLP-3, 13 columns, exported with batch 1": (
            functools.partial(_network, 13, [64, 64], 1, open_batch=False),
            [],
        ),
        "MLP-3, 11 columns, 50 background rows": (
            functools.partial(_network, 11, [64, 64], 1),
            ["--background", 50],
        ),
        "MLP-3, 300 columns, sampled": (
            functools.partial(_network, 300, [256, 256], 1),
            ["--max-evaluations", 16384],
        ),
        "One-hot logistic pipeline, 6 of 12 columns text": (_strings, []),
        "LightGBM, 5 classes × 100 trees, 14 columns": (_multiclass, []),
        "Unpruned forest, 100 trees, 25 columns": (_forest, []),
        "The same, 100 background rows": (_forest, ["--background", 100]),
        "LightGBM, 3,000 trees, 1,000 columns": (_many_trees, []),
    }
    header = [
        "model",
        "route",
        "bare onnxruntime",
        "embedded",
        "× bare",
        "explain_many",
        "gRPC",
        "asyncio",
        "batch",
        "CLI, s",
    ]
    rows = (
        [name, *_measure(arguments.folder / str(i), *case)] for i, (name, case) in enumerate(cases.items())
    )
    table("Every interface, ms a row", header, rows)
    programs = {
        "python -c pass": ["-c", "pass"],
        "import harsanyi": ["-c", "import harsanyi"],
        "from harsanyi import Client": ["-c", "from harsanyi import Client"],
        "harsanyi explain on the example": [
            "-m",
            "harsanyi",
            "explain",
            EXAMPLE / "model.onnx",
            EXAMPLE / "patients.csv",
        ],
        "a script that does so with shap": ["-c", SHAP_SCRIPT],
    }
    starts = {
        name: lambda _, a=a: subprocess.run([sys.executable, *a], check=True, capture_output=True)
        for name, a in programs.items()
    }
    table("Start-up, ms for the whole process", ["program", "ms"], race(starts, [None], rounds=3).items())


def _measure(folder, make, flags):
    folder.mkdir()
    path, data = folder / "model.onnx", folder / "rows.csv"
    frame = make(path)
    frame.to_csv(data, index=False)
    command("init", path, "--reference", data, *flags)
    model, loop = harsanyi.load(path), asyncio.new_event_loop()
    frame = frame[:200]
    rows = frame.to_dict("records") if make is _strings else frame.to_numpy()
    first = model.explain(rows[0])

    async def connect(address):
        return await harsanyi.AsyncClient(address).model("model")

    with harsanyi_server(path) as (_, address):
        awaited = loop.run_until_complete(connect(address))
        contenders = {
            "embedded": model.explain,
            "grpc": harsanyi.Client(address).model("model").explain,
            "asyncio": lambda row: loop.run_until_complete(awaited.explain(row)),
        }
        if first.evaluations:
            contenders["bare"] = _floor(
                path, frame, np.median([model.explain(row).evaluations for row in rows[:5]])
            )
        ms = race(contenders, rows, seconds=0.2, rounds=3)
    some = rows[: max(int(300 / ms["embedded"]), 4)]
    many = race({"many": lambda _: list(model.explain_many(some, errors="raise"))}, [None], rounds=2)[
        "many"
    ] / len(some)
    count = min(int(1000 * BATCH_SECONDS / many), 4_000_000 // frame.shape[1])
    frame.sample(count, replace=True, random_state=0).to_csv(data, index=False)
    batch, cli = (
        _seconds("batch", path, data, "--output", folder / "out.parquet"),
        _seconds("explain", path, data),
    )
    floor = (
        [ms["bare"], ms["embedded"], ms["embedded"] / ms["bare"]]
        if "bare" in ms
        else ["", ms["embedded"], ""]
    )
    return [first.method, *floor, many, ms["grpc"], ms["asyncio"], 1000 * batch / count, cli]


def _seconds(*arguments):
    start = time.perf_counter()
    command(*arguments)
    return time.perf_counter() - start


def _floor(path, frame, evaluations):
    """Ready rows in batches of 2,048. A model exported with batch 1 has a twin that takes batches."""
    twin = path.with_name("open.onnx")
    session = onnxruntime.InferenceSession(twin if twin.exists() else path)
    ready, inputs = (
        frame.sample(min(int(evaluations), 2048), replace=True, random_state=0),
        session.get_inputs(),
    )
    feed = {e.name: (ready[[e.name]] if len(inputs) > 1 else ready).to_numpy() for e in inputs}
    return lambda _: [session.run(None, feed) for _ in range(round(evaluations / len(ready)))]


def _frame(data):
    return pd.DataFrame(data.train).add_prefix("c")


def _network(columns, widths, outputs, path, open_batch=True):
    torch.manual_seed(0)
    sizes, data = [columns, *widths], datasets.synthetic(columns, 2000)
    layers = [nn.Linear(a, b) for a, b in zip(sizes, [*widths, outputs], strict=True)]
    for layer in layers:
        nn.init.kaiming_normal_(layer.weight)
    network = nn.Sequential(*(part for layer in layers for part in (layer, nn.ReLU())))[:-1].eval()
    training.export_network(network, data, path, open_batch)
    if not open_batch:
        training.export_network(network, data, path.with_name("open.onnx"))
    return _frame(data)


def _strings(path):
    data = datasets.synthetic(12)
    frame, names = _frame(data), [f"c{i}" for i in range(12)]
    frame[names[6:]] = frame[names[6:]].map(lambda x: f"level {round(4 * x)}")
    columns = make_column_transformer(
        (StandardScaler(), names[:6]), (OneHotEncoder(), names[6:]), sparse_threshold=0
    )
    pipeline = make_pipeline(columns, LogisticRegression()).fit(frame, data.train_labels)
    onnx.save(to_onnx(pipeline, frame[:1], options={"zipmap": False}), path)
    return frame


def _multiclass(path):
    data = datasets.synthetic(14)
    labels = (data.train[:, :5] + data.train[:, 5:10] * data.train[:, 9:]).argmax(1)
    training.export_booster(lightgbm.LGBMClassifier(verbose=-1).fit(data.train, labels), path)
    return _frame(data)


def _forest(path):
    data = datasets.synthetic(25, 3000)
    forest = RandomForestRegressor(max_features=0.3, random_state=0).fit(data.train, data.train_labels)
    onnx.save(to_onnx(forest, data.train[:1]), path)
    return _frame(data)


def _many_trees(path):
    data = datasets.synthetic(1000, 2000)
    booster = lightgbm.LGBMRegressor(
        n_estimators=3000, learning_rate=0.01, colsample_bytree=0.1, max_bin=31, verbose=-1
    )
    training.export_booster(booster.fit(data.train, data.train_labels), path)
    return _frame(data)
