"""Starting and stopping the gRPC server."""

import logging
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from harsanyi.errors import SetupError
from harsanyi.v1 import service_pb2, service_pb2_grpc
from harsanyi_server.engine.warming import warm_kernels
from harsanyi_server.model.runtime import provider_for
from harsanyi_server.service.catalogue import Catalogue
from harsanyi_server.service.servicer import Servicer

log = logging.getLogger("harsanyi")

WORKERS = 16
MAX_REQUEST_BYTES = 64 << 20
SERVICE = service_pb2.DESCRIPTOR.services_by_name["HarsanyiService"].full_name


def serve(
    path: Path, host: str, port: int, device: str, grace: float, on_ready: Callable[[str], None]
) -> None:
    """Serve until SIGINT or SIGTERM, then give running calls `grace` seconds. Port 0 takes a free one."""
    provider_for(device)
    catalogue = Catalogue(path, device)
    warm_kernels(trees=any(explainer.model.forest for explainer in catalogue.all()))
    # Without the first option, a second server would bind the same port and take half of the calls.
    options = [("grpc.so_reuseport", 0), ("grpc.max_receive_message_length", MAX_REQUEST_BYTES)]
    server = grpc.server(ThreadPoolExecutor(WORKERS), options=options)
    service_pb2_grpc.add_HarsanyiServiceServicer_to_server(Servicer(catalogue), server)
    status = health.HealthServicer()
    status.set(SERVICE, health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(status, server)
    reflection.enable_server_reflection([SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
    host = f"[{host}]" if ":" in host and not host.startswith("[") else host
    try:
        port = server.add_insecure_port(f"{host}:{port}")
    except RuntimeError:
        raise SetupError(
            f"Cannot listen on {host}:{port}. Check the host, or choose a free --port."
        ) from None
    stopping = threading.Event()
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda *_: stopping.set())
    server.start()
    on_ready(f"{host}:{port}")
    stopping.wait()
    log.info("stopping")
    status.enter_graceful_shutdown()
    server.stop(grace).wait()
