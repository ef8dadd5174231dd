"""The whole `explain` call on an MLP-5, against shap, shapiq and bare onnxruntime."""

import numpy as np
import onnxruntime
import shap
import shapiq

import harsanyi
from benchmarks import datasets, training
from benchmarks.timing import figure, race, table

FLOOR_BATCHES = (1 << 10, 1 << 11, 1 << 12, 1 << 16, 1 << 20)


def run(arguments):
    header = [
        "n",
        "Harsanyi",
        "bare onnxruntime",
        "× bare",
        "shap Exact",
        "× faster",
        "shapiq Exact",
        "× faster",
    ]
    table("MLP-5, ms a row", header, (_measure(n, arguments) for n in (10, 12, 16, 20)))


def network_file(n, folder):
    data = datasets.synthetic(n)
    return training.export_network(
        training.train_network(data, epochs=10), data, folder / f"mlp{n}.onnx"
    ), data


def _measure(n, arguments):
    path, data = network_file(n, arguments.folder)
    baseline = data.train.mean(0)
    model = harsanyi.load(path, baseline=baseline, device=arguments.device)
    provider = model.info.provider
    session = onnxruntime.InferenceSession(
        path, providers=[(provider, {"use_tf32": "0"} if "CUDA" in provider else {})]
    )

    def predict(rows, batch=2048):
        """The peers get the same runtime, in batches that suit it."""
        rows = np.asarray(rows, np.float32)
        batch = len(rows) if "CUDA" in provider else batch
        return np.concatenate(
            [session.run(None, {"x": rows[i : i + batch]})[0][:, 0] for i in range(0, len(rows), batch)]
        )

    ready = np.where(np.arange(1 << n)[:, None] >> np.arange(n) & 1, data.test[0], baseline)
    floors = {
        size: lambda _, size=size: [
            session.run(None, {"x": ready[i : i + size]}) for i in range(0, 1 << n, size)
        ]
        for size in FLOOR_BATCHES
        if size <= 1 << n
    }
    trial = race(floors, [None], seconds=0.1, rounds=2)
    exact = shap.explainers.Exact(predict, baseline[None])
    contenders = {
        "ours": model.explain,
        "bare": floors[min(trial, key=trial.get)],
        "shap": lambda row: exact(row[None], max_evals=1 << n, silent=True),
    }
    if n <= 12:
        contenders["shapiq"] = lambda row: shapiq.ExactComputer(
            game=lambda masks: predict(np.where(masks, row, baseline)), n_players=n
        )("Moebius", order=n)
    answer = model.explain(data.test[0])
    assert answer.evaluations == 1 << n
    np.testing.assert_allclose(answer.shapley, contenders["shap"](data.test[0]).values[0], atol=1e-4)
    ms = race(contenders, data.test)
    slow = [ms["shapiq"], figure(ms["shapiq"] / ms["ours"])] if n <= 12 else ["", ""]
    label = n if "CPU" in provider else f"{n} (CUDA)"
    return [
        label,
        ms["ours"],
        ms["bare"],
        ms["ours"] / ms["bare"],
        ms["shap"],
        ms["shap"] / ms["ours"],
        *slow,
    ]
