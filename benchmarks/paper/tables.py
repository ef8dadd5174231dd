"""Tables 2, 3 and 5."""

import itertools

import numpy as np
import onnxruntime
import torch

import harsanyi
from benchmarks import datasets
from benchmarks.paper.models import BOOSTERS, NETWORKS, train
from benchmarks.timing import table

ROWS, FAR = 200, 5
KINDS = list(itertools.product(NETWORKS, (False, True)))


def label(architecture, adversarial=False):
    return architecture + ", adversarial" * adversarial


def accuracy(zoo):
    def score(trained):
        data, network = trained.data, isinstance(trained.source, torch.nn.Module)
        outputs = _forward(trained.source, data.test) if network else trained.source.predict(data.test)
        if data.classify:
            return f"{np.mean((outputs > 0) == data.test_labels):.1%}"
        return float(np.mean((outputs - data.test_labels) ** 2))

    kinds = [*KINDS, *((name,) for name in BOOSTERS)]
    rows = ([label(*kind), *(score(zoo.get(name, *kind)) for name in datasets.NAMES)] for kind in kinds)
    table("Table 3: test accuracy, or squared error for bike", ["model", *datasets.NAMES], rows)


def table_2(zoo):
    def similarity(name, kind):
        first, second = (zoo.get(name, *kind, seed=seed) for seed in (0, 1))
        # Neither measure changes when both games change sign, so one target serves all rows.
        comparison = harsanyi.compare(first.model, second.model, first.data.train[:ROWS])
        return f"{comparison.unsigned_similarity:.3f} ({comparison.similarity:.3f})"

    rows = ([label(*kind), *(similarity(name, kind) for name in datasets.NAMES)] for kind in KINDS)
    table(f"Table 2: Jaccard similarity (signed) of two seeds, {ROWS} rows", ["model", *datasets.NAMES], rows)


def table_5(zoo):
    header = ["dataset", "model", "distilled", "Shapley", "Input×Gradient", "occlusion", "all dividends"]
    header += [f"the same, rows {FAR}× as far out", "all patterns above the noise"]
    cases = itertools.product(datasets.NAMES, ("MLP-5", "ResMLP-5"))
    rows = ([*case, *_non_objectiveness(zoo.get(*case), case[1])] for case in cases)
    table(f"Table 5: mean non-objectiveness, {ROWS} rows", header, rows)


def _forward(network, rows):
    return network(torch.from_numpy(np.asarray(rows, np.float32))).detach().numpy()[:, 0].astype(float)


def _non_objectiveness(trained, architecture):
    data, session = trained.data, onnxruntime.InferenceSession(trained.path)
    lessons = data._replace(train_labels=_forward(trained.source, data.train), classify=False)
    student, n = train(lessons, architecture, seed=1), data.train.shape[1]
    masks = np.arange(1 << n)[:, None] >> np.arange(n) & 1
    subsets = (np.arange(1 << n)[:, None] & np.arange(1 << n) == np.arange(1 << n)).astype(float)

    def explained(row, target):
        """The product's answer, and the game from plain onnxruntime."""
        options = {"selection": "salient", "max_patterns": 4096, "fidelity": 1, "metrics": True}
        e = trained.model.explain(row, target=target, dividends=True, **options)
        sign = -1 if data.classify and not target else 1
        mixes = np.where(masks, row, e.baseline).astype(np.float32)
        game = sign * session.run(None, {"x": mixes})[0][:, 0].astype(float)
        whole = (
            subsets @ [e.dividends[np.flatnonzero(mask)] for mask in masks]
            if e.dummies
            else subsets @ e.dividends.to_numpy()
        )
        return e, sign, mixes, game, whole

    def of_row(row, target):
        e, sign, mixes, game, whole = explained(row, target)
        x = torch.tensor(row[None], requires_grad=True)
        slopes = sign * torch.autograd.grad(trained.source(x), x)[0].numpy()[0]
        occlusion = game[-1] - game[(1 << n) - 1 - (1 << np.arange(n))]
        graphs = [sign * _forward(student, mixes), e.base_value + masks @ e.shapley]
        graphs += [masks @ (row * slopes), masks @ occlusion, whole]
        pairs = [*((game, graph) for graph in graphs), explained(FAR * row, target)[3:]]
        return [*(np.abs(v - g).mean() / abs(v[-1]) for v, g in pairs), e.metrics.non_objectiveness]

    return np.mean([of_row(*case) for case in trained.cases(ROWS)], axis=0).tolist()
