from harsanyi.v1 import explanation_pb2 as _explanation_pb2
from harsanyi.v1 import model_pb2 as _model_pb2
from harsanyi.v1 import row_pb2 as _row_pb2
from harsanyi.v1 import settings_pb2 as _settings_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ErrorReason(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ERROR_REASON_UNSPECIFIED: _ClassVar[ErrorReason]
    ERROR_REASON_INPUT: _ClassVar[ErrorReason]
    ERROR_REASON_SETTINGS: _ClassVar[ErrorReason]
    ERROR_REASON_LIMIT: _ClassVar[ErrorReason]
    ERROR_REASON_SCORE: _ClassVar[ErrorReason]
    ERROR_REASON_MODEL: _ClassVar[ErrorReason]
    ERROR_REASON_MODEL_NOT_FOUND: _ClassVar[ErrorReason]
    ERROR_REASON_OVERLOADED: _ClassVar[ErrorReason]
    ERROR_REASON_DEADLINE: _ClassVar[ErrorReason]
    ERROR_REASON_AUTHENTICATION: _ClassVar[ErrorReason]
    ERROR_REASON_PERMISSION: _ClassVar[ErrorReason]
    ERROR_REASON_UNAVAILABLE: _ClassVar[ErrorReason]
    ERROR_REASON_SETUP: _ClassVar[ErrorReason]
ERROR_REASON_UNSPECIFIED: ErrorReason
ERROR_REASON_INPUT: ErrorReason
ERROR_REASON_SETTINGS: ErrorReason
ERROR_REASON_LIMIT: ErrorReason
ERROR_REASON_SCORE: ErrorReason
ERROR_REASON_MODEL: ErrorReason
ERROR_REASON_MODEL_NOT_FOUND: ErrorReason
ERROR_REASON_OVERLOADED: ErrorReason
ERROR_REASON_DEADLINE: ErrorReason
ERROR_REASON_AUTHENTICATION: ErrorReason
ERROR_REASON_PERMISSION: ErrorReason
ERROR_REASON_UNAVAILABLE: ErrorReason
ERROR_REASON_SETUP: ErrorReason

class ExplainRequest(_message.Message):
    __slots__ = ("model", "version", "row", "settings")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    ROW_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    model: str
    version: int
    row: _row_pb2.Row
    settings: _settings_pb2.Settings
    def __init__(self, model: _Optional[str] = ..., version: _Optional[int] = ..., row: _Optional[_Union[_row_pb2.Row, _Mapping]] = ..., settings: _Optional[_Union[_settings_pb2.Settings, _Mapping]] = ...) -> None: ...

class ExplainResponse(_message.Message):
    __slots__ = ("explanation",)
    EXPLANATION_FIELD_NUMBER: _ClassVar[int]
    explanation: _explanation_pb2.Explanation
    def __init__(self, explanation: _Optional[_Union[_explanation_pb2.Explanation, _Mapping]] = ...) -> None: ...

class ExplainWithProgressRequest(_message.Message):
    __slots__ = ("request",)
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    request: ExplainRequest
    def __init__(self, request: _Optional[_Union[ExplainRequest, _Mapping]] = ...) -> None: ...

class ExplainWithProgressResponse(_message.Message):
    __slots__ = ("done", "due", "explanation")
    DONE_FIELD_NUMBER: _ClassVar[int]
    DUE_FIELD_NUMBER: _ClassVar[int]
    EXPLANATION_FIELD_NUMBER: _ClassVar[int]
    done: int
    due: int
    explanation: _explanation_pb2.Explanation
    def __init__(self, done: _Optional[int] = ..., due: _Optional[int] = ..., explanation: _Optional[_Union[_explanation_pb2.Explanation, _Mapping]] = ...) -> None: ...

class ExplainManyRequest(_message.Message):
    __slots__ = ("model", "version", "rows", "settings")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    model: str
    version: int
    rows: _containers.RepeatedCompositeFieldContainer[_row_pb2.Row]
    settings: _settings_pb2.Settings
    def __init__(self, model: _Optional[str] = ..., version: _Optional[int] = ..., rows: _Optional[_Iterable[_Union[_row_pb2.Row, _Mapping]]] = ..., settings: _Optional[_Union[_settings_pb2.Settings, _Mapping]] = ...) -> None: ...

class ExplainManyResponse(_message.Message):
    __slots__ = ("results",)
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[Result]
    def __init__(self, results: _Optional[_Iterable[_Union[Result, _Mapping]]] = ...) -> None: ...

class Result(_message.Message):
    __slots__ = ("index", "explanation", "error")
    INDEX_FIELD_NUMBER: _ClassVar[int]
    EXPLANATION_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    index: int
    explanation: _explanation_pb2.Explanation
    error: Error
    def __init__(self, index: _Optional[int] = ..., explanation: _Optional[_Union[_explanation_pb2.Explanation, _Mapping]] = ..., error: _Optional[_Union[Error, _Mapping]] = ...) -> None: ...

class EstimateCostRequest(_message.Message):
    __slots__ = ("request",)
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    request: ExplainRequest
    def __init__(self, request: _Optional[_Union[ExplainRequest, _Mapping]] = ...) -> None: ...

class EstimateCostResponse(_message.Message):
    __slots__ = ("method", "evaluations", "players")
    METHOD_FIELD_NUMBER: _ClassVar[int]
    EVALUATIONS_FIELD_NUMBER: _ClassVar[int]
    PLAYERS_FIELD_NUMBER: _ClassVar[int]
    method: _settings_pb2.Method
    evaluations: int
    players: int
    def __init__(self, method: _Optional[_Union[_settings_pb2.Method, str]] = ..., evaluations: _Optional[int] = ..., players: _Optional[int] = ...) -> None: ...

class LearnBaselineRequest(_message.Message):
    __slots__ = ("model", "version", "rows", "settings", "radius", "scales", "max_games")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    RADIUS_FIELD_NUMBER: _ClassVar[int]
    SCALES_FIELD_NUMBER: _ClassVar[int]
    MAX_GAMES_FIELD_NUMBER: _ClassVar[int]
    model: str
    version: int
    rows: _containers.RepeatedCompositeFieldContainer[_row_pb2.Row]
    settings: _settings_pb2.Settings
    radius: float
    scales: _row_pb2.Row
    max_games: int
    def __init__(self, model: _Optional[str] = ..., version: _Optional[int] = ..., rows: _Optional[_Iterable[_Union[_row_pb2.Row, _Mapping]]] = ..., settings: _Optional[_Union[_settings_pb2.Settings, _Mapping]] = ..., radius: _Optional[float] = ..., scales: _Optional[_Union[_row_pb2.Row, _Mapping]] = ..., max_games: _Optional[int] = ...) -> None: ...

class LearnBaselineResponse(_message.Message):
    __slots__ = ("games", "max_games", "result")
    GAMES_FIELD_NUMBER: _ClassVar[int]
    MAX_GAMES_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    games: int
    max_games: int
    result: LearnedBaseline
    def __init__(self, games: _Optional[int] = ..., max_games: _Optional[int] = ..., result: _Optional[_Union[LearnedBaseline, _Mapping]] = ...) -> None: ...

class LearnedBaseline(_message.Message):
    __slots__ = ("baseline", "loss_before", "loss_after", "patterns_before", "patterns_after")
    BASELINE_FIELD_NUMBER: _ClassVar[int]
    LOSS_BEFORE_FIELD_NUMBER: _ClassVar[int]
    LOSS_AFTER_FIELD_NUMBER: _ClassVar[int]
    PATTERNS_BEFORE_FIELD_NUMBER: _ClassVar[int]
    PATTERNS_AFTER_FIELD_NUMBER: _ClassVar[int]
    baseline: _row_pb2.Row
    loss_before: float
    loss_after: float
    patterns_before: float
    patterns_after: float
    def __init__(self, baseline: _Optional[_Union[_row_pb2.Row, _Mapping]] = ..., loss_before: _Optional[float] = ..., loss_after: _Optional[float] = ..., patterns_before: _Optional[float] = ..., patterns_after: _Optional[float] = ...) -> None: ...

class Error(_message.Message):
    __slots__ = ("reason", "message")
    REASON_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    reason: ErrorReason
    message: str
    def __init__(self, reason: _Optional[_Union[ErrorReason, str]] = ..., message: _Optional[str] = ...) -> None: ...

class ListModelsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListModelsResponse(_message.Message):
    __slots__ = ("models", "failures")
    MODELS_FIELD_NUMBER: _ClassVar[int]
    FAILURES_FIELD_NUMBER: _ClassVar[int]
    models: _containers.RepeatedCompositeFieldContainer[_model_pb2.ModelInfo]
    failures: _containers.RepeatedCompositeFieldContainer[ModelFailure]
    def __init__(self, models: _Optional[_Iterable[_Union[_model_pb2.ModelInfo, _Mapping]]] = ..., failures: _Optional[_Iterable[_Union[ModelFailure, _Mapping]]] = ...) -> None: ...

class ModelFailure(_message.Message):
    __slots__ = ("name", "version", "message")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    name: str
    version: int
    message: str
    def __init__(self, name: _Optional[str] = ..., version: _Optional[int] = ..., message: _Optional[str] = ...) -> None: ...

class DescribeModelRequest(_message.Message):
    __slots__ = ("model", "version")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    model: str
    version: int
    def __init__(self, model: _Optional[str] = ..., version: _Optional[int] = ...) -> None: ...

class DescribeModelResponse(_message.Message):
    __slots__ = ("description",)
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    description: _model_pb2.ModelDescription
    def __init__(self, description: _Optional[_Union[_model_pb2.ModelDescription, _Mapping]] = ...) -> None: ...

class ReloadModelsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ReloadModelsResponse(_message.Message):
    __slots__ = ("models", "failures")
    MODELS_FIELD_NUMBER: _ClassVar[int]
    FAILURES_FIELD_NUMBER: _ClassVar[int]
    models: _containers.RepeatedCompositeFieldContainer[_model_pb2.ModelInfo]
    failures: _containers.RepeatedCompositeFieldContainer[ModelFailure]
    def __init__(self, models: _Optional[_Iterable[_Union[_model_pb2.ModelInfo, _Mapping]]] = ..., failures: _Optional[_Iterable[_Union[ModelFailure, _Mapping]]] = ...) -> None: ...

class UnloadModelRequest(_message.Message):
    __slots__ = ("model", "version")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    model: str
    version: int
    def __init__(self, model: _Optional[str] = ..., version: _Optional[int] = ...) -> None: ...

class UnloadModelResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class UploadModelRequest(_message.Message):
    __slots__ = ("model", "version", "files", "content")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    model: str
    version: int
    files: _containers.RepeatedCompositeFieldContainer[UploadedFile]
    content: bytes
    def __init__(self, model: _Optional[str] = ..., version: _Optional[int] = ..., files: _Optional[_Iterable[_Union[UploadedFile, _Mapping]]] = ..., content: _Optional[bytes] = ...) -> None: ...

class UploadedFile(_message.Message):
    __slots__ = ("name", "size")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    name: str
    size: int
    def __init__(self, name: _Optional[str] = ..., size: _Optional[int] = ...) -> None: ...

class UploadModelResponse(_message.Message):
    __slots__ = ("info",)
    INFO_FIELD_NUMBER: _ClassVar[int]
    info: _model_pb2.ModelInfo
    def __init__(self, info: _Optional[_Union[_model_pb2.ModelInfo, _Mapping]] = ...) -> None: ...
