"""From a text to the tensors, players and baseline of its game."""

from typing import Any, NamedTuple

import numpy as np

from harsanyi.errors import InputError, LimitError, ModelError, SettingsError
from harsanyi.v1 import settings_pb2 as pb
from harsanyi.v1.row_pb2 import Row, Span
from harsanyi.wire.names import quoted
from harsanyi_server.engine.data import words
from harsanyi_server.engine.data.patches import FIXED
from harsanyi_server.engine.data.players import Players
from harsanyi_server.engine.data.schema import Record
from harsanyi_server.engine.limits import MAX_CHARACTERS, MAX_TOKENS
from harsanyi_server.engine.setup.cards import Card
from harsanyi_server.model.signature import OPEN, Signature, Tensors

# Any other input takes the token ids.
_COMPANIONS = {"mask": "attention", "type": "types", "segment": "types", "position": "positions"}
_USUAL_TOKENS = {"mask": ("[MASK]", "<mask>"), "pad": ("[PAD]", "<pad>"), "unk": ("[UNK]", "<unk>")}
_ADVICE = "words with split='sentences' or spans=, or hold some with fixed_spans="


class Passage(NamedTuple):
    record: Record
    masked: Record  # its message holds the baseline token
    players: Players
    spans: list[Span]


def text_of(row: Row) -> str | None:
    """A row of one string is a text too, as a table's column gives it."""
    if row.HasField("text"):
        return row.text
    cells = list(row.values or row.columns.fields.values())
    return (
        cells[0].string_value
        if len(cells) == 1 and cells[0].WhichOneof("kind") in ("string_value", "null_value")
        else None
    )


def _roles(signature: Signature) -> list[str]:
    names = [entry.name.casefold() for entry in signature.inputs]
    return [next((role for part, role in _COMPANIONS.items() if part in name), "ids") for name in names]


def takes_tokens(signature: Signature) -> bool:
    roles = _roles(signature)
    lines = all(len(entry.shape) == 1 and entry.dtype.kind != "O" for entry in signature.inputs)
    return lines and roles.count("ids") == 1 and signature.inputs[roles.index("ids")].dtype.kind in "iu"


class TextReader:
    def __init__(self, signature: Signature, card: Card) -> None:
        from tokenizers import Tokenizer  # slow to import, and only text models need it

        try:
            tokenizer: Any = Tokenizer.from_file(str(card.tokenizer))
        except Exception as error:  # the library raises nothing narrower
            raise ModelError(f"Cannot use tokenizer.json beside the model: {error}") from None
        self._tokenizer, padding = tokenizer, tokenizer.padding or {}
        tokenizer.no_truncation()
        tokenizer.no_padding()
        given = {
            "pad": padding.get("pad_token"),
            "unk": getattr(tokenizer.model, "unk_token", None),
        } | card.tokens
        self._tokens: dict[str, str] = {
            role: found[0]
            for role, usual in _USUAL_TOKENS.items()
            if (found := [t for t in (given.get(role), *usual) if t and tokenizer.token_to_id(t) is not None])
        }
        added = tokenizer.get_added_tokens_decoder().items()
        self._special = [
            i for i, token in added if token.special and token.content != self._tokens.get("unk")
        ]
        self._inputs, self._roles = signature.inputs, _roles(signature)
        self._length = signature.inputs[self._roles.index("ids")].shape[0]
        self._max_tokens = int(min(card.max_tokens, MAX_TOKENS) if self._length == OPEN else self._length)

    def read(self, text: str, settings: pb.Settings) -> Passage:
        if (
            settings.players.fields
            or settings.fixed.values
            or settings.WhichOneof("grouping") in ("grid", "segments")
        ):
            raise SettingsError("A text has no columns or patches. Use split=, spans= and fixed_spans=.")
        token, encoding = self._baseline(settings), self._encode(text)
        ids = np.array(encoding.ids)
        own = np.flatnonzero(~np.array(encoding.special_tokens_mask, bool) & ~np.isin(ids, self._special))
        offsets, word_ids = encoding.offsets, encoding.word_ids
        extents = [words.trimmed(text, *offsets[index]) for index in own]
        spans = words.words(text, extents, [word_ids[index] for index in own])
        if not spans:
            raise InputError("The text is empty, or has no words that the tokenizer keeps.")
        if settings.HasField("spans"):
            spans = _checked(settings.spans, text)
        elif settings.split == pb.SPLIT_SENTENCES:
            spans = words.sentences(text, spans)
        # A token that is only a space belongs to the word after it.
        bounds = np.array([(start, max(end, start + 1)) for start, end in extents])
        inside = _overlaps(bounds, spans)
        if settings.HasField("spans") and (inside.sum(axis=1).max() > 1 or not inside.any(axis=0).all()):
            raise InputError("Each span must hold a token, and no token may lie in two spans.")
        inside[_overlaps(bounds, _checked(settings.fixed_spans, text)).any(axis=1)] = False
        used = np.flatnonzero(inside.any(axis=0))
        spans, inside = [spans[index] for index in used], inside[:, used]
        owners = np.full(len(ids), FIXED)
        tokens, players = inside.nonzero()
        owners[own[tokens]] = players
        masked = np.where(owners == FIXED, ids, self._tokenizer.token_to_id(token))
        columns = [
            self._padded(owners if role == "ids" else np.full(len(ids), FIXED), FIXED) for role in self._roles
        ]
        return Passage(
            Record(Row(text=text), self._tensors(ids, encoding)),
            Record(Row(text=token), self._tensors(masked, encoding)),
            Players([text[start:end] for start, end in spans], np.concatenate(columns), _ADVICE),
            [Span(start=start, end=end) for start, end in spans],
        )

    def _encode(self, text: str) -> Any:
        remedy = "Nothing is cut silently: shorten the text, or explain it in parts."
        if len(text) > MAX_CHARACTERS:
            raise LimitError(
                f"The text has {len(text):,} characters, past the limit of {MAX_CHARACTERS:,}. {remedy}"
            )
        try:
            encoding = self._tokenizer.encode(text)
        except Exception as error:  # such as a new word, where there is no unknown token
            raise InputError(f"The tokenizer cannot read the text: {error}").hiding(
                "The tokenizer cannot read the text."
            ) from None
        if len(encoding) > self._max_tokens:
            raise LimitError(
                f"The text has {len(encoding):,} tokens, and the model takes {self._max_tokens:,}. {remedy}"
            )
        return encoding

    def _baseline(self, settings: pb.Settings) -> str:
        if settings.WhichOneof("absence") not in (None, "baseline_token"):
            raise SettingsError("The baseline of a text is one token, such as baseline='[MASK]'.")
        token = settings.baseline_token or next(iter(self._tokens.values()), None)
        if token is None:
            raise SettingsError(
                "The tokenizer has no mask, padding or unknown token. Choose one with baseline=."
            )
        if self._tokenizer.token_to_id(token) is None:
            raise SettingsError(f"The baseline {quoted(token)} is not one of the tokenizer's tokens.")
        return token

    def _tensors(self, ids: np.ndarray, encoding: Any) -> Tensors:
        pad = self._tokenizer.token_to_id(self._tokens["pad"]) if "pad" in self._tokens else 0
        lines = {
            "ids": self._padded(ids, pad),
            "attention": self._padded(np.ones(len(ids)), 0),
            "types": self._padded(np.array(encoding.type_ids), 0),
            "positions": np.arange(max(len(ids), self._length)),
        }
        return tuple(
            lines[role].astype(entry.dtype)[None]
            for entry, role in zip(self._inputs, self._roles, strict=True)
        )

    def _padded(self, line: np.ndarray, filler: int) -> np.ndarray:
        """To the length that was fixed at export, if one was."""
        return np.pad(line, (0, max(self._length - len(line), 0)), constant_values=filler)


def _checked(given: Any, text: str) -> list[words.Extent]:
    if len(given.spans) > MAX_TOKENS:
        raise LimitError(f"There are {len(given.spans):,} spans, past the limit of {MAX_TOKENS:,}.")
    for span in given.spans:
        if not span.start < span.end <= len(text):
            raise InputError(
                f"The span ({span.start}, {span.end}) is empty or lies past the text's {len(text)} characters."
            )
    return [(span.start, span.end) for span in given.spans]


def _overlaps(tokens: np.ndarray, spans: list[words.Extent]) -> np.ndarray:
    starts, ends = np.array(spans, int).reshape(-1, 2).T
    return np.asarray((tokens[:, :1] < ends) & (tokens[:, 1:] > starts))
