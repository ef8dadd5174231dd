"""Telling an image's channels from its rows and columns."""

from collections.abc import Sequence


def spatial_axes(shape: Sequence[int], count: int) -> range:
    """The last `count` axes, unless the last axis is a smaller one than the first and so holds the channels."""
    channels_last = len(shape) == count + 1 and shape[-1] < shape[0]
    return range(count) if channels_last else range(len(shape) - count, len(shape))
