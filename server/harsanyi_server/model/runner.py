"""Running rows through a session, in the batches that the model can take."""

import math
import re
from dataclasses import dataclass

import numpy as np

from harsanyi.errors import ModelError
from harsanyi_server.model.runtime import Session, cause
from harsanyi_server.model.signature import Signature, Tensors, take_rows


class OutOfMemoryError(ModelError):
    """A smaller batch may succeed."""


def run_failure(error: Exception) -> ModelError:
    text = cause(error)
    exhausted = any(
        sign in str(error).casefold() for sign in ("failed to allocate", "out of memory", "alloc_failed")
    )
    failure = (OutOfMemoryError if exhausted else ModelError)(f"onnxruntime cannot run the model: {text}")
    # The runtime's own words can quote the row, as in an index that is out of range.
    node = re.search(r"while running (\w+) node", str(error))
    fault = "ran out of memory" if exhausted else f"failed in a {node[1]} node" if node else "failed"
    return failure.hiding(
        f"onnxruntime {fault} on this row or its baseline. Run it embedded for the details."
    )


@dataclass(frozen=True)
class Runner:
    session: Session
    signature: Signature
    output: str
    second_column: bool = False
    alone: bool = False  # rows affect each other, so each must run by itself

    def __call__(self, rows: Tensors, shared_inputs_vary: bool = False) -> np.ndarray:
        """A line of outputs for each row.

        An input without a batch axis takes the first row's value, unless `shared_inputs_vary`.
        """
        count = len(rows[0])
        step = 1 if self.alone or shared_inputs_vary else self.signature.fixed_batch or count
        if step == count == (self.signature.fixed_batch or count):
            return self._run(rows)
        return np.concatenate(
            [self._run_padded(take_rows(rows, slice(i, i + step))) for i in range(0, count, step)]
        )

    def as_lines(self, output: np.ndarray, count: int) -> np.ndarray:
        if output.size % count or not output.size or (count > 1 and output.shape[:1] != (count,)):
            raise ModelError(f"The model gave an output of shape {output.shape} for {count} rows.")
        lines = output.reshape(count, math.prod(output.shape) // count)
        return lines[:, 1:] if self.second_column else lines

    def _run_padded(self, rows: Tensors) -> np.ndarray:
        count = len(rows[0])
        size = self.signature.fixed_batch or count
        return self._run(rows if size == count else take_rows(rows, np.arange(size) % count))[:count]

    def _run(self, rows: Tensors) -> np.ndarray:
        inputs = zip(self.signature.inputs, rows, strict=True)
        feed = {entry.name: tensor if entry.batched else tensor[0, ...] for entry, tensor in inputs}
        try:
            (output,) = self.session.run([self.output], feed)
        except Exception as error:  # onnxruntime's exceptions share no narrower base
            raise run_failure(error) from None
        if isinstance(output, list):
            output = _from_zip_map(output)
        return self.as_lines(output, len(rows[0]))


def _from_zip_map(maps: list[dict[object, float]]) -> np.ndarray:
    """The columns in the order of their sorted labels."""
    if not all(isinstance(entry, dict) for entry in maps):
        raise ModelError("The model's output is a sequence of tensors. Export it with one tensor of scores.")
    return np.array([[entry[label] for label in sorted(entry)] for entry in maps], np.float32)  # type: ignore[type-var]
