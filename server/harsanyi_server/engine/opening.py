"""From a model's path, its harsanyi.toml and the caller's options to an Explainer."""

from pathlib import Path

import onnx
from msgspec.structs import replace

from harsanyi.errors import ModelError, SettingsError
from harsanyi.model_files import MODEL, config_path
from harsanyi.v1.row_pb2 import Row
from harsanyi.v1.settings_pb2 import Settings
from harsanyi.wire.names import choices, quoted
from harsanyi.wire.settings import overlay, to_settings
from harsanyi_server.engine.data.layouts import Layouts
from harsanyi_server.engine.data.players import find_players
from harsanyi_server.engine.data.texts import TextReader, takes_tokens
from harsanyi_server.engine.explainer import Explainer, absence_names
from harsanyi_server.engine.limits import DEFAULTS, check_settings
from harsanyi_server.engine.locks import Locks
from harsanyi_server.engine.plans import read_absence
from harsanyi_server.engine.setup.cards import read_card
from harsanyi_server.engine.setup.checks import run_checks
from harsanyi_server.engine.setup.config import Config, read_config
from harsanyi_server.engine.setup.drafting import Declarations, draft_config
from harsanyi_server.model.files import ModelFile, read_model
from harsanyi_server.model.graphs import Graph
from harsanyi_server.model.loading import load_model
from harsanyi_server.model.runtime import provider_for
from harsanyi_server.model.signature import Tensors, join_rows, read_signature


def open_model(
    path: Path,
    device: str = "auto",
    declared: Declarations | None = None,
    settings: Settings | None = None,
    name: str | None = None,
    version: int = 1,
) -> Explainer:
    provider = provider_for(device)
    file, declared = read_model(path), declared or Declarations()
    try:
        config = draft_config(file, _stored(path, file, declared), declared)
        return build_explainer(
            file, config, provider, settings or Settings(), name or _name_of(path), version
        )
    except (
        AttributeError,
        LookupError,
        OverflowError,
        TypeError,
        ValueError,
        onnx.checker.ValidationError,
    ) as error:
        # A damaged graph can break any assumption of the code that reads it.
        raise ModelError(
            f"{path.name} is damaged, or holds a graph that cannot be read ({error!r:.200})."
        ) from error


def _stored(path: Path, file: ModelFile, declared: Declarations) -> Config:
    config = read_config(config_path(path))
    coded = {column.name for column in config.columns if isinstance(column.categories, dict)}
    if config.sha256 not in (None, file.sha256) and coded - declared.categories.keys() and not config.checks:
        raise SettingsError(
            f"harsanyi.toml has the category codes of another {path.name}, and training again can shift them. Run "
            "`harsanyi init --force` (with --from-lightgbm if you used it), or delete its sha256 line "
            "if they still hold."
        )
    if declared.reference is None or {"baseline", "background"} & set(config.locked):
        return config
    # Reference data that is given now comes before rows that were stored.
    kept = {
        k: v for k, v in config.settings.items() if k not in ("baseline", "background") or isinstance(v, str)
    }
    return replace(config, settings=kept)


def _name_of(path: Path) -> str:
    """As in a server's folder, NAME/[VERSION/]model.onnx is called NAME."""
    folders = [part for part in path.absolute().parent.parts[1:] if not part.isdecimal() and part != ".."]
    return folders[-1] if path.name == MODEL and folders else path.stem


def build_explainer(
    file: ModelFile,
    config: Config,
    provider: str,
    settings: Settings,
    name: str,
    version: int = 1,
    device_masking: bool | None = None,
) -> Explainer:
    try:
        stored = to_settings(config.settings)
    except SettingsError as error:
        raise SettingsError(f"In harsanyi.toml's [settings]: {error}") from None
    Locks(config.locked).refuse_any(settings)
    defaults = overlay(overlay(DEFAULTS, stored), settings)
    check_settings(defaults)
    signature = read_signature(file.proto)
    layouts = Layouts(Graph(file.proto), signature, config)
    _check_reasons(layouts, config, stored)
    examples = _examples(layouts, config, defaults)
    model = load_model(file, signature, provider, config.output, examples, device_masking)
    card = read_card(file.folder)
    if config.classes is None and model.width == len(card.classes) > 1:
        config = replace(config, classes=list(card.classes))
    if card.scale and not defaults.scale:
        defaults.scale = card.scale
    reader = TextReader(signature, card) if card.tokenizer and takes_tokens(signature) else None
    explainer = Explainer(model, config, layouts, defaults, name, version, reader)
    scoring = explainer.scoring(defaults.scale)
    if defaults.HasField("target"):
        scoring.target(defaults)
    run_checks(explainer)
    return explainer


def _check_reasons(layouts: Layouts, config: Config, stored: Settings) -> None:
    """A misspelt name would silently lose its code."""
    if not config.reasons:
        return
    known = [*(layouts.default.names.names if layouts.default else ()), *stored.players.fields]
    for name in config.reasons:
        if layouts.default and name not in known:
            raise SettingsError(
                f"harsanyi.toml's [reasons] names no player {quoted(name)}. {choices(name, known)}"
            )


def _examples(layouts: Layouts, config: Config, defaults: Settings) -> Tensors | None:
    """The default baseline or background, which shows the load-time checks what real rows look like."""
    kind = defaults.WhichOneof("absence")
    complete = config.columns and all(column.baseline is not None for column in config.columns)
    # With open shapes or borrowed names, a row must come first to say what the columns are.
    if layouts.default is None or (kind in (None, "baseline_statistic") and not complete):
        return None
    if kind == "baseline_token" or (layouts.default.anonymous and not defaults.WhichOneof("grouping")):
        return None
    schema = layouts.for_row(Row(), absence_names(defaults))
    if not schema.named and (
        defaults.players.fields or defaults.fixed.values or defaults.baseline.columns.fields
    ):
        return None
    records = read_absence(schema, config, defaults, find_players(schema, defaults))
    return join_rows([record.tensors for record in records])
