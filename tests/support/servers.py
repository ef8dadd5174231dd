"""A real `harsanyi serve` process on loopback."""

import contextlib
import subprocess
import sys


@contextlib.contextmanager
def serving(path, *flags):
    command = [sys.executable, "-m", "harsanyi", "serve", str(path), "--port", "0", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            line = process.stdout.readline()
            assert line.startswith("Listening on 127.0.0.1:")
            process.address = line.split()[-1]
            yield process
        finally:
            process.terminate()
