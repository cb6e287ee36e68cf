"""Decoding as the spec's reference does it."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any

from isotok import spec
from isotok._native import TokenTable, Vocabulary
from isotok.arguments import listed, switch
from isotok.decoding import shortcut
from isotok.decoding.chain import BYTE_LEVEL, FUSE, build_chain
from isotok.decoding.ids import has_rows, is_row, known_ids, rereadable
from isotok.decoding.lexicon import Lexicon
from isotok.decoding.stream import Setup, Stream
from isotok.errors import InputTypeError

# Two noncharacters that stand for the text around a token, since no decoder step looks for them.
_AROUND = "\ufdd0", "\ufdd1"


class Decoder:
    """Turns ids into text: from a native table where that is exact, else through the chain."""

    def __init__(self, description: spec.Spec, vocabulary: Vocabulary) -> None:
        self._lexicon = Lexicon(description, vocabulary)
        self._plan = plan = shortcut.plan(description.decoders)
        # A chain without a shortcut still has its ids checked by a table.
        self._table = shortcut.build_table(plan or shortcut.Plan([], FUSE, []), self._lexicon)
        # Made on first use, without a lock that a fork could leave locked.
        self.shortcut = cache(partial(shortcut.build, plan, self._table, self._lexicon))
        self._readers: dict[bool, shortcut.Reader] = {}
        chain = partial(build_chain, description.decoders, self._lexicon)
        self._chain = cache(partial(chain, lossless=False))
        self._lossless_chain = cache(partial(chain, lossless=True))
        # By `skip_special_tokens` and `skip_unknown_ids`.
        self._stream_setups: dict[tuple[bool, bool], Setup] = {}

    def decode(self, ids: Any, skip_special: bool = False, skip_unknown: bool = False) -> str:
        """The text of a row of ids or of one id, or a list with that of each row."""
        try:
            read = self._readers[skip_special]
        except (KeyError, TypeError):
            skip = switch("skip_special_tokens", skip_special)
            read = self._readers[skip] = self.shortcut(skip).read
        if skip_unknown is not False:
            skip_unknown = switch("skip_unknown_ids", skip_unknown)
        if type(ids) is not list:
            ids = [ids] if type(ids) is int else rereadable(ids)
        # Other shapes and unknown ids are looked for only once the table has refused them.
        try:
            text = read(ids)
        except (TypeError, ValueError):
            text = None
        if text is not None:
            return text
        if has_rows(ids := rereadable(ids)):
            return self.decode_batch(ids, skip_special, skip_unknown)  # type: ignore[return-value]
        if (known := _checked(self._table, self._lexicon, skip_unknown, ids)) is not ids:
            return self.decode(known, skip_special)
        return self.join(self._lexicon.tokens(ids, skip_special))

    def decode_batch(
        self, rows: Any, skip_special: bool = False, skip_unknown: bool = False
    ) -> list[str]:
        """Ids that are not in rows count as one row."""
        rows = rereadable(rows)
        is_integer_array = getattr(getattr(rows, "dtype", None), "kind", None) in ("i", "u")
        rows = listed("rows", rows, "a list of lists of ids")
        if rows and hasattr(rows[0], "__index__") and not is_row(rows[0]):
            rows = [rows]
        if rows and has_rows(rows[0]):
            raise InputTypeError("the ids have more than two dimensions; pass a row or rows.")
        decode = self.decode
        if is_integer_array and skip_unknown is False:
            # Asking each row for its shape would take as long as decoding it.
            read = self.shortcut(switch("skip_special_tokens", skip_special)).read
            with suppress(ValueError):
                return [read(ids) or decode(ids, skip_special) for ids in rows]
        return [decode(ids, skip_special, skip_unknown) for ids in rows]

    def decode_bytes(self, ids: Any) -> bytes:
        if type(ids) is not list:
            ids = rereadable(ids)
        if self._plan and self._plan.join == BYTE_LEVEL and not self._plan.after:
            return self._table.join(ids)
        if self._plan and self._table.valid_text(ids) is not None:
            return str.encode(self.decode(ids))
        self._table.join(ids)  # Raises the error that names a bad id.
        return self._lossless(self._lexicon.tokens(ids, False))

    def join(self, tokens: list[str]) -> str:
        """The text of tokens given by their spelling, which need not be in the vocabulary."""
        return self._chain().fork().feed(tokens, final=True)

    def token_bytes(self, token_id: int) -> bytes:
        entry = self._table.join((token_id,))
        if self._plan and all(isinstance(step, spec.StripDecoder) for step in self._plan.after):
            return entry
        left, right = _AROUND
        start = len(self._lossless([left]))
        trailing = len(self._lossless([left, right])) - start
        data = self._lossless([left, self._lexicon.token(token_id), right])
        return data[start : len(data) - trailing]

    def stream(
        self, prompt_ids: Any = (), skip_special: bool = False, skip_unknown: bool = False
    ) -> Stream:
        try:
            setup = self._stream_setups[skip_special, skip_unknown]
        except (KeyError, TypeError):
            key = (
                switch("skip_special_tokens", skip_special),
                switch("skip_unknown_ids", skip_unknown),
            )
            setup = self._stream_setups.get(key) or self._stream_setup(*key)
            self._stream_setups[key] = setup
        return Stream(setup, prompt_ids)

    def _stream_setup(self, skip_special: bool, skip_unknown: bool) -> Setup:
        anchored = self._chain().fork()
        anchored.feed([_AROUND[0]], final=False)
        checked = partial(_checked, self._table, self._lexicon, skip_unknown)
        tokens = partial(self._lexicon.tokens, skip_special=skip_special)
        return Setup(self._chain(), anchored, checked, tokens, self.shortcut(skip_special), {})

    def _lossless(self, tokens: list[str]) -> bytes:
        text = self._lossless_chain().fork().feed(tokens, final=True)
        return text.encode(errors="surrogateescape")


def _checked(
    table: TokenTable, lexicon: Lexicon, skip_unknown: bool, ids: Sequence[int]
) -> Sequence[int]:
    """`ids` itself if each is a token."""
    try:
        table.join(ids)
    except ValueError:
        return known_ids(ids, lexicon.vocabulary, skip_unknown)
    return ids
