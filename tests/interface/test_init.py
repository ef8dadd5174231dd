"""From a trained model and a raw CSV to an explanation, with no glue code."""

import json

import lightgbm
import numpy as np
import onnx
import onnxmltools
import pandas as pd
import pytest
from onnxmltools.convert.common.data_types import FloatTensorType as BoosterInput
from skl2onnx import convert_sklearn
from skl2onnx.common.data_types import FloatTensorType, Int64TensorType, StringTensorType
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import harsanyi
from support import models, oracles


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "net income": np.where(rng.random(600) < 0.1, np.nan, rng.normal(50, 10, 600).round(2)),
            "work-class": rng.choice(["private", "state", "?", "self, inc"], 600),
            "rooms": rng.choice([2, 3, 5], 600),
            "grade": rng.choice(["low", "mid", "high"], 600),
        }
    )
    score = (
        frame["net income"].fillna(40) / 10
        - 5
        + (frame["work-class"] == "state") * frame["rooms"]
        - (frame["grade"] == "mid")
    )
    return frame, (score + rng.normal(size=600) > 0).to_numpy(int)


def write_csv(folder, frame, labels, scores):
    """With an id and the label, and in another order than the model's."""
    frame.iloc[:, ::-1].assign(id=range(len(frame)), label=labels, score=scores).to_csv(
        folder / "raw.csv", index=False
    )
    return folder / "raw.csv"


@pytest.fixture
def booster(people, tmp_path):
    frame, labels = people
    kinds = {
        "work-class": "category",
        "rooms": "category",
        "grade": pd.CategoricalDtype(["low", "mid", "high"], True),
    }
    trained = lightgbm.LGBMClassifier(n_estimators=20, verbose=-1, n_jobs=1).fit(frame.astype(kinds), labels)
    trained.booster_.save_model(tmp_path / "model.txt")
    onnx.save(
        onnxmltools.convert_lightgbm(trained, initial_types=[("x", BoosterInput([None, 4]))]),
        tmp_path / "m.onnx",
    )
    scores = trained.predict_proba(frame.astype(kinds))[:, 1]
    flags = [
        tmp_path / "m.onnx",
        "--reference",
        write_csv(tmp_path, frame, labels, scores),
        "--check-scores",
        "score",
    ]
    return flags, scores


def assert_explains_like_the_library(run_cli, folder, scores, method):
    for row in range(12):
        e = json.loads(
            run_cli("explain", folder / "m.onnx", folder / "raw.csv", "--row", row, "--format", "json")
        )
        assert (e["method"], e["players"]) == (method, ["net income", "work-class", "rooms", "grade"])
        assert e["value"] == pytest.approx(np.log(scores[row] / (1 - scores[row])), abs=1e-4)


def test_lightgbm_with_pandas_categoricals(run_cli, booster, tmp_path):
    flags, scores = booster
    assert "same scores on 600 rows" in run_cli("init", *flags, "--from-lightgbm", tmp_path / "model.txt")
    columns = oracles.read_toml(tmp_path / "harsanyi.toml")["columns"]
    assert [column.get("categories") for column in columns[2:]] == [
        {"2": 0, "3": 1, "5": 2},
        {"low": 0, "mid": 1, "high": 2},
    ]
    assert_explains_like_the_library(run_cli, tmp_path, scores, "trees")
    assert len(list(harsanyi.load(flags[0]).explain_many(pd.read_csv(flags[2]), errors="raise"))) == 600


def test_a_wrong_code_is_caught_at_every_load(run_cli, booster, tmp_path):
    run_cli("init", *booster[0], "--from-lightgbm", tmp_path / "model.txt")
    config = tmp_path / "harsanyi.toml"
    config.write_text(
        config.read_text().replace("state = 3", "state = 1").replace("private = 1", "private = 3")
    )
    with pytest.raises(harsanyi.ModelError, match="where the training library gave"):
        harsanyi.load(tmp_path / "m.onnx")


def test_init_lists_categories_and_waits_for_their_codes(run_cli, tmp_path):
    path, config = models.linear(tmp_path / "m.onnx", [1, 1]), tmp_path / "harsanyi.toml"
    (tmp_path / "d.csv").write_text("id,size,weight\n1,S,3\n2,L,4\n3,L,5\n")
    flags = ["init", path, "--reference", tmp_path / "d.csv"]
    assert "--drop" in run_cli(*flags, status=1)
    assert "never guessed" in run_cli(*flags, "--drop", "id", status=1)
    config.write_text(config.read_text().replace('["L", "S"]', "{ S = 10, L = 20 }"))
    assert "--force" in run_cli(*flags, status=1)
    run_cli(*flags, "--force", "--background", 2)
    e = harsanyi.load(path).explain({"id": 9, "size": "S", "weight": 1})
    assert (e.value, len(e.settings["background"])) == (11, 2)


@pytest.mark.parametrize(
    ("final", "method"),
    [(GradientBoostingClassifier(n_estimators=20), "trees"), (LogisticRegression(), "enumerate")],
)
def test_a_one_hot_pipeline(run_cli, people, tmp_path, final, method):
    frame, labels = people
    steps = [
        ("numbers", make_pipeline(SimpleImputer(), StandardScaler()), ["net income"]),
        ("texts", OneHotEncoder(handle_unknown="ignore"), ["work-class", "grade"]),
        ("counts", OneHotEncoder(drop="first"), ["rooms"]),
    ]
    pipeline = make_pipeline(ColumnTransformer(steps), final).fit(frame, labels)
    kinds = (FloatTensorType, StringTensorType, Int64TensorType, StringTensorType)
    types = [(name, kind([None, 1])) for name, kind in zip(frame, kinds, strict=True)]
    onnx.save(convert_sklearn(pipeline, initial_types=types), tmp_path / "m.onnx")
    scores = pipeline.predict_proba(frame)[:, 1]
    run_cli(
        "init",
        tmp_path / "m.onnx",
        "--reference",
        write_csv(tmp_path, frame, labels, scores),
        "--check-scores",
        "score",
    )
    assert_explains_like_the_library(run_cli, tmp_path, scores, method)
    model, row = harsanyi.load(tmp_path / "m.onnx"), frame.iloc[0].to_dict()
    assert model.explain(row).shapley == pytest.approx(
        model.explain(row, method="enumerate").shapley, abs=1e-5
    )
    for wrong in ({"grade": "top"}, {"rooms": 4}):
        with pytest.raises(harsanyi.InputError, match="has no category"):
            model.explain(row | wrong)


@pytest.mark.parametrize(
    ("name", "faithful"),
    [
        *(
            (name, True)
            for name in (
                "lgbm_nan",
                "lgbm_multiclass",
                "xgb_multi_softmax",
                "xgb_poisson",
                "skl_svc_no_probabilities",
            )
        ),
        *(
            (name, False)
            for name in (
                "lgbm_forest_binary",
                "lgbm_linear_tree",
                "lgbm_sigmoid_scale",
                "lgbm_multiclass_ova",
            )
        ),
        *(
            (name, False)
            for name in ("lgbm_zero_as_missing", "xgb_reg_logistic", "skl_forest_nan", "cat_poisson")
        ),
        ("skl_hist_boosting_poisson", False),
    ],
)
def test_check_scores_finds_wrong_exports(run_cli, tmp_path, name, faithful):
    (tmp_path / "m.onnx").write_bytes((models.ZOO / f"{name}.onnx").read_bytes())
    rows, native = models.zoo_rows(name)
    frame = pd.DataFrame(np.array([tensor for row in rows for tensor in row.values()])).add_prefix("f")
    frame.assign(p=native.reshape(len(rows), -1)[:, -1]).to_csv(tmp_path / "d.csv")
    output = run_cli(
        "init",
        tmp_path / "m.onnx",
        "--reference",
        tmp_path / "d.csv",
        "--check-scores",
        "p",
        status=int(not faithful),
    )
    assert ("same scores" if faithful else "disagrees with the given scores") in output
    assert (tmp_path / "harsanyi.toml").exists() == faithful


def test_models_in_one_folder_keep_their_own_settings(run_cli, tmp_path):
    for name, cell in (("a", 1), ("b", 2)):
        (tmp_path / "d.csv").write_text(f"x\n{cell}\n")
        run_cli("init", models.linear(tmp_path / f"{name}.onnx", [1]), "--reference", tmp_path / "d.csv")
    assert [harsanyi.load(tmp_path / f"{name}.onnx").explain([0]).baseline for name in "ab"] == [[1], [2]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format_version = 2", "Upgrade it"),
        ("colums = []", "unknown field `colums`"),
        ("[settings]\nmax_patterns = 'many'", "whole number"),
        ("[[columns]]\nname = 'a'", "1 columns are named, but the model takes 2"),
        ("name = ", "line 1|end of document"),
    ],
)
def test_a_bad_config_names_its_fault(tmp_path, text, message):
    (tmp_path / "harsanyi.toml").write_text(text)
    with pytest.raises(harsanyi.SettingsError, match=message):
        harsanyi.load(models.linear(tmp_path / "m.onnx", [1, 1]))


def test_a_models_own_classes_cannot_be_reordered():
    with pytest.raises(harsanyi.SettingsError, match="own order of these classes is 'fast', 'slow'"):
        harsanyi.load(models.EXAMPLE / "model.onnx", classes=["slow", "fast"])


def test_codes_are_not_carried_over_to_another_model(tmp_path, run_cli):
    path, data = models.linear(tmp_path / "model.onnx", [1, 2]), tmp_path / "data.csv"
    data.write_text("size,plan\n1,a\n2,b\n")
    run_cli("init", path, "--reference", data, status=1)
    toml = tmp_path / "harsanyi.toml"
    toml.write_text(toml.read_text().replace('["a", "b"]', "{ a = 0, b = 1 }"))
    assert harsanyi.load(path).explain([1, "b"]).value == 3
    models.linear(path, [1, 5])
    with pytest.raises(harsanyi.SettingsError, match="codes of another"):
        harsanyi.load(path)
    run_cli("init", path, "--reference", data, "--force")
    assert harsanyi.load(path).explain([1, "b"]).value == 6


def test_reference_data_comes_before_a_stored_baseline(tmp_path):
    path = models.linear(tmp_path / "model.onnx", [1, 2])
    (tmp_path / "harsanyi.toml").write_text("[settings]\nbaseline = [7, 7]\n")
    baselines = [harsanyi.load(path, reference=rows).explain([0, 0]).baseline for rows in (None, [[1, 2]])]
    assert baselines == [[7, 7], [1, 2]]
