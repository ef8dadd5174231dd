"""Models that the code was not tuned on. Each maker writes its export to a path, and gives rows for it."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import lightgbm
import numpy as np
import onnx
import pandas as pd
import torch
from skl2onnx import to_onnx
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from torch import nn

from benchmarks import datasets, training
from benchmarks.paper import text


class Case(NamedTuple):
    name: str
    make: Callable  # gives a DataFrame, a list of texts or an array of images
    flags: tuple = ()  # of `harsanyi init`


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


def _texts(architecture, length, path):
    """The paper's network with random weights, on random words."""
    torch.manual_seed(0)
    words = [f"word{number}" for number in range(2000)]
    tokenizer = text.word_tokenizer(2 * words)
    text.export(
        text.NETWORKS[architecture](tokenizer.get_vocab_size()).eval(), tokenizer, ["no", "yes"], path
    )
    return [" ".join(line) for line in np.random.default_rng(0).choice(words, (200, length))]


def _images(side, path):
    torch.manual_seed(0)
    images = np.random.default_rng(0).normal(size=(20, 3, side, side)).astype(np.float32)
    stages = (part for a, b in ((3, 16), (16, 32), (32, 64)) for part in (nn.Conv2d(a, b, 3, 2), nn.ReLU()))
    network = nn.Sequential(*stages, nn.AdaptiveMaxPool2d(1), nn.Flatten(), nn.Linear(64, 10)).eval()
    training.export_network(network, datasets.Dataset(images, None, None, None, classify=True), path)
    return images


def _mlp(*arguments, **options):
    return functools.partial(_network, *arguments, **options)


CASES = [
    Case("Linear, 8 columns", _mlp(8, [], 1)),
    Case("MLP 14×512×512×10 classes", _mlp(14, [512, 512], 10)),
    Case("MLP of 12 layers × 32, 17 columns", _mlp(17, [32] * 11, 1)),
    Case("MLP-3, 13 columns, exported with batch 1", _mlp(13, [64, 64], 1, open_batch=False)),
    Case("MLP-3, 11 columns, 50 background rows", _mlp(11, [64, 64], 1), ("--background", 50)),
    Case("MLP-3, 300 columns", _mlp(300, [256, 256], 1), ("--max-evaluations", 16384)),
    Case("One-hot logistic pipeline, 6 of 12 columns text", _strings),
    Case("LightGBM, 5 classes × 100 trees, 14 columns", _multiclass),
    Case("Unpruned forest, 100 trees, 25 columns", _forest),
    Case("The same, 100 background rows", _forest, ("--background", 100)),
    Case("LightGBM, 3,000 trees, 1,000 columns", _many_trees),
    Case("Text CNN, 8 words", functools.partial(_texts, "CNN", 8)),
    Case("Text LSTM, 30 words", functools.partial(_texts, "LSTM", 30)),
    Case("Text CNN, 300 words", functools.partial(_texts, "CNN", 300)),
    Case("Image CNN, 32 × 32, 3×3 grid", functools.partial(_images, 32)),
    Case("Image CNN, 224 × 224, 3×3 grid", functools.partial(_images, 224)),
]
