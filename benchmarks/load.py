"""Real servers on loopback under bounded load. Clients never retry here, except across replicas."""

import asyncio
import collections
import itertools
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import harsanyi
from benchmarks import datasets, training
from benchmarks.networks import network_file
from benchmarks.servers import harsanyi_server, megabytes
from benchmarks.timing import figure, table

CLIENTS, REQUESTS, OVERLOAD, SECONDS = 64, 100_000, 10, 10
ADMIN = ("--admin-token", "load")


def run(arguments):
    folder = arguments.folder / "models"
    folder.mkdir()
    rows = {f"mlp{n}": network_file(n, folder)[1].test for n in (10, 12, 16, 24)}
    data = datasets.synthetic(30)
    training.export_booster(training.train_booster("LightGBM", data), folder / "trees.onnx")
    rows["trees"] = data.test
    mix = _mix(folder, rows)
    scenarios = (_ready, _mixed, _overloaded, _beside_a_long_call, _reloads_and_sigterm, _replicas)
    table("A server under load", ["scenario", "result"], (s(folder, rows, mix) for s in scenarios))


def _mix(folder, rows):
    """1,000 requests, each with the embedded model's answer. One in fifty is a bad row."""
    kinds = [("mlp10", {})] * 40 + [("trees", {})] * 40 + [("mlp12", {"selection": "fit"})] * 12
    kinds += [("mlp10", {"dividends": True, "indices": "sii"})] * 5 + [("mlp16", {})] + [("mlp24", {})] * 2
    models, mix = {name: harsanyi.load(folder / f"{name}.onnx") for name in rows}, []
    for index, (name, options) in enumerate(kinds * 10):
        row = rows[name][index % 500][: 5 if name == "mlp24" else None]
        mix.append((name, row, options | {"baseline": 0}))
    np.random.default_rng(0).shuffle(mix)
    return [(*request, _outcome(models[request[0]], *request[1:])) for request in mix]


def _outcome(model, row, options):
    try:
        return model.explain(row, **options).message
    except harsanyi.HarsanyiError as error:
        return type(error)


def _hammer(address, mix, numbers, retries=0, on_each=lambda number: None):
    """CLIENTS connections, each with one call at a time, until the numbers run out or the server has gone."""

    def client(_):
        counts = collections.Counter()
        with harsanyi.Client(address, retries=retries) as connection:
            models = {name: connection.model(name) for name in {request[0] for request in mix}}
            for number in numbers:
                name, row, options, expected = mix[number % len(mix)]
                outcome = _outcome(models[name], row, options)
                counts["right" if outcome == expected else getattr(outcome, "__name__", "WRONG")] += 1
                on_each(number)
                if outcome is harsanyi.UnavailableError:
                    break
        return counts

    with ThreadPoolExecutor(CLIENTS) as pool:
        return sum(pool.map(client, range(CLIENTS)), collections.Counter())


def _listed(counts):
    return ", ".join(f"{count:,} {name}" for name, count in counts.most_common())


def _ready(folder, rows, mix):
    def seconds(path):
        start = time.perf_counter()
        with harsanyi_server(path):
            return time.perf_counter() - start

    one, five = (np.median([seconds(path) for _ in range(3)]) for path in (folder / "mlp12.onnx", folder))
    return ["Start to ready, with cached kernels", f"{one:.1f} s for one model, {five:.1f} s for five"]


def _mixed(folder, rows, mix):
    with harsanyi_server(folder) as (process, address):
        memory, start = [], time.perf_counter()

        def note(number):
            if number % (REQUESTS // 5) == REQUESTS // 5 - 1:
                memory.append(f"{megabytes(process):.0f}")

        counts = _hammer(address, mix, iter(range(REQUESTS)), on_each=note)
    rate = REQUESTS / (time.perf_counter() - start)
    return [
        f"{CLIENTS} clients, {REQUESTS:,} mixed requests",
        f"{_listed(counts)}; {rate:,.0f} a second; MB after each fifth: {', '.join(memory)}",
    ]


def _overloaded(folder, rows, mix):
    name, row, options, expected = next(request for request in mix if request[0] == "mlp16")

    async def offer(address):
        async with harsanyi.AsyncClient(address, retries=0) as client:
            model, counts, refusals = await client.model(name), collections.Counter(), []

            async def call(delay):
                await asyncio.sleep(delay)
                start = time.perf_counter()
                try:
                    counts[
                        "right" if (await model.explain(row, **options)).message == expected else "WRONG"
                    ] += 1
                except harsanyi.HarsanyiError as error:
                    counts[type(error).__name__] += 1
                    refusals.append(time.perf_counter() - start)

            start = time.perf_counter()
            await asyncio.gather(*(call(0) for _ in range(64)))
            rate = OVERLOAD * 64 / (time.perf_counter() - start)
            counts.clear()
            await asyncio.gather(*map(call, np.arange(0, SECONDS, 1 / rate)))
            refusal = f"median refusal in {figure(1000 * np.median(refusals))} ms"
            return f"{rate:,.0f} a second for {SECONDS} s: {_listed(counts)}; {refusal}"

    with harsanyi_server(folder) as (_, address):
        return [f"{OVERLOAD} times capacity, at n = 16", asyncio.run(offer(address))]


def _beside_a_long_call(folder, rows, mix):
    with harsanyi_server(folder) as (_, address), ThreadPoolExecutor(1) as pool:
        small, large = (harsanyi.Client(address).model(name) for name in ("mlp10", "mlp24"))
        times = []
        for row in rows["mlp24"][:3]:
            long_call = pool.submit(large.explain, row, baseline=0, max_evaluations=1 << 24)
            while not long_call.done():
                start = time.perf_counter()
                small.explain(rows["mlp10"][len(times) % 500], baseline=0)
                times.append(1000 * (time.perf_counter() - start))
            assert long_call.result().evaluations == 1 << 24
    median, tail = np.quantile(times, [0.5, 0.99])
    return [
        "Small calls beside one of 2^24",
        f"median {median:.1f} ms, p99 {tail:.1f} ms, longest {max(times):.0f} ms, of {len(times):,}",
    ]


def _reloads_and_sigterm(folder, rows, mix):
    with harsanyi_server(folder, "auto", *ADMIN) as (process, address), ThreadPoolExecutor(1) as pool:
        counts = pool.submit(_hammer, address, mix, itertools.count())
        for _ in range(3):
            shutil.copy(folder / "trees.onnx", folder / "next")
            (folder / "next").replace(folder / "trees.onnx")
            assert harsanyi.Client(address, token=ADMIN[1]).reload() == []
        process.send_signal(signal.SIGTERM)
        status = process.wait()
    return [
        "Three reloads, then SIGTERM; each client calls until it is turned away",
        f"{_listed(counts.result())}; exit status {status}",
    ]


def _replicas(folder, rows, mix):
    with harsanyi_server(folder) as (doomed, first), harsanyi_server(folder) as (_, second):
        counts = _hammer(
            [first, second], mix, iter(range(6000)), 5, lambda number: number == 2000 and doomed.kill()
        )
    return ["One of two replicas killed under load", _listed(counts)]
