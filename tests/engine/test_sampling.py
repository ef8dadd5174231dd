import numpy as np
import pytest

import harsanyi
from support import models, oracles


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    return harsanyi.load(models.network(tmp_path_factory.mktemp("net") / "m.onnx", 15), baseline=np.zeros(15))


ROW = np.r_[np.random.default_rng(0).normal(size=6), 0, np.random.default_rng(1).normal(size=8)]


def test_an_estimate_is_marked_and_within_its_errors(network):
    exact, within = network.explain(ROW, dividends=True), []
    masks = np.random.default_rng(0).random((4000, 15)) < 0.5
    values = np.array([exact.marginal_benefit((), np.flatnonzero(mask)) for mask in masks])
    for seed in range(6):
        e = network.explain(ROW, max_evaluations=2048, seed=seed, metrics=True)
        assert (e.exact, e.method, e.dummies, e.shapley[6]) == (False, "sample", (6,), 0)
        assert e.evaluations <= 2048
        assert (e.value, e.base_value) == pytest.approx((exact.value, exact.base_value), abs=1e-5)
        assert e.shapley.sum() == pytest.approx(e.value - e.base_value) == sum(p.weight for p in e.patterns)
        within += list(np.abs(e.shapley - exact.shapley) <= 2 * e.shapley_errors)
        errors = values - [e.predict(np.flatnonzero(mask)) for mask in masks]
        assert e.fidelity == pytest.approx(1 - np.mean(errors**2) / values.var(), abs=4 * e.fidelity_error)
        known = [p for p in e.patterns if p.dividend is not None]
        assert known
        assert [p.dividend for p in known] == pytest.approx(
            [exact.dividends[p.players] for p in known], abs=1e-4
        )
        assert (e.metrics.q_k, e.metrics.non_objectiveness_error > 0) == (None, True)
    assert np.mean(within) > 0.85
    assert e.shapley_errors.max() < 0.05 * np.abs(e.shapley).max()
    assert "An estimate" in str(e)
    assert "Exact" not in str(e)
    assert exact.shapley_errors is None


def test_it_is_seeded_and_can_be_verified(network, tmp_path):
    first, again, other = (network.explain(ROW, max_evaluations=600, seed=seed) for seed in (1, 1, 2))
    assert first.message == again.message
    assert first.shapley.tolist() != other.shapley.tolist()
    assert network.explain(first.input, **first.settings).message == first.message
    path = models.network(tmp_path / "m.onnx", 15)
    assert harsanyi.verify(harsanyi.Explanation.from_dict(first.to_dict()), path)
    first.message.fidelity += 0.01
    assert not harsanyi.verify(first, path)


@pytest.mark.parametrize("n", [40, 1000])
def test_a_wide_sparse_game_is_found_and_sampling_stops_early(tmp_path, n):
    terms = {(0,): 3, (5, n - 1): -4, (2, 7, 11): 6, (30,): 1}
    model = harsanyi.load(models.polynomial(tmp_path / "m.onnx", n, terms), baseline=np.zeros(n))
    assert model.cost(np.ones(n)) == ("sample", 2**17, False, n)
    e = model.explain(np.ones(n), fidelity=1)
    assert {p.players: (p.weight, p.dividend) for p in e.patterns} == {
        s: pytest.approx((w, w)) for s, w in terms.items()
    }
    assert e.evaluations <= max(4200, 17 * n)
    assert e.shapley[[0, 5, 7, 8]] == pytest.approx([3, -2, 2, 0], abs=1e-6)


def test_evaluations_count_background_rows(network):
    background = np.random.default_rng(2).normal(size=(3, 15))
    e = network.explain(ROW, background=background, max_evaluations=3000)
    exact = network.explain(ROW, background=background)
    assert 2000 < e.evaluations <= 3000
    assert e.evaluations % 3 == 0
    assert e.shapley == pytest.approx(exact.shapley, abs=6 * e.shapley_errors.max())


@pytest.mark.parametrize("n", [3, 9, 10])
@pytest.mark.parametrize("budget", [256, 300, 2**20])
def test_small_games_and_small_budgets(tmp_path, n, budget):
    path, row = models.network(tmp_path / "m.onnx", n), np.linspace(1, 2, n)
    e = harsanyi.load(path).explain(row, baseline=np.zeros(n), method="sample", max_evaluations=budget)
    assert (e.exact, e.evaluations <= budget) == (n == 3, True)
    assert e.shapley == pytest.approx(oracles.shapley(oracles.model_game(path, row, np.zeros(n))), abs=0.1)


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({"max_evaluations": 100}, "needs max_evaluations of at least 256"),
        ({"max_evaluations": 999, "method": "exact"}, r"takes 2\^14 evaluations"),
        ({"max_evaluations": 999, "dividends": True}, "neither all dividends nor indices"),
        ({"method": "sample", "indices": "sii"}, "neither all dividends nor indices"),
    ],
)
def test_what_a_sample_cannot_give_is_refused(network, options, text):
    with pytest.raises(harsanyi.LimitError, match=text):
        network.explain(ROW, **options)


def test_a_score_that_is_not_finite_names_its_coalition(tmp_path):
    model = harsanyi.load(models.linear(tmp_path / "m.onnx", np.r_[-99, np.ones(29)], 80, "Log"))
    with pytest.raises(harsanyi.ScoreError, match="only 'x0'"):
        model.explain(np.ones(30), baseline=np.zeros(30))


def test_an_interaction_of_players_without_effects_of_their_own_is_found(tmp_path):
    """Each player of an exclusive or has a slope of 0, which the prior holds against it."""
    terms = {(3,): 1, (17,): 1, (3, 17): -2} | {(player,): 0.5 for player in range(25, 50)}
    model = harsanyi.load(models.polynomial(tmp_path / "m.onnx", 60, terms), baseline=0)
    e = model.explain(np.ones(60), fidelity=1, max_evaluations=4096, max_patterns=30)
    assert e.fidelity == pytest.approx(1)
    assert [e.predict(s) for s in ([3], [17], [3, 17], [25])] == pytest.approx([1, 1, 0, 0.5], abs=1e-6)


def test_spare_patterns_do_not_chase_the_noise_of_a_sample(tmp_path):
    """Most of this game is beyond any short graph, and with a thousand rows many candidates seem to fit it."""
    path = models.network(tmp_path / "m.onnx", 100, width=64)
    model, options = harsanyi.load(path, baseline=0), {"max_evaluations": 4096, "fidelity": 1}
    few, many = (model.explain(np.ones(100), max_patterns=k, **options).fidelity for k in (80, 250))
    assert many > few - 0.03
