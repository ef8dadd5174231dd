"""Running a model on all 2^n mixes of two rows, a batch at a time.

A batch holds every coalition of the low players, so from one batch to the next only high players
change. In Gray-code order, exactly one does.
"""

import functools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import onnx
from onnx import helper

from harsanyi_kernels.masks import fill_masked
from harsanyi_server.model.graphs import all_nodes, copy_of
from harsanyi_server.model.runner import Runner, run_failure
from harsanyi_server.model.runtime import CUDA, onnxruntime
from harsanyi_server.model.signature import Signature, Tensors

_BITS = "harsanyi/bits"


class Mix(NamedTuple):
    """Two rows and, for each of their elements, the player that switches it; -1 keeps it present."""

    present: Tensors
    absent: Tensors
    owners: tuple[np.ndarray, ...]
    players: int


# Gives the first coalition of each batch of 2^bits, and the batch's outputs.
Sweep = Callable[[Mix, int], Iterator[tuple[int, np.ndarray]]]


def _gray_code(bits: int, players: int) -> Iterator[tuple[int, int]]:
    """Each later batch's first coalition, and the player that has changed."""
    for step in range(1, 1 << (players - bits)):
        yield (step ^ step >> 1) << bits, bits + (step & -step).bit_length() - 1


def _switch(rows: Tensors, mix: Mix, player: int, coalition: int) -> None:
    values = mix.present if coalition >> player & 1 else mix.absent
    for tensor, value, owners in zip(rows, values, mix.owners, strict=True):
        columns = np.flatnonzero(owners == player)
        tensor.reshape(len(tensor), -1)[:, columns] = value.reshape(-1)[columns]


def host_sweep(runner: Runner, mix: Mix, bits: int) -> Iterator[tuple[int, np.ndarray]]:
    """Keep one batch in memory and rewrite the columns that change."""
    batch = tuple(_filled(*parts, bits) for parts in zip(mix.present, mix.absent, mix.owners, strict=True))
    inputs = zip(runner.signature.inputs, mix.owners, strict=True)
    shared_vary = any(not entry.batched and owners.max() >= 0 for entry, owners in inputs)
    yield 0, runner(batch, shared_vary)
    for start, player in _gray_code(bits, mix.players):
        _switch(batch, mix, player, start)
        yield start, runner(batch, shared_vary)


def _filled(present: np.ndarray, absent: np.ndarray, owners: np.ndarray, bits: int) -> np.ndarray:
    shape = (1 << bits, *present.shape[1:])
    if present.dtype == object:
        flags = _filled(np.ones(present.shape, bool), np.zeros(present.shape, bool), owners, bits)
        return np.where(flags, present, absent)
    # Copying bits needs no type, and numba has no float16.
    raw = f"u{present.itemsize}"
    batch = np.empty((1 << bits, len(owners)), raw)
    fill_masked(batch, present.ravel().view(raw), absent.ravel().view(raw), owners)
    return batch.view(present.dtype).reshape(shape)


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


class DeviceSweep:
    """Keep the low players' bits on the device, so that two rows go in for each batch."""

    def __init__(self, runner: Runner) -> None:
        """`runner` holds a session of a model made by `with_masking`."""
        self._runner = runner
        self._device = "cuda" if runner.session.get_providers()[0] == CUDA else "cpu"
        self._table = functools.lru_cache(maxsize=None)(self._upload_table)

    def __call__(self, mix: Mix, bits: int) -> Iterator[tuple[int, np.ndarray]]:
        binding = self._runner.session.io_binding()
        # High players are baked into the absent row, and read a last column that is always false.
        absent, owners = [], []
        for present, other, players in zip(mix.present, mix.absent, mix.owners, strict=True):
            absent.append(np.where(players.reshape(present.shape) < 0, present, other))
            owners.append(
                np.where((players < 0) | (players > bits), bits, players).reshape(present.shape[1:])
            )
        inputs = self._runner.signature.inputs

        def run() -> np.ndarray:
            try:
                binding.bind_ortvalue_input(_BITS, self._table(bits))
                for entry, *arrays in zip(inputs, mix.present, absent, owners, strict=True):
                    for part, array in zip(("present", "absent", "owners"), arrays, strict=True):
                        binding.bind_cpu_input(f"{entry.name}/{part}", array)  # type: ignore[attr-defined]
                binding.bind_output(self._runner.output)
                self._runner.session.run_with_iobinding(binding)
                output = binding.copy_outputs_to_cpu()[0]
            except Exception as error:  # onnxruntime's exceptions share no narrower base
                raise run_failure(error) from None
            return self._runner.as_lines(output, 1 << bits)

        yield 0, run()
        for start, player in _gray_code(bits, mix.players):
            _switch(tuple(absent), mix, player, start)
            yield start, run()

    def _upload_table(self, bits: int) -> object:
        table = _filled(
            np.ones((1, bits + 1), bool), np.zeros((1, bits + 1), bool), np.arange(bits + 1), bits
        )
        return onnxruntime().OrtValue.ortvalue_from_numpy(table, self._device, 0)
