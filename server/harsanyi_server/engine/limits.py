"""Hard limits, and the settings that apply when nobody gives any. docs/sdk.md lists both."""

from harsanyi.errors import LimitError, SettingsError
from harsanyi.v1 import settings_pb2 as pb

MAX_EVALUATIONS = 1 << 30
# A table of 2^26 dividends takes 512 MB, and the engine holds two.
MAX_TABLE_PLAYERS = 26
MAX_TREE_TERMS = 1 << 25
MAX_PATTERNS = 4096
MAX_FITTED_PATTERNS = 256
MAX_INDEX_ORDER = 6
MAX_BACKGROUND_ROWS = 1024
MAX_LEARNING_ROWS, MAX_GAMES = 4096, 100_000
MAX_COLUMNS = 1 << 20
MAX_SAMPLED_PLAYERS = 1000
MAX_CHARACTERS, MAX_TOKENS = 100_000, 8192

# The default of max_evaluations. A row of text or pixels costs thousands of times a table's.
EVALUATIONS, COSTLY_EVALUATIONS = 1 << 20, 1 << 12

DEFAULTS = pb.Settings(
    selection=pb.SELECTION_FAITHFUL,
    max_patterns=20,
    fidelity=0.99,
    method=pb.METHOD_AUTO,
    dividends=False,
    metrics=False,
    seed=0,
)


def check_settings(settings: pb.Settings) -> None:
    for field, value in settings.ListFields():
        if field.enum_type and value not in field.enum_type.values_by_number:
            raise SettingsError(f"Unknown {field.name} number {value}. This server may be too old for it.")
    if not 0 < settings.fidelity <= 1:
        raise SettingsError(f"fidelity must be above 0 and at most 1, not {settings.fidelity}.")
    for name, limit in (("max_patterns", MAX_PATTERNS), ("max_evaluations", MAX_EVALUATIONS)):
        if settings.HasField(name) and not 1 <= (number := getattr(settings, name)) <= limit:
            raise (LimitError if number else SettingsError)(
                f"{name} must be from 1 to {limit:,}, not {number:,}."
            )
    if settings.selection == pb.SELECTION_FIT and settings.max_patterns > MAX_FITTED_PATTERNS:
        raise LimitError(f"selection='fit' takes at most {MAX_FITTED_PATTERNS} patterns. Lower max_patterns.")
    for field, order in settings.indices.ListFields():
        if order > MAX_INDEX_ORDER:
            raise LimitError(f"The order of {field.name} is at most {MAX_INDEX_ORDER}, not {order:,}.")
    rows = len(settings.background.rows)
    if settings.HasField("background") and not rows:
        raise SettingsError("The background has no rows. Give at least one.")
    if rows > MAX_BACKGROUND_ROWS:
        raise LimitError(
            f"The background has {rows:,} rows. Take a sample of at most {MAX_BACKGROUND_ROWS:,}."
        )
