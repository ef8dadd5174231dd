"""Rows as other libraries hold them. The model is a + 2b + 3c."""

import datetime
import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

import harsanyi
from harsanyi.batch import BatchExplainer
from support import models

FRAME = pd.DataFrame({"a": [1.0, 2, 4], "b": [10, 20, 40], "c": [100.0, 200, 400]}, index=[7, 5, 9])
SCORES, BACKWARDS = [321, 642, 1284], FRAME[["c", "b", "a"]]
KINDS = {
    "pandas": lambda frame: frame,
    "polars": pl.from_pandas,
    "pyarrow": pa.table,
    "record batch": pa.RecordBatch.from_pandas,
    "records": lambda frame: frame.to_records(index=False),
    "named tuples": lambda frame: list(frame.itertuples(index=False)),
    "pandas rows": lambda frame: [row for _, row in frame.iterrows()],
}


@pytest.fixture
def path(tmp_path):
    return models.linear(tmp_path / "m.onnx", [1, 2, 3])


@pytest.mark.parametrize("kind", KINDS)
def test_named_columns_match_in_any_order(path, kind):
    data = KINDS[kind](BACKWARDS)
    model = harsanyi.load(path, reference=data, columns=["a", "b", "c"])
    assert [(e.value, e.base_value) for e in model.explain_many(data)] == [(s, 642) for s in SCORES]
    first = data[0] if isinstance(data, list) else data[:1]
    e = model.explain(first, baseline=first)
    assert (e.value, e.base_value) == (321, 321)
    assert model.explain(first, background=data).base_value == pytest.approx(np.mean(SCORES))
    assert model.learn_baseline(data, max_games=1).loss_before == pytest.approx(321)
    assert harsanyi.load(path, reference=KINDS[kind](FRAME)).columns == ["a", "b", "c"]


def test_sparse_and_masked_arrays(path):
    sparse = scipy.sparse.coo_matrix(FRAME.to_numpy())
    assert [e.value for e in harsanyi.load(path, reference=sparse).explain_many(sparse)] == SCORES
    masked = np.ma.masked_greater(FRAME.to_numpy(), 150)
    for reference in (dict(zip("abc", masked.T, strict=True)), list(masked), masked):
        model = harsanyi.load(path, reference=reference)
        assert model.explain([0, 0, 0]).baseline == [2, 20, 100]
    with pytest.raises(harsanyi.ScoreError, match="missing"):
        model.explain(np.ma.masked_equal([1, 2, 3], 2))


def test_labels_that_could_be_misread_are_refused(path):
    numbered = pd.DataFrame(FRAME.to_numpy())
    with pytest.raises(harsanyi.InputError, match="places or their names"):
        harsanyi.load(path, reference=numbered).explain(numbered[[2, 1, 0]].iloc[0])
    with pytest.raises(harsanyi.InputError, match="places or their names"):
        harsanyi.load(path, reference=numbered[[2, 1, 0]])
    with pytest.raises(harsanyi.InputError, match="itertuples"):
        harsanyi.load(path, reference=FRAME.add_prefix("net ").itertuples(index=False))
    model = harsanyi.load(path, columns=["t<5", "b", "c"], baseline=0)
    assert model.explain({"T < 5": 1, "b": 0, "c": 0}).value == 1
    for name in ("t>5", "t=5"):
        with pytest.raises(harsanyi.InputError, match=f"Unknown column '{name}'"):
            model.explain({name: 1, "b": 0, "c": 0})


@pytest.mark.parametrize("kind", ["pandas", "pyarrow", "records"])
@pytest.mark.parametrize("unit", ["datetime64[ns]", "datetime64[s]", "timedelta64[ns]"])
def test_dates_are_refused_by_their_column(path, kind, unit):
    data = KINDS[kind](FRAME.assign(b=np.arange(3).astype(unit)))
    with pytest.raises(harsanyi.InputError, match="column 'b'"):
        harsanyi.load(path, reference=data)
    errors = list(harsanyi.load(path, reference=FRAME).explain_many(data))
    assert ["column 'b'" in str(error) for error in errors] == [True] * 3


def test_dates_never_pass_for_integers(path):
    dates = np.arange(3).astype("datetime64[ns]")
    for reference in ([dates], [list(dates)], [dict(zip("abc", dates, strict=True))]):
        with pytest.raises(harsanyi.InputError, match="Convert"):
            harsanyi.load(path, reference=reference)
    with pytest.raises(harsanyi.InputError, match="dates"):
        harsanyi.load(path).explain({"x": dates}, baseline=0)


def test_a_bad_cell_of_a_batch_spoils_only_its_row(path):
    table = pa.table({"a": [1, 1], "b": [None, datetime.date(2022, 5, 3)], "c": [1, 1]})
    explainer = BatchExplainer(lambda: harsanyi.load(path, reference=FRAME))
    assert ["column 'b'" in error for error in explainer(table)["error"].to_pylist()] == [False, True]


def test_a_bad_cell_spoils_only_its_row(path):
    model = harsanyi.load(path, reference=FRAME.assign(a=list(map(decimal.Decimal, "124"))))
    first, second, third = model.explain_many(FRAME.assign(b=[10, datetime.date(2022, 5, 3), 40]))
    assert (first.value, type(second), third.value, third.base_value) == (321, harsanyi.InputError, 1284, 642)


def test_a_categorical_of_numbers_needs_its_codes_also_from_parquet(path, tmp_path):
    frame = FRAME.astype({"b": "category"})
    frame.to_parquet(tmp_path / "f.parquet")
    for reference in (tmp_path / "f.parquet", pa.table(frame)):
        with pytest.raises(harsanyi.SettingsError, match="numbers or their codes"):
            harsanyi.load(path, reference=reference)
        model = harsanyi.load(path, reference=reference, categories={"b": [10, 20, 40]})
        assert model.explain(frame.iloc[2]).value == 4 + 2 * 2 + 1200


def test_a_categoricals_own_order_decides_whether_it_is_its_codes(path, tmp_path):
    frame = FRAME.assign(b=pd.Categorical([0, 1, 2], categories=[2, 1, 0]), band=pd.cut(FRAME["a"], 2))
    frame.assign(band=0).to_parquet(tmp_path / "f.parquet")
    for reference in (frame, pa.table(frame), tmp_path / "f.parquet"):
        with pytest.raises(harsanyi.SettingsError, match="numbers or their codes"):
            harsanyi.load(path, reference=reference, drop="band")
    assert harsanyi.load(path, reference=pa.table(FRAME.assign(b=pd.Categorical([0, 1, 2])))).columns


def test_reference_images_must_have_the_models_axes(tmp_path):
    path, images = models.pixel_sum(tmp_path / "m.onnx", (3, 4, 5)), np.arange(120.0).reshape(2, 3, 4, 5)
    assert harsanyi.load(path, reference=images).explain(images[0], grid=2).shapley.tolist() == [0] * 4
    for reference in (images.transpose(0, 2, 3, 1), list(images.transpose(0, 2, 3, 1))):
        with pytest.raises(harsanyi.InputError, match="Put its axes in that order"):
            harsanyi.load(path, reference=reference)


def test_a_label_in_a_file_is_not_taken_for_a_missing_value(path, tmp_path, run_cli):
    columns = (f'[[columns]]\nname = "{name}"\nbaseline = 1\nlabels = {{ 7 = "none" }}\n' for name in "abc")
    (tmp_path / "harsanyi.toml").write_text("".join(columns))
    (tmp_path / "f.csv").write_text("a,b,c\nnone,0,0\n")
    assert '"value": 7.0' in run_cli("explain", path, tmp_path / "f.csv", "--format", "json")
