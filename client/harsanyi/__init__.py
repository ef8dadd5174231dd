"""Exact And-Or graph explanations of ONNX model predictions."""

import importlib
from typing import TYPE_CHECKING, Any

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

if TYPE_CHECKING:
    from harsanyi._embedded import load
    from harsanyi._model import Model, Options
    from harsanyi.remote.aio import AsyncClient, AsyncModel
    from harsanyi.remote.client import Client
    from harsanyi.remote.request_ids import request_id
    from harsanyi.results.baselines import LearnedBaseline
    from harsanyi.results.conversions import to_shap
    from harsanyi.results.explanation import Explanation
    from harsanyi.results.graph import Graph, Node
    from harsanyi.results.parts import Cost, Metrics, ModelInfo, Pattern, Reason
    from harsanyi.review.comparison import Comparison, compare
    from harsanyi.review.verification import Verdict, verify

# Each is imported when it is first used, so that a program pays only for its own part: gRPC, NumPy or asyncio.
_MODULES = {
    "_embedded": ["load"],
    "_model": ["Model", "Options"],
    "remote.request_ids": ["request_id"],
    "results.baselines": ["LearnedBaseline"],
    "results.conversions": ["to_shap"],
    "results.explanation": ["Explanation"],
    "results.graph": ["Graph", "Node"],
    "results.parts": ["Cost", "Metrics", "ModelInfo", "Pattern", "Reason"],
    "review.comparison": ["Comparison", "compare"],
    "review.verification": ["Verdict", "verify"],
    "remote.aio": ["AsyncClient", "AsyncModel"],
    "remote.client": ["Client"],
}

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
    "to_shap",
    "verify",
]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return globals().setdefault(name, getattr(importlib.import_module(f"harsanyi.{module}"), name))
    raise AttributeError(f"module 'harsanyi' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
