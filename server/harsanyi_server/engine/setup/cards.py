"""What the files of a Hugging Face export say about its model."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from harsanyi.errors import ModelError
from harsanyi.v1 import settings_pb2 as pb

# Logits that are not one softmax.
_SCALES = {"regression": pb.SCALE_RAW, "multi_label_classification": pb.SCALE_MARGIN}
# These count positions from their padding token on.
_OFFSET_POSITIONS = ("roberta", "xlm-roberta", "camembert", "mpnet", "longformer")


class _Config(msgspec.Struct):
    id2label: dict[int, str | int] | None = None
    problem_type: str | None = None
    model_type: str = ""
    max_position_embeddings: int | None = None
    n_positions: int | None = None


class _TokenizerConfig(msgspec.Struct):
    model_max_length: float | None = None
    mask_token: str | dict[str, Any] | None = None
    pad_token: str | dict[str, Any] | None = None
    unk_token: str | dict[str, Any] | None = None


class Card(NamedTuple):
    classes: list[str | int]
    scale: pb.Scale | None
    tokenizer: Path | None
    max_tokens: float
    tokens: dict[str, str]  # the spelling of "mask", "pad" and "unk", where it is given


def read_card(folder: Path) -> Card:
    tokenizer = folder / "tokenizer.json"
    config = _read(folder / "config.json", _Config)
    words = _read(folder / "tokenizer_config.json", _TokenizerConfig)
    positions = config.max_position_embeddings or config.n_positions
    limits = (words.model_max_length, positions and positions - 2 * (config.model_type in _OFFSET_POSITIONS))
    spelled = {role: getattr(words, f"{role}_token") for role in ("mask", "pad", "unk")}
    return Card(
        [label for _, label in sorted((config.id2label or {}).items())],
        _SCALES.get(config.problem_type or ""),
        tokenizer if tokenizer.is_file() else None,
        min((limit for limit in limits if limit and limit > 0), default=float("inf")),
        {role: t if isinstance(t, str) else str(t.get("content")) for role, t in spelled.items() if t},
    )


def _read(path: Path, kind: Any) -> Any:
    try:
        # Python's reader takes the Infinity that these files sometimes hold.
        document = json.loads(path.read_bytes())
        return msgspec.convert(document if isinstance(document, dict) else {}, kind, str_keys=True)
    except FileNotFoundError:
        return kind()
    except (OSError, ValueError, msgspec.ValidationError) as error:
        raise ModelError(f"Cannot use {path.name} beside the model: {error}") from None
