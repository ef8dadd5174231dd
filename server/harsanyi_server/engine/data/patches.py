"""Players that are parts of an image or another tensor: the cells of a grid, or the segments of a map."""

import math

import numpy as np

from harsanyi.errors import SettingsError
from harsanyi.v1.settings_pb2 import Settings
from harsanyi.wire.shapes import spatial_axes
from harsanyi_server.model.signature import Shapes, column_ranges

FIXED = -1


def find_patches(shapes: Shapes, settings: Settings, fixed: list[int]) -> tuple[list[str], np.ndarray]:
    """The players' names and each column's player. The largest input is divided, and the others stay."""
    largest = max(range(len(shapes)), key=lambda index: math.prod(shapes[index]))
    shape, ranges, grid = shapes[largest], column_ranges(shapes), tuple(settings.grid.sizes)
    if settings.HasField("grid"):
        grid = grid * 2 if len(grid) == 1 and sum(size > 1 for size in shape) > 1 and len(shape) > 2 else grid
        axes, labels = _grid(shape, grid)
    else:
        axes, labels = _segments(shape, tuple(settings.segments.shape), np.array(settings.segments.labels))
    spread = [size if axis in axes else 1 for axis, size in enumerate(shape)]
    owners = np.full(ranges[-1].stop, FIXED)
    owners[ranges[largest]] = np.broadcast_to(labels.reshape(spread), shape).ravel()
    owners[fixed] = FIXED
    playing = owners >= 0
    owners[~playing] = FIXED
    used, owners[playing] = np.unique(owners[playing], return_inverse=True)
    if settings.HasField("segments"):
        return [f"segment {label}" for label in used.tolist()], owners
    return [
        "patch " + ",".join(map(str, place)) for place in np.array(np.unravel_index(used, grid)).T.tolist()
    ], owners


def _grid(shape: tuple[int, ...], grid: tuple[int, ...]) -> tuple[range, np.ndarray]:
    axes = spatial_axes(shape, len(grid))
    if not 0 < len(grid) <= len(shape) or not all(
        0 < count <= shape[a] for a, count in zip(axes, grid, strict=True)
    ):
        raise SettingsError(f"A grid of {grid} does not fit a tensor of shape {shape}.")
    places = np.ix_(
        *(np.arange(shape[axis]) * count // shape[axis] for axis, count in zip(axes, grid, strict=True))
    )
    return axes, np.asarray(np.ravel_multi_index(places, grid))


def _segments(shape: tuple[int, ...], given: tuple[int, ...], labels: np.ndarray) -> tuple[range, np.ndarray]:
    if given and len(given) <= len(shape) and math.prod(given) == len(labels):
        for axes in (
            spatial_axes(shape, len(given)),
            range(len(shape) - len(given), len(shape)),
            range(len(given)),
        ):
            if shape[axes.start : axes.stop] == given:
                return axes, labels
    raise SettingsError(f"segments of shape {given} do not fit a tensor of shape {shape}. Resize the map.")
