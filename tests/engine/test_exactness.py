import numpy as np
import pytest
import shap
import shapiq
from hypothesis import given
from hypothesis import strategies as st

import harsanyi
from support import models, oracles


def rows(n, count=2, seed=0):
    return np.random.default_rng(seed).normal(size=(count, n)).astype(np.float32)


def test_dividends_equal_shapiq_and_shapley_values_equal_shap(tmp_path):
    path, (row, *background) = models.network(tmp_path / "m.onnx", 9), rows(9, 6)
    runtime, model = oracles.session(path), harsanyi.load(path)

    def predict(x):
        return runtime.run(None, {"x": np.float32(x)})[0][:, 0].astype(float)

    e = model.explain(row, baseline=background[0], dividends=True)
    computer = shapiq.ExactComputer(
        game=lambda masks: predict(np.where(masks, row, background[0])), n_players=9
    )
    assert dict(e.dividends) == pytest.approx(computer("Moebius", order=9).dict_values, abs=1e-5)
    for others in (background[:1], background):
        expected = shap.explainers.Exact(predict, np.array(others))(row[None]).values[0]
        assert model.explain(row, background=others).shapley == pytest.approx(expected, abs=1e-5)


@given(
    st.dictionaries(
        st.sets(st.integers(0, 9), min_size=1, max_size=6).map(sorted).map(tuple),
        st.floats(0.1, 5) | st.floats(-5, -0.1),
        min_size=1,
        max_size=12,
    ),
    st.sampled_from(["faithful", "salient"]),
)
def test_a_planted_polynomial_comes_back(tmp_path, terms, selection):
    model = harsanyi.load(models.polynomial(tmp_path / "m.onnx", 10, terms, constant=3))
    e = model.explain(np.ones(10), baseline=np.zeros(10), fidelity=1, selection=selection)
    assert {p.players: p.weight for p in e.patterns} == pytest.approx(terms, abs=1e-4)
    assert (e.base_value, e.fidelity) == pytest.approx((3, 1))


@pytest.mark.parametrize("offset", [0, 1000])
@pytest.mark.parametrize("selection", ["faithful", "salient"])
def test_rounding_noise_is_never_a_pattern(tmp_path, offset, selection):
    row, baseline, weights = rows(20, 3)
    bias = 15 - weights.astype(float) @ (row + offset)
    model = harsanyi.load(models.linear(tmp_path / "m.onnx", weights, bias, "Sigmoid"), selection=selection)
    e = model.explain(row + offset, baseline=baseline + offset, max_patterns=100, fidelity=1, metrics=True)
    assert e.value == pytest.approx(15, abs=0.01)
    assert {p.players: p.weight for p in e.patterns} == pytest.approx(
        {(i,): effect for i, effect in enumerate(weights * (row - baseline))}, abs=0.01
    )
    assert e.metrics.q_k == 1


def test_a_small_step_across_a_threshold_hides_no_interaction(tmp_path):
    nodes = [
        models.node("Greater", ["x", "limit"], ["above"]),
        models.node("Cast", ["above"], ["flags"], to=1),
        models.node("ReduceProd", ["flags", "axes"], ["y"]),
    ]
    path = models.save(tmp_path / "m.onnx", nodes, 2, {"limit": np.float32(1000), "axes": [1]})
    e = harsanyi.load(path).explain([1000.001] * 2, baseline=[1000] * 2)
    assert [(p.players, p.weight) for p in e.patterns] == [((0, 1), 1)]


@pytest.mark.parametrize(
    ("weights", "row", "evaluations", "patterns"),
    [
        ([0, 0], [1, 1], 4, {}),
        ([3], [2], 2, {(0,): 6}),
        ([3, 4], [0, 0], 1, {}),
        ([3, 4], [0, 1], 2, {(1,): 4}),
    ],
    ids=["constant", "one player", "no live player", "one dummy"],
)
def test_degenerate_games(tmp_path, weights, row, evaluations, patterns):
    model = harsanyi.load(models.linear(tmp_path / "m.onnx", weights, 5))
    e = model.explain(row, baseline=np.zeros(len(row)), dividends=True, metrics=True)
    assert {p.players: p.weight for p in e.patterns} == patterns
    assert (e.base_value, e.residual, e.fidelity, e.evaluations) == (5, 0, 1, evaluations)
    assert e.metrics == ((1, 1, 0, None) if patterns else (None, None, 0, None))
    assert e.dividends[()] == 5
    assert e.graph.nodes[-1].kind == "root"
    assert "Fidelity 1.000" in str(e)


@pytest.mark.parametrize("seed", [0, 2, 3, 4])
def test_the_unit_of_the_score_does_not_shape_the_graph(tmp_path, seed):
    row, baseline = rows(8, seed=seed) * 2
    shapes = []
    for gain in (1, 1e-4, 1e3):
        e = harsanyi.load(models.network(tmp_path / "m.onnx", 8, gain=gain)).explain(row, baseline=baseline)
        shapes.append(([node.players for node in e.graph.nodes], e.graph.edges))
    assert e.graph.coalitions
    assert shapes[0] == shapes[1] == shapes[2]


@pytest.mark.parametrize("selection", ["faithful", "salient"])
def test_fidelity_and_metrics_equal_brute_force(tmp_path, selection):
    path, (row, baseline) = models.network(tmp_path / "m.onnx", 7), rows(7)
    e = harsanyi.load(path).explain(row, baseline=baseline, selection=selection, max_patterns=9, metrics=True)
    game = oracles.model_game(path, row, baseline)
    explained = sum(abs(p.weight) for p in e.patterns)
    assert e.base_value + sum(p.weight for p in e.patterns) + e.residual == pytest.approx(e.value)
    assert e.fidelity == pytest.approx(oracles.fidelity(game, e), abs=1e-5)
    assert e.metrics[:3] == pytest.approx(
        (
            explained / (explained + abs(e.residual)),
            explained / sum(abs(value) for s, value in oracles.dividends(game).items() if s),
            np.mean([abs(value - e.predict(s)) for s, value in game.items()]) / abs(e.value),
        ),
        rel=1e-3,
    )


def test_faithful_patterns_follow_the_model_better_than_salient_ones(tmp_path):
    model = harsanyi.load(models.network(tmp_path / "m.onnx", 10), baseline=np.zeros(10))
    faithful, salient = (
        np.median([1 - e.fidelity for e in model.explain_many(rows(10, 20), selection=selection)])
        for selection in ("faithful", "salient")
    )
    assert faithful < salient / 4


def test_a_graph_stops_early_only_when_its_residual_is_small_too(tmp_path):
    # The last term barely moves the fidelity, but is a quarter of the prediction.
    terms = {(0,): 3.0, (1,): 0.01, tuple(range(10)): 1.0}
    model = harsanyi.load(models.polynomial(tmp_path / "m.onnx", 10, terms), baseline=np.zeros(10))
    assert [p.players for p in model.explain(np.ones(10)).patterns] == [(0,), tuple(range(10))]


@pytest.mark.parametrize(
    ("tail", "outputs"), [("Sigmoid", 1), ("Softmax", 2), ("Softmax", 4), ("LogSoftmax", 4)]
)
def test_scales_follow_their_definitions_where_probabilities_saturate(tmp_path, tail, outputs):
    weights, row = rows(3, outputs).T + 9 * np.arange(1, outputs + 1) ** 2, np.array([1.0, 1, 1])
    model = harsanyi.load(models.linear(tmp_path / "m.onnx", weights, tail=tail), baseline=np.zeros(3))
    logits = row @ weights if outputs > 1 else np.array([0, row @ weights[:, 0]])
    assert np.ptp(logits) > 20
    assert model.explain(row).target == (1 if len(logits) == 2 else logits.argmax())
    for target, logit in enumerate(logits):
        log_p = logit - np.logaddexp.reduce(logits)
        expected = {
            "log_odds": logit - np.logaddexp.reduce(np.delete(logits, target)),
            "probability": np.exp(log_p),
            "raw": log_p if tail == "LogSoftmax" else np.exp(log_p),
            "margin": logit if outputs > 1 else logits[1] * (2 * target - 1),
        }
        found = {scale: model.explain(row, target=target, scale=scale).value for scale in expected}
        assert found == pytest.approx(expected, rel=1e-4)


def test_many_batches_land_on_the_right_coalitions(tmp_path):
    table = np.random.default_rng(0).normal(size=1 << 15)
    e = harsanyi.load(models.table_model(tmp_path / "m.onnx", table)).explain(
        np.ones(15), baseline=np.zeros(15), dividends=True
    )
    for index in (1, 4097, 21_000, 32_767):
        players = [i for i in range(15) if index >> i & 1]
        assert sum(e.dividends[s] for s in oracles.subsets(players)) == pytest.approx(table[index], abs=1e-8)
