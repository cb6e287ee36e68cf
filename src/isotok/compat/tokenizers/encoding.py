"""tokenizers' `Encoding`: a view of one row of a batch, until it is changed."""

import warnings
from collections.abc import Iterable
from typing import Any, Protocol

from isotok.arguments import check_type, listed, string
from isotok.compat.tokenizers.inputs import is_left, unsigned
from isotok.compat.tokenizers.layout import Settings, Truncation, lay_out_lengths
from isotok.encoding import Span

# Each has an entry for each token. They are named as in `Rows`, which lacks only the tokens.
COLUMNS = (
    *("input_ids", "token_type_ids", "tokens", "word_ids", "offset_mapping"),
    *("special_tokens_mask", "attention_mask"),
)


class Source(Protocol):
    def field(self, name: str, row: int) -> Any:
        """A new copy of one of COLUMNS, of "overflowing" or of "ranges"."""


class Encoding:
    """`ranges` says which tokens each text gave. Without any, all belong to the first text."""

    # Empty unless it is a view, so that a batch makes its Encodings at little cost.
    _source: Source | None = None
    _row = 0

    def __init__(self) -> None:
        self._fields: dict[str, Any] = {name: [] for name in (*COLUMNS, "overflowing")}
        self._fields["ranges"] = {}

    def __len__(self) -> int:
        return len(self._kept("input_ids"))

    def __repr__(self) -> str:
        return (
            f"Encoding(num_tokens={len(self)}, attributes=[ids, type_ids, tokens, offsets, "
            "attention_mask, special_tokens_mask, overflowing])"
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: self._kept(name) for name in (*COLUMNS, "overflowing", "ranges")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._fields, self._source = state, None

    @property
    def ids(self) -> list[int]:
        return self._column("input_ids")

    @property
    def type_ids(self) -> list[int]:
        return self._column("token_type_ids")

    @property
    def tokens(self) -> list[str]:
        return list(self._kept("tokens"))

    @property
    def offsets(self) -> list[Span]:
        return self._column("offset_mapping")

    @property
    def attention_mask(self) -> list[int]:
        return self._column("attention_mask")

    @property
    def special_tokens_mask(self) -> list[int]:
        return self._column("special_tokens_mask")

    @property
    def word_ids(self) -> list[int | None]:
        return self._column("word_ids")

    @property
    def words(self) -> list[int | None]:
        warnings.warn("Encoding.words is deprecated; use word_ids.", DeprecationWarning, 2)
        return self.word_ids

    @property
    def sequence_ids(self) -> list[int | None]:
        sequences: list[int | None] = [None] * len(self)
        for sequence in range(self.n_sequences):
            places = self._places(sequence)
            sequences[places.start : places.stop] = [sequence] * len(places)
        return sequences

    @property
    def n_sequences(self) -> int:
        return len(self._kept("ranges")) or 1

    @property
    def overflowing(self) -> list["Encoding"]:
        return [changed(window) for window in self._kept("overflowing")]

    def token_to_sequence(self, token_index: int) -> int | None:
        ranges: dict[int, range] = self._kept("ranges") or {0: range(len(self) + 1)}
        index = unsigned("token_index", token_index)
        return next((sequence for sequence in ranges if index in ranges[sequence]), None)

    def token_to_chars(self, token_index: int) -> Span | None:
        span: Span | None = self._of_token("offset_mapping", token_index)
        return span

    def token_to_word(self, token_index: int) -> int | None:
        word: int | None = self._of_token("word_ids", token_index)
        return word

    def word_to_tokens(self, word_index: int, sequence_index: int = 0) -> Span | None:
        words, wanted, found = self._kept("word_ids"), unsigned("word_index", word_index), []
        for place in self._places(sequence_index):
            if (words[place] or 0) > wanted:
                break
            if words[place] == wanted:
                found.append(place)
        return (found[0], found[-1] + 1) if found else None

    def word_to_chars(self, word_index: int, sequence_index: int = 0) -> Span | None:
        tokens, spans = (
            self.word_to_tokens(word_index, sequence_index),
            self._kept("offset_mapping"),
        )
        return tokens and (spans[tokens[0]][0], spans[tokens[1] - 1][1])

    def char_to_token(self, char_pos: int, sequence_index: int = 0) -> int | None:
        spans, char = self._kept("offset_mapping"), unsigned("char_pos", char_pos)
        places = self._places(sequence_index)
        return next((n for n in places if spans[n][0] <= char < spans[n][1]), None)

    def char_to_word(self, char_pos: int, sequence_index: int = 0) -> int | None:
        token = self.char_to_token(char_pos, sequence_index)
        return None if token is None else self.token_to_word(token)

    def set_sequence_id(self, sequence_id: int) -> None:
        whole = {unsigned("sequence_id", sequence_id): range(len(self))}
        self._fields["ranges"] = self._kept("ranges") | whole

    def pad(
        self,
        length: int,
        direction: str = "right",
        pad_id: int = 0,
        pad_type_id: int = 0,
        pad_token: str = "[PAD]",
    ) -> None:
        count = max(unsigned("length", length) - len(self), 0)
        ids, type_id = [unsigned("pad_id", pad_id)] * count, unsigned("pad_type_id", pad_type_id)
        pads = own_tokens(ids, [string("pad_token", pad_token)] * count, type_id, attended=False)
        windows = self.overflowing
        for window in windows:
            window.pad(length, direction, pad_id, pad_type_id, pad_token)
        bare = changed(self, overflowing=[])
        padded = pads._joined(bare, False) if is_left(direction) else bare._joined(pads, False)
        self.__setstate__(padded._fields | {"overflowing": windows})

    def truncate(self, max_length: int, stride: int = 0, direction: str = "right") -> None:
        is_left(direction)
        limit, stride = unsigned("max_length", max_length), unsigned("stride", stride)
        if limit >= len(self):
            return
        if limit == 0:
            self.__setstate__(Encoding()._fields | {"overflowing": [changed(self)]})
            return
        settings = Settings(Truncation(limit, stride, "only_first", direction), overflows=True)
        first, *others = (
            changed(Encoding(), **{name: self._kept(name)[p[0] : p[-1] + 1] for name in COLUMNS})
            for p in lay_out_lengths([len(self)], settings).lists("token_indices")
        )
        self.__setstate__(first._fields | {"overflowing": others})

    @staticmethod
    def merge(encodings: Iterable["Encoding"], growing_offsets: bool = True) -> "Encoding":
        merged = Encoding()
        for encoding in listed("encodings", encodings, "a list of Encodings"):
            check_type("Each of encodings", encoding, Encoding, "an Encoding of isotok's")
            merged = merged._joined(encoding, growing_offsets)
        return merged

    def _joined(self, other: "Encoding", growing_offsets: bool) -> "Encoding":
        """`other` after this one. Each window of either side meets each of the other side."""
        own, others = self._kept("overflowing"), other._kept("overflowing")
        pairs = [(left, right) for left in own for right in (other, *others)]
        pairs += [(self, right) for right in others]
        fields = {name: self._kept(name) + other._kept(name) for name in COLUMNS}
        if growing_offsets and (size := len(self)):
            spans = fields["offset_mapping"]
            shift = spans[size - 1][1]
            spans[size:] = [(start + shift, end + shift) for start, end in spans[size:]]
        moved = {
            sequence: range(places.start + len(self), places.stop + len(self))
            for sequence, places in other._kept("ranges").items()
        }
        return changed(
            Encoding(),
            **fields,
            ranges=self._kept("ranges") | moved,
            overflowing=[left._joined(right, growing_offsets) for left, right in pairs],
        )

    def _kept(self, name: str) -> Any:
        if name not in self._fields and self._source:
            self._fields[name] = self._source.field(name, self._row)
        return self._fields[name]

    def _column(self, name: str) -> list[Any]:
        """A list that the caller may change."""
        if name in self._fields or not self._source:
            return list(self._fields[name])
        column: list[Any] = self._source.field(name, self._row)
        return column

    def _places(self, sequence: int) -> range:
        places: range = self._kept("ranges").get(
            unsigned("sequence_index", sequence), range(len(self))
        )
        return places

    def _of_token(self, name: str, index: int) -> Any:
        is_text = self.token_to_sequence(index) is not None and index < len(self)
        return self._kept(name)[index] if is_text else None


def view(source: Source | None, row: int) -> Encoding:
    encoding = Encoding.__new__(Encoding)
    encoding._fields, encoding._source, encoding._row = {}, source, row
    return encoding


def changed(encoding: Encoding, **fields: Any) -> Encoding:
    """A copy with other `fields`. It may share lists, since none is ever changed in place."""
    twin = view(encoding._source, encoding._row)
    twin._fields = encoding._fields | fields
    return twin


def own_tokens(ids: list[int], tokens: list[str], type_id: int, *, attended: bool) -> Encoding:
    """Tokens that come from no text: a template's, or padding."""
    count = len(ids)
    return changed(
        Encoding(),
        input_ids=ids,
        tokens=tokens,
        token_type_ids=[type_id] * count,
        word_ids=[None] * count,
        offset_mapping=[(0, 0)] * count,
        special_tokens_mask=[1] * count,
        attention_mask=[int(attended)] * count,
    )
