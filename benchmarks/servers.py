"""Server processes on loopback. Run as a module, this is the echo server."""

import contextlib
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc


@contextlib.contextmanager
def started(*arguments):
    """A Python process and the address that it prints."""
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    )
    try:
        yield process, process.stdout.readline().split()[-1]
    finally:
        process.terminate()
        process.wait()


def harsanyi_server(path, device="auto", *flags):
    return started("-m", "harsanyi", "serve", path, "--port", 0, "--device", device, *flags)


def megabytes(process, field="VmRSS"):
    """Linux only."""
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) * 1024e-6


if __name__ == "__main__":
    server = grpc.server(ThreadPoolExecutor(16))
    echo = grpc.unary_unary_rpc_method_handler(lambda request, _: request)
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("echo", {"Echo": echo})])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(f"127.0.0.1:{port}", flush=True)
    server.wait_for_termination()
