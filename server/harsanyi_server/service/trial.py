"""Loading models in another process first. onnxruntime can crash or hang on a damaged file."""

import contextlib
import subprocess
import sys
import threading
from collections.abc import Generator, Sequence
from pathlib import Path

MAX_SECONDS = 600


def try_apart(files: Sequence[Path]) -> Generator[str]:
    """For each file in turn, how it ended that process, or nothing. An ordinary error comes again at loading."""
    while files:
        command = [sys.executable, "-P", "-m", __name__, *map(str, files)]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, stdin=quiet, stdout=subprocess.PIPE, stderr=quiet) as child:
            try:
                while files and child.returncode is None:
                    yield _outcome(child, files[0])
                    files = files[1:]
            finally:
                child.kill()


def _outcome(child: subprocess.Popen[bytes], file: Path) -> str:
    assert child.stdout
    timer = threading.Timer(MAX_SECONDS, child.kill)
    timer.start()
    survived, late = child.stdout.readline(), timer.finished.is_set()
    timer.cancel()
    if survived:
        return ""
    status = child.wait()
    fault = f"did not load within {MAX_SECONDS} s" if late else f"crashes onnxruntime (status {status})"
    return f"{file.name} {fault}. It is probably damaged."


if __name__ == "__main__":
    from harsanyi_server.engine.opening import open_model

    for path in sys.argv[1:]:
        with contextlib.suppress(Exception):
            open_model(Path(path), "cpu")
        print(flush=True)
