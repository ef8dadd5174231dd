"""Filling in a model's config from what the user declares and from reference data."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from harsanyi.errors import InputError, SettingsError
from harsanyi.tables.reference import Summary, align, summarise
from harsanyi.tables.table import Table
from harsanyi.v1 import model_pb2 as pb
from harsanyi.wire.cells import as_text, whole
from harsanyi.wire.names import Names, choices, listed, quoted
from harsanyi_server.engine.data.columns import WAYS_TO_GIVE_CODES, Column
from harsanyi_server.engine.data.layouts import Layouts, shapes_for
from harsanyi_server.engine.data.schema import Schema, default_names
from harsanyi_server.engine.setup.config import ColumnConfig, Config
from harsanyi_server.model.files import ModelFile
from harsanyi_server.model.graphs import Graph
from harsanyi_server.model.signature import Signature, read_signature


@dataclass(frozen=True)
class Declarations:
    """What a user knows and the ONNX file does not say."""

    reference: Table | None = None
    columns: Sequence[str] = ()  # in the model's order
    categories: Mapping[str, Any] = field(default_factory=dict)  # values in code order, or value → code
    drop: Sequence[str] = ()
    classes: Sequence[int | str] | None = None
    output: str | None = None


def draft_config(file: ModelFile, stored: Config, declared: Declarations) -> Config:
    """`stored` with the declarations applied. Codes, labels and groups that it holds are kept."""
    config = replace(
        stored,
        output=declared.output or stored.output,
        classes=stored.classes if declared.classes is None else [_label(c) for c in declared.classes],
        ignored=list(dict.fromkeys([*stored.ignored, *declared.drop])),
    )
    if declared.reference is None and not declared.columns and not declared.categories:
        return config
    graph, signature = Graph(file.proto), read_signature(file.proto)
    table = declared.reference and _without(declared.reference, declared.drop, stored.ignored)
    config = _with_names(config, signature, declared.columns, table)
    config = _with_codes(config, declared.categories)
    # Categories that await their codes are found afresh, and refused only when the model loads.
    known = [replace(c, categories=None) if isinstance(c.categories, list) else c for c in config.columns]
    schema = Layouts(
        graph, signature, replace(config, columns=[replace(c, labels={}) for c in known])
    ).default
    assert schema is not None
    return config if table is None else _with_reference(config, schema, table)


def _label(label: Any) -> int | str:
    label = whole(label.item() if hasattr(label, "item") else label)
    return label if type(label) is int else str(label)


def _without(table: Table, dropped: Sequence[str], ignored: Sequence[str]) -> Table:
    names = Names(table.names)
    return table.drop([*dropped, *(name for name in ignored if names.find(name) is not None)])


def _with_names(config: Config, signature: Signature, declared: Sequence[str], table: Table | None) -> Config:
    if config.columns and config.named and not declared:
        return config
    given = list(map(str, declared)) or (table.names if table else [])
    width = len(given) or (len(table.columns) if table else len(config.columns))
    shapes = signature.shapes or shapes_for(signature, width, given)
    own = default_names(signature, shapes)
    if given and not declared and table:
        # Inputs that are columns have names, which the exporter may have changed. The user's are kept.
        inputs = pb.ModelDescription(columns=[pb.Column(name=name) for name in own])
        inputs.named = len(shapes) > 1 and any(Names(own).find(name) is not None for name in given)
        given = align(table, inputs).names
    earlier = {column.name: column for column in config.columns}
    columns = [earlier.get(name, ColumnConfig(name=name)) for name in given or own]
    return replace(config, columns=columns, named=bool(given) or len(shapes) > 1)


def _with_codes(config: Config, categories: Mapping[str, Any]) -> Config:
    columns, names = list(config.columns), Names([column.name for column in config.columns])
    for name, values in categories.items():
        if (index := names.find(str(name))) is None:
            raise SettingsError(f"categories names no column {quoted(name)}. {choices(name, names.names)}")
        pairs = (
            values.items() if isinstance(values, Mapping) else ((v, code) for code, v in enumerate(values))
        )
        try:
            codes = {as_text(value): whole(float(code)) for value, code in pairs}
        except (TypeError, ValueError):
            raise SettingsError(
                f"The codes of {quoted(name)} must be numbers, not {quoted(values)}."
            ) from None
        columns[index] = replace(columns[index], categories=codes)
    return replace(config, columns=columns)


def _with_reference(config: Config, schema: Schema, table: Table) -> Config:
    described = [column.describe() for column in schema.columns]
    for description, stored in zip(described, config.columns, strict=True):
        description.categorical |= stored.categories is not None
    inputs = [
        pb.Input(name=e.name, shape=s) for e, s in zip(schema.signature.inputs, schema.shapes, strict=True)
    ]
    table = align(table, pb.ModelDescription(inputs=inputs, columns=described, named=config.named))
    for name, description, column in zip(table.names, described, schema.columns, strict=False):
        if name in table.declared:
            description.categorical = True
            _check_pandas_codes(column, table.declared[name])
    summaries, groups = summarise(table, described)
    columns = list(map(_summarised, config.columns, schema.columns, summaries))
    settings = dict(config.settings)
    if groups and "players" not in settings:
        settings["players"] = {name: [columns[i].name for i in group] for name, group in groups.items()}
    return replace(config, columns=columns, settings=settings)


def _check_pandas_codes(column: Column, categories: Collection[Any]) -> None:
    """LightGBM and XGBoost train on a pandas category's position, which numbers would pass for silently."""
    numeric = not column.is_text and not any(isinstance(category, str) for category in categories)
    if (
        numeric
        and not column.categories
        and not column.vocabulary
        and categories != list(range(len(categories)))
    ):
        raise SettingsError(
            f"Column {quoted(column.name)} is a categorical of {listed(categories)}, so the model may take "
            f"either those numbers or their codes. Give what it takes for each: {WAYS_TO_GIVE_CODES}."
        )


def _summarised(stored: ColumnConfig, column: Column, summary: Summary) -> ColumnConfig:
    categories = stored.categories
    if column.categories:
        try:
            for value in summary.values:
                column.read(value)
            baseline = column.read(summary.median).recorded
        except InputError as error:
            raise InputError(f"In the reference data: {error}") from None
    else:
        baseline = whole(summary.median)
        if summary.values:
            listed_before = map(as_text, categories or ())
            categories = list(
                dict.fromkeys([*summary.values, *map(as_text, column.vocabulary), *listed_before])
            )
    return replace(
        stored,
        baseline=baseline,
        mean=None if summary.sd is None else summary.mean,
        sd=summary.sd,
        whole=summary.whole,
        categorical=summary.sd is None and categories is None,
        categories=categories,
    )
