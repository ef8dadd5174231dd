"""Figures 5, 6, 8, 9 and 20, as tables of points on their curves. Patterns are the paper's: the k largest."""

import itertools

import numpy as np

from benchmarks import datasets
from benchmarks.baselines import patterns_needed
from benchmarks.paper.models import BOOSTERS
from benchmarks.paper.tables import KINDS, label
from benchmarks.timing import table

ROWS, SET = 200, 64
SIZES = (5, 20, 80, 320)
STRENGTHS = (0, 0.01, 0.1, 0.5, 1)
SHARES = (0.01, 0.1, 0.5, 0.9, 1)
GAMES = (1, 10, 30, 100)


def _salient(trained, row, target, k, **options):
    return trained.model.explain(
        row, target=target, selection="salient", max_patterns=k, fidelity=1, **options
    )


def _size(e):
    return len(e.graph.nodes), len(e.graph.edges)


def figures_5_and_9(zoo):
    def point(trained, k):
        answers = [_salient(trained, *case, k, metrics=True) for case in trained.cases(ROWS)]
        points = [(e.metrics.r_k, *_size(e), e.metrics.non_objectiveness) for e in answers if e.patterns]
        return "{:.2f}; {:.0f}, {:.0f}; {:.2g}".format(*np.mean(points, axis=0))

    kinds = [*KINDS, *((name,) for name in BOOSTERS)]
    rows = ([label(*kind), *(point(zoo.get("tv_news", *kind), k) for k in SIZES)] for kind in kinds)
    title = f"Figures 5 and 9: mean R_k; nodes, edges; non-objectiveness. TV news, {ROWS} rows"
    table(title, ["model", *(f"k = {k}" for k in SIZES)], rows)


def figure_6(zoo):
    trained = zoo.get("tv_news", "MLP-5")

    def histogram(baseline_of):
        counts = np.zeros(len(STRENGTHS) - 1)
        for row, target in trained.cases(ROWS):
            e = trained.model.explain(row, target=target, baseline=baseline_of(row), dividends=True)
            strengths = np.abs(e.dividends.to_numpy()[1:])
            counts += np.histogram(strengths / strengths.max(), STRENGTHS)[0]
        return (counts / ROWS).tolist()

    shared = trained.model.learn_baseline(trained.data.train[:SET])
    baselines = {"mean": lambda _: "mean", f"learned on {SET} rows": lambda _: shared}
    baselines["learned for the row"] = trained.model.learn_baseline
    header = ["baseline", *(f"{low} to {high}" for low, high in itertools.pairwise(STRENGTHS))]
    title = f"Figure 6: dividends a row, by |I(S)| ÷ the largest. TV news MLP-5, {ROWS} rows"
    table(title, header, ([name, *histogram(baseline_of)] for name, baseline_of in baselines.items()))


def figure_8(zoo):
    def cosines(trained, row, target):
        e = trained.model.explain(row, target=target, dividends=True)
        values, n = e.dividends.to_numpy()[1:], len(e.players)
        members = np.array([e.dividends.sums(unit)[1:] for unit in np.eye(n)]).T
        order = np.argsort(-np.abs(values))
        estimates = np.cumsum((members * (values / members.sum(1))[:, None])[order], axis=0)
        picked = estimates[[max(round(share * len(values)), 1) - 1 for share in SHARES]]
        return picked @ e.shapley / np.linalg.norm(picked, axis=1) / np.linalg.norm(e.shapley)

    def curve(trained):
        return [
            f"{x:.3f}" for x in np.mean([cosines(trained, *case) for case in trained.cases(ROWS)], axis=0)
        ]

    title = (
        f"Figure 8: mean cosine of the Shapley values with those of the largest dividends. MLP-5, {ROWS} rows"
    )
    rows = ([name, *curve(zoo.get(name, "MLP-5"))] for name in datasets.NAMES)
    table(title, ["dataset", *(f"{share:.0%} of them" for share in SHARES)], rows)


def figure_20(zoo):
    def point(trained, games):
        baseline, sizes = trained.model.learn_baseline(trained.data.train[:SET], max_games=games), []
        for row, target in trained.cases(SET):
            k = patterns_needed(trained.model.explain(row, baseline=baseline, dividends=True))
            sizes.append((k, *_size(_salient(trained, row, target, k, baseline=baseline))))
        return "{:.0f}, {:.0f}, {:.0f}".format(*np.mean(sizes, axis=0))

    rows = ([name, *(point(zoo.get(name, "MLP-5"), games) for games in GAMES)] for name in datasets.NAMES)
    title = f"Figure 20: mean patterns, nodes and edges for Q_k ≥ 70%. MLP-5, one baseline for {SET} rows"
    table(title, ["dataset", *(f"after {games} games" for games in GAMES)], rows)
