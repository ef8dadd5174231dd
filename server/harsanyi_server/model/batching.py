"""How many rows to run at once."""

import math
from typing import NamedTuple

import onnx

from harsanyi_server.model.runner import Runner
from harsanyi_server.model.runtime import CUDA
from harsanyi_server.model.shapes import infer_types, largest_tensor_bytes
from harsanyi_server.model.signature import Shapes

# On a CPU a batch's largest tensor should stay in cache. But a weight is read once a batch, so a large one wants
# as many bytes of rows, up to a few hundred rows.
_CACHE_BYTES, _MEMORY_BYTES, _GOOD_ROWS, _MAX_ROWS = 1 << 20, 1 << 25, 256, 4096
_DEVICE_BYTES, _MAX_DEVICE_ROWS = 1 << 29, 1 << 20
# Smaller calls are mostly Python, which threads cannot share.
_PARALLEL_BYTES = 1 << 14
_SPARE_BITS = 3


class Batching(NamedTuple):
    most_bits: int  # a batch has 2^bits rows
    parallel: bool

    def bits(self, players: int, cores: int) -> int:
        """Somewhat smaller batches, if that gives every core one."""
        shared = players - (cores - 1).bit_length() if self.parallel else players
        return max(min(self.most_bits, players, max(shared, self.most_bits - _SPARE_BITS)), 0)


def batching_for(skeleton: onnx.ModelProto, run: Runner, provider: str, shapes: Shapes) -> Batching:
    rows = run.signature.fixed_batch or 1
    call_bytes = largest_tensor_bytes(infer_types(skeleton, run.signature.inputs, shapes, rows))
    row_bytes = call_bytes / rows
    if provider == CUDA:
        fit, parallel = min(_DEVICE_BYTES / row_bytes, _MAX_DEVICE_ROWS), False
    else:
        for_weights = min(_largest_weight_bytes(skeleton, run) / row_bytes, _GOOD_ROWS)
        fit = min(max(_CACHE_BYTES / row_bytes, for_weights), _MEMORY_BYTES / row_bytes, _MAX_ROWS)
        parallel = not (run.alone or run.signature.fixed_batch) or call_bytes >= _PARALLEL_BYTES
    return Batching(int(math.log2(max(fit, 1))), parallel)


def _largest_weight_bytes(skeleton: onnx.ModelProto, run: Runner) -> int:
    """Of an embedding table only a few lines are read."""
    skipped = {entry.name for entry in run.signature.inputs}
    skipped |= {node.input[0] for node in skeleton.graph.node if node.op_type == "Gather"}
    return largest_tensor_bytes({v.name: v.type for v in skeleton.graph.input if v.name not in skipped})
