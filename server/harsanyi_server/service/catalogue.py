"""The models that a server offers, found in a file or a folder."""

import logging
from pathlib import Path

from harsanyi.errors import HarsanyiError, ModelError, ModelNotFoundError
from harsanyi.wire.names import choices, listed, quoted
from harsanyi_server.engine.explainer import Explainer
from harsanyi_server.engine.opening import open_model

log = logging.getLogger("harsanyi")


def find_models(path: Path) -> dict[tuple[str, int], Path]:
    """A .onnx file, named by its stem, or a folder of NAME.onnx and NAME/[VERSION/]model.onnx."""
    if not path.is_dir():
        return {(path.stem, 1): path}
    found = {(file.stem, 1): file for file in path.glob("*.onnx")}
    found |= {(file.parent.name, 1): file for file in path.glob("*/model.onnx")}
    for file in path.glob("*/*/model.onnx"):
        if file.parent.name.isdecimal() and int(file.parent.name) > 0:
            found[file.parent.parent.name, int(file.parent.name)] = file
    if not found:
        raise ModelNotFoundError(f"{path} holds no NAME.onnx, NAME/model.onnx or NAME/VERSION/model.onnx.")
    return dict(sorted(found.items()))


class Catalogue:
    def __init__(self, path: Path, device: str) -> None:
        """A model that fails to load is reported and harms no other. It is an error if all do."""
        self._models: dict[str, dict[int, Explainer]] = {}
        self._failures: dict[str, dict[int, HarsanyiError]] = {}
        files = find_models(path)
        for (name, version), file in files.items():
            try:
                explainer = open_model(file, device, name=name, version=version)
            except HarsanyiError as error:
                if len(files) == 1:
                    raise
                log.error("cannot load %s version %d: %s", quoted(name), version, error)
                self._failures.setdefault(name, {})[version] = error
            else:
                log.info("loaded %s version %d on %s", quoted(name), version, explainer.info.provider)
                self._models.setdefault(name, {})[version] = explainer
        if not self._models:
            raise ModelError(f"None of the {len(files)} models in {path} could be loaded.")

    def all(self) -> list[Explainer]:
        return [explainer for versions in self._models.values() for explainer in versions.values()]

    def get(self, name: str, version: int) -> Explainer:
        """Version 0 is the highest that loaded."""
        versions = self._models.get(name, {})
        if explainer := versions.get(version or max(versions, default=0)):
            return explainer
        failures = self._failures.get(name, {})
        if failure := failures.get(version or max(failures, default=0)):
            raise ModelError(f"Model {quoted(name)} failed to load: {failure}")
        if versions:
            raise ModelNotFoundError(
                f"Model {quoted(name)} has no version {version}. Use {listed(versions)}."
            )
        raise ModelNotFoundError(f"There is no model {quoted(name)}. {choices(name, list(self._models))}")
