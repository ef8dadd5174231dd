import lightgbm
import numpy as np
import onnx
import onnxmltools
import pytest
import shap
import xgboost
from hypothesis import given, settings
from hypothesis import strategies as st
from onnxmltools.convert.common.data_types import FloatTensorType
from skl2onnx import to_onnx
from sklearn.ensemble import RandomForestRegressor

import harsanyi
from harsanyi_server.engine.games import families
from support import models, oracles
from support.models import node, random_trees

seeds = st.integers(0, 2**32)


def awkward_rows(rng, count, n):
    """On the thresholds, just beside them, missing and infinite."""
    beside = np.nextafter(np.float32([1, -1]), np.float32(0))
    return rng.choice(np.r_[-2, -1, 0, 1, 2, 0.5, beside, np.nan, np.inf], (count, n)).astype(np.float32)


def ensemble(rng, kind, n):
    if kind == "summed":
        parts = [
            random_trees(rng, n, "a", base_values=[2.0]),
            random_trees(rng, n, "b", aggregate_function="AVERAGE"),
        ]
        return [*parts, node("Sum", ["a", "b"], ["s"]), node("Mul", ["s", "factor"], ["y"])]
    if kind == "exp":
        return [
            random_trees(rng, n, "m", trees=2),
            node("Exp", ["m"], ["e"]),
            node("Mul", ["e", "factor"], ["y"]),
        ]
    classes, transform = {"binary": (2, "LOGISTIC"), "multi": (3, "SOFTMAX")}.get(kind, (0, "NONE"))
    return [random_trees(rng, n, classes=classes, post_transform=transform)]


@settings(max_examples=200)
@given(
    seeds,
    st.sampled_from(["plain", "summed", "exp", "binary", "multi"]),
    st.sampled_from([None, "raw", "margin"]),
    st.sampled_from([1, 3, 70]),
    st.sampled_from([{}, {"players": {"pair": [1, 4]}, "fixed": [2]}]),
)
def test_the_tree_route_equals_enumeration(tmp_path, seed, kind, scale, background, grouping):
    rng = np.random.default_rng(seed)
    path = models.save(tmp_path / "m.onnx", ensemble(rng, kind, 8), 8, {"factor": np.float32(0.5)})
    row, *others = awkward_rows(rng, 1 + background, 8)
    model = harsanyi.load(path, background=others, scale=scale, dividends=True, metrics=True, **grouping)
    walked, listed = (model.explain(row, method=method, max_patterns=5) for method in ("trees", "enumerate"))
    assert (walked.method, walked.evaluations, listed.method) == ("trees", 0, "enumerate")
    coalitions = oracles.subsets(range(len(walked.players)))
    tolerance = 3e-5 * max(1, *np.abs(listed.dividends.to_numpy()))
    assert [walked.dividends[s] for s in coalitions] == pytest.approx(
        [listed.dividends[s] for s in coalitions], abs=tolerance
    )
    assert [walked.value, *walked.shapley] == pytest.approx([listed.value, *listed.shapley], abs=tolerance)
    terms = dict(walked.dividends)
    game = {s: sum(terms.get(t, 0) for t in oracles.subsets(s)) for s in coalitions}
    if np.ptp(list(game.values())) > 1e-9:
        assert walked.fidelity == pytest.approx(oracles.fidelity(game, walked))
        errors = [abs(value - walked.predict(s)) for s, value in game.items()]
        assert walked.metrics.non_objectiveness * abs(walked.value) == pytest.approx(
            np.mean(errors), abs=1e-9
        )


def training_data(n, rows=500):
    x = np.random.default_rng(0).normal(size=(rows, n)).astype(np.float32)
    return x, x[:, 0] + x[:, 1] * x[:, -1] + x.sum(axis=1) / np.sqrt(n)


def export(booster, path):
    convert = (
        onnxmltools.convert_xgboost if isinstance(booster, xgboost.XGBModel) else onnxmltools.convert_lightgbm
    )
    onnx.save(convert(booster, initial_types=[("x", FloatTensorType([None, booster.n_features_in_]))]), path)
    return path


@pytest.mark.parametrize("n", [10, 1000])
def test_shapley_values_equal_shaps_interventional_tree_explainer(tmp_path, n):
    x, y = training_data(n)
    booster = lightgbm.LGBMClassifier(n_estimators=30, verbose=-1, n_jobs=1).fit(x, (y > 0).astype(int))
    model = harsanyi.load(export(booster, tmp_path / "m.onnx"), background=x[100:200])
    expected = shap.TreeExplainer(booster, x[100:200], feature_perturbation="interventional").shap_values(
        x[:3]
    )
    for e, values, margin in zip(
        model.explain_many(x[:3]), expected, booster.predict(x[:3], raw_score=True), strict=True
    ):
        assert (e.method, e.exact, e.fidelity_error) == ("trees", True, None)
        assert [e.value, *e.shapley] == pytest.approx([margin, *values], abs=1e-5)


def test_dividends_of_a_wide_model_rebuild_its_scores(tmp_path):
    x, y = training_data(1000)
    booster = xgboost.XGBRegressor(n_estimators=30, n_jobs=1).fit(x, y)
    e = harsanyi.load(export(booster, tmp_path / "m.onnx")).explain(x[0], baseline=x[1], dividends=True)
    masks = np.random.default_rng(1).random((4000, 1000)) < 0.5
    rebuilt = sum(value * masks[:, s].all(axis=1) for s, value in e.dividends.items())
    assert rebuilt == pytest.approx(booster.predict(np.where(masks, x[0], x[1])), abs=1e-4)
    graph = np.array([e.predict(np.flatnonzero(mask)) for mask in masks])
    assert e.fidelity == pytest.approx(1 - np.mean((rebuilt - graph) ** 2) / rebuilt.var(), abs=0.02)


def test_a_wide_model_with_a_link_is_explained_on_its_margin(tmp_path):
    x, y = training_data(60)
    booster = lightgbm.LGBMRegressor(objective="poisson", n_estimators=80, verbose=-1, n_jobs=1).fit(
        x, np.exp(y / 2)
    )
    model = harsanyi.load(export(booster, tmp_path / "m.onnx"), baseline=x[1])
    with pytest.raises(harsanyi.LimitError, match="scale='margin'"):
        model.explain(x[0], method="exact")
    assert model.explain(x[0], scale="margin").value == pytest.approx(
        np.log(booster.predict(x[:1])[0]), abs=1e-5
    )


def test_players_that_no_tree_tells_apart_cost_nothing_under_a_link(tmp_path):
    trees = random_trees(np.random.default_rng(0), 6, classes=3, post_transform="SOFTMAX")
    narrow, wide = (harsanyi.load(models.save(tmp_path / f"{n}.onnx", [trees], n)) for n in (6, 200))
    expected = narrow.explain(np.ones(6), baseline=-np.ones(6), method="enumerate").shapley
    assert wide.explain(np.ones(200), baseline=-np.ones(200)).shapley == pytest.approx(
        [*expected, *[0] * 194], abs=1e-5
    )


def test_an_estimated_fidelity_says_so_and_is_within_its_error(tmp_path, monkeypatch):
    x, y = training_data(40)
    forest = RandomForestRegressor(10, random_state=0).fit(x, y)
    onnx.save(to_onnx(forest, x[:1]), tmp_path / "m.onnx")
    model = harsanyi.load(tmp_path / "m.onnx", baseline=x[1], max_patterns=8)
    exact = model.explain(x[0], selection="salient")
    best = model.explain(x[0]).fidelity
    monkeypatch.setattr(families, "MAX_LINKS", 16)
    estimate = model.explain(x[0], selection="salient")
    assert estimate.patterns == exact.patterns
    assert exact.fidelity_error is None
    assert abs(estimate.fidelity - exact.fidelity) < 4 * estimate.fidelity_error < 0.2
    assert "estimated, standard error" in str(estimate)
    assert model.explain(x[0]).fidelity == pytest.approx(best, abs=0.03)


def chain(n):
    """One path that needs n players absent, and so has 2^n terms."""
    # Split i is node 2i, and the leaf beside it 2i + 1.
    ids = range(2 * n + 1)
    attributes = {
        "nodes_treeids": [0] * len(ids),
        "nodes_nodeids": ids,
        "nodes_featureids": [i // 2 % n for i in ids],
        "nodes_modes": ["BRANCH_LEQ", "LEAF"] * n + ["LEAF"],
        "nodes_values": [0.5] * len(ids),
        "nodes_truenodeids": [i + 2 for i in ids],
        "nodes_falsenodeids": [i + 1 for i in ids],
        "target_treeids": [0] * (n + 1),
        "target_nodeids": [*ids[1::2], 2 * n],
        "target_ids": [0] * (n + 1),
        "target_weights": [0.0] * n + [1.0],
    }
    return node("TreeEnsembleRegressor", ["x"], ["y"], domain="ai.onnx.ml", n_targets=1, **attributes)


def test_too_many_terms_are_counted_and_refused(tmp_path):
    model = harsanyi.load(models.save(tmp_path / "m.onnx", [chain(90)], 90))
    with pytest.raises(harsanyi.LimitError, match=r"1.24e\+27 terms"):
        model.explain(np.ones(90), baseline=np.zeros(90), method="exact")
    e = model.explain(np.zeros(90), baseline=np.ones(90))
    assert [(p.players, p.weight) for p in e.patterns] == [(tuple(range(90)), 1)]


def test_auto_enumerates_when_that_is_cheaper(tmp_path):
    rng = np.random.default_rng(0)
    path = models.save(
        tmp_path / "m.onnx", [random_trees(rng, 12, trees=90, classes=30, post_transform="SOFTMAX")], 12
    )
    model = harsanyi.load(path, baseline=np.zeros(12))
    assert model.explain(np.eye(12)[0]).method == "enumerate"
    assert model.explain(np.ones(12), scale="margin").method == "trees"


@pytest.mark.parametrize("flaw", ["mixed features", "maximum"])
def test_what_is_not_a_sum_over_columns_is_enumerated(tmp_path, flaw):
    rng = np.random.default_rng(0)
    trees = random_trees(rng, 4, aggregate_function="MAX" if flaw == "maximum" else "SUM")
    trees.input[0] = "z"
    before = node("Identity", ["x"], ["z"]) if flaw == "maximum" else node("MatMul", ["x", "w"], ["z"])
    path = models.save(tmp_path / "m.onnx", [before, trees], 4, {"w": np.ones((4, 4), np.float32)})
    model, row = harsanyi.load(path, baseline=np.zeros(4), dividends=True), [1, -2, 2, -1]
    oracles.assert_dividends(model.explain(row), oracles.model_game(path, row, np.zeros(4)))
    with pytest.raises(harsanyi.SettingsError, match="not a sum of trees"):
        model.explain(row, method="trees")
