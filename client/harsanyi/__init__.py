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
from harsanyi.results.baselines import LearnedBaseline
from harsanyi.results.explanation import Explanation
from harsanyi.results.graph import Graph, Node
from harsanyi.results.parts import Cost, Metrics, ModelInfo, Pattern, Reason
from harsanyi.review.comparison import Comparison, compare
from harsanyi.review.verification import Verdict, verify

if TYPE_CHECKING:
    from harsanyi._client import Client

__all__ = [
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
    "Pattern",
    "Reason",
    "ScoreError",
    "SettingsError",
    "SetupError",
    "UnavailableError",
    "Verdict",
    "compare",
    "load",
    "verify",
]


def __getattr__(name: str) -> Any:
    # Importing gRPC would cost an embedded program a third of its start-up.
    if name == "Client":
        from harsanyi._client import Client

        return Client
    raise AttributeError(f"module 'harsanyi' has no attribute {name!r}")
