"""The paper's tabular models (appendix D.1), trained when first needed."""

import functools
import itertools
from typing import Any, NamedTuple

import torch
from torch import nn

import harsanyi
from benchmarks import datasets, training

STEPS = 1500
PGD_RADIUS, PGD_STEP, PGD_STEPS = 0.1, 0.01, 20


class Skip(nn.Sequential):
    def forward(self, x):
        return x + super().forward(x)


def residual_mlp(inputs):
    """Only the layers of equal width in and out can take a skip connection."""
    width = training.WIDTH
    blocks = (Skip(nn.Linear(width, width), nn.ReLU()) for _ in range(3))
    return nn.Sequential(nn.Linear(inputs, width), nn.ReLU(), *blocks, nn.Linear(width, 1))


NETWORKS = {
    "MLP-2": functools.partial(training.mlp, layers=2),
    "MLP-5": training.mlp,
    "ResMLP-5": residual_mlp,
}
BOOSTERS = ("LightGBM", "XGBoost")


def train(data, architecture, adversarial=False, seed=0):
    """A regression target is standardised for training, and the last layer then takes its units back."""
    torch.manual_seed(seed)
    network = NETWORKS[architecture](data.train.shape[1])
    x, y = torch.from_numpy(data.train), torch.tensor(data.train_labels, dtype=torch.float32)[:, None]
    loss, shift, scale = (
        (nn.BCEWithLogitsLoss(), 0, 1) if data.classify else (nn.MSELoss(), y.mean(), y.std())
    )
    y, optimiser = (y - shift) / scale, torch.optim.Adam(network.parameters(), lr=3e-3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, STEPS)
    epochs = (torch.randperm(len(x)).split(training.BATCH) for _ in itertools.count())
    for batch in itertools.islice(itertools.chain.from_iterable(epochs), STEPS):
        rows = _attacked(network, loss, x[batch], y[batch]) if adversarial else x[batch]
        optimiser.zero_grad()
        loss(network(rows), y[batch]).backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        network[-1].weight.mul_(scale)
        network[-1].bias.mul_(scale).add_(shift)
    return network.eval()


def _attacked(network, loss, x, y):
    delta = torch.zeros_like(x)
    for _ in range(PGD_STEPS):
        (slope,) = torch.autograd.grad(loss(network(x + delta.requires_grad_()), y), delta)
        delta = (delta.detach() + PGD_STEP * slope.sign()).clamp(-PGD_RADIUS, PGD_RADIUS)
    return x + delta


class Trained(NamedTuple):
    source: Any  # the training library's own object
    path: Any
    model: harsanyi.Model
    data: datasets.Dataset

    def cases(self, count):
        """Training rows, each with its true label as the target (appendix D.3)."""
        targets = self.data.train_labels.tolist() if self.data.classify else itertools.repeat(0)
        return list(zip(self.data.train[:count], targets, strict=False))


def exported(source, data, path):
    if isinstance(source, nn.Module):
        training.export_network(source, data, path)
    else:
        training.export_booster(source, path)
    return Trained(source, path, harsanyi.load(path, reference=data.train, baseline="mean", players={}), data)


class Zoo:
    def __init__(self, data_folder, folder):
        self.data_folder, self._folder, self._trained = data_folder, folder, {}

    def get(self, dataset, architecture, adversarial=False, seed=0):
        key = (dataset, architecture, adversarial, seed)
        if key not in self._trained:
            data = datasets.standardised(self.data_folder, dataset)
            boosted = architecture in BOOSTERS
            source = training.train_booster(architecture, data) if boosted else train(data, *key[1:])
            self._trained[key] = exported(source, data, self._folder / f"{len(self._trained)}.onnx")
        return self._trained[key]
