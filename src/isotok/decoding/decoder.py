"""Decoding as the spec's reference does it."""

from collections.abc import Sequence
from functools import cache, partial

from isotok import spec
from isotok._native import Vocabulary
from isotok.arguments import switch
from isotok.decoding import shortcut
from isotok.decoding.chain import BYTE_LEVEL, FUSE, build_chain
from isotok.decoding.lexicon import Lexicon
from isotok.decoding.stream import Stream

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
        self._reader = partial(shortcut.reader, plan, self._table, self._lexicon)
        self._readers: dict[bool, shortcut.Reader] = {}
        chain = partial(build_chain, description.decoders, self._lexicon)
        self._chain = cache(partial(chain, lossless=False))
        self._lossless_chain = cache(partial(chain, lossless=True))
        # What streams have learnt of single ids, by `skip_special_tokens`.
        self._pushed: dict[bool, dict[int, str]] = {False: {}, True: {}}

    def decode(self, ids: Sequence[int], skip_special_tokens: bool = False) -> str:
        try:
            read = self._readers[skip_special_tokens]
        except (KeyError, TypeError):
            skip = switch("skip_special_tokens", skip_special_tokens)
            read = self._readers[skip] = self._readers.get(skip) or self._reader(skip)
        text = read(ids)
        if text is None:
            return self._chain().fork().feed(self._tokens(skip_special_tokens, ids), final=True)
        return text

    def decode_bytes(self, ids: Sequence[int]) -> bytes:
        if self._plan and self._plan.join == BYTE_LEVEL and not self._plan.after:
            return self._table.join(ids)
        if self._plan and self._table.valid_text(ids) is not None:
            return self.decode(ids).encode()
        return self._lossless(self._tokens(False, ids))

    def token_bytes(self, token_id: int) -> bytes:
        entry = self._table.join((token_id,))
        if self._plan and all(isinstance(step, spec.StripDecoder) for step in self._plan.after):
            return entry
        left, right = _AROUND
        start = len(self._lossless([left]))
        trailing = len(self._lossless([left, right])) - start
        data = self._lossless([left, self._lexicon.token(token_id), right])
        return data[start : len(data) - trailing]

    def stream(self, prompt_ids: Sequence[int] = (), skip_special_tokens: bool = False) -> Stream:
        skip = switch("skip_special_tokens", skip_special_tokens)
        return Stream(
            self._chain().fork(), partial(self._tokens, skip), prompt_ids, self._pushed[skip]
        )

    def _tokens(self, skip_special_tokens: bool, ids: Sequence[int]) -> list[str]:
        self._table.join(ids)  # Raises the error that names a bad id.
        return self._lexicon.tokens(ids, skip_special_tokens)

    def _lossless(self, tokens: list[str]) -> bytes:
        text = self._lossless_chain().fork().feed(tokens, final=True)
        return text.encode(errors="surrogateescape")
