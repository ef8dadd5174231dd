"""Matching a user's column names to a model's, and quoting names in messages."""

import difflib
import re
import reprlib
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from harsanyi.errors import InputError

_QUOTER = reprlib.Repr()
_QUOTER.maxstring = _QUOTER.maxother = 80
_MAX_LISTED = 8


def quoted(value: object) -> str:
    """A value for a message: short, with control characters escaped."""
    return _QUOTER.repr(value)


def listed(values: Iterable[object]) -> str:
    items = list(values)
    more = f" and {len(items) - _MAX_LISTED} more" if len(items) > _MAX_LISTED else ""
    return ", ".join(map(quoted, items[:_MAX_LISTED])) + more


def choices(wrong: object, known: Sequence[str]) -> str:
    """The remedy for a name that is not known."""
    close = difflib.get_close_matches(str(wrong)[:200], known[:2000], n=1)
    return f"Did you mean {quoted(close[0])}?" if close else f"Use one of {listed(known)}."


def plain(name: str) -> str:
    """A name without the differences that exporters and spreadsheets bring: case, spaces, punctuation."""
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")


def _signs(name: str) -> str:
    return re.sub("[^-+<>=!]", "", name)


class Names:
    """Finds a name by its exact spelling or else, where that is unambiguous, its plain one."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = list(names)
        plains = [plain(name) for name in names]
        counts = Counter(plains)
        self._plain = {name: i for i, name in enumerate(plains) if name and counts[name] == 1}
        self._exact = {name: i for i, name in enumerate(names)}

    def find(self, name: str) -> int | None:
        if name in self._exact:
            return self._exact[name]
        index = self._plain.get(plain(name))
        # An exporter may drop the sign of "age<30", but "age>30" is another column.
        opposed = index is not None and len({_signs(name), _signs(self.names[index])} - {""}) > 1
        return None if opposed else index

    def locate(
        self, given: Sequence[str], ignored: Collection[str] | None = (), optional: Collection[int] = ()
    ) -> list[int | None]:
        """The position in `given` of each of these names.

        Other names are an error unless they are `ignored`; None ignores them all.
        """
        places: list[int | None] = [None] * len(self.names)
        unknown = []
        exact = set(given)
        for place, name in enumerate(given):
            index = self.find(name)
            if index is None or (name != self.names[index] and self.names[index] in exact):
                unknown.append(name)
            elif places[index] is None:
                places[index] = place
            else:
                raise InputError(f"Column {quoted(self.names[index])} is given twice. Remove one of them.")
        missing = [name for i, name in enumerate(self.names) if places[i] is None and i not in optional]
        if ignored is not None and unknown:
            skipped = set(map(plain, ignored))
            if strangers := [name for name in unknown if plain(name) not in skipped]:
                remedy = choices(strangers[0], missing) if missing else "The model does not take it: drop it."
                raise InputError(f"Unknown column {listed(strangers)}. {remedy}")
        if missing:
            raise InputError(f"Missing column {listed(missing)}. The model takes {listed(self.names)}.")
        return places
