"""An explained image, and the outline of each of its patches."""

import base64
import io
import math
from typing import NamedTuple

import numpy as np

from harsanyi._extras import require
from harsanyi.results.explanation import Explanation
from harsanyi.wire.shapes import spatial_axes

_MAX_SIDE = 400


class Image(NamedTuple):
    width: int
    height: int
    png: str  # in base 64
    paths: list[str]  # for each player, in SVG's notation


def image_of(e: Explanation) -> Image | None:
    """None unless the players are patches of a tensor with two axes and perhaps channels."""
    shapes = [tuple(shape.sizes) for shape in e.message.input.shapes]
    if e.has_cells or not shapes or len(shape := max(shapes, key=math.prod)) not in (2, 3):
        return None
    start, axes = sum(map(math.prod, shapes[: shapes.index(shape)])), spatial_axes(shape, 2)
    step = math.ceil(max(shape[axis] for axis in axes) / _MAX_SIDE)

    def arranged(cells: np.ndarray) -> np.ndarray:
        tensor = np.moveaxis(cells[start : start + math.prod(shape)].reshape(shape), axes, (0, 1))
        return np.atleast_3d(tensor)[::step, ::step]

    pixels = np.nan_to_num(arranged(np.array(e.input, float)))
    owners = arranged(np.array(e.message.column_players))[..., 0]
    # The model's normalisation is not known, so the values are stretched to the full range.
    pixels = 255 * (pixels - pixels.min()) / (np.ptp(pixels) or 1)
    shown, stream = pixels[..., :3] if pixels.shape[2] in (3, 4) else pixels.mean(axis=2), io.BytesIO()
    require("PIL.Image", "Drawing an image", "viz").fromarray(shown.astype(np.uint8)).save(stream, "png")
    paths = [""] * (len(e.players) + 1)  # the last takes what is fixed
    for y, line in enumerate(owners):
        starts = np.flatnonzero(np.diff(line, prepend=-2)).tolist()
        for left, right in zip(starts, [*starts[1:], len(line)], strict=True):
            paths[line[left]] += f"M{left} {y}h{right - left}v1H{left}z"
    return Image(owners.shape[1], owners.shape[0], base64.b64encode(stream.getvalue()).decode(), paths[:-1])
