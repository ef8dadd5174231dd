"""A bar on the terminal for work that takes more than a moment."""

import contextlib
import sys
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def progress_bar(unit: str) -> Iterator[Callable[[int, int], None] | None]:
    """Gives a function that takes the work done and due, or 0 for due where that is not known."""
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm  # slow to import, and most commands never show a bar

    with tqdm(unit=f" {unit}", unit_scale=True, delay=0.5, leave=False) as bar:

        def show(done: int, due: int) -> None:
            bar.total = due or None
            bar.update(done - bar.n)

        yield show
