"""The main job on real data: train, export, `init`, `serve`, and explain from the SDK and the CLI.

Every answer is checked against the training library's own score.
"""

import json
import subprocess
import sys
import time

import lightgbm
import numpy as np
import onnx
import pandas as pd
import torch
from skl2onnx import convert_sklearn
from skl2onnx.common.data_types import FloatTensorType, StringTensorType
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import harsanyi
from benchmarks import datasets, training
from benchmarks.servers import harsanyi_server
from benchmarks.timing import race, table

ROWS = 100


def command(*arguments):
    return subprocess.check_output([sys.executable, "-m", "harsanyi", *map(str, arguments)], text=True)


def run(arguments):
    folder, raw = arguments.folder, arguments.data / "census.csv"
    cases = {}
    for train in (mlp, xgboost_codes, lightgbm_categories, one_hot_forest):
        path = folder / train.__name__ / "model.onnx"
        path.parent.mkdir()
        data, flags, scores = train(arguments.data, path)
        command("init", path, "--reference", data or raw, *flags)
        cases[train.__name__] = data or raw, scores[:ROWS]
    header = [
        "model",
        "route",
        "largest gap to the library",
        "median fidelity",
        "SDK over gRPC, ms",
        "CLI, s",
    ]
    with harsanyi_server(folder, arguments.device) as (_, address):
        table(
            f"Census, {ROWS} rows", header, (_measure(name, address, *case) for name, case in cases.items())
        )


def _measure(name, address, data, scores):
    model, rows = harsanyi.Client(address).model(name), pd.read_csv(data)[:ROWS].to_dict("records")
    answers = list(model.explain_many(rows, errors="raise"))
    gap = np.abs([e.value for e in answers] - scores).max()
    start = time.perf_counter()
    first = json.loads(command("explain", name, data, "--server", address, "--format", "json"))
    seconds = time.perf_counter() - start
    assert first == answers[0].to_dict()
    fidelity = float(np.median([e.fidelity for e in answers]))
    return [
        name,
        answers[0].method,
        f"{gap:.0e}",
        fidelity,
        race({"sdk": model.explain}, rows)["sdk"],
        seconds,
    ]


def _standardised(folder, path):
    data = datasets.standardised(folder, "census")
    file = path.with_name("train.csv")
    pd.DataFrame(data.train, columns=datasets.read_frame(folder, "census")[0].columns).to_csv(
        file, index=False
    )
    return data, file


def mlp(folder, path):
    """PyTorch's default export: a batch of one, and weights in a side file."""
    data, file = _standardised(folder, path)
    network = training.train_network(data, epochs=5)
    training.export_network(network, data, path, open_batch=False)
    return file, [], network(torch.from_numpy(data.train[:ROWS])).detach().numpy()[:, 0]


def xgboost_codes(folder, path):
    data, file = _standardised(folder, path)
    booster = training.train_booster("XGBoost", data)
    training.export_booster(booster, path)
    return file, [], booster.predict(data.train, output_margin=True)


def lightgbm_categories(folder, path):
    frame, labels = datasets.read_frame(folder, "census")
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
    booster = lightgbm.LGBMClassifier(n_estimators=300, verbose=-1).fit(frame, labels)
    booster.booster_.save_model(path.with_suffix(".txt"))
    training.export_booster(booster, path)
    return None, ["--from-lightgbm", path.with_suffix(".txt")], booster.predict(frame, raw_score=True)


def one_hot_forest(folder, path):
    """Unpruned, behind a scaler and a one-hot encoder."""
    frame, labels = datasets.read_frame(folder, "census")
    numbers = list(frame.select_dtypes("number"))
    frame = frame.astype(dict.fromkeys(numbers, np.float32))
    steps = [
        ("n", StandardScaler(), numbers),
        ("t", OneHotEncoder(), list(frame.columns.difference(numbers))),
    ]
    forest = RandomForestClassifier(30, random_state=0)
    pipeline = make_pipeline(ColumnTransformer(steps, sparse_threshold=0), forest).fit(frame, labels)
    types = [(name, (FloatTensorType if name in numbers else StringTensorType)([None, 1])) for name in frame]
    onnx.save(convert_sklearn(pipeline, initial_types=types), path)
    return None, [], pipeline.predict_proba(frame[:ROWS])[:, 1]
