"""The shapes of tensors."""

import math
from collections.abc import Sequence

from harsanyi.errors import InputError
from harsanyi.wire.names import quoted


def spatial_axes(shape: Sequence[int], count: int) -> range:
    """The last `count` axes, unless the last axis is a smaller one than the first and so holds the channels."""
    channels_last = len(shape) == count + 1 and shape[-1] < shape[0]
    return range(count) if channels_last else range(len(shape) - count, len(shape))


def check_shape(name: str, wanted: Sequence[int], given: Sequence[int]) -> None:
    """Axes of size 1 do not matter, and a flat list is read in the tensor's order."""
    own, other = ([size for size in shape if size != 1] for shape in (wanted, given))
    if other not in (own, [math.prod(wanted)]):
        several = " For several rows, use explain_many." if other[1:] == own else ""
        remedy = " Put its axes in that order." if sorted(own) == sorted(other) else several
        raise InputError(
            f"Input {quoted(name)} takes one row of shape {tuple(wanted)}, not {tuple(given)}.{remedy}"
        )
