"""The unmodified model under onnxruntime, which decides what is right."""

import contextlib
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from harsanyi.errors import ModelError
from harsanyi_server.model.files import ModelFile
from harsanyi_server.model.graphs import attribute, model_nodes, pruned
from harsanyi_server.model.heads import Head
from harsanyi_server.model.probes import agree
from harsanyi_server.model.runner import Runner
from harsanyi_server.model.runtime import CPU, open_session
from harsanyi_server.model.signature import Signature, Tensors, take_rows

_RANDOM_OPS = (
    "RandomNormal",
    "RandomNormalLike",
    "RandomUniform",
    "RandomUniformLike",
    "Bernoulli",
    "Multinomial",
)


@dataclass(frozen=True)
class Reference:
    rows: Tensors
    outputs: np.ndarray  # each row run by itself
    tolerance: float
    mixing: str  # what makes rows affect each other; empty when they do not

    def confirms(self, runner: Runner, head: Head) -> bool:
        """A rewritten model gives the same outputs, in a full batch and a short one."""
        short = slice(0, 3)
        try:
            pairs = [
                (runner(self.rows), self.outputs),
                (runner(take_rows(self.rows, short)), self.outputs[short]),
            ]
        except ModelError:
            return False
        margins, outputs = (np.concatenate(parts) for parts in zip(*pairs, strict=True))
        return agree(outputs, head.restore(margins.astype(np.float64), outputs.shape[1]), self.tolerance)


def take_reference(
    file: ModelFile, signature: Signature, head: Head, trials: Iterable[Tensors], epsilon: float
) -> Reference:
    """Run the model on the first set of trial rows that it accepts."""
    try:
        runner = Runner(open_session(file.proto, file.data_folder, CPU), signature, head.output, alone=True)
    except ModelError:
        # The runtime has no ZipMap for float64, but runs the rest of such a model.
        session = open_session(pruned(file.proto, head.tensor), file.data_folder, CPU)
        runner = Runner(session, signature, head.tensor, alone=True)
    rows, outputs = _first_accepted(runner, trials)
    operators = {node.op_type: node for node in model_nodes(file.proto)}
    if not agree(outputs, runner(rows), 64 * epsilon):
        culprit = next((name for name in (*_RANDOM_OPS, "Dropout") if name in operators), "a random operator")
        raise ModelError(
            f"The model gives different scores for the same row, because of {culprit}. "
            "Export it in evaluation mode, without sampling."
        )
    tolerance = max(min(1000 * epsilon, 0.02), 1e-6)
    mixing = ""
    if "DynamicQuantizeLinear" in operators:
        mixing = "DynamicQuantizeLinear scales a whole batch at once"
    elif "BatchNormalization" in operators and attribute(operators["BatchNormalization"], "training_mode"):
        mixing = "BatchNormalization is in training mode"
    elif _rows_interact(replace(runner, alone=False), rows, outputs, tolerance):
        mixing = "a row's score depends on its batch"
    if runner.output != head.tensor and head.labels:
        # A ZipMap's columns arrive sorted by label.
        outputs = outputs[:, np.argsort(np.argsort(np.array(head.labels)))]
    return Reference(rows, outputs, tolerance, mixing)


def _first_accepted(runner: Runner, trials: Iterable[Tensors]) -> tuple[Tensors, np.ndarray]:
    failure = "Its scores are not finite."
    for rows in trials:
        try:
            outputs = runner(rows)
        except ModelError as error:
            failure = str(error)
        else:
            if np.isfinite(outputs).all(axis=1).mean() > 0.5:
                return rows, outputs
    raise ModelError(
        f"The model fails on every trial row. {failure.rstrip('.')}. If it needs realistic values, load it "
        "with reference data or a baseline."
    )


def _rows_interact(runner: Runner, rows: Tensors, outputs: np.ndarray, tolerance: float) -> bool:
    with contextlib.suppress(ModelError):
        return not agree(outputs, runner(rows), tolerance)
    return True
