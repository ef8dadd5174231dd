"""The paper's tabular datasets, and a synthetic one of any width."""

from typing import NamedTuple

import numpy as np
import pandas as pd

NAMES = ("census", "bike", "tv_news")


class Dataset(NamedTuple):
    train: np.ndarray
    train_labels: np.ndarray
    test: np.ndarray
    test_labels: np.ndarray
    classify: bool


def read_frame(folder, name):
    """The paper's columns as the file spells them, and the labels."""
    frame = pd.read_csv(folder / f"{name}.csv")
    if name == "census":
        return frame.drop(columns=["fnlwgt", "education", "income"]), (frame["income"] == ">50K").to_numpy(
            int
        )
    if name == "tv_news":
        return frame.drop(columns=["channel", "label"]), (frame["label"] == 1).to_numpy(int)
    moment = pd.to_datetime(frame["datetime"]).dt
    parts = pd.DataFrame({part: getattr(moment, part) for part in ("year", "month", "day", "hour")})
    others = frame.drop(columns=["datetime", "casual", "registered", "count"])
    return parts.join(others), frame["count"].to_numpy(np.float32)


def standardised(folder, name):
    """Categories as integer codes, and every column with the training mean 0 and variance 1."""
    frame, labels = read_frame(folder, name)
    texts = frame.select_dtypes(exclude="number").columns
    values = frame.assign(**{c: frame[c].astype("category").cat.codes for c in texts}).to_numpy(np.float64)
    test, train = np.split(np.random.default_rng(0).permutation(len(values)), [len(values) // 5])
    values = ((values - values[train].mean(0)) / values[train].std(0)).astype(np.float32)
    return Dataset(values[train], labels[train], values[test], labels[test], name != "bike")


def synthetic(width, rows=6000):
    """Normal columns of falling importance, with some interactions. No value equals its column's median."""
    rng = np.random.default_rng(width)
    x = rng.normal(size=(rows, width)).astype(np.float32)
    score = x @ (rng.normal(size=width) / np.sqrt(np.arange(1, width + 1)))
    score += x[:, 0] * x[:, 1] + np.sin(2 * x[:, 2]) * x[:, 3] + x[:, 4] * (x[:, 5] > 0) * (x[:, 6] > 0)
    labels = (score + 0.5 * rng.normal(size=rows) > 0).astype(int)
    return Dataset(x[500:], labels[500:], x[:500], labels[:500], True)
