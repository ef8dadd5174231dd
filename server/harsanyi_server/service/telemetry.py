"""Prometheus metrics. Their labels come from the server, never from a request."""

import functools

import prometheus_client as prometheus

from harsanyi.errors import SetupError
from harsanyi_server.service.admission import Admission

_SECONDS = (1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300)

_REQUESTS = prometheus.Counter("harsanyi_requests", "Finished calls", ["rpc", "code"])
_LATENCY = prometheus.Histogram("harsanyi_request_seconds", "The length of a call", ["rpc"], buckets=_SECONDS)
_EVALUATIONS = prometheus.Counter("harsanyi_evaluations", "Masked rows that were run", ["model"])
FAILED_MODELS = prometheus.Gauge("harsanyi_failed_models", "Model versions that cannot be loaded")
_STAGES = prometheus.Histogram(
    "harsanyi_stage_seconds", "The time of one row in each stage", ["stage"], buckets=_SECONDS
)
READ, QUEUE, DIVIDENDS, GRAPH = map(_STAGES.labels, ("read", "queue", "dividends", "graph"))
# Looking up a label costs more than counting does.
calls_of, latency_of = functools.cache(_REQUESTS.labels), functools.cache(_LATENCY.labels)
evaluations_of = functools.cache(_EVALUATIONS.labels)


def expose(admission: Admission, host: str, port: int) -> int:
    """Serve /metrics, and give the port."""
    prometheus.Gauge("harsanyi_queue_depth", "Jobs that wait").set_function(lambda: admission.waiting)
    prometheus.Gauge("harsanyi_running", "Jobs that run").set_function(lambda: admission.running)
    prometheus.Gauge("harsanyi_rows_in_flight", "Evaluations of admitted jobs").set_function(
        lambda: admission.rows
    )
    try:
        return prometheus.start_http_server(port, host)[0].server_port
    except OSError as error:
        raise SetupError(f"Cannot serve metrics on {host}:{port}: {error.strerror}.") from None
