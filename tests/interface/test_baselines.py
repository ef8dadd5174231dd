import json
import shutil

import numpy as np
import pandas as pd
import pytest

import harsanyi
from support import models, oracles

PATIENTS = pd.read_csv(models.EXAMPLE / "patients.csv")


def loss(e):
    return np.abs(e.dividends.to_numpy()[1:]).sum()


@pytest.mark.parametrize("rows", [PATIENTS.iloc[1], PATIENTS[:4]])
def test_a_learned_baseline_is_better_bounded_and_as_reported(model, rows):
    diabetes, steps = model("diabetes"), []
    learned = diabetes.learn_baseline(rows, max_games=30, progress=lambda *step: steps.append(step))
    assert steps == [(games, 30) for games in range(1, 31)]
    table = rows if rows.ndim == 2 else [rows]
    before, after = (list(diabetes.explain_many(table, dividends=True, baseline=b)) for b in (None, learned))
    assert (
        learned.loss_after < learned.loss_before == pytest.approx(np.mean(list(map(loss, before))), rel=0.01)
    )
    assert learned.loss_after == pytest.approx(np.mean(list(map(loss, after))), rel=0.01)
    assert learned.patterns_after <= learned.patterns_before
    spreads = [c["sd"] for c in oracles.read_toml(models.EXAMPLE / "harsanyi.toml")["columns"]]
    assert 0.09 < np.max(np.abs(np.subtract(after[0].baseline, before[0].baseline)) / spreads) <= 0.1 + 1e-9
    assert dict(diabetes.learn_baseline(rows, max_games=30)) == dict(learned)


def test_the_best_baseline_of_a_product_is_found_and_categories_stay(model):
    """2·price + 5·plan·seats: the dividends shrink as price and seats move towards the row."""
    learned = model("shop").learn_baseline([4, "team", 2], radius=0.5)
    assert dict(learned) == {"price": 1, "plan": "free", "seats": 0}
    assert (learned.loss_before, learned.loss_after) == (38, 36)
    assert dict(model("shop").learn_baseline([4, "team", 2], radius=1, scales={"price": 10}))["price"] == 4
    assert model("shop").learn_baseline([4, "team", 2], radius=0).games == 1


def test_integers_stay_whole(tmp_path):
    nodes = [models.node("Cast", ["n"], ["x"], to=1), models.node("ReduceSum", ["x", "axes"], ["y"])]
    path = models.save(tmp_path / "m.onnx", nodes, {"n": (np.int64, [None, 2])}, {"axes": [1]})
    learned = harsanyi.load(path, baseline=[0, 0]).learn_baseline([9, -9], radius=2.5, scales=[1, 1])
    assert list(learned.values()) == [2, -2]


def test_counts_and_flags_stay_whole_in_a_float_input(tmp_path):
    model = harsanyi.load(models.linear(tmp_path / "m.onnx", [1, 1, 1]), reference=[[40, 0, 0], [90, 1, 0.5]])
    assert list(model.learn_baseline([60, 1, 9]).values()) == pytest.approx([42, 0, 0.025])


def test_trees_learn_too():
    rows = np.random.default_rng(0).normal(size=(50, 6))
    model = harsanyi.load(models.ZOO / "xgb_binary_base_score.onnx", reference=rows, method="trees")
    learned = model.learn_baseline(rows[0], radius=0.5)
    assert learned.loss_before > learned.loss_after
    assert loss(model.explain(rows[0], baseline=learned, dividends=True)) == pytest.approx(learned.loss_after)


def test_progress_can_cancel(model):
    def stop(games, _):
        if games == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        model("diabetes").learn_baseline(PATIENTS, progress=stop, max_games=100_000)


@pytest.mark.parametrize(
    ("name", "rows", "options", "text"),
    [
        ("bare", [1, 2, 3], {"baseline": [0, 0, 0]}, "spreads are not known"),
        ("bare", [1, 2, 3], {"baseline": [0, 0, 0], "scales": [1, 1]}, "2 scales for 3 columns"),
        ("bare", [1, 2, 3], {"baseline": [0, 0, 0], "scales": [1, -1, 1]}, "'x1' must be 0 or more"),
        ("shop", [4, "team", 2], {"radius": -1}, "radius must be"),
        ("shop", [4, "team", 2], {"background": [[0, "free", 0]]}, "not a background"),
        ("shop", [], {}, "no rows"),
    ],
)
def test_bad_requests_are_named(model, name, rows, options, text):
    with pytest.raises(harsanyi.HarsanyiError, match=text):
        model(name).learn_baseline(rows, **options)


def test_the_command_stores_its_result_and_keeps_comments(tmp_path, run_cli):
    folder = shutil.copytree(models.EXAMPLE, tmp_path / "m")
    toml, path, data = folder / "harsanyi.toml", folder / "model.onnx", folder / "patients.csv"
    toml.write_text("# ours\n" + toml.read_text())
    flags = ("learn-baseline", path, data, "--rows", 3, "--max-games", 12)
    assert "patterns for Q_k" in run_cli(*flags)
    result = json.loads(run_cli(*flags, "--save", "--format", "json"))
    assert result["loss_after"] < result["loss_before"]
    assert harsanyi.load(path).explain(PATIENTS.iloc[0]).baseline == list(result["baseline"].values())
    assert toml.read_text().startswith("# ours\n")
