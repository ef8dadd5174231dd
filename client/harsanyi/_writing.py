"""Writing a file so that a failure, or a kill, leaves the old one."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from harsanyi.errors import SetupError


@contextlib.contextmanager
def replacing(path: Path, folder: Path | None = None) -> Iterator[Path]:
    """Gives a draft in `folder`, which takes the path's place once it is whole and on the disk."""
    draft = (folder or path.parent) / f"{path.name}.{os.getpid()}.draft"
    try:
        yield draft
        with draft.open("rb+") as stream:
            os.fsync(stream.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    try:
        special = path.is_symlink() or (path.exists() and not path.is_file())  # such as /dev/stdout
        with contextlib.nullcontext(path) if special else replacing(path) as target:
            target.write_bytes(content)
    except OSError as error:
        raise SetupError(f"Cannot write {path}: {error.strerror}.") from None
