"""What gRPC adds to a call, and a server's peak memory at n = 24."""

from pathlib import Path

import grpc

import harsanyi
from benchmarks.networks import network_file
from benchmarks.servers import harsanyi_server, megabytes, started
from benchmarks.timing import race, table


def run(arguments):
    header = ["n", "embedded", "over gRPC", "echo round trip", "added, in round trips"]
    table("gRPC on loopback, ms a row", header, (_overhead(n, arguments) for n in (10, 12)))
    if Path("/proc/self/status").exists():
        table("Server memory at n = 24, MB", ["idle", "peak", "above idle"], [_memory(arguments)])


def _overhead(n, arguments):
    path, data = network_file(n, arguments.folder)
    baseline = data.train.mean(0)
    embedded = harsanyi.load(path, device=arguments.device)
    with (
        harsanyi_server(path, arguments.device) as (_, address),
        started("-m", "benchmarks.servers") as (_, echo),
    ):
        remote = harsanyi.Client(address).model(path.stem)
        call = grpc.insecure_channel(echo).unary_unary("/echo/Echo")
        contenders = {
            "embedded": lambda row: embedded.explain(row, baseline=baseline),
            "remote": lambda row: remote.explain(row, baseline=baseline),
            "echo": lambda row: call(row.tobytes(), timeout=10),
        }
        ms = race(contenders, data.test, rounds=9)
    return [n, ms["embedded"], ms["remote"], ms["echo"], (ms["remote"] - ms["embedded"]) / ms["echo"]]


def _memory(arguments):
    path, data = network_file(24, arguments.folder)
    with harsanyi_server(path, arguments.device) as (process, address):
        model = harsanyi.Client(address).model(path.stem)
        idle = megabytes(process, "VmRSS")
        answer = model.explain(data.test[0], baseline=data.train.mean(0), max_evaluations=1 << 24)
        assert answer.evaluations == 1 << 24
        return [idle, megabytes(process, "VmHWM"), megabytes(process, "VmHWM") - idle]
