"""The files that go with an ONNX file."""

import mmap
import re
import tomllib
from pathlib import Path

from harsanyi.errors import InputError, ModelNotFoundError
from harsanyi.wire.names import quoted

CONFIG, MODEL = "harsanyi.toml", "model.onnx"
_COMPANIONS = ("tokenizer.json", "tokenizer_config.json", "config.json")
_SAFE_PART = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.+=@:,() -]{0,199}")
# An external tensor's entry {key: "location", value: ...}, as protobuf writes it. The client has no onnx.
_LOCATION = re.compile(rb"\x0a\x08location\x12([\x01-\x7f]|[\x80-\xff][\x01-\x7f])")


def config_path(model: Path) -> Path:
    """harsanyi.toml, or STEM.harsanyi.toml when that exists or the former is another model's."""
    shared, own = model.with_name(CONFIG), model.with_suffix(f".{CONFIG}")
    if own.exists():
        return own
    try:
        owner = tomllib.loads(shared.read_text(encoding="utf-8-sig")).get("model", model.name)
    except (OSError, ValueError):  # whoever reads the file in full reports this
        return shared
    return own if owner != model.name and (model.parent / str(owner)).exists() else shared


def check_file_name(name: str) -> None:
    """A relative path that cannot leave its folder, and is not hidden."""
    parts = name.split("/")
    if len(parts) > 4 or not all(map(_SAFE_PART.fullmatch, parts)):
        raise InputError(f"{quoted(name)} is not a safe name for a model's file. Use letters, digits and ._-")


def files_of(path: Path) -> dict[str, Path]:
    """A model's files, by their names on a server. Others in its folder, such as data, are left out."""
    model = path / MODEL if path.is_dir() else path
    if not model.is_file() or not model.stat().st_size:
        raise ModelNotFoundError(f"There is no model file at {model}.")
    with model.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
        lengths = {
            m.end(): sum((b & 127) << 7 * i for i, b in enumerate(m[1])) for m in _LOCATION.finditer(content)
        }
        locations = {
            content[start : start + length].decode(errors="replace") for start, length in lengths.items()
        }
    names = [name.removeprefix("./") for name in (*sorted(locations), *_COMPANIONS)]
    for name in names:
        check_file_name(name)
    files = {name: model.parent / name for name in names} | {CONFIG: config_path(model), MODEL: model}
    return {name: file for name, file in files.items() if file.is_file()}
