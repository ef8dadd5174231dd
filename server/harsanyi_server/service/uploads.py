"""Receiving a model. It is written to a hidden folder, and appears by one rename once it has loaded."""

import contextlib
import itertools
import os
import re
import secrets
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import filelock

from harsanyi.errors import InputError, LimitError, SetupError
from harsanyi.model_files import MODEL, check_file_name
from harsanyi.v1 import service_pb2 as pb
from harsanyi.wire.names import quoted
from harsanyi_server.engine.explainer import Explainer
from harsanyi_server.service.catalogue import Catalogue

MAX_FILES = 4096
_STAGING = ".uploads"
_MODEL_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}(?<!\.onnx)")


def receive(catalogue: Catalogue, requests: Iterator[pb.UploadModelRequest], max_mb: int) -> Explainer:
    first, root = next(requests, pb.UploadModelRequest()), catalogue.path
    _check(first, max_mb)
    if not root.is_dir():
        raise SetupError("The server was started on one file. Uploads need a folder of models.")
    staged = root / _STAGING / secrets.token_hex(8)

    def move(version: int) -> None:
        (root / first.model).mkdir(exist_ok=True)
        staged.rename(root / first.model / str(version))
        for folder in (root / first.model / str(version), root / first.model, root):
            _sync_folder(folder)

    try:
        staged.parent.mkdir(exist_ok=True)
        with _claimed(staged):
            _write(staged, first.files, (request.content for request in itertools.chain([first], requests)))
            return catalogue.add(first.model, first.version, staged / MODEL, move)
    except OSError as error:
        raise SetupError(f"The server cannot store the model: {error.strerror}.") from None


def clear_abandoned(root: Path) -> None:
    """Remove what a killed server was receiving. Another server on this folder still holds its own locks."""
    for lock in root.glob(f"{_STAGING}/*.lock"):
        with contextlib.suppress(OSError), _claimed(lock.with_suffix("")):
            pass


@contextlib.contextmanager
def _claimed(staged: Path) -> Iterator[None]:
    lock = staged.with_suffix(".lock")
    with filelock.FileLock(lock, timeout=0):
        try:
            yield
        finally:
            shutil.rmtree(staged, ignore_errors=True)
            with contextlib.suppress(OSError):  # Windows keeps an open file, and then removes it on release
                lock.unlink()


def _check(first: pb.UploadModelRequest, max_mb: int) -> None:
    if not _MODEL_NAME.fullmatch(first.model):
        raise InputError(
            f"{quoted(first.model)} is not a safe name for a model. Use up to 64 letters, digits and ._-"
        )
    if (size := sum(file.size for file in first.files)) > max_mb << 20:
        raise LimitError(
            f"The upload has {size / 2**20:,.0f} MB, past the server's --max-upload-mb of {max_mb:,}."
        )
    if len(first.files) > MAX_FILES:
        raise LimitError(f"The upload has {len(first.files):,} files, past the limit of {MAX_FILES:,}.")
    names = [file.name for file in first.files]
    for name in names:
        check_file_name(name)
    if MODEL not in names or len(set(names)) < len(names):
        raise InputError(f"An upload needs {MODEL}, and no file twice.")


def _write(folder: Path, files: Sequence[pb.UploadedFile], chunks: Iterator[bytes]) -> None:
    rest = memoryview(b"")
    for file in files:
        (folder / file.name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / file.name).open("xb") as stream:
            while missing := file.size - stream.tell():
                if not rest and (chunk := next(chunks, None)) is not None:
                    rest = memoryview(chunk)
                elif not rest:
                    raise InputError(f"The upload ended within {quoted(file.name)}. Nothing was stored.")
                rest = rest[stream.write(rest[:missing]) :]
            stream.flush()
            os.fsync(stream.fileno())
    if rest or any(chunks):
        raise InputError("The upload holds more bytes than its files. Nothing was stored.")


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
