"""The definitions, written out slowly. Coalitions are sorted tuples."""

import itertools
import math
import tomllib

import numpy as np
import onnxruntime
import pytest


def subsets(players):
    players = tuple(players)
    return [s for size in range(len(players) + 1) for s in itertools.combinations(players, size)]


def as_dict(table):
    n = len(table).bit_length() - 1
    return {s: table[sum(1 << i for i in s)] for s in subsets(range(n))}


def dividends(game):
    return {s: sum((-1) ** (len(s) - len(t)) * game[t] for t in subsets(s)) for s in game}


def shapley(game):
    n = max(map(len, game))
    return [
        sum(
            (game[tuple(sorted((*s, i)))] - game[s]) / (n * math.comb(n - 1, len(s)))
            for s in game
            if i not in s
        )
        for i in range(n)
    ]


def fidelity(game, explanation):
    errors = [value - explanation.predict(s) for s, value in game.items()]
    return 1 - np.mean(np.square(errors)) / np.var(list(game.values()))


def read_toml(path):
    return tomllib.loads(path.read_text())


def session(path):
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    return onnxruntime.InferenceSession(path, options)


def model_game(path, row, background, score=lambda y: y.item()):
    """A row at a time through plain onnxruntime, for a model with the input x and the output y."""
    runtime = session(path)

    def value(s, other):
        mixed = np.where(np.isin(range(len(row)), s), row, other).astype(np.float32)
        return score(runtime.run(["y"], {"x": mixed[None]})[0][0].astype(float))

    return {
        s: np.mean([value(s, other) for other in np.atleast_2d(background)]) for s in subsets(range(len(row)))
    }


def assert_dividends(explanation, game, tolerance=1e-4):
    expected = dividends(game)
    assert {s: explanation.dividends[s] for s in expected} == pytest.approx(expected, abs=tolerance)
