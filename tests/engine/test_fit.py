import numpy as np
import pytest

import harsanyi
from harsanyi_server.engine.games import families
from support import models, oracles


def explain_table(path, values, **options):
    n = len(values).bit_length() - 1
    model = harsanyi.load(models.table_model(path / "game.onnx", values), baseline=np.zeros(n))
    return model.explain(np.ones(n), selection="fit", scale="raw", **options)


def planted(seed, n, count, whole=False):
    rng, terms = np.random.default_rng(seed), {}
    while len(terms) < count:
        players = tuple(sorted(rng.choice(n, rng.integers(1, 6), replace=False).tolist()))
        kind = "or" if len(players) > 1 and rng.random() < 0.5 else "and"
        terms[players, kind] = rng.choice([-1, 1]) * (rng.integers(1, 3) if whole else rng.uniform(0.3, 3))
    return terms


@pytest.mark.parametrize("seed", range(40))
def test_a_planted_game_comes_back_in_no_more_terms(tmp_path, seed):
    terms = planted(seed, 10, 2 + seed % 6, whole=seed % 2)
    game = models.and_or_game(10, terms) + 7
    e = explain_table(tmp_path, game, fidelity=1)
    assert e.fidelity == 1
    assert len(e.patterns) <= len(terms)
    found = {(p.players, p.kind): p.weight for p in e.patterns}
    np.testing.assert_allclose(models.and_or_game(10, found) + e.base_value, game, atol=1e-8)


def test_an_or_has_no_dividend_and_no_coalitions(tmp_path):
    terms = {((0, 1, 2), "or"): 3, ((0, 1, 3), "or"): 2, ((0, 1), "and"): -1}
    e = explain_table(tmp_path, models.and_or_game(4, terms), fidelity=1)
    assert [(p.players, p.kind) for p in e.patterns] == list(terms)
    assert [p.dividend for p in e.patterns] == [None, None, -6]
    assert not e.graph.coalitions
    assert "ANY of x0 = 1 | x1 = 1 | x2 = 1" in str(e)


def test_a_tie_goes_to_and(tmp_path):
    e = explain_table(tmp_path, models.and_or_game(2, {((0,), "and"): 1, ((1,), "and"): 1}), fidelity=1)
    assert [p.players for p in e.patterns] == [(0,), (1,)]
    e = explain_table(tmp_path, np.array([0, 1, 2, 7]), fidelity=1)
    assert [p.kind for p in e.patterns] == ["and"] * 3


@pytest.mark.parametrize("slots", [1, 5, 20])
def test_weights_are_the_pinned_least_squares_of_their_patterns(tmp_path, slots):
    path, row = models.network(tmp_path / "m.onnx", 8), np.linspace(-2, 2, 8)
    options = {"selection": "fit", "max_patterns": slots, "fidelity": 1, "metrics": True, "scale": "raw"}
    e = harsanyi.load(path).explain(row, baseline=np.zeros(8), **options)
    game = oracles.model_game(path, row, np.zeros(8))
    design = np.array([[p.applies(set(s)) for p in e.patterns] for s in game], float)
    values, ones = np.array(list(game.values())) - e.base_value, np.ones((1, len(e.patterns)))
    system = np.block([[design.T @ design, ones.T], [ones, np.zeros((1, 1))]])
    expected = np.linalg.solve(system, [*design.T @ values, values[-1]])[:-1]
    assert [p.weight for p in e.patterns] == pytest.approx(expected, abs=1e-5)
    assert (len(e.patterns), e.residual, e.predict(range(8))) == (slots, 0, pytest.approx(e.value, abs=1e-12))
    assert e.fidelity == pytest.approx(oracles.fidelity(game, e), abs=1e-5)
    errors = np.abs(values - design @ expected)
    assert e.metrics.non_objectiveness == pytest.approx(errors.mean() / abs(e.value), rel=1e-4)
    dividends = oracles.dividends(game)
    ands = [p for p in e.patterns if p.kind == "and"]
    assert [p.dividend for p in ands] == pytest.approx([dividends[p.players] for p in ands], abs=1e-4)


@pytest.mark.parametrize("values", [[4, 4, 4, 4], [1, 3], [0, 1, 1, 0], [5, 5]])
def test_tiny_games(tmp_path, values):
    e = explain_table(tmp_path, values)
    assert {s: e.predict(s) for s in oracles.as_dict(values)} == pytest.approx(oracles.as_dict(values))
    assert e.fidelity == 1


@pytest.mark.parametrize("closable", [True, False])
def test_sparse_tree_games_are_fitted_too(tmp_path, monkeypatch, closable):
    if not closable:
        monkeypatch.setattr(families, "MAX_LINKS", 4)
    rng = np.random.default_rng(3)
    path = models.save(tmp_path / "m.onnx", [models.random_trees(rng, 12, trees=12)], 12)
    row, baseline = np.full(12, 2.5), np.full(12, -2.5)
    model = harsanyi.load(path, baseline=baseline, method="trees", max_patterns=8)
    e, game = model.explain(row, selection="fit"), oracles.model_game(path, row, baseline)
    assert (e.fidelity_error is None) == closable
    assert e.fidelity == pytest.approx(oracles.fidelity(game, e), abs=1e-5 + 4 * (e.fidelity_error or 0))
    assert e.fidelity > model.explain(row).fidelity
    assert e.predict(range(12)) == pytest.approx(e.value)
