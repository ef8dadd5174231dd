"""A real `harsanyi serve` process on loopback."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def command(path, *flags):
    return [sys.executable, "-m", "harsanyi", "serve", str(path), "--port", "0", *map(str, flags)]


@contextlib.contextmanager
def serving(path, *flags, **environment):
    """The process, with its `address` and a function `log` that gives its log lines so far."""
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(
            command(path, *flags), stdout=subprocess.PIPE, stderr=log, text=True, env=os.environ | environment
        ) as process,
    ):
        try:
            process.log = lambda: [json.loads(line) for line in Path(log.name).read_text().split("\n")[:-1]]
            line = process.stdout.readline()
            assert line.startswith("Listening on 127.0.0.1:"), Path(log.name).read_text()
            process.address = line.split()[-1]
            yield process
        finally:
            process.kill()


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result
