"""A real `harsanyi serve` process on loopback."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path


def _command(path, *flags):
    return [sys.executable, "-m", "harsanyi", "serve", str(path), "--port", "0", *map(str, flags)]


@contextlib.contextmanager
def serving(path, *flags, **environment):
    """The process, with its `address` and a function `log` that gives its log lines so far."""
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(
            _command(path, *flags),
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            env=os.environ | environment,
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


def refusal(path, *flags, **environment):
    """The error output of a server that must not start."""
    result = subprocess.run(
        _command(path, *flags),
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert result.returncode == 1, result.stderr
    return result.stderr


def metrics(server):
    """Each series of a server that was started with --metrics-port."""
    port = next(line["metrics_port"] for line in server.log() if line["event"] == "ready")
    with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics") as response:
        series = [line.rsplit(" ", 1) for line in response.read().decode().splitlines() if line[0] != "#"]
    return {name: float(value) for name, value in series}


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result
