"""Decoding as the spec's reference does it."""

from collections.abc import Sequence
from functools import cached_property

from isotok import spec
from isotok._native import TokenTable, Vocabulary
from isotok.decoding import edits, shortcut
from isotok.decoding.chain import BYTE_LEVEL, FUSE, Chain, build_chain
from isotok.decoding.lexicon import Lexicon
from isotok.decoding.stream import Stream

# Two noncharacters that stand for the text around a token, since no decoder step looks for them.
_AROUND = "\ufdd0", "\ufdd1"


class Decoder:
    """Turns ids into text: from a native table where that is exact, else through the chain."""

    def __init__(self, description: spec.Spec, vocabulary: Vocabulary) -> None:
        self._decoders = description.decoders
        self._lexicon = Lexicon(description, vocabulary)
        self._plan = plan = shortcut.plan(description.decoders)
        # A chain without a shortcut still has its ids checked by a table.
        self._table = shortcut.build_table(plan or shortcut.Plan([], FUSE, []), self._lexicon)
        self._after = [edits.edit(step).first for step in plan.after] if plan else []
        self._openings: dict[int, shortcut.Opening] | None = (
            {} if plan and shortcut.has_openings(plan) else None
        )
        # Only there are invalid bytes replaced as the table replaces them.
        self._byte_level = plan is not None and plan.join == BYTE_LEVEL

    def decode(self, ids: Sequence[int], skip_special_tokens: bool = False) -> str:
        text = self._from_table(ids, skip_special_tokens)
        if text is None:
            return self._chain.fork().feed(self._tokens(ids, skip_special_tokens), final=True)
        return text

    def decode_bytes(self, ids: Sequence[int]) -> bytes:
        """Like `decode`, but bytes that are not UTF-8 are kept as they are."""
        if self._byte_level and not self._after:
            return self._table.join(ids)
        if self._plan and self._table.valid_text(ids) is not None:
            return self.decode(ids).encode()
        return self._lossless(self._tokens(ids, skip_special_tokens=False))

    def token_bytes(self, token_id: int) -> bytes:
        """What one token adds in the middle of a text."""
        entry = self._table.join((token_id,))
        if self._plan and all(isinstance(step, spec.StripDecoder) for step in self._plan.after):
            return entry
        left, right = _AROUND
        start = len(self._lossless([left]))
        trailing = len(self._lossless([left, right])) - start
        data = self._lossless([left, self._lexicon.token(token_id), right])
        return data[start : len(data) - trailing]

    def stream(self, prompt_ids: Sequence[int] = (), skip_special_tokens: bool = False) -> Stream:
        return Stream(
            self._chain.fork(), lambda ids: self._tokens(ids, skip_special_tokens), prompt_ids
        )

    def _from_table(self, ids: Sequence[int], skip: bool) -> str | None:
        if self._plan is None:
            return None
        table = self._table_without_special if skip else self._table
        if self._byte_level and not (skip and self._lexicon.skipped_tokens_divide):
            text = table.text(ids)
        elif (valid := table.valid_text(ids)) is not None:
            text = valid
        else:
            return None
        if self._openings is not None:
            text = self._open(self._plan, self._openings, text, ids, skip)
        for change in self._after:
            text = change(text)
        return text

    def _open(
        self,
        plan: shortcut.Plan,
        known: dict[int, shortcut.Opening],
        text: str,
        ids: Sequence[int],
        skip: bool,
    ) -> str:
        """`text` with its first tokens as they read at the start."""
        start = 0
        for token_id in ids:
            if skip and token_id in self._lexicon.special_ids:
                continue
            if (opening := known.get(token_id)) is None:
                token, entry = self._lexicon.token(token_id), self._table.join((token_id,))
                opening = known[token_id] = shortcut.opening(plan, token, entry)
            start += opening.replaced_length
            if opening.closes:
                return opening.text + text[start:]
        return ""

    def _tokens(self, ids: Sequence[int], skip_special_tokens: bool) -> list[str]:
        self._table.join(ids)  # Raises the error that names a bad id.
        return self._lexicon.tokens(ids, skip_special_tokens)

    def _lossless(self, tokens: list[str]) -> bytes:
        text = self._lossless_chain.fork().feed(tokens, final=True)
        return text.encode(errors="surrogateescape")

    @cached_property
    def _table_without_special(self) -> TokenTable:
        return self._table.without(sorted(self._lexicon.special_ids))

    @cached_property
    def _chain(self) -> Chain:
        return build_chain(self._decoders, self._lexicon, lossless=False)

    @cached_property
    def _lossless_chain(self) -> Chain:
        return build_chain(self._decoders, self._lexicon, lossless=True)
