"""Other kinds of model through every interface, each beside bare onnxruntime on as many rows."""

import asyncio
import time

import numpy as np
import onnxruntime
import pandas as pd
import tokenizers

import harsanyi
from benchmarks.assortment import CASES
from benchmarks.census import command
from benchmarks.servers import harsanyi_server
from benchmarks.timing import race, table

BATCH_SECONDS, BATCH_CELLS = 8, 8_000_000
STREAM_MS = 300
FLOOR_BATCHES = (16, 128, 2048)


def run(arguments):
    header = ["model", "route", "bare onnxruntime", "embedded", "× bare", "gRPC", "asyncio"]
    header += ["explain_many", "over gRPC", "batch", "CLI, s"]
    rows = ([case.name, *_measure(arguments.folder / str(i), case)] for i, case in enumerate(CASES))
    table("Every interface, ms a row", header, rows)


def _measure(folder, case):
    folder.mkdir()
    path = folder / "model.onnx"
    data = case.make(path)
    file = _store(data, folder)
    if isinstance(data, pd.DataFrame):
        command("init", path, "--reference", file, *case.flags)
    elif isinstance(data, np.ndarray):
        (folder / "harsanyi.toml").write_text("[settings]\ngrid = [3, 3]\nbaseline = 0\n")
    rows = [row for _, row in data[:200].iterrows()] if isinstance(data, pd.DataFrame) else data
    model, loop = harsanyi.load(path), asyncio.new_event_loop()
    first = model.explain(rows[0])

    async def connect(address):
        return await harsanyi.AsyncClient(address).model("model")

    with harsanyi_server(path) as (_, address):
        remote, awaited = harsanyi.Client(address).model("model"), loop.run_until_complete(connect(address))
        contenders = {
            "embedded": model.explain,
            "grpc": remote.explain,
            "asyncio": lambda row: loop.run_until_complete(awaited.explain(row)),
        }
        if first.evaluations:
            contenders["bare"] = _floor(
                path, data, np.median([model.explain(r).evaluations for r in rows[:3]])
            )
        ms = race(contenders, rows, seconds=0.2, rounds=3)
        some = data[: max(int(STREAM_MS / ms["embedded"]), 2)]
        streams = {m: lambda _, m=m: list(m.explain_many(some, errors="raise")) for m in (model, remote)}
        many = [total / len(some) for total in race(streams, [None], rounds=2).values()]
    bare = ms.get("bare", "")
    single = [first.method, bare, ms["embedded"], bare and ms["embedded"] / bare, ms["grpc"], ms["asyncio"]]
    return [*single, *many, _batch(path, data, many[0]), _seconds("explain", path, file)]


def _store(data, folder):
    if isinstance(data, np.ndarray):
        np.save(folder / "rows.npy", data)
        return folder / "rows.npy"
    (pd.DataFrame({"text": data}) if isinstance(data, list) else data).to_csv(
        folder / "rows.csv", index=False
    )
    return folder / "rows.csv"


def _batch(path, data, ms):
    """On a file that takes some seconds."""
    if isinstance(data, np.ndarray):
        return ""
    frame = pd.DataFrame({"text": data}) if isinstance(data, list) else data
    count = max(min(int(1000 * BATCH_SECONDS / ms), BATCH_CELLS // frame.shape[1]), 4)
    file = _store(frame.sample(count, replace=True, random_state=0), path.parent)
    return 1000 * _seconds("batch", path, file, "--output", path.with_name("out.parquet")) / count


def _seconds(*arguments):
    start = time.perf_counter()
    command(*arguments)
    return time.perf_counter() - start


def _floor(path, data, evaluations):
    """Ready rows at their best batch size. A model exported with batch 1 has a twin that takes batches."""
    twin = path.with_name("open.onnx")
    session = onnxruntime.InferenceSession(twin if twin.exists() else path)
    names = [entry.name for entry in session.get_inputs()]
    if isinstance(data, list):
        tokenizer = tokenizers.Tokenizer.from_file(str(path.with_name("tokenizer.json")))
        data = np.array([tokenizer.encode(line).ids for line in data])
    tensors = {name: np.asarray(data[[name]] if len(names) > 1 else data) for name in names}

    def runner(size):
        feed = {name: tensor[np.arange(size) % len(tensor)] for name, tensor in tensors.items()}
        return lambda _: [session.run(None, feed) for _ in range(round(evaluations / size))]

    floors = {size: runner(size) for size in {min(size, int(evaluations)) for size in FLOOR_BATCHES}}
    trial = race(floors, [None], seconds=0.05, rounds=1)
    return floors[min(trial, key=trial.get)]
