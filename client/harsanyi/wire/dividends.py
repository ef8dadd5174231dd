"""Arrays as a Dividends message."""

from typing import Any

import numpy as np

from harsanyi.v1 import explanation_pb2 as pb


def encode_table(values: np.ndarray, players: np.ndarray) -> pb.Dividends:
    """Bit b of a value's index stands for players[b]."""
    return pb.Dividends(values=_little_endian(values, "f8"), power_set={"players": players.tolist()})


def encode_list(values: Any, sizes: Any, players: Any) -> pb.Dividends:
    """The coalitions' players come end to end."""
    listed = pb.CoalitionList(sizes=_little_endian(sizes, "u4"), players=_little_endian(players, "u4"))
    return pb.Dividends(values=_little_endian(values, "f8"), listed=listed)


def _little_endian(numbers: Any, kind: str) -> bytes:
    return np.asarray(numbers, f"<{kind}").tobytes()
