"""Running the engine in this process. This is the client's only way into the server package."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Unpack

from harsanyi._model import Model, Options
from harsanyi.errors import ModelError, SetupError
from harsanyi.tables.table import to_table
from harsanyi.wire.settings import to_settings


def server_package() -> Any:
    try:
        import harsanyi_server
    except ModuleNotFoundError as error:
        raise SetupError(
            f"Running a model here needs {error.name}. Install harsanyi[server], or use a server through "
            "harsanyi.Client or --server."
        ) from None
    return harsanyi_server


def model_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise ModelError(
            f"Give the path of an ONNX file, not a {type(path).__name__}. Export the model if there is none."
        )
    return Path(path)


def load(
    path: str | os.PathLike[str],
    *,
    reference: Any = None,
    columns: Sequence[str] | None = None,
    categories: Mapping[str, Any] | None = None,
    drop: Sequence[str] | str = (),
    classes: Sequence[int | str] | None = None,
    output: str | None = None,
    device: Literal["auto", "cpu", "cuda"] = "auto",
    **options: Unpack[Options],
) -> Model:
    """Load an ONNX model, with the harsanyi.toml beside it if there is one.

    Args:
        reference: Typical rows, or a CSV file of them. They give the baseline, the columns' names and
            the one-hot groups.
        columns: The columns' names in the model's order, where the reference has none or another order.
        categories: For each coded column, its values in code order or a dict from value to code.
        drop: Columns of the data that the model does not take, such as an id or the label.
        classes: The labels of the model's classes.
        output: The graph output to explain, if the model has several.
        options: The defaults of `explain`.
    """
    settings, server = to_settings(options), server_package()
    declared = server.Declarations(
        reference=None if reference is None else to_table(reference),
        columns=() if columns is None else list(columns),
        categories=categories or {},
        drop=[drop] if isinstance(drop, str) else list(drop),
        classes=classes,
        output=output,
    )
    return Model(server.open_model(model_path(path), device, declared, settings))
