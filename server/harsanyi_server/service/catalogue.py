"""The models that a server offers, found in a file or a folder."""

import logging
import threading
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from harsanyi.errors import HarsanyiError, ModelError, ModelNotFoundError, UnavailableError
from harsanyi.model_files import MODEL, config_path, files_of
from harsanyi.v1.service_pb2 import ModelFailure
from harsanyi.wire.names import choices, listed, quoted
from harsanyi_server.engine.costs import time_per_value
from harsanyi_server.engine.explainer import Explainer
from harsanyi_server.engine.opening import open_model
from harsanyi_server.engine.warming import warm_kernels
from harsanyi_server.service import telemetry
from harsanyi_server.service.calls import fault_of
from harsanyi_server.service.trial import try_apart

log = logging.getLogger("harsanyi")

Key = tuple[str, int]
MAX_VERSION = (1 << 63) - 1


class Entry(NamedTuple):
    explainer: Explainer
    per_value: float  # see `time_per_value`
    stamp: object  # changes when the model's files do


def find_models(path: Path) -> dict[Key, Path]:
    """A .onnx file, named by its stem, or a folder of NAME.onnx and NAME/[VERSION/]model.onnx."""
    if not path.is_dir():
        return {(path.stem, 1): path}
    found = {(file.stem, 1): file for file in path.glob("[!.]*.onnx")}
    found |= {(file.parent.name, 1): file for file in path.glob(f"[!.]*/{MODEL}")}
    for folder in path.glob("[!.]*/[1-9]*/"):
        # Triton also lets a version name its one file freely.
        files = [folder / MODEL] if (folder / MODEL).exists() else list(folder.glob("*.onnx"))
        if folder.name.isdecimal() and int(folder.name) <= MAX_VERSION and len(files) == 1:
            found[folder.parent.name, int(folder.name)] = files[0]
    # And model.onnx may be a folder, with the file of that name and its side files inside.
    return {key: file / MODEL if file.is_dir() else file for key, file in sorted(found.items())}


class Catalogue:
    """Calls read it without a lock: a change builds new dicts, and a running call keeps its own model."""

    def __init__(self, path: Path, device: str) -> None:
        self.path, self._device = path, device
        self._entries: dict[Key, Entry] = {}
        self._highest: dict[str, int] = {}
        self._failures: dict[Key, str] = {}
        self._changing = threading.Lock()
        self.ready = False

    def all(self) -> list[Explainer]:
        self._require_ready()
        return [entry.explainer for entry in self._entries.values()]

    def failures(self) -> list[ModelFailure]:
        return [
            ModelFailure(name=name, version=version, message=text)
            for (name, version), text in self._failures.items()
        ]

    def get(self, name: str, version: int) -> Entry:
        """Version 0 is the highest that loaded."""
        self._require_ready()
        entries = self._entries
        if entry := entries.get((name, version or self._highest.get(name, 0))):
            return entry
        versions = [number for known, number in entries if known == name]
        if versions and not version:  # a change came between the two reads above
            return entries[name, versions[-1]]
        for (known, number), failure in reversed(self._failures.items()):
            if known == name and version in (0, number):
                raise ModelError(f"Model {quoted(name)} failed to load: {failure}")
        if versions:
            raise ModelNotFoundError(
                f"Model {quoted(name)} has no version {version}. Use {listed(versions)}."
            )
        raise ModelNotFoundError(f"There is no model {quoted(name)}. {choices(name, list(self._highest))}")

    def start(self, may_be_empty: bool) -> None:
        self.reload()
        if not self._entries and not (may_be_empty and self.path.is_dir()):
            causes = " ".join(list(self._failures.values())[:3])
            raise ModelError(
                causes or f"{self.path} holds no NAME.onnx, NAME/model.onnx or NAME/VERSION/model.onnx."
            )
        self.ready = True

    def reload(self) -> None:
        """A model that fails to load harms no other, and what was loaded from its files before stays."""
        with self._changing:
            files, failures = find_models(self.path), {}
            entries = {key: entry for key, entry in self._entries.items() if key in files}
            new = {
                k: file for k, file in files.items() if k not in entries or entries[k].stamp != _stamp(file)
            }
            # A server's first and only model can harm no other.
            crashes = try_apart(list(new.values())) if self.ready or len(new) > 1 else [""] * len(new)
            for (key, file), crash in zip(new.items(), crashes, strict=True):
                try:
                    entries[key] = self._load(key, file, crash)
                except HarsanyiError as error:
                    failures[key] = str(error)
                    fields = {"model": key[0], "version": key[1], "cause": str(error)}
                    log.error("cannot load a model", extra={"fields": fields})
            self._swap(entries, failures)

    def unload(self, name: str, version: int) -> None:
        with self._changing:
            self.get(name, version)
            kept = {
                k: entry for k, entry in self._entries.items() if k[0] != name or version not in (0, k[1])
            }
            self._swap(kept, self._failures)

    def add(self, name: str, version: int, staged: Path, move: Callable[[int], None]) -> Explainer:
        """Load a staged model, and only then `move` it into the folder as a version that is new."""
        with self._changing:
            taken = {
                number: file for (known, number), file in find_models(self.path).items() if known == name
            }
            if taken and config_path(taken[max(taken)]).exists() and not config_path(staged).exists():
                raise ModelError(
                    f"Version {max(taken)} has a harsanyi.toml, whose names, baseline and locks this upload would "
                    "lose. Put one beside the file; it may be empty."
                )
            version = version or max(taken, default=0) + 1
            if version in taken or version > MAX_VERSION:
                raise ModelError(f"Model {quoted(name)} cannot take the version {version}. Use a new one.")
            (crash,) = try_apart([staged])
            entry = self._load((name, version), staged, crash)
            move(version)
            self._swap(self._entries | {(name, version): entry}, self._failures)
            return entry.explainer

    def _load(self, key: Key, file: Path, crash: str) -> Entry:
        if crash:
            raise ModelError(crash)
        stamp = _stamp(file)
        try:
            explainer = open_model(file, self._device, name=key[0], version=key[1])
            entry = Entry(explainer, time_per_value(explainer.model), stamp)
        except HarsanyiError:
            raise
        except Exception as error:
            raise ModelError(f"{file.name} cannot be loaded: {fault_of(error)}.") from None
        warm_kernels(trees=bool(explainer.model.forest))
        log.info(
            "loaded a model",
            extra={"fields": {"model": key[0], "version": key[1], "provider": explainer.info.provider}},
        )
        return entry

    def _swap(self, entries: dict[Key, Entry], failures: dict[Key, str]) -> None:
        entries = dict(sorted(entries.items()))
        self._entries, self._highest, self._failures = entries, dict(entries.keys()), failures
        telemetry.FAILED_MODELS.set(len(failures))

    def _require_ready(self) -> None:
        if not self.ready:
            raise UnavailableError("The server is still loading its models. Retry shortly.")


def _stamp(model: Path) -> object:
    try:
        files = files_of(model)
        return {
            name: (s.st_ino, s.st_size, s.st_mtime_ns) for name, file in files.items() if (s := file.stat())
        }
    except (HarsanyiError, OSError):
        return object()  # unlike any other
