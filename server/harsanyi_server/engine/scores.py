"""From a model's margins to the number that is explained: one target, on one scale."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from harsanyi.errors import SettingsError
from harsanyi.v1 import settings_pb2 as pb
from harsanyi.wire.cells import as_text, read_value, whole
from harsanyi.wire.names import choices, listed, quoted
from harsanyi_kernels.links import softmax_log_odds
from harsanyi_server.model.heads import Label, Link, sigmoid
from harsanyi_server.model.loading import Model

Curve = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Score:
    """finish(Σ coefficient · margin + offset), or without terms finish(the softmax log-odds of a class)."""

    terms: tuple[tuple[int, float], ...] = ()
    offset: float = 0.0
    softmax_class: int = 0
    prepare: Curve | None = None  # applied to the margins before a softmax
    finish: Curve | None = None

    @property
    def additive(self) -> bool:
        return bool(self.terms) and self.finish is None

    def __call__(self, margins: np.ndarray) -> np.ndarray:
        if self.terms:
            (column, coefficient), *others = self.terms
            values = np.multiply(margins[:, column], coefficient, dtype=np.float64)
            for column, coefficient in others:
                values += coefficient * margins[:, column]
            values = values + self.offset if self.offset else values
        else:
            logits = np.ascontiguousarray(margins, np.float64)
            values = softmax_log_odds(self.prepare(logits) if self.prepare else logits, self.softmax_class)
        return self.finish(values) if self.finish else values


def _log_sigmoid(log_odds: np.ndarray) -> np.ndarray:
    return -np.logaddexp(0, -log_odds)  # type: ignore[no-any-return]


class Scoring:
    """What a model's output means under one choice of scale."""

    def __init__(self, model: Model, classes: Sequence[Label] | None, scale: int, has_target: bool) -> None:
        head, width = model.head, model.width
        self._model = model
        self._votes = model.probabilities and width > 1
        linked = head.link not in (Link.IDENTITY, Link.EXP)
        logits = linked or head.logits or bool(classes and not head.labels and not model.probabilities)
        # A classifier whose scores have no link, such as an SVM.
        self._signed = not logits and not self._votes and len(head.labels) == width > 1
        suited = {pb.SCALE_LOG_ODDS: logits, pb.SCALE_PROBABILITY: self._votes, pb.SCALE_MARGIN: self._signed}
        self.scale = scale or next((kind for kind, suits in suited.items() if suits), pb.SCALE_RAW)
        self.known = logits or self._votes or self._signed or width == 1 or bool(scale) or has_target
        asked = scale == pb.SCALE_LOG_ODDS or (scale == pb.SCALE_PROBABILITY and not model.probabilities)
        if asked and head.link is Link.EXP:
            raise SettingsError(
                "The model ends in an exponential, so it has no classes. Use the scale raw or margin."
            )
        self._logits = (logits or asked) and not self._votes
        count = 2 if self._logits and width == 1 else width
        if classes and len(classes) != count:
            raise SettingsError(f"{len(classes)} classes are named, but the model has {count}.")
        own, given = ([str(label) for label in labels] for labels in (head.labels, classes or ()))
        if given != own and sorted(given) == sorted(own):
            raise SettingsError(
                f"The model's own order of these classes is {listed(own)}. Name them in that order."
            )
        self.labels = list(classes or (head.labels if len(head.labels) == count else range(count)))
        self.score = functools.lru_cache(maxsize=64)(self._score)

    def target(self, settings: pb.Settings) -> int | None:
        """None stands for each row's predicted class."""
        if not self.known:
            raise SettingsError(
                f"The model gives {len(self.labels)} numbers of unknown kind. Give scale='log_odds' if they are "
                "class logits, or target=INDEX to explain one of them as it is."
            )
        if not settings.HasField("target"):
            return len(self.labels) - 1 if len(self.labels) <= 2 else None
        wanted = whole(read_value(settings.target))
        names = [str(label) for label in self.labels]
        text = as_text(int(wanted) if isinstance(wanted, bool) and str(wanted) not in names else wanted)
        indices = [str(index) for index in range(len(names))]
        if text in names or text in indices:
            return (names if text in names else indices).index(text)
        raise SettingsError(f"Unknown target {quoted(wanted)}. {choices(wanted, names)}")

    def _score(self, target: int) -> Score:
        head, width, scale = self._model.head, self._model.width, self.scale
        if head.link is Link.EXP:
            return Score(
                ((target, 1.0),), math.log(head.factor), finish=np.exp if scale == pb.SCALE_RAW else None
            )
        if self._votes and scale == pb.SCALE_LOG_ODDS:
            return Score(softmax_class=target, prepare=np.log)
        target = 1 - target if head.swapped and scale != pb.SCALE_RAW else target
        margin = ((0, 2.0 * target - 1),) if self._logits and width == 1 else ((target, 1.0),)
        unlinked_raw = scale == pb.SCALE_RAW and head.link is Link.IDENTITY
        if not self._logits or scale == pb.SCALE_MARGIN or unlinked_raw:
            return Score(margin)
        logged = scale == pb.SCALE_RAW and head.link is Link.LOG_SOFTMAX
        finish = None if scale == pb.SCALE_LOG_ODDS else _log_sigmoid if logged else sigmoid
        if width == 1 or head.link is Link.SIGMOID or (self._signed and width == 2):
            return Score(margin, finish=finish)
        if width == 2:
            return Score(((target, 1.0), (1 - target, -1.0)), finish=finish)
        return Score(softmax_class=target, finish=finish)
