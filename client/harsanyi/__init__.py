"""Exact And-Or graph explanations of ONNX model predictions."""

import importlib
from typing import TYPE_CHECKING, Any

from harsanyi._embedded import load
from harsanyi._model import Model, Options
from harsanyi.errors import (
    AuthenticationError,
    DeadlineError,
    HarsanyiError,
    InputError,
    LimitError,
    ModelError,
    ModelNotFoundError,
    OverloadedError,
    PermissionDeniedError,
    ScoreError,
    SettingsError,
    SetupError,
    UnavailableError,
)
from harsanyi.remote.request_ids import request_id
from harsanyi.results.baselines import LearnedBaseline
from harsanyi.results.explanation import Explanation
from harsanyi.results.graph import Graph, Node
from harsanyi.results.parts import Cost, Metrics, ModelInfo, Pattern, Reason
from harsanyi.review.comparison import Comparison, compare
from harsanyi.review.verification import Verdict, verify

if TYPE_CHECKING:
    from harsanyi.remote.aio import AsyncClient, AsyncModel
    from harsanyi.remote.client import Client

_LAZY = {"Client": "client", "AsyncClient": "aio", "AsyncModel": "aio"}

__all__ = [
    "AsyncClient",
    "AsyncModel",
    "AuthenticationError",
    "Client",
    "Comparison",
    "Cost",
    "DeadlineError",
    "Explanation",
    "Graph",
    "HarsanyiError",
    "InputError",
    "LearnedBaseline",
    "LimitError",
    "Metrics",
    "Model",
    "ModelError",
    "ModelInfo",
    "ModelNotFoundError",
    "Node",
    "Options",
    "OverloadedError",
    "Pattern",
    "PermissionDeniedError",
    "Reason",
    "ScoreError",
    "SettingsError",
    "SetupError",
    "UnavailableError",
    "Verdict",
    "compare",
    "load",
    "request_id",
    "verify",
]


def __getattr__(name: str) -> Any:
    # Importing gRPC would cost an embedded program a third of its start-up.
    if name in _LAZY:
        return getattr(importlib.import_module(f"harsanyi.remote.{_LAZY[name]}"), name)
    raise AttributeError(f"module 'harsanyi' has no attribute {name!r}")
