"""The whole `explain` call with an interaction index, against shapiq's ExactComputer on the same network."""

import numpy as np
import onnxruntime
import shapiq

import harsanyi
from benchmarks.networks import network_file
from benchmarks.timing import race, table

PLAYERS = 12


def run(arguments):
    path, data = network_file(PLAYERS, arguments.folder)
    cases = ((index, order) for index in ("SII", "k-SII", "STII", "FSII", "BII") for order in (2, 3))
    header = ["index", "order", "Harsanyi", "shapiq", "× faster"]
    table(f"MLP-5, n = {PLAYERS}, ms a row", header, (_measure(path, data, *case) for case in cases))


def _measure(path, data, index, order):
    baseline = data.train.mean(0)
    model = harsanyi.load(path, baseline=baseline, indices={index: order})
    session = onnxruntime.InferenceSession(path)

    def peer(row):
        def game(masks):
            return session.run(None, {"x": np.where(masks, row, baseline)})[0][:, 0].astype(float)

        return shapiq.ExactComputer(game=game, n_players=PLAYERS)(index, order)

    (ours,), theirs = model.explain(data.test[0]).indices.values(), peer(data.test[0])
    np.testing.assert_allclose(ours.to_numpy(), [theirs[players] for players in ours], atol=1e-4)
    ms = race({"ours": model.explain, "shapiq": peer}, data.test, rounds=3)
    return [index, order, ms["ours"], ms["shapiq"], ms["shapiq"] / ms["ours"]]
