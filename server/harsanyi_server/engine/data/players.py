"""Grouping columns into players."""

from typing import Any, NamedTuple

import numpy as np

from harsanyi.errors import SettingsError
from harsanyi.v1.settings_pb2 import Settings
from harsanyi.wire.cells import read_value, whole
from harsanyi.wire.names import choices, quoted
from harsanyi_server.engine.data.patches import FIXED, find_patches
from harsanyi_server.engine.data.schema import Schema


class Players(NamedTuple):
    names: list[str]  # in the order of their first columns
    owners: np.ndarray  # each column's player, or FIXED
    advice: str = "columns with players=, or hold some with fixed="  # on how to group them into fewer


def find_players(schema: Schema, settings: Settings) -> Players:
    if settings.WhichOneof("grouping") in ("grid", "segments"):
        fixed = [c for value in settings.fixed.values for c in _columns(schema, whole(read_value(value)))]
        return Players(*find_patches(schema.shapes, settings, fixed), "elements into fewer patches")
    if settings.WhichOneof("grouping") in ("split", "spans") or settings.fixed_spans.spans:
        raise SettingsError("split, spans and fixed_spans are for a text, and this row is not one.")
    if schema.anonymous and not settings.players.fields and not settings.fixed.values:
        raise SettingsError(
            f"Each of the row's {schema.width:,} values would be a player. Give grid=(3, 3), segments= or players=."
        )
    groups = [(name, read_value(columns)) for name, columns in sorted(settings.players.fields.items())]
    claims: dict[int, str | None] = {}
    for player, references in [(None, [read_value(value) for value in settings.fixed.values]), *groups]:
        if references == [] and player is not None:
            raise SettingsError(f"Player {quoted(player)} has no columns. Give it some, or remove it.")
        for reference in references if isinstance(references, list) else [references]:
            for column in _columns(schema, whole(reference)):
                # Fixing a column takes it out of its group.
                if claims.setdefault(column, player) not in (player, None):
                    raise SettingsError(
                        f"Column {quoted(schema.columns[column].name)} is in the players "
                        f"{quoted(claims[column])} and {quoted(player)}. Keep it in one."
                    )
    numbers: dict[str, int] = {}
    owners = np.full(schema.width, FIXED)
    for column, name in enumerate(schema.names.names):
        if column not in claims and name in settings.players.fields:
            raise SettingsError(
                f"Player {quoted(name)} has the name of a column outside it. Rename the player."
            )
        if (owner := claims.get(column, name)) is not None:
            owners[column] = numbers.setdefault(owner, len(numbers))
    return Players(list(numbers), owners)


def _columns(schema: Schema, reference: Any) -> range:
    """The columns that an index, a column's name or an input's name stands for."""
    width = schema.width
    if isinstance(reference, int) and not isinstance(reference, bool):
        if not 0 <= reference < width:
            raise SettingsError(f"There is no column {reference}. Use an index from 0 to {width - 1}.")
        return range(reference, reference + 1)
    tensor = schema.tensor_names.find(str(reference))
    if (tensor is None or not schema.anonymous) and (column := schema.names.find(str(reference))) is not None:
        return range(column, column + 1)
    if tensor is not None:
        return range(width)[schema.ranges[tensor]]
    raise SettingsError(f"There is no column {quoted(reference)}. {choices(reference, schema.names.names)}")
