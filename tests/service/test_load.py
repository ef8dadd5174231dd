"""Admission, cancellation, shutdown and replicas. Long calls here would run for minutes; none is timed."""

import asyncio
import signal
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import psutil
import pytest
from google.rpc import error_details_pb2, status_pb2
from grpc_health.v1 import health_pb2, health_pb2_grpc

import harsanyi
from harsanyi.v1 import service_pb2 as pb
from harsanyi.v1.service_pb2_grpc import HarsanyiServiceStub
from support import models
from support.servers import eventually, metrics, serving

LONG = {"baseline": 0, "max_evaluations": 2**24}
LONG_REQUEST = pb.ExplainRequest(
    model="slow", row={"numbers": [1] * 24}, settings={"baseline_value": 0, "max_evaluations": 2**24}
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("load")
    models.network(folder / "slow.onnx", 24, width=20_000)
    models.linear(folder / "quick.onnx", [1, 2])
    return folder


@pytest.fixture(scope="module")
def server(folder):
    with serving(
        folder, "--metrics-port", 0, "--queue-seconds", 0.001, "--memory", 650, "--max-request-mb", 1
    ) as server:
        yield server


def gauge(server, name):
    return metrics(server)[f"harsanyi_{name}"]


def test_long_calls_queue_and_are_refused_while_short_ones_pass(server):
    with grpc.insecure_channel(server.address) as channel:
        stub = HarsanyiServiceStub(channel)
        calls = [stub.Explain.future(LONG_REQUEST) for _ in range(3)]
        eventually(lambda: (gauge(server, "running"), gauge(server, "queue_depth")) == (2, 1))
        refused = stub.Explain.future(LONG_REQUEST).exception()
        status = status_pb2.Status.FromString(dict(refused.trailing_metadata())["grpc-status-details-bin"])
        advice = error_details_pb2.RetryInfo()
        assert (refused.code(), status.details[0].Unpack(advice)) == (
            grpc.StatusCode.RESOURCE_EXHAUSTED,
            True,
        )
        assert advice.retry_delay.ToMilliseconds() > 0
        client = harsanyi.Client(server.address, retries=0)
        with pytest.raises(harsanyi.OverloadedError):
            client.model("slow").explain(np.ones(24), **LONG)
        assert client.model("quick").explain([1, 1], baseline=0).value == 3
        assert not any(call.done() for call in calls)
        for call in calls:
            call.cancel()
        eventually(lambda: gauge(server, "rows_in_flight") == 0, seconds=20)


def test_an_expired_call_stops_its_work(server):
    """A search may end early, so it is admitted although all of its games would take minutes."""
    with grpc.insecure_channel(server.address) as channel:
        stub = HarsanyiServiceStub(channel)
        request = pb.LearnBaselineRequest(
            model="slow",
            rows=[{"numbers": [1] * 13 + [0] * 11}],
            scales={"numbers": [1] * 24},
            settings={"baseline_value": 0},
            max_games=1000,
        )
        with pytest.raises(grpc.RpcError, match="DEADLINE_EXCEEDED"):
            list(stub.LearnBaseline(request, timeout=2))
        eventually(lambda: gauge(server, "rows_in_flight") == 0, seconds=20)


@pytest.mark.parametrize(
    ("row", "options", "error", "text"),
    [
        (np.ones(24), LONG, harsanyi.DeadlineError, r"would take about \d+.* s, and the deadline"),
        (np.ones(24), LONG | {"dividends": True}, harsanyi.LimitError, "--memory of 650"),
        (np.ones(200_000), {}, harsanyi.LimitError, "--max-request-mb"),
    ],
)
def test_hopeless_work_is_refused_with_its_reason(server, row, options, error, text):
    model = harsanyi.Client(server.address, timeout=10).model("slow")
    with pytest.raises(error, match=text):
        model.explain(row, **options)
    with pytest.raises(error, match=text):
        list(model.explain_many([row], errors="raise", **options))


def test_progress_streams_and_can_cancel(server):
    seen = []

    def watch(done, due):
        seen.append((done, due))
        if len(set(seen)) == 3:
            raise KeyboardInterrupt

    client = harsanyi.Client(server.address, timeout=10**5)
    with pytest.raises(KeyboardInterrupt):
        client.model("slow").explain(np.ones(24), progress=watch, **LONG)
    assert seen == sorted(seen)
    assert 0 < seen[-1][0] < seen[-1][1] == 2**24
    eventually(lambda: gauge(server, "running") == 0, seconds=20)
    assert client.model("quick").explain([1, 1], baseline=0, progress=lambda *_: None).value == 3


def test_the_asyncio_client_gives_the_same_answers_and_cancels(server):
    async def rows():
        for row in ([1, 0], [1], object(), [0, 1]):
            yield row

    async def main():
        async with harsanyi.AsyncClient(server.address, timeout=10**5) as client:
            quick, slow = await client.model("quick"), await client.model("slow")
            answers = await asyncio.gather(*(quick.explain([i, 1], baseline=0) for i in range(3)))
            streamed = [getattr(e, "value", type(e)) async for e in quick.explain_many(rows(), baseline=0)]
            assert streamed == [1, harsanyi.InputError, harsanyi.InputError, 2]
            assert [e.value async for e in quick.explain_many(np.ones((600, 2)), baseline=0)] == [3] * 600
            assert (await slow.cost(np.ones(24), **LONG)).evaluations == 2**24
            with pytest.raises(harsanyi.ModelNotFoundError):
                await client.model("none")
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(slow.explain(np.ones(24), **LONG), 0.3)
            await asyncio.to_thread(eventually, lambda: gauge(server, "running") == 0, 20)
            return answers[2]

    assert (
        asyncio.run(main()).message
        == harsanyi.Client(server.address).model("quick").explain([2, 1], baseline=0).message
    )


def test_sigterm_goes_unready_and_finishes_accepted_work(folder):
    with (
        serving(folder, "--metrics-port", 0) as server,
        grpc.insecure_channel(server.address) as channel,
        ThreadPoolExecutor(1) as pool,
    ):
        states = health_pb2_grpc.HealthStub(channel).Watch(health_pb2.HealthCheckRequest())
        assert next(states).status == health_pb2.HealthCheckResponse.SERVING
        model = harsanyi.Client(server.address, retries=0).model("slow")
        answer = pool.submit(model.explain, np.arange(24) < 17, baseline=0)
        eventually(lambda: gauge(server, "running") == 1)
        server.send_signal(signal.SIGTERM)
        assert next(states).status == health_pb2.HealthCheckResponse.NOT_SERVING
        assert (answer.result().evaluations, server.wait(60)) == (2**17, 0)


def test_calls_and_streams_outlive_a_killed_replica(folder, server):
    with serving(folder / "quick.onnx") as doomed:
        model = harsanyi.Client([doomed.address, server.address]).model("quick")
        rows, values = np.c_[np.arange(3000), np.zeros(3000)], []
        for e in model.explain_many(rows, baseline=0, errors="raise"):
            values.append(e.value)
            if len(values) == 600:
                eventually(lambda: any(line.get("rpc") == "ExplainMany" for line in doomed.log()))
                doomed.kill()
        assert values == list(range(3000))
        assert [model.explain([i, 0], baseline=0).value for i in range(10)] == list(range(10))


def test_threads_do_not_pile_up_under_load(folder):
    with serving(folder / "quick.onnx") as server, ThreadPoolExecutor(16) as pool:
        model, process = harsanyi.Client(server.address).model("quick"), psutil.Process(server.pid)
        before = process.num_threads()
        assert list(pool.map(lambda i: model.explain([i, 0], baseline=0).value, range(4000))) == list(
            range(4000)
        )
        assert process.num_threads() < before + 4 * 16
