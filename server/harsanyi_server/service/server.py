"""Starting and stopping the gRPC server."""

import gc
import logging
import os
import queue
import signal
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection, reflection_pb2_grpc

from harsanyi_server.engine.games import blas
from harsanyi_server.engine.workers import THREADS_VARIABLE, cores
from harsanyi_server.model.runtime import provider_for
from harsanyi_server.service import access, telemetry, uploads
from harsanyi_server.service.admission import Admission
from harsanyi_server.service.calls import SERVICE, Calls
from harsanyi_server.service.catalogue import Catalogue
from harsanyi_server.service.options import ServerOptions
from harsanyi_server.service.servicer import Servicer
from harsanyi_server.service.threads import CallThreads

log = logging.getLogger("harsanyi")

# Threads are made as needed. Admission refuses work long before these run out.
MAX_CALLS = 1024
_QUIET_SECONDS = 1.0
# gRPC cancels calls that wait for Python past these counts. They should get a refusal with its retry delay.
_PENDING = [
    ("grpc.server.max_pending_requests", 1 << 14),
    ("grpc.server.max_pending_requests_hard_limit", 1 << 15),
]


class _Reflection(reflection.ReflectionServicer):
    def __init__(self, calls: Calls) -> None:
        super().__init__([SERVICE.full_name, health.SERVICE_NAME, reflection.SERVICE_NAME])
        self._calls = calls

    def ServerReflectionInfo(self, request_iterator: Any, context: Any) -> Iterator[Any]:
        with self._calls.guarded("Reflection", context) as call:
            call.idle = True
            yield from super().ServerReflectionInfo(request_iterator, context)


def serve(options: ServerOptions, on_ready: Callable[[str], None]) -> None:
    """Serve until SIGINT or SIGTERM. SIGHUP reloads the models."""
    if options.threads:
        os.environ[THREADS_VARIABLE] = str(options.threads)
    blas.keep_one_thread()
    provider_for(options.device)
    catalogue = Catalogue(options.path, options.device)
    admission = Admission(options.queue_seconds, options.memory << 20)
    calls, status = Calls(access.Tokens(options)), health.HealthServicer()
    server = grpc.server(
        CallThreads(),
        [calls.handlers(Servicer(catalogue, admission, options.max_upload_mb))],
        # Without the first, a second server would bind the same port and take half of the calls.
        options=[
            *_PENDING,
            ("grpc.so_reuseport", 0),
            ("grpc.max_receive_message_length", options.max_request_mb << 20),
        ],
        maximum_concurrent_rpcs=MAX_CALLS,
    )
    _report(status, health_pb2.HealthCheckResponse.NOT_SERVING)
    status.set("liveness", health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(status, server)
    reflection_pb2_grpc.add_ServerReflectionServicer_to_server(_Reflection(calls), server)  # type: ignore[no-untyped-call]
    address = access.listen(server, options)
    fields = {"address": address, "threads": cores()}
    if options.metrics_port is not None:
        fields["metrics_port"] = telemetry.expose(admission, options.metrics_host, options.metrics_port)
    signals: queue.SimpleQueue[int] = queue.SimpleQueue()
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda number, _: signals.put(number))
    server.start()
    log.info("starting", extra={"fields": fields})
    try:
        uploads.clear_abandoned(options.path)
        catalogue.start(may_be_empty=bool(options.admin_token))
        gc.freeze()  # or a full collection would stall every call for a tenth of a second
        _report(status, health_pb2.HealthCheckResponse.SERVING)
        log.info("ready", extra={"fields": fields})
        on_ready(address)
        while signals.get() not in (signal.SIGINT, signal.SIGTERM):
            threading.Thread(target=catalogue.reload, daemon=True).start()
        log.info("stopping")
        _report(status, health_pb2.HealthCheckResponse.NOT_SERVING)
        time.sleep(options.drain_delay)
        _drain(server, calls, options.grace, signals)
    finally:
        server.stop(0).wait()


def _report(status: health.HealthServicer, state: Any) -> None:
    for service in ("", SERVICE.full_name):
        status.set(service, state)


def _drain(server: grpc.Server, calls: Calls, grace: float, signals: queue.SimpleQueue[int]) -> None:
    """Finish accepted work, but do not wait for streams that are merely open. A second signal ends it."""
    stopped, last_busy = server.stop(grace), time.monotonic()
    while not stopped.wait(0.01) and time.monotonic() - last_busy < _QUIET_SECONDS:
        if calls.busy:
            last_busy = time.monotonic()
        if not signals.empty() and signals.get() in (signal.SIGINT, signal.SIGTERM):
            return
