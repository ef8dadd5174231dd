import numpy as np
import pandas as pd
import pytest

import harsanyi
from harsanyi.tables.table import read_table
from support import models

CLEAN = "age,city,rate\n39,Zürich,0.25\n50,,-1.5\n"


def read_csv(path):
    table = read_table(path)
    return table.names, table.columns


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n"),
        "Customers, March\n\n" + CLEAN.replace("\n", "\n\n,,\n"),
        "Customers,,\n" + CLEAN.rstrip(),
        ',"age","city","rate"\n0,"39","Zürich",0.25\n1,50,"",-1.5\n',
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    (tmp_path / "f.csv").write_bytes(text.encode())
    names, columns = read_csv(tmp_path / "f.csv")
    assert (names, [c.tolist() for c in columns]) == (
        ["age", "city", "rate"],
        [["39", "50"], ["Zürich", ""], ["0.25", "-1.5"]],
    )


@pytest.mark.parametrize(("text", "names"), [("1.5,2\n3,4\n", []), ("0,1\n1.5,2\n3,4\n", ["0", "1"])])
def test_a_first_row_of_data_is_no_header(tmp_path, text, names):
    (tmp_path / "f.csv").write_text(text)
    assert read_csv(tmp_path / "f.csv")[0] == names
    assert read_csv(tmp_path / "f.csv")[1][0].tolist() == ["1.5", "3"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a;b\n1,234;2\n", "'1,234' may hold a decimal mark or a thousands separator"),
        (b"a;b\n1.234;2,5\n", "'1.234' may hold"),
        (b"a,b\n1,2\n3\n4,5\n", "Line 3 .* has 1 cells"),
        (CLEAN.encode("utf-16"), "not a UTF-8 CSV file"),
    ],
)
def test_an_unclear_file_names_its_cause(tmp_path, content, message):
    (tmp_path / "f.csv").write_bytes(content)
    with pytest.raises(harsanyi.InputError, match=message):
        read_csv(tmp_path / "f.csv")


def test_a_baseline_is_the_lower_median_or_the_mode(tmp_path):
    reference = pd.DataFrame({"a": [4, 1, np.nan, 3, 2], "b": ["y", "x", None, "x", "y"], "c": [np.nan] * 5})
    model = harsanyi.load(
        models.linear(tmp_path / "m.onnx", [1, 1, 0]), reference=reference, categories={"b": ["y", "x"]}
    )
    for statistic, expected in ((None, 2), ("mean", 2.5)):
        assert model.explain([0, "y", 0], baseline=statistic, fixed="c").baseline == [expected, "x", None]


def test_one_hot_columns_become_one_player_with_a_baseline_that_occurs(tmp_path):
    rng = np.random.default_rng(0)
    raw = pd.DataFrame(
        {
            "colour": rng.choice(["red", "green", "blue"], 99, p=[0.3, 0.45, 0.25]),
            "size": rng.choice(list("abc"), 99),
        }
    )
    frame = pd.get_dummies(raw[["colour"]]).join(pd.get_dummies(raw[["size"]], drop_first=True))
    frame = frame.assign(member=rng.random(99) < 0.5, age=rng.normal(size=99))
    path = models.linear(tmp_path / "m.onnx", np.arange(1, 8))
    e = harsanyi.load(path, reference=frame).explain([0, 0, 1, 0, 0, 1, 3], fidelity=1)
    assert (e.players, e.baseline[:3]) == (["colour", "size", "member", "age"], [0, 1, 0])
    assert "colour = red" in str(e)
    assert harsanyi.load(path, reference=frame.to_numpy(float)).explain(np.ones(7)).players[0] == "x0..x2"
    assert len(harsanyi.load(path, reference=frame, players={}).explain(np.ones(7)).players) == 7


@pytest.mark.parametrize(
    "values", [["low", "high"], pd.Categorical([10, 20]), pd.Categorical(["low", "high"])]
)
def test_codes_are_never_guessed(tmp_path, values):
    path, reference = models.linear(tmp_path / "m.onnx", [1]), pd.DataFrame({"level": values})
    with pytest.raises(harsanyi.SettingsError, match="categories="):
        harsanyi.load(path, reference=reference)
    model = harsanyi.load(path, reference=reference, categories={"level": list(values)})
    assert [e.value for e in model.explain_many(reference)] == [0, 1]


def test_a_first_line_that_may_be_a_row_or_a_header_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("0,1,2\n3,4,5\n")
    with pytest.raises(harsanyi.InputError, match="may be a row"):
        read_csv(tmp_path / "a.csv")
