"""Reason codes, saved explanations, verify and compare."""

import json
import shutil

import numpy as np
import pytest

import harsanyi
from support import models

ROW = {"price": -4, "plan": "team", "seats": 2}
RICH = {"dividends": True, "metrics": True, "indices": {"sii": 2}}


def test_reasons_push_one_way_and_carry_their_codes(model):
    e = model("shop").explain(ROW)
    assert e.reasons(5) == [(1, "plan", "plan", "plan", 15), (2, "seats", "R7", "Number of seats", 15)]
    assert e.reasons(1) == e.reasons(5)[:1]
    assert e.reasons(5, "down") == [(0, "price", "12", "price", -8)]


def test_a_reason_for_no_player_is_refused(tmp_path, repository):
    folder = shutil.copytree(repository / "shop", tmp_path / "shop")
    (folder / "harsanyi.toml").write_text(
        (folder / "harsanyi.toml").read_text().replace("reasons.seats", "reasons.seat")
    )
    with pytest.raises(harsanyi.SettingsError, match="Did you mean 'seats'"):
        harsanyi.load(folder / "model.onnx")


def alone(path, folder):
    """A copy of the model without its harsanyi.toml."""
    return shutil.copy(path, folder / "alone.onnx")


def saved(e, folder, change=lambda document: None):
    document = e.to_dict()
    change(document)
    (folder / "saved.json").write_text(json.dumps(document, allow_nan=False))
    return folder / "saved.json"


@pytest.mark.parametrize(
    ("name", "row", "options"),
    [
        ("shop", ROW, RICH),
        ("shop", ROW, {"background": [[0, "free", 1], [1, "pro", 0]], "players": {"use": ["plan", "seats"]}}),
        ("shop", [0, "free", 0], {}),
        ("diabetes", np.arange(10) * 9.0, RICH | {"selection": "fit", "fixed": "age"}),
        ("diabetes", np.arange(10) * 9.0, {"target": 0, "scale": "probability", "selection": "salient"}),
        ("unknown_kind", [1, 5, 2], {"baseline": [0, 0, 0], "scale": "log_odds"}),
    ],
)
def test_a_saved_explanation_loads_whole_and_holds_for_the_bare_model(
    client, repository, tmp_path, name, row, options
):
    e = client.model(name).explain(row, **options)
    loaded = harsanyi.Explanation.load(saved(e, tmp_path))
    assert (loaded.to_dict(), str(loaded), loaded.reasons()) == (e.to_dict(), str(e), e.reasons())
    verdict = harsanyi.verify(tmp_path / "saved.json", alone(repository / name / "model.onnx", tmp_path))
    assert verdict, str(verdict)


@pytest.mark.parametrize("name", ["lgbm_nan", "skl_column_inputs", "lgbm_multiclass", "hf_bert_classifier"])
def test_real_exports_verify(tmp_path, name):
    rows, _ = models.zoo_rows(name)
    e = harsanyi.load(models.ZOO / f"{name}.onnx").explain(rows[0], baseline=rows[3], selection="fit", **RICH)
    verdict = harsanyi.verify(saved(e, tmp_path), models.ZOO / f"{name}.onnx")
    assert verdict, str(verdict)


@pytest.mark.parametrize("selection", ["faithful", "fit"])
@pytest.mark.parametrize(
    ("claim", "place"),
    [
        ("the prediction", ("value",)),
        ("the prediction", ("input", 2)),
        ("the base value", ("settings", "baseline", 2)),
        ("the Shapley values", ("shapley", 3)),
        ("the fidelity", ("fidelity",)),
        ("the residual", ("residual",)),
        ("all dividends", ("dividends", 5, "dividend")),
        ("the index sii", ("indices", "sii", 1, "value")),
        ("the metrics", ("metrics", "q_k")),
        ("the file agrees with itself", ("baseline", 2)),
        ("the file agrees with itself", ("patterns", 0, "weight")),
    ],
)
def test_every_altered_number_is_caught(client, tmp_path, selection, claim, place):
    def alter(entry):
        for step in place[:-1]:
            entry = entry[step]
        entry[place[-1]] += 0.05

    e = client.model("diabetes").explain(
        [60, 2, 28, 99, 190, 120, 40, 5, 4.8, 95], selection=selection, **RICH
    )
    verdict = harsanyi.verify(saved(e, tmp_path, alter), models.EXAMPLE / "model.onnx")
    assert claim in [finding.claim for finding in verdict.findings if not finding.holds]


def test_a_consistently_forged_weight_or_another_model_is_caught(client, repository, tmp_path, run_cli):
    e, path = client.model("shop").explain(ROW), repository / "shop" / "model.onnx"
    assert "holds within 0.0001" in run_cli("verify", saved(e, tmp_path), path)
    other = models.polynomial(tmp_path / "other.onnx", 3, {(0,): 2, (1, 2): 5, (1,): 0}, constant=1)
    assert [f.claim for f in harsanyi.verify(e, other).findings if not f.holds] == ["the model's SHA-256"]
    run_cli("verify", saved(e, tmp_path), other, status=1)
    e.message.patterns[0].weight += 1
    e.message.patterns[1].weight -= 1
    forged = harsanyi.verify(harsanyi.Explanation(e.message), path)
    assert [f.claim for f in forged.findings if not f.holds] == ["the patterns' weights"]


@pytest.mark.parametrize(
    ("change", "text"),
    [
        (lambda d: d.pop("shapley"), "lacks the field 'shapley'"),
        (lambda d: d.update(format_version=99), "format_version 99"),
        (lambda d: d["patterns"][0].update(players=[0, 9]), "unknown players"),
        (lambda d: d.update(value="x"), "damaged"),
    ],
)
def test_a_damaged_file_is_named(client, tmp_path, change, text):
    with pytest.raises(harsanyi.InputError, match=text):
        harsanyi.Explanation.load(saved(client.model("shop").explain(ROW), tmp_path, change))


def polynomial(path, terms, columns="abcd"):
    return harsanyi.load(models.polynomial(path, 4, terms), columns=list(columns), baseline=np.zeros(4))


def test_compare_counts_signs_and_matches_columns_by_name(tmp_path):
    old = polynomial(tmp_path / "old.onnx", {(0,): 2, (1, 2): 3, (3,): 1})
    new = polynomial(tmp_path / "new.onnx", {(3,): 2, (1, 2): -3, (0, 3): 0.5}, "dcba")
    comparison = harsanyi.compare(old, new, [[1, 1, 1, 1], [2, 0, 0, 0]])
    assert comparison.row_similarities == pytest.approx((2 / 9.5, 1))
    assert comparison.unsigned_similarity == pytest.approx((5 / 6.5 + 1) / 2)
    assert comparison.changes == (
        (("b", "c"), 1.5, -1.5, 3),
        (("d",), 0.5, 0, 0.5),
        (("a", "d"), 0, 0.25, 0.25),
    )
    negation = polynomial(tmp_path / "negation.onnx", {(0,): -2, (1, 2): -3, (3,): -1})
    assert harsanyi.compare(old, negation, np.ones((1, 4)))[:2] == (0, 1)


def test_compare_never_takes_a_label_for_an_index(tmp_path):
    path = models.linear(tmp_path / "m.onnx", np.eye(2), tail="Softmax")
    numbered, named = (harsanyi.load(path, baseline=0, classes=classes) for classes in (None, ["a", "b"]))
    with pytest.raises(harsanyi.SettingsError, match="no target 1"):
        harsanyi.compare(numbered, named, [[1, 2]])


def test_compare_joins_sparse_and_dense_dividends(tmp_path):
    path = models.save(tmp_path / "m.onnx", [models.random_trees(np.random.default_rng(1), 14)], 14)
    first, second = (
        harsanyi.load(path, baseline=np.full(14, -2.5), method=m) for m in ("trees", "enumerate")
    )
    assert harsanyi.compare(first, second, np.full((1, 14), 2.5)).similarity == pytest.approx(1, abs=1e-4)


def test_the_command_compares_two_versions(address, tmp_path, run_cli):
    (tmp_path / "rows.csv").write_text("1\n2\n")
    (tmp_path / "zero.csv").write_text("0\n")
    flags = ("compare", "versioned:2", "versioned:10", tmp_path / "rows.csv", "--server", address)
    flags += ("--baseline", tmp_path / "zero.csv")
    assert "Similarity 0.200" in run_cli(*flags)
    assert json.loads(run_cli(*flags, "--format", "json"))["changes"][0]["change"] == 12
