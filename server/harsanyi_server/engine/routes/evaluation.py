"""The batch loop, through which every masked row goes."""

import threading
from collections.abc import Callable

import numpy as np

from harsanyi_server.engine.plans import Game, Progress
from harsanyi_server.engine.workers import cores, for_each
from harsanyi_server.model.masking import MaskedRun, Mix, run_listed
from harsanyi_server.model.runner import OutOfMemoryError
from harsanyi_server.model.signature import take_rows


class Evaluator:
    """Gives v(S). Coalitions range over the game's live players, and at most `due` are asked for in all."""

    def __init__(self, game: Game, progress: Progress, due: int) -> None:
        self._game, self._progress, self._model = game, progress, game.plan.model
        bit_of = np.full(len(game.live) + 1, -1)
        bit_of[game.players] = np.arange(len(game.players))
        owners, background = tuple(bit_of[players] for players in game.plan.owners), game.plan.background
        self._mixes = [
            Mix(game.row, take_rows(background, slice(i, i + 1)), owners) for i in range(len(background[0]))
        ]
        self._due, self._lock = due * len(self._mixes), threading.Lock()
        self.evaluations = 0

    def all_scores(self) -> np.ndarray:
        return self._scores(1 << len(self._game.players), self._model.run_masked, lambda first: first)

    def scores(self, coalitions: np.ndarray) -> np.ndarray:
        """Each coalition is a line of bools."""

        def run(mix: Mix, first: int, bits: int) -> np.ndarray:
            return run_listed(self._model.run, mix, coalitions[first : first + (1 << bits)])

        return self._scores(len(coalitions), run, lambda first: coalitions[first:])

    def _scores(self, count: int, run: MaskedRun, named: Callable[[int], int | np.ndarray]) -> np.ndarray:
        batching = self._model.batching(self._game.plan.schema.shapes)
        bits = batching.bits((count - 1).bit_length(), cores())

        def run_batch(batch: int) -> None:
            first = batch << bits
            total = values[first : first + (1 << bits)]
            with np.errstate(all="ignore"):
                for mix in self._mixes:
                    total += self._game.score(run(mix, first, bits))
                    with self._lock:
                        self.evaluations += len(total)
                    self._progress(self.evaluations, self._due)
            self._game.check_finite(total, named(first))

        before = self.evaluations
        while True:
            values, self.evaluations = np.zeros(count), before
            try:
                for_each(-(-count >> bits), run_batch, batching.parallel)
                break
            except OutOfMemoryError:
                if bits == 0:
                    raise
                bits -= 1
        if len(self._mixes) > 1:
            values /= len(self._mixes)
        return values
