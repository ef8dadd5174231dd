import numpy as np
import pytest
import shapiq

import harsanyi
from support import models, oracles

PEERS = {"sii": "SII", "k_sii": "k-SII", "shapley_taylor": "STII", "faith_shap": "FSII", "banzhaf": "BII"}
ROW, BASELINE = np.array([2.5, -1, 2.5, 0.5, 2.5, -2.5, 1]), np.array([-2.5, 2, -2.5, 0.5, -2.5, 2.5, -1])


@pytest.fixture(scope="module", params=["network", "trees"])
def case(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("indices") / "m.onnx"
    if request.param == "network":
        models.network(path, 7)
    else:
        models.save(path, [models.random_trees(np.random.default_rng(5), 7, trees=2)], 7)
    method = "trees" if request.param == "trees" else "auto"
    return harsanyi.load(path, baseline=BASELINE, method=method), oracles.model_game(path, ROW, BASELINE)


@pytest.mark.parametrize("order", [1, 2, 3, 4])
@pytest.mark.parametrize("index", PEERS)
def test_indices_equal_shapiqs(case, index, order):
    model, game = case
    computer = shapiq.ExactComputer(
        game=lambda masks: np.array([game[tuple(np.flatnonzero(mask))] for mask in masks]), n_players=7
    )
    peer = computer(PEERS[index], order)
    values = model.explain(ROW, indices={PEERS[index]: order}).indices[index]
    coalitions = [s for s in game if 1 <= len(s) <= order]
    assert [values[s] for s in coalitions] == pytest.approx([peer[s] for s in coalitions], abs=1e-4)
    assert set(values) <= set(coalitions)


def test_marginal_benefits_equal_their_definition(case):
    model, game = case
    e = model.explain(ROW, dividends=True, indices="marginal_benefit")

    def benefit(players, given):
        parts = oracles.subsets(players)
        return sum((-1) ** (len(players) - len(t)) * game[tuple(sorted({*t, *given}))] for t in parts)

    for players, given in (((0,), ()), ((0, 2), (1, 5)), ((1, 4, 6), (0,)), ((3,), (0, 1)), ((), (2, 4))):
        assert e.marginal_benefit(players, given) == pytest.approx(benefit(players, given), abs=1e-4)
    for players in ((0,), (2, 5), (1, 6)):
        expected = benefit(players, set(range(7)) - set(players))
        assert e.indices["marginal_benefit"][players] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("indices", "error", "text"),
    [
        ("banzaf", harsanyi.SettingsError, "Did you mean 'banzhaf'"),
        ({"sii": -1}, harsanyi.SettingsError, "whole number"),
        ({"sii": 7}, harsanyi.LimitError, "at most 6"),
    ],
)
def test_bad_requests_are_named(case, indices, error, text):
    with pytest.raises(error, match=text):
        case[0].explain(ROW, indices=indices)
