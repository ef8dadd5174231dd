from google.protobuf import struct_pb2 as _struct_pb2
from harsanyi.v1 import row_pb2 as _row_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Split(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SPLIT_UNSPECIFIED: _ClassVar[Split]
    SPLIT_WORDS: _ClassVar[Split]
    SPLIT_SENTENCES: _ClassVar[Split]

class Statistic(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    STATISTIC_UNSPECIFIED: _ClassVar[Statistic]
    STATISTIC_MEDIAN: _ClassVar[Statistic]
    STATISTIC_MEAN: _ClassVar[Statistic]

class Scale(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SCALE_UNSPECIFIED: _ClassVar[Scale]
    SCALE_LOG_ODDS: _ClassVar[Scale]
    SCALE_RAW: _ClassVar[Scale]
    SCALE_PROBABILITY: _ClassVar[Scale]
    SCALE_MARGIN: _ClassVar[Scale]

class Selection(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SELECTION_UNSPECIFIED: _ClassVar[Selection]
    SELECTION_FAITHFUL: _ClassVar[Selection]
    SELECTION_SALIENT: _ClassVar[Selection]
    SELECTION_FIT: _ClassVar[Selection]

class Method(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    METHOD_UNSPECIFIED: _ClassVar[Method]
    METHOD_AUTO: _ClassVar[Method]
    METHOD_EXACT: _ClassVar[Method]
    METHOD_ENUMERATE: _ClassVar[Method]
    METHOD_TREES: _ClassVar[Method]
    METHOD_SAMPLE: _ClassVar[Method]
SPLIT_UNSPECIFIED: Split
SPLIT_WORDS: Split
SPLIT_SENTENCES: Split
STATISTIC_UNSPECIFIED: Statistic
STATISTIC_MEDIAN: Statistic
STATISTIC_MEAN: Statistic
SCALE_UNSPECIFIED: Scale
SCALE_LOG_ODDS: Scale
SCALE_RAW: Scale
SCALE_PROBABILITY: Scale
SCALE_MARGIN: Scale
SELECTION_UNSPECIFIED: Selection
SELECTION_FAITHFUL: Selection
SELECTION_SALIENT: Selection
SELECTION_FIT: Selection
METHOD_UNSPECIFIED: Method
METHOD_AUTO: Method
METHOD_EXACT: Method
METHOD_ENUMERATE: Method
METHOD_TREES: Method
METHOD_SAMPLE: Method

class Settings(_message.Message):
    __slots__ = ("baseline", "baseline_statistic", "background", "baseline_value", "baseline_token", "target", "scale", "players", "split", "spans", "grid", "segments", "fixed_spans", "fixed", "selection", "max_patterns", "fidelity", "method", "max_evaluations", "dividends", "metrics", "seed", "indices")
    BASELINE_FIELD_NUMBER: _ClassVar[int]
    BASELINE_STATISTIC_FIELD_NUMBER: _ClassVar[int]
    BACKGROUND_FIELD_NUMBER: _ClassVar[int]
    BASELINE_VALUE_FIELD_NUMBER: _ClassVar[int]
    BASELINE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    PLAYERS_FIELD_NUMBER: _ClassVar[int]
    SPLIT_FIELD_NUMBER: _ClassVar[int]
    SPANS_FIELD_NUMBER: _ClassVar[int]
    GRID_FIELD_NUMBER: _ClassVar[int]
    SEGMENTS_FIELD_NUMBER: _ClassVar[int]
    FIXED_SPANS_FIELD_NUMBER: _ClassVar[int]
    FIXED_FIELD_NUMBER: _ClassVar[int]
    SELECTION_FIELD_NUMBER: _ClassVar[int]
    MAX_PATTERNS_FIELD_NUMBER: _ClassVar[int]
    FIDELITY_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    MAX_EVALUATIONS_FIELD_NUMBER: _ClassVar[int]
    DIVIDENDS_FIELD_NUMBER: _ClassVar[int]
    METRICS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    INDICES_FIELD_NUMBER: _ClassVar[int]
    baseline: _row_pb2.Row
    baseline_statistic: Statistic
    background: _row_pb2.Rows
    baseline_value: float
    baseline_token: str
    target: _struct_pb2.Value
    scale: Scale
    players: _struct_pb2.Struct
    split: Split
    spans: _row_pb2.Spans
    grid: _row_pb2.Shape
    segments: Segments
    fixed_spans: _row_pb2.Spans
    fixed: _struct_pb2.ListValue
    selection: Selection
    max_patterns: int
    fidelity: float
    method: Method
    max_evaluations: int
    dividends: bool
    metrics: bool
    seed: int
    indices: IndexOrders
    def __init__(self, baseline: _Optional[_Union[_row_pb2.Row, _Mapping]] = ..., baseline_statistic: _Optional[_Union[Statistic, str]] = ..., background: _Optional[_Union[_row_pb2.Rows, _Mapping]] = ..., baseline_value: _Optional[float] = ..., baseline_token: _Optional[str] = ..., target: _Optional[_Union[_struct_pb2.Value, _Mapping]] = ..., scale: _Optional[_Union[Scale, str]] = ..., players: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., split: _Optional[_Union[Split, str]] = ..., spans: _Optional[_Union[_row_pb2.Spans, _Mapping]] = ..., grid: _Optional[_Union[_row_pb2.Shape, _Mapping]] = ..., segments: _Optional[_Union[Segments, _Mapping]] = ..., fixed_spans: _Optional[_Union[_row_pb2.Spans, _Mapping]] = ..., fixed: _Optional[_Union[_struct_pb2.ListValue, _Mapping]] = ..., selection: _Optional[_Union[Selection, str]] = ..., max_patterns: _Optional[int] = ..., fidelity: _Optional[float] = ..., method: _Optional[_Union[Method, str]] = ..., max_evaluations: _Optional[int] = ..., dividends: bool = ..., metrics: bool = ..., seed: _Optional[int] = ..., indices: _Optional[_Union[IndexOrders, _Mapping]] = ...) -> None: ...

class IndexOrders(_message.Message):
    __slots__ = ("sii", "k_sii", "shapley_taylor", "faith_shap", "banzhaf", "marginal_benefit")
    SII_FIELD_NUMBER: _ClassVar[int]
    K_SII_FIELD_NUMBER: _ClassVar[int]
    SHAPLEY_TAYLOR_FIELD_NUMBER: _ClassVar[int]
    FAITH_SHAP_FIELD_NUMBER: _ClassVar[int]
    BANZHAF_FIELD_NUMBER: _ClassVar[int]
    MARGINAL_BENEFIT_FIELD_NUMBER: _ClassVar[int]
    sii: int
    k_sii: int
    shapley_taylor: int
    faith_shap: int
    banzhaf: int
    marginal_benefit: int
    def __init__(self, sii: _Optional[int] = ..., k_sii: _Optional[int] = ..., shapley_taylor: _Optional[int] = ..., faith_shap: _Optional[int] = ..., banzhaf: _Optional[int] = ..., marginal_benefit: _Optional[int] = ...) -> None: ...

class Segments(_message.Message):
    __slots__ = ("shape", "labels")
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    shape: _containers.RepeatedScalarFieldContainer[int]
    labels: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, shape: _Optional[_Iterable[int]] = ..., labels: _Optional[_Iterable[int]] = ...) -> None: ...
