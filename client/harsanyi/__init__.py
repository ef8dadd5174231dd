"""Exact And-Or graph explanations of ONNX model predictions."""

from typing import TYPE_CHECKING, Any

from harsanyi._embedded import load
from harsanyi._model import Model, Options
from harsanyi.errors import (
    DeadlineError,
    HarsanyiError,
    InputError,
    LimitError,
    ModelError,
    ModelNotFoundError,
    ScoreError,
    SettingsError,
    SetupError,
    UnavailableError,
)
from harsanyi.results.explanation import Explanation
from harsanyi.results.graph import Graph, Node
from harsanyi.results.parts import Metrics, ModelInfo, Pattern

if TYPE_CHECKING:
    from harsanyi._client import Client

__all__ = [
    "Client",
    "DeadlineError",
    "Explanation",
    "Graph",
    "HarsanyiError",
    "InputError",
    "LimitError",
    "Metrics",
    "Model",
    "ModelError",
    "ModelInfo",
    "ModelNotFoundError",
    "Node",
    "Options",
    "Pattern",
    "ScoreError",
    "SettingsError",
    "SetupError",
    "UnavailableError",
    "load",
]


def __getattr__(name: str) -> Any:
    # Importing gRPC would cost an embedded program a third of its start-up.
    if name == "Client":
        from harsanyi._client import Client

        return Client
    raise AttributeError(f"module 'harsanyi' has no attribute {name!r}")
