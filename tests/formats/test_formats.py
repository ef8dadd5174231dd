"""What each format version stored must keep opening. Add samples; never change these."""

import json
import shutil
from pathlib import Path

import pytest

import harsanyi
from harsanyi.batch import summarise
from support import models

VERSION_1 = Path(__file__).parent / "1"


def test_harsanyi_toml(tmp_path):
    shutil.copy(VERSION_1 / "harsanyi.toml", tmp_path)
    model = harsanyi.load(models.polynomial(tmp_path / "model.onnx", 3, {(0,): 2, (1, 2): 5}, constant=1))
    e = model.explain({"id": 1, "price": 4, "plan": "Professional", "seats": 2})
    assert (e.value, e.target, e.reasons(1)[0].code, model.description.locked) == (
        19,
        "leaves",
        "R7",
        ["method"],
    )


def test_a_saved_explanation():
    e = harsanyi.Explanation.load(VERSION_1 / "explanation.json")
    assert json.loads((VERSION_1 / "explanation.json").read_text()).items() <= e.to_dict().items()


@pytest.mark.parametrize("suffix", ["parquet", "jsonl", "csv"])
def test_batch_output(suffix):
    summary = summarise(VERSION_1 / f"batch.{suffix}")
    assert (summary.rows, summary.failed) == (2, 1)
    assert [(p.names, p.weight) for p in summary.groups[0].patterns] == [
        (("plan", "seats"), 10),
        (("price",), 8),
    ]
