"""Cutting a text into the spans that become players."""

import bisect
import itertools
import re
from collections.abc import Sequence

Extent = tuple[int, int]

_CONTRACTION = re.compile(r"(?<=\w)['’](?=\w)")
_ABBREVIATIONS = "".join(
    rf"(?<!\b{re.escape(word)})" for word in ("Mr", "Mrs", "Ms", "Dr", "St", "vs", "e.g", "i.e")
)
_SENTENCE_END = re.compile(rf"{_ABBREVIATIONS}[.!?…][\"'”’)\]]*\s|[。！？](?![。！？])|\n", re.IGNORECASE)


def trimmed(text: str, start: int, end: int) -> Extent:
    part = text[start:end]
    start += len(part) - len(part.lstrip())
    return start, start + len(part.strip())


def words(text: str, tokens: Sequence[Extent], word_ids: Sequence[int]) -> list[Extent]:
    """The tokenizer's own words, but whole across an apostrophe, and never across a space."""
    joints = {place for match in _CONTRACTION.finditer(text) for place in match.span()}
    found: list[Extent] = []
    last_word = None
    for (start, end), word in zip(tokens, word_ids, strict=True):
        if start == end:
            continue
        spaced = not found or any(character.isspace() for character in text[found[-1][1] : start])
        if not spaced and (word == last_word or start < found[-1][1] or start in joints):
            found[-1] = (found[-1][0], max(end, found[-1][1]))
        else:
            found.append((start, end))
        last_word = word
    return found


def sentences(text: str, words: Sequence[Extent]) -> list[Extent]:
    """Runs of words, so that no token lies in two."""
    ends = [match.end() for match in _SENTENCE_END.finditer(text)]
    runs = (list(run) for _, run in itertools.groupby(words, lambda word: bisect.bisect(ends, word[0])))
    return [(run[0][0], run[-1][1]) for run in runs]
