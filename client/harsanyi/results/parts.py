"""The small parts of an explanation."""

from collections.abc import Set
from typing import Literal, NamedTuple

from harsanyi.v1 import model_pb2
from harsanyi.v1.service_pb2 import EstimateCostResponse
from harsanyi.v1.settings_pb2 import METHOD_SAMPLE, Method
from harsanyi.wire.settings import word


class Pattern(NamedTuple):
    """A set of players that adds `weight` to the score when all of them are present, or for OR any."""

    players: tuple[int, ...]
    names: tuple[str, ...]
    kind: Literal["and", "or"]
    weight: float
    dividend: float | None

    def applies(self, present: Set[int]) -> bool:
        return (all if self.kind == "and" else any)(player in present for player in self.players)


class Reason(NamedTuple):
    """A player that pushes the score. Without an entry in harsanyi.toml, its code and text are its name."""

    player: int
    name: str
    code: str
    text: str
    shapley: float


class Metrics(NamedTuple):
    """The paper's measures. One is None where its denominator is 0."""

    r_k: float | None
    q_k: float | None
    non_objectiveness: float | None
    non_objectiveness_error: float | None  # set only when non_objectiveness is an estimate


class Cost(NamedTuple):
    method: str
    evaluations: int  # a sample may stop sooner
    exact: bool
    players: int  # those that differ from their baseline


def cost_of(message: EstimateCostResponse) -> Cost:
    return Cost(
        word(Method.DESCRIPTOR, message.method),
        message.evaluations,
        message.method != METHOD_SAMPLE,
        message.players,
    )


class ModelInfo(NamedTuple):
    name: str
    version: int
    sha256: str
    provider: str
    output: str


class ModelFailure(NamedTuple):
    name: str
    version: int
    message: str

    def __str__(self) -> str:
        return f"{self.name} version {self.version} cannot be loaded: {self.message}"


def model_info(message: model_pb2.ModelInfo) -> ModelInfo:
    return ModelInfo(*(getattr(message, field) for field in ModelInfo._fields))
