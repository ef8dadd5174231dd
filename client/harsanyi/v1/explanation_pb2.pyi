from google.protobuf import struct_pb2 as _struct_pb2
from harsanyi.v1 import model_pb2 as _model_pb2
from harsanyi.v1 import row_pb2 as _row_pb2
from harsanyi.v1 import settings_pb2 as _settings_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class PatternKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    PATTERN_KIND_UNSPECIFIED: _ClassVar[PatternKind]
    PATTERN_KIND_AND: _ClassVar[PatternKind]
    PATTERN_KIND_OR: _ClassVar[PatternKind]

class NodeKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    NODE_KIND_UNSPECIFIED: _ClassVar[NodeKind]
    NODE_KIND_LEAF: _ClassVar[NodeKind]
    NODE_KIND_COALITION: _ClassVar[NodeKind]
    NODE_KIND_PATTERN: _ClassVar[NodeKind]
    NODE_KIND_RESIDUAL: _ClassVar[NodeKind]
    NODE_KIND_ROOT: _ClassVar[NodeKind]
PATTERN_KIND_UNSPECIFIED: PatternKind
PATTERN_KIND_AND: PatternKind
PATTERN_KIND_OR: PatternKind
NODE_KIND_UNSPECIFIED: NodeKind
NODE_KIND_LEAF: NodeKind
NODE_KIND_COALITION: NodeKind
NODE_KIND_PATTERN: NodeKind
NODE_KIND_RESIDUAL: NodeKind
NODE_KIND_ROOT: NodeKind

class Explanation(_message.Message):
    __slots__ = ("value", "base_value", "residual", "players", "shapley", "patterns", "graph", "fidelity", "fidelity_error", "dummies", "dividends", "metrics", "exact", "method", "evaluations", "target", "scale", "model", "input", "columns", "column_players", "categories", "settings", "versions", "indices", "reason_codes", "target_index", "target_count", "shapley_errors", "spans", "fidelities")
    class VersionsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    class IndicesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Dividends
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Dividends, _Mapping]] = ...) -> None: ...
    VALUE_FIELD_NUMBER: _ClassVar[int]
    BASE_VALUE_FIELD_NUMBER: _ClassVar[int]
    RESIDUAL_FIELD_NUMBER: _ClassVar[int]
    PLAYERS_FIELD_NUMBER: _ClassVar[int]
    SHAPLEY_FIELD_NUMBER: _ClassVar[int]
    PATTERNS_FIELD_NUMBER: _ClassVar[int]
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    FIDELITY_FIELD_NUMBER: _ClassVar[int]
    FIDELITY_ERROR_FIELD_NUMBER: _ClassVar[int]
    DUMMIES_FIELD_NUMBER: _ClassVar[int]
    DIVIDENDS_FIELD_NUMBER: _ClassVar[int]
    METRICS_FIELD_NUMBER: _ClassVar[int]
    EXACT_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    EVALUATIONS_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    INPUT_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    COLUMN_PLAYERS_FIELD_NUMBER: _ClassVar[int]
    CATEGORIES_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    VERSIONS_FIELD_NUMBER: _ClassVar[int]
    INDICES_FIELD_NUMBER: _ClassVar[int]
    REASON_CODES_FIELD_NUMBER: _ClassVar[int]
    TARGET_INDEX_FIELD_NUMBER: _ClassVar[int]
    TARGET_COUNT_FIELD_NUMBER: _ClassVar[int]
    SHAPLEY_ERRORS_FIELD_NUMBER: _ClassVar[int]
    SPANS_FIELD_NUMBER: _ClassVar[int]
    FIDELITIES_FIELD_NUMBER: _ClassVar[int]
    value: float
    base_value: float
    residual: float
    players: _containers.RepeatedScalarFieldContainer[str]
    shapley: _containers.RepeatedScalarFieldContainer[float]
    patterns: _containers.RepeatedCompositeFieldContainer[Pattern]
    graph: Graph
    fidelity: float
    fidelity_error: float
    dummies: _containers.RepeatedScalarFieldContainer[int]
    dividends: Dividends
    metrics: Metrics
    exact: bool
    method: _settings_pb2.Method
    evaluations: int
    target: _struct_pb2.Value
    scale: _settings_pb2.Scale
    model: _model_pb2.ModelInfo
    input: _row_pb2.Row
    columns: _containers.RepeatedScalarFieldContainer[str]
    column_players: _containers.RepeatedScalarFieldContainer[int]
    categories: _containers.RepeatedCompositeFieldContainer[_model_pb2.Category]
    settings: _settings_pb2.Settings
    versions: _containers.ScalarMap[str, str]
    indices: _containers.MessageMap[str, Dividends]
    reason_codes: _containers.RepeatedCompositeFieldContainer[ReasonCode]
    target_index: int
    target_count: int
    shapley_errors: _containers.RepeatedScalarFieldContainer[float]
    spans: _containers.RepeatedCompositeFieldContainer[_row_pb2.Span]
    fidelities: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, value: _Optional[float] = ..., base_value: _Optional[float] = ..., residual: _Optional[float] = ..., players: _Optional[_Iterable[str]] = ..., shapley: _Optional[_Iterable[float]] = ..., patterns: _Optional[_Iterable[_Union[Pattern, _Mapping]]] = ..., graph: _Optional[_Union[Graph, _Mapping]] = ..., fidelity: _Optional[float] = ..., fidelity_error: _Optional[float] = ..., dummies: _Optional[_Iterable[int]] = ..., dividends: _Optional[_Union[Dividends, _Mapping]] = ..., metrics: _Optional[_Union[Metrics, _Mapping]] = ..., exact: bool = ..., method: _Optional[_Union[_settings_pb2.Method, str]] = ..., evaluations: _Optional[int] = ..., target: _Optional[_Union[_struct_pb2.Value, _Mapping]] = ..., scale: _Optional[_Union[_settings_pb2.Scale, str]] = ..., model: _Optional[_Union[_model_pb2.ModelInfo, _Mapping]] = ..., input: _Optional[_Union[_row_pb2.Row, _Mapping]] = ..., columns: _Optional[_Iterable[str]] = ..., column_players: _Optional[_Iterable[int]] = ..., categories: _Optional[_Iterable[_Union[_model_pb2.Category, _Mapping]]] = ..., settings: _Optional[_Union[_settings_pb2.Settings, _Mapping]] = ..., versions: _Optional[_Mapping[str, str]] = ..., indices: _Optional[_Mapping[str, Dividends]] = ..., reason_codes: _Optional[_Iterable[_Union[ReasonCode, _Mapping]]] = ..., target_index: _Optional[int] = ..., target_count: _Optional[int] = ..., shapley_errors: _Optional[_Iterable[float]] = ..., spans: _Optional[_Iterable[_Union[_row_pb2.Span, _Mapping]]] = ..., fidelities: _Optional[_Iterable[float]] = ...) -> None: ...

class ReasonCode(_message.Message):
    __slots__ = ("player", "code", "text")
    PLAYER_FIELD_NUMBER: _ClassVar[int]
    CODE_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    player: int
    code: str
    text: str
    def __init__(self, player: _Optional[int] = ..., code: _Optional[str] = ..., text: _Optional[str] = ...) -> None: ...

class Pattern(_message.Message):
    __slots__ = ("players", "kind", "weight", "dividend")
    PLAYERS_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    WEIGHT_FIELD_NUMBER: _ClassVar[int]
    DIVIDEND_FIELD_NUMBER: _ClassVar[int]
    players: _containers.RepeatedScalarFieldContainer[int]
    kind: PatternKind
    weight: float
    dividend: float
    def __init__(self, players: _Optional[_Iterable[int]] = ..., kind: _Optional[_Union[PatternKind, str]] = ..., weight: _Optional[float] = ..., dividend: _Optional[float] = ...) -> None: ...

class Graph(_message.Message):
    __slots__ = ("nodes", "edges")
    NODES_FIELD_NUMBER: _ClassVar[int]
    EDGES_FIELD_NUMBER: _ClassVar[int]
    nodes: _containers.RepeatedCompositeFieldContainer[Node]
    edges: _containers.RepeatedCompositeFieldContainer[Edge]
    def __init__(self, nodes: _Optional[_Iterable[_Union[Node, _Mapping]]] = ..., edges: _Optional[_Iterable[_Union[Edge, _Mapping]]] = ...) -> None: ...

class Node(_message.Message):
    __slots__ = ("id", "kind", "player", "pattern")
    ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    PLAYER_FIELD_NUMBER: _ClassVar[int]
    PATTERN_FIELD_NUMBER: _ClassVar[int]
    id: int
    kind: NodeKind
    player: int
    pattern: int
    def __init__(self, id: _Optional[int] = ..., kind: _Optional[_Union[NodeKind, str]] = ..., player: _Optional[int] = ..., pattern: _Optional[int] = ...) -> None: ...

class Edge(_message.Message):
    __slots__ = ("parent", "child")
    PARENT_FIELD_NUMBER: _ClassVar[int]
    CHILD_FIELD_NUMBER: _ClassVar[int]
    parent: int
    child: int
    def __init__(self, parent: _Optional[int] = ..., child: _Optional[int] = ...) -> None: ...

class Dividends(_message.Message):
    __slots__ = ("values", "power_set", "listed", "noise")
    VALUES_FIELD_NUMBER: _ClassVar[int]
    POWER_SET_FIELD_NUMBER: _ClassVar[int]
    LISTED_FIELD_NUMBER: _ClassVar[int]
    NOISE_FIELD_NUMBER: _ClassVar[int]
    values: bytes
    power_set: PowerSet
    listed: CoalitionList
    noise: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, values: _Optional[bytes] = ..., power_set: _Optional[_Union[PowerSet, _Mapping]] = ..., listed: _Optional[_Union[CoalitionList, _Mapping]] = ..., noise: _Optional[_Iterable[float]] = ...) -> None: ...

class PowerSet(_message.Message):
    __slots__ = ("players",)
    PLAYERS_FIELD_NUMBER: _ClassVar[int]
    players: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, players: _Optional[_Iterable[int]] = ...) -> None: ...

class CoalitionList(_message.Message):
    __slots__ = ("sizes", "players")
    SIZES_FIELD_NUMBER: _ClassVar[int]
    PLAYERS_FIELD_NUMBER: _ClassVar[int]
    sizes: bytes
    players: bytes
    def __init__(self, sizes: _Optional[bytes] = ..., players: _Optional[bytes] = ...) -> None: ...

class Metrics(_message.Message):
    __slots__ = ("r_k", "q_k", "non_objectiveness", "non_objectiveness_error")
    R_K_FIELD_NUMBER: _ClassVar[int]
    Q_K_FIELD_NUMBER: _ClassVar[int]
    NON_OBJECTIVENESS_FIELD_NUMBER: _ClassVar[int]
    NON_OBJECTIVENESS_ERROR_FIELD_NUMBER: _ClassVar[int]
    r_k: float
    q_k: float
    non_objectiveness: float
    non_objectiveness_error: float
    def __init__(self, r_k: _Optional[float] = ..., q_k: _Optional[float] = ..., non_objectiveness: _Optional[float] = ..., non_objectiveness_error: _Optional[float] = ...) -> None: ...
