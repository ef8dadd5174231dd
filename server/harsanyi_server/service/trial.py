"""Loading a model in another process first. onnxruntime can crash or hang on a damaged file."""

import contextlib
import subprocess
import sys
from pathlib import Path

from harsanyi.errors import ModelError

MAX_SECONDS = 600


def try_apart(file: Path) -> None:
    """Raises only if that process dies. An ordinary error comes again when the server loads the model."""
    command = [sys.executable, "-P", "-m", __name__, str(file)]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=MAX_SECONDS, check=False
        )
    except subprocess.TimeoutExpired:
        raise ModelError(f"{file.name} did not load within {MAX_SECONDS} s.") from None
    if done.returncode:
        raise ModelError(
            f"{file.name} crashes onnxruntime (status {done.returncode}). It is probably damaged."
        )


if __name__ == "__main__":
    from harsanyi_server.engine.opening import open_model

    with contextlib.suppress(Exception):
        open_model(Path(sys.argv[1]), "cpu")
