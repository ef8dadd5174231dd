import json

import pytest

from support import models

SHOP_TEXT = """\
shop: raw output
  prediction  11.00
  baseline     1.00

Patterns: each adds its weight when all of its players are present
  P1  +10.00  plan = Professional & seats = 2
       +0.00  residual: all that these patterns leave out
      +10.00  in all, from baseline to prediction

Players
         value         baseline  Shapley
  plan   Professional  free        +5.00
  seats  2             0           +5.00
Equal to their baseline, so without effect: price

Fidelity 1.000: R² of the patterns against the model, over all coalitions.
Exact dividends, from 4 evaluations on CPUExecutionProvider.
"""


@pytest.fixture
def data(tmp_path):
    (tmp_path / "rows.csv").write_text("seats,label,plan,price\n2,yes,pro,0\n1,no,team,3\n6,no,team,9\n")
    return tmp_path / "rows.csv"


@pytest.fixture(params=["embedded", "remote"])
def explain(request, run_cli, repository):
    def run(name, *arguments, **expected):
        remote = request.param == "remote"
        source = (
            [name, "--server", request.getfixturevalue("address")]
            if remote
            else [repository / name / "model.onnx"]
        )
        return run_cli("explain", *source, *arguments, **expected).replace("model:", f"{name}:", 1)

    return run


def test_text(explain, data):
    assert explain("shop", data) == SHOP_TEXT


def test_a_classifier_shows_probabilities_coalitions_and_a_warning(explain):
    text = explain("diabetes", models.EXAMPLE / "patients.csv")
    assert "log-odds of class fast" in text
    assert "probability 16." in text
    assert "Shared coalitions\n  [A]  " in text
    assert "That is low" in explain("diabetes", models.EXAMPLE / "patients.csv", "--max-patterns", 1)


@pytest.mark.parametrize(
    ("flags", "baseline", "shapley"),
    [
        (["--row", 1], [0, "free", 0], [6, 7.5, 7.5]),
        (["--reference", "DATA"], [3, "team", 2], [-6, -20, 0]),
        (["--reference", "DATA", "--baseline", "mean"], [4, "team", 3], [-8, -25, -10]),
        (["--background", "DATA", "--players", "offer=plan,seats", "--fixed", "price"], None, [10 - 115 / 3]),
    ],
)
def test_json_and_flags(explain, data, tmp_path, flags, baseline, shapley):
    explain(
        "shop", data, "--output", tmp_path / "e.json", *(data if flag == "DATA" else flag for flag in flags)
    )
    document = json.loads((tmp_path / "e.json").read_text())
    assert (document["format_version"], document["baseline"]) == (1, baseline)
    assert document["shapley"] == pytest.approx(shapley)


def test_errors_are_one_line(explain, data):
    assert explain("shop", data, "--row", 3, status=1).endswith("has no row 3. Use --row 0 to 2.\n")
    assert "No such file" in explain("shop", "absent.csv", status=1)
    assert "--drop" in explain("bare", data, status=1)
    assert "overwrite an input" in explain("shop", data, "--output", data, status=1)


def test_names_cannot_drive_the_terminal(explain, tmp_path):
    (tmp_path / "rows.csv").write_text('a\x1b[2J,"b\nc",d\u202e\n1,1,1\n0,0,0\n', encoding="utf-8")
    text = explain("bare", tmp_path / "rows.csv", "--reference", tmp_path / "rows.csv")
    assert all(name in text for name in (r"a\x1b[2J = 1", r"b\nc = 1", r"d\u202e = 1"))


def test_models(run_cli, address):
    assert "diabetes" in run_cli("models", "--server", address)
    assert "'free', 'pro', 'team'" in run_cli("models", "shop", "--server", address)
    assert json.loads(run_cli("models", "--server", address, "--format", "json"))[0]["name"] == "bare"
