"""Running a model on the mixes of two rows. A batch holds every coalition of the low players."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import onnx
from onnx import helper

from harsanyi_kernels.masks import fill_listed, fill_masked
from harsanyi_server.model.graphs import all_nodes, copy_of
from harsanyi_server.model.runner import Runner, run_failure
from harsanyi_server.model.runtime import CUDA, onnxruntime
from harsanyi_server.model.signature import Signature, Tensors

_BITS = "harsanyi/bits"
_RAW_TYPES = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}


class Mix(NamedTuple):
    """Two rows and, for each of their elements, the player that switches it; -1 keeps it present."""

    present: Tensors
    absent: Tensors
    owners: tuple[np.ndarray, ...]


# Gives the outputs for the 2^bits coalitions from a first one on. Threads may call it at once.
MaskedRun = Callable[[Mix, int, int], np.ndarray]


def mask_on_host(runner: Runner, mix: Mix, first: int, bits: int) -> np.ndarray:
    return _run(runner, mix, tuple(_filled(*parts, first, bits) for parts in zip(*mix, strict=True)))


def run_listed(runner: Runner, mix: Mix, coalitions: np.ndarray) -> np.ndarray:
    """The outputs for any coalitions, given as a line of bools each."""
    parts = zip(*mix, strict=True)
    return _run(runner, mix, tuple(_mixed(fill_listed, len(coalitions), *part, coalitions) for part in parts))


def _run(runner: Runner, mix: Mix, batch: Tensors) -> np.ndarray:
    inputs = zip(runner.signature.inputs, mix.owners, strict=True)
    return runner(batch, any(not entry.batched and owners.max() >= 0 for entry, owners in inputs))


def _filled(present: np.ndarray, absent: np.ndarray, owners: np.ndarray, first: int, bits: int) -> np.ndarray:
    return _mixed(fill_masked, 1 << bits, present, absent, owners, first)


def _mixed(
    fill: Callable[..., None], rows: int, present: np.ndarray, absent: np.ndarray, *choice: object
) -> np.ndarray:
    if present.dtype == object:
        places = np.arange(2 * present.size).reshape(2, *present.shape)
        return np.concatenate([present, absent]).take(_mixed(fill, rows, places[0], places[1], *choice))
    # Copying bits needs no type, and numba has no float16.
    raw = _RAW_TYPES[present.itemsize]
    batch = np.empty((rows, present.size), raw)
    fill(batch, present.ravel().view(raw), absent.ravel().view(raw), *choice)
    return batch.view(present.dtype).reshape(rows, *present.shape[1:])


def with_masking(proto: onnx.ModelProto, signature: Signature) -> onnx.ModelProto:
    """A copy that masks by itself: Where(bits[:, owners], present, absent) before each input."""
    masked = copy_of(proto)
    graph = masked.graph
    names = {entry.name for entry in signature.inputs}
    nodes = []
    for value in [value for value in graph.input if value.name in names]:
        name, element = value.name, value.type.tensor_type.elem_type
        graph.input.remove(value)
        for part, kind in (("present", element), ("absent", element), ("owners", onnx.TensorProto.INT64)):
            graph.input.append(helper.make_tensor_value_info(f"{name}/{part}", kind, None))
        nodes += [
            helper.make_node("Gather", [_BITS, f"{name}/owners"], [f"{name}/mask"], axis=1),
            helper.make_node("Where", [f"{name}/mask", f"{name}/present", f"{name}/absent"], [name]),
        ]
    graph.input.append(helper.make_tensor_value_info(_BITS, onnx.TensorProto.BOOL, [None, None]))
    for node in reversed(nodes):
        graph.node.insert(0, node)
    if all(node.domain for node in all_nodes(proto.graph.node)):
        masked.opset_import.append(helper.make_opsetid("", 17))
    return masked


class DeviceMasking:
    """Keeps the low players' bits on the device, so that two rows go in for each batch."""

    def __init__(self, runner: Runner) -> None:
        """`runner` holds a session of a model made by `with_masking`."""
        self._runner = runner
        self._device = "cuda" if runner.session.get_providers()[0] == CUDA else "cpu"
        self._table = functools.cache(self._upload_table)

    def __call__(self, mix: Mix, first: int, bits: int) -> np.ndarray:
        feed = {}
        for entry, present, absent, owners in zip(self._runner.signature.inputs, *mix, strict=True):
            # High players are baked into the absent row, and read a last column that is always false.
            feed[f"{entry.name}/present"] = present
            feed[f"{entry.name}/absent"] = _filled(present, absent, owners, first, 0)
            feed[f"{entry.name}/owners"] = np.where(owners < 0, bits, owners.clip(0, bits)).reshape(
                present.shape[1:]
            )
        try:
            binding = self._runner.session.io_binding()
            binding.bind_ortvalue_input(_BITS, self._table(bits))
            for name, array in feed.items():
                binding.bind_cpu_input(name, array)
            binding.bind_output(self._runner.output)
            self._runner.session.run_with_iobinding(binding)
            (output,) = binding.copy_outputs_to_cpu()
        except Exception as error:  # onnxruntime's exceptions share no narrower base
            raise run_failure(error) from None
        return self._runner.as_lines(output, 1 << bits)

    def _upload_table(self, bits: int) -> object:
        table = _filled(
            np.ones((1, bits + 1), bool), np.zeros((1, bits + 1), bool), np.arange(bits + 1), 0, bits
        )
        return onnxruntime().OrtValue.ortvalue_from_numpy(table, self._device, 0)
