"""The server: model/ reads and runs ONNX, engine/ turns a game into a graph, service/ speaks gRPC.

The names here are what the client's embedded mode and its CLI use. They are not a public interface.
"""

from typing import Any

from harsanyi_server.engine.audit import replay
from harsanyi_server.engine.explainer import Explainer
from harsanyi_server.engine.opening import open_model
from harsanyi_server.engine.setup.config import store_baseline
from harsanyi_server.engine.setup.drafting import Declarations
from harsanyi_server.engine.setup.initialise import initialise
from harsanyi_server.engine.workers import cores

__all__ = [
    "Declarations",
    "Explainer",
    "cores",
    "initialise",
    "open_model",
    "replay",
    "service",
    "store_baseline",
]


def service() -> tuple[Any, Any]:
    """`ServerOptions` and `serve`. Embedded use is spared their imports."""
    from harsanyi_server.service.options import ServerOptions
    from harsanyi_server.service.server import serve

    return ServerOptions, serve
