import contextlib
import csv
import functools
import json
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pytest

import harsanyi
from harsanyi.batch import BatchExplainer, summarise
from support import models, texts
from support.servers import eventually, serving

MODEL, PATIENTS = models.EXAMPLE / "model.onnx", pd.read_csv(models.EXAMPLE / "patients.csv")
IDS = ["=1+1", "007", "-5", "@x", *map(str, range(16))]


def read(path):
    if path.suffix == ".csv":
        rows = list(csv.DictReader(path.read_text().splitlines()))
        return [
            row | {"patterns": json.loads(row["patterns"] or "null"), "error": row["error"] or None}
            for row in rows
        ]
    if path.suffix == ".jsonl":
        return list(map(json.loads, path.read_text().splitlines()))
    return pa.parquet.read_table(path).to_pylist()


@pytest.mark.parametrize(("source", "kind"), [("csv", "parquet"), ("parquet", "jsonl"), ("jsonl", "csv")])
def test_every_format_holds_what_explain_gives(tmp_path, run_cli, source, kind):
    frame = PATIENTS.iloc[:, ::-1].assign(Key=IDS)
    data = tmp_path / f"in.{source}"
    out = tmp_path / f"out.{kind}"
    writers = {
        "csv": frame.to_csv,
        "parquet": frame.to_parquet,
        "jsonl": functools.partial(frame.to_json, orient="records", lines=True),
    }
    writers[source](data)
    assert "no column 'kee'" in run_cli("batch", MODEL, data, "--output", out, "--id", "kee", status=1)
    run_cli(
        "batch",
        MODEL,
        data,
        "--output",
        out,
        "--id",
        "key",
        "--shapley",
        "--reasons",
        2,
        "--selection",
        "fit",
    )
    rows, answers = read(out), list(harsanyi.load(MODEL).explain_many(PATIENTS, selection="fit"))
    assert [row["id"] for row in rows] == (["'=1+1", "007", "-5", "'@x", *IDS[4:]] if kind == "csv" else IDS)
    for number, (row, e) in enumerate(zip(rows, answers, strict=True)):
        assert (int(row["row"]), float(row["value"]), row["error"], row["target"]) == (
            number,
            e.value,
            None,
            "fast",
        )
        assert [(tuple(p["names"]), p["kind"], p["weight"], p["dividend"]) for p in row["patterns"]] == [
            p[1:] for p in e.patterns
        ]
        assert [float(row[f"shapley_{name}"]) for name in e.players] == e.shapley.tolist()
        assert [code for rank in (1, 2) if (code := row[f"reason_{rank}_code"])] == [
            r.code for r in e.reasons(2)
        ]
    (group,) = summarise(out).groups
    top = group.patterns[0]
    weights = np.array([p.weight for e in answers for p in e.patterns if (p.names, p.kind) == top[:2]])
    assert top[2:] == pytest.approx(
        (len(weights) / 20, abs(weights).mean(), weights.mean(), np.mean(weights > 0))
    )
    assert group.fidelity(0.5) == pytest.approx(np.sort([e.fidelity for e in answers])[9], abs=1e-3)
    assert "exists" in run_cli("batch", MODEL, data, "--output", out, "--id", "key", status=1)
    assert sorted(path.name for path in tmp_path.iterdir()) == [data.name, out.name]


def test_bad_rows_are_recorded_here_and_on_a_server(tmp_path, run_cli):
    lines = (models.EXAMPLE / "patients.csv").read_text().splitlines()
    lines[1], lines[4] = lines[1].replace("23.7", "tall"), "1,2,3"
    (tmp_path / "in.csv").write_text("\n".join(lines))
    run_cli("batch", MODEL, tmp_path / "in.csv", "--output", tmp_path / "here.jsonl", "--shapley", status=3)
    errors = {row["row"]: row["error"] for row in read(tmp_path / "here.jsonl") if row["value"] is None}
    assert (list(errors), "not 'tall'" in errors[0], "Line 5" in errors[3]) == ([0, 3], True, True)
    with serving(models.EXAMPLE.parent) as server:
        flags = ("--output", tmp_path / "there.jsonl", "--shapley", "--server", server.address)
        run_cli(
            "batch", "diabetes", tmp_path / "in.csv", *flags, "--summary", tmp_path / "summary.txt", status=3
        )
    assert read(tmp_path / "there.jsonl") == read(tmp_path / "here.jsonl")
    assert "2 rows have an error" in (tmp_path / "summary.txt").read_text()
    assert "Unknown target" in run_cli(
        "batch", MODEL, tmp_path / "in.csv", "--output", tmp_path / "x.csv", "--target", "x", status=1
    )


def test_texts_and_the_callable_on_its_own(tmp_path):
    explainer = BatchExplainer(
        functools.partial(harsanyi.load, texts.text_model(tmp_path)), id_column="n", shapley=True
    )
    table = explainer(pa.table({"n": [7, 8], "text": ["not bad", None]}))
    good, bad = pickle.loads(pickle.dumps(explainer))(
        pa.table({"n": [7, 8], "text": ["not bad", None]})
    ).to_pylist()
    assert (good["id"], good["players"], good["shapley"], "empty" in bad["error"]) == (
        7,
        ["not", "bad"],
        [4, 1],
        True,
    )
    assert table.to_pylist() == [good, bad]


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A job of many parts, and its output from an undisturbed run."""
    folder = tmp_path_factory.mktemp("large")
    models.polynomial(folder / "model.onnx", 3, {(0,): 1, (1, 2): 2})
    np.savetxt(folder / "in.csv", np.arange(5, 180_005).reshape(-1, 3) % 1001, "%d", ",")
    subprocess.run(job(folder, folder / "whole.csv"), check=True)
    assert [int(row["row"]) for row in read(folder / "whole.csv")] == list(range(60_000))
    return folder


def job(folder, output, *flags):
    return [
        sys.executable,
        "-m",
        "harsanyi",
        "batch",
        folder / "model.onnx",
        folder / "in.csv",
        "--output",
        output,
        "--baseline",
        "0",
        *flags,
    ]


def test_a_killed_job_resumes_but_only_as_itself(large, tmp_path, run_cli):
    out = tmp_path / "out.csv"
    with subprocess.Popen(job(large, out)) as process:
        # Parts finish in any order, and a job resumes only after those that begin with row 0.
        eventually(lambda: list(tmp_path.glob("*/000000000000+*.part")))
        children = psutil.Process(process.pid).children()
        assert "Another job" in run_cli(*job(large, out)[3:], status=1)
        process.kill()
    eventually(lambda: not any(child.is_running() and child.status() != "zombie" for child in children))
    assert not out.exists()
    assert "differs in its settings" in run_cli(*job(large, out, "--max-patterns", 1)[3:], status=1)
    other = shutil.copytree(large, tmp_path / "other")
    models.polynomial(other / "model.onnx", 3, {(0,): 1})
    assert "differs in its model" in run_cli(*job(other, out)[3:], status=1)
    resumed = subprocess.run(job(large, out), capture_output=True, text=True, check=True)
    assert "resuming after" in resumed.stderr
    assert out.read_bytes() == (large / "whole.csv").read_bytes()


def test_ray_gives_the_local_output_although_a_worker_is_killed(large, tmp_path):
    def actors():
        with contextlib.suppress(psutil.Error):
            return [
                p for p in psutil.Process(process.pid).children(True) if "_Actor" in " ".join(p.cmdline())
            ]

    with subprocess.Popen(job(large, tmp_path / "out.csv", "--engine", "ray")) as process:
        try:
            eventually(lambda: list(tmp_path.glob("*/*.part")), 120)
            eventually(actors)[0].kill()
            assert process.wait(120) == 0
        finally:
            process.kill()
    assert (tmp_path / "out.csv").read_bytes() == (large / "whole.csv").read_bytes()
