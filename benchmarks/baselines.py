"""How many patterns a learned baseline saves, on the paper's MLP-5s."""

import time

import numpy as np

import harsanyi
from benchmarks import datasets
from benchmarks.timing import table
from benchmarks.training import paper_network

ROWS, SET = 200, 64


def run(arguments):
    header = ["dataset", "mean baseline", "learned for the row", "median × fewer", "s a search"]
    header += [f"learned on {SET} other rows", "median × fewer"]
    rows = (_measure(name, arguments) for name in datasets.NAMES)
    table(f"Median patterns for Q_k ≥ 70%, {ROWS} test rows, 100 games within 0.1σ", header, rows)


def patterns_needed(e, share=0.7):
    sums = np.cumsum(np.sort(np.abs(e.dividends.to_numpy()[1:]))[::-1])
    return int(np.searchsorted(sums, share * sums[-1])) + 1


def _measure(name, arguments):
    path, data = paper_network(arguments.data, name)
    model, rows = harsanyi.load(path, reference=data.train, baseline="mean", players={}), data.test[:ROWS]

    def needed(baselines):
        pairs = zip(rows, baselines, strict=True)
        return np.array([patterns_needed(model.explain(row, baseline=b, dividends=True)) for row, b in pairs])

    start = time.perf_counter()
    learned = [model.learn_baseline(row) for row in rows]
    seconds = (time.perf_counter() - start) / ROWS
    before, own, shared = map(
        needed, (["mean"] * ROWS, learned, [model.learn_baseline(data.train[:SET])] * ROWS)
    )
    gains = [[np.median(counts), np.median(before / counts)] for counts in (own, shared)]
    return [name, np.median(before), *gains[0], seconds, *gains[1]]
