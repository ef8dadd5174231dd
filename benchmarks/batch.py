"""`harsanyi batch` on a million census rows, against `explain_many` on rows that are already in memory."""

import contextlib
import subprocess
import sys
import time

import pandas as pd
import psutil

import harsanyi
from benchmarks import census
from benchmarks.timing import table

STREAMED = 20_000
JOBS = ((100_000, "parquet"), (1_000_000, "parquet"), (100_000, "csv"))


def run(arguments):
    path, source = arguments.folder / "model.onnx", arguments.data / "census.csv"
    census.command("init", path, "--reference", source, *census.lightgbm_categories(arguments.data, path)[1])
    frame, model = pd.read_csv(source), harsanyi.load(path)

    def measure(rows, kind):
        data = arguments.folder / f"{rows}.csv"
        frame.sample(rows, replace=True, random_state=0).to_csv(data, index=False)
        start = time.perf_counter()
        streamed = sum(1 for _ in model.explain_many(frame[model.columns][:STREAMED], errors="raise"))
        floor = streamed / (time.perf_counter() - start)
        seconds, peak = _watched("batch", path, data, "--output", data.with_suffix(f".out.{kind}"))
        return [f"{rows:,}", kind, rows / seconds, floor, f"{rows / seconds / floor:.0%}", peak]

    header = ["rows", "output", "rows a second", "explain_many's", "share", "peak MB, all processes"]
    table("LightGBM on census, from CSV, start-up included", header, (measure(*job) for job in JOBS))


def _watched(*arguments):
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, "-m", "harsanyi", *arguments], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            peak = max(peak, sum(p.memory_info().rss for p in (process, *process.children(recursive=True))))
        time.sleep(0.2)
    assert process.returncode == 0
    return time.perf_counter() - start, peak / 1e6
