"""Options as a Settings message. The message is the one definition of what can be set."""

import contextlib
import numbers
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from google.protobuf.descriptor import EnumDescriptor, FieldDescriptor
from google.protobuf.message import Message

from harsanyi.errors import InputError, SettingsError
from harsanyi.v1.row_pb2 import Shape, Span, Spans
from harsanyi.v1.settings_pb2 import IndexOrders, Segments, Settings, Statistic
from harsanyi.wire.cells import read_value, whole, write_value
from harsanyi.wire.names import choices, plain, quoted
from harsanyi.wire.rows import cells_of, each_row, to_row

FIELDS: Mapping[str, FieldDescriptor] = Settings.DESCRIPTOR.fields_by_name  # type: ignore[assignment]
OPTIONS = [name for name in FIELDS if not name.startswith("baseline_")]
_EXCLUSIVE = (("baseline", "background"), ("players", "split", "spans", "grid", "segments"))
INDICES, INDEX_ORDER = list(IndexOrders.DESCRIPTOR.fields_by_name), 2
# The abbreviations of the literature and of shapiq.
_INDEX_ALIASES = {"stii": "shapley_taylor", "sti": "shapley_taylor", "fsii": "faith_shap", "bii": "banzhaf"}


def words(enum: EnumDescriptor) -> dict[str, int]:
    """An enum's values as users spell them: SCALE_LOG_ODDS is "log_odds"."""
    prefix = len(enum.values[0].name) - len("UNSPECIFIED")
    return {value.name[prefix:].lower(): value.number for value in enum.values if value.number}


def word(enum: EnumDescriptor, number: int) -> str:
    return next((name for name, value in words(enum).items() if value == number), "unspecified")


def to_settings(options: Mapping[str, Any]) -> Settings:
    """An option that is None is left unset."""
    settings = Settings()
    for names in _EXCLUSIVE if len(options) > 1 else ():
        if len(given := [name for name in names if options.get(name) is not None]) > 1:
            raise SettingsError(f"Give either {given[0]} or {given[1]}, not both.")
    for name, value in options.items():
        if name not in OPTIONS:
            raise SettingsError(f"Unknown option {quoted(name)}. {choices(name, OPTIONS)}")
        try:
            if value is not None:
                _write(settings, name, value)
        except InputError as error:
            raise SettingsError(f"In {name}: {error}") from None
    return settings


def to_options(settings: Settings) -> dict[str, Any]:
    """The options that give these settings, whose rows are in column order."""
    options: dict[str, Any] = {}
    for field, value in settings.ListFields():
        if field.enum_type:
            options[field.name.removesuffix("_statistic")] = word(field.enum_type, value)
        elif field.name == "baseline":
            options["baseline"] = cells_of(value)
        elif field.name == "background":
            options["background"] = [cells_of(row) for row in value.rows]
        elif field.name == "target":
            options["target"] = whole(read_value(value))
        elif field.name == "players":
            groups = sorted(value.fields.items())
            options["players"] = {name: list(map(whole, read_value(group))) for name, group in groups}
        elif field.name in ("spans", "fixed_spans"):
            options[field.name] = [[span.start, span.end] for span in value.spans]
        elif field.name == "grid":
            options["grid"] = list(value.sizes)
        elif field.name == "segments":
            options["segments"] = np.reshape(value.labels, value.shape).tolist()
        elif field.name.startswith("baseline_"):
            options["baseline"] = value
        elif field.name == "indices":
            options["indices"] = {index.name: order for index, order in value.ListFields()}
        elif field.name == "fixed":
            options["fixed"] = [whole(read_value(column)) for column in value.values]
        else:
            options[field.name] = value
    return options


def overlay(defaults: Settings, changes: Settings) -> Settings:
    """`defaults` with each field that `changes` sets replaced whole."""
    merged = Settings()
    merged.CopyFrom(defaults)
    for field, _ in changes.ListFields():
        merged.ClearField(field.name)
    merged.MergeFrom(changes)
    for field, value in changes.ListFields():
        if field.enum_type and value == 0:
            merged.ClearField(field.name)
            if defaults.HasField(field.name):
                setattr(merged, field.name, getattr(defaults, field.name))
    return merged


def _write(settings: Settings, name: str, value: Any) -> None:
    enum = FIELDS[name].enum_type
    if enum:
        setattr(settings, name, _choose(name, value, enum))
    elif name == "baseline" and isinstance(value, str) and value in words(Statistic.DESCRIPTOR):
        settings.baseline_statistic = _choose(name, value, Statistic.DESCRIPTOR)  # type: ignore[assignment]
    elif name == "baseline" and isinstance(value, str):
        settings.baseline_token = value
    elif name == "baseline" and isinstance(value, numbers.Real):
        settings.baseline_value = float(value)
    elif name in ("spans", "fixed_spans"):
        pairs = _integers(
            name, value, "pairs of a start and an end", lambda a: a.shape[-1:] == (2,) or not a.size
        )
        getattr(settings, name).CopyFrom(
            Spans(spans=[Span(start=a, end=b) for a, b in pairs.reshape(-1, 2).tolist()])
        )
    elif name == "grid":
        sizes = _integers(name, value, "the number of patches along each axis", lambda a: a.ndim < 2)
        settings.grid.CopyFrom(Shape(sizes=sizes.ravel().tolist()))
    elif name == "segments":
        labels = _integers(name, value, "an array of integers", lambda a: a.ndim > 0, -(1 << 31))
        settings.segments.CopyFrom(Segments(shape=labels.shape, labels=labels.ravel().tolist()))
    elif name == "baseline":
        settings.baseline.CopyFrom(to_row(value))
    elif name == "background":
        settings.background.SetInParent()
        settings.background.rows.extend(map(to_row, each_row(value)))
    elif name == "target":
        write_value(settings.target, value)
    elif name == "players":
        if not isinstance(value, Mapping):
            raise SettingsError(f"players must map each name to its columns, not {quoted(value)}.")
        settings.players.SetInParent()
        for player, columns in value.items():
            write_value(settings.players.fields[str(player)], _as_list(columns))
    elif name == "fixed":
        settings.fixed.SetInParent()
        for column in _as_list(value):
            write_value(settings.fixed.values.add(), column)
    elif name == "indices":
        settings.indices.SetInParent()
        orders = value if isinstance(value, Mapping) else dict.fromkeys(_as_list(value), INDEX_ORDER)
        for index, order in orders.items():
            set_scalar(settings.indices, index_name(index), order)
    else:
        set_scalar(settings, name, value)


def index_name(name: object) -> str:
    spelled = _INDEX_ALIASES.get(plain(str(name)), plain(str(name)))
    if spelled not in INDICES:
        raise SettingsError(f"Unknown index {quoted(name)}. {choices(spelled, INDICES)}")
    return spelled


def set_scalar(message: Message, name: str, value: Any) -> None:
    setattr(message, name, _scalar(name, message.DESCRIPTOR.fields_by_name[name].type, value))


def _choose(name: str, value: object, enum: EnumDescriptor) -> int:
    known = words(enum)
    if not isinstance(value, str) or value not in known:
        raise SettingsError(f"Unknown {name} {quoted(value)}. {choices(value, list(known))}")
    return known[value]


def _integers(
    name: str, value: Any, wanted: str, shaped: Callable[[np.ndarray], bool], least: int = 0
) -> np.ndarray:
    with contextlib.suppress(TypeError, ValueError):
        array = np.asarray(value, float)
        if shaped(array) and ((array == array.round()) & (array >= least) & (array < 1 << 31)).all():
            return array.astype(int)
    raise SettingsError(f"{name} must be {wanted}, not {quoted(value)}.")


def _as_list(columns: Any) -> list[Any]:
    return list(columns) if isinstance(columns, Iterable) and not isinstance(columns, str) else [columns]


def _scalar(name: str, kind: int, value: Any) -> bool | float | int:
    if kind == FieldDescriptor.TYPE_BOOL:
        if isinstance(value, bool | np.bool_):
            return bool(value)
        wanted = "True or False"
    elif kind == FieldDescriptor.TYPE_DOUBLE:
        if isinstance(value, numbers.Real):
            return float(value)
        wanted = "a number"
    else:
        bits = 32 if kind == FieldDescriptor.TYPE_UINT32 else 64
        if isinstance(value, numbers.Real) and 0 <= float(value) < 2**bits and value % 1 == 0:
            return int(value)  # type: ignore[call-overload,no-any-return]
        wanted = f"a whole number from 0 to 2^{bits} - 1"
    raise SettingsError(f"{name} must be {wanted}, not {quoted(value)}.")
