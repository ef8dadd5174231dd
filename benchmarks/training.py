"""Training models and exporting them with their usual converters."""

import contextlib
import functools
import io
import logging
import tempfile
from pathlib import Path

import lightgbm
import onnx
import onnxmltools
import torch
import xgboost
from onnxmltools.convert.common.data_types import FloatTensorType
from torch import nn

from benchmarks import datasets

WIDTH, BATCH = 100, 256
_KEPT = tempfile.TemporaryDirectory()


def mlp(inputs, layers=5):
    hidden = [
        part for i in range(layers - 1) for part in (nn.Linear(WIDTH if i else inputs, WIDTH), nn.ReLU())
    ]
    return nn.Sequential(*hidden, nn.Linear(WIDTH, 1))


def train_network(data, build=mlp, epochs=20, seed=0):
    """One output: the logit of class 1, or the regression target."""
    torch.manual_seed(seed)
    network = build(data.train.shape[1])
    x, y = torch.from_numpy(data.train), torch.tensor(data.train_labels, dtype=torch.float32)[:, None]
    loss = nn.BCEWithLogitsLoss() if data.classify else nn.MSELoss()
    optimiser = torch.optim.Adam(network.parameters(), lr=1e-3)
    for _ in range(epochs):
        for batch in torch.randperm(len(x)).split(BATCH):
            optimiser.zero_grad()
            loss(network(x[batch]), y[batch]).backward()
            optimiser.step()
    return network.eval()


def export_network(network, data, path, open_batch=True):
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    example = torch.from_numpy(data.train[: 2 if open_batch else 1])
    shapes = ({0: "batch"},) if open_batch else None
    names = {"input_names": ["x"], "output_names": ["logits" if data.classify else "y"]}
    with contextlib.redirect_stdout(io.StringIO()):
        torch.onnx.export(network, (example,), path, dynamic_shapes=shapes, **names)
    return path


@functools.cache
def paper_network(folder, name):
    """The MLP-5 of a dataset, trained once a run."""
    data = datasets.standardised(folder, name)
    return export_network(train_network(data), data, Path(_KEPT.name) / f"{name}.onnx"), data


def train_booster(library, data, trees=300, seed=0):
    """With the library's default size of tree."""
    kinds = {
        "LightGBM": (lightgbm.LGBMRegressor, lightgbm.LGBMClassifier),
        "XGBoost": (xgboost.XGBRegressor, xgboost.XGBClassifier),
    }
    quiet = {"verbose": -1} if library == "LightGBM" else {}
    booster = kinds[library][data.classify](
        n_estimators=trees, learning_rate=0.05, random_state=seed, **quiet
    )
    return booster.fit(data.train, data.train_labels)


def export_booster(booster, path):
    convert = (
        onnxmltools.convert_xgboost if isinstance(booster, xgboost.XGBModel) else onnxmltools.convert_lightgbm
    )
    onnx.save(convert(booster, initial_types=[("x", FloatTensorType([None, booster.n_features_in_]))]), path)
    return path
