"""Decoding one id at a time.

Say the prompt's tokens are "Hi" and the bytes E2 82 of "€". The chain holds those two back.
A push of AC finishes the character and gives "€". A push of "!" instead makes the chain give U+FFFD
and "!". A fork of the chain from the prompt's end shows that the U+FFFD is the prompt's own, so
the push gives only "!".

Where the chain would only join the table's entries, the native base class does that in its place.
It hands back whatever the table cannot tell, such as invalid bytes, along with the bytes it holds.
"""

from collections.abc import Callable, Sequence
from operator import index
from typing import Any, NamedTuple

from isotok._native import TableStream, TokenTable
from isotok.decoding.chain import Chain
from isotok.decoding.characters import Assembler
from isotok.decoding.ids import one_row
from isotok.decoding.shortcut import Shortcut
from isotok.errors import InputError
from isotok.prefixes import shared_length


class Setup(NamedTuple):
    """What the streams of one tokenizer and one choice of options share."""

    # Chains to fork: at the start of a text, and after an anchor.
    starting: Chain
    anchored: Chain
    # Gives the ids that are tokens, or raises the error for one that is not.
    checked: Callable[[Sequence[int]], Sequence[int]]
    tokens: Callable[[Sequence[int]], list[str]]
    shortcut: Shortcut
    # An id that finds the chain idle and leaves it so gives the same text every time.
    known: dict[int, str]


class Stream(TableStream):
    """Gives the text that follows a prompt as its ids arrive.

    The results of `push` and then `flush`, joined, are what the new ids add to the decoded prompt.
    A character that the prompt begins and the new ids finish counts as new.
    """

    # None before the first id, and while the table has taken over.
    _chain: Chain | None = None
    _follows = _idle = _flushed = False
    # The chain may hold the prompt's end, and what that reads as can depend on what follows.
    _at_prompt_end: Chain | None = None
    _prompt_rest = ""

    def __init__(self, setup: Setup, prompt_ids: Any) -> None:
        TableStream.__init__(self)
        self._setup = setup
        if type(prompt_ids) is tuple and not prompt_ids:
            return
        ids, table = setup.checked(one_row(prompt_ids)), setup.shortcut.stream_table
        if table and (rest := table.after_anchor(ids)) is not None:
            self._follow_table(table)
            if not rest:
                return
            ids = rest
        chain = self._own_chain()
        prompt = setup.tokens(ids)
        chain.feed(prompt, final=False)
        if prompt and not chain.idle():
            self._at_prompt_end = chain.fork()

    def flush(self) -> str:
        """End the stream, and give the text that it still holds."""
        if self._flushed:
            return ""
        chain, self._flushed, self._idle = self._own_chain(), True, False
        return self._without_prompt(chain, chain.feed([], final=True))

    def _push(self, token_id: Any) -> str:
        """`push`, for all that the base class does not do."""
        setup, is_one = self._setup, type(token_id) is int
        if self._idle and is_one and (text := setup.known.get(token_id)):
            return text
        if self._flushed:
            raise InputError("this stream has been flushed; start another to decode more ids.")
        given = (token_id,) if is_one else one_row(token_id)
        if not is_one and type(given) is list and len(given) == 1 and type(given[0]) is int:
            return self.push(given[0])
        ids, (read, table, _) = setup.checked(given), setup.shortcut
        if self._follows and not is_one:
            return "".join(map(self.push, map(index, ids)))
        is_first = not self._follows and self._chain is None
        if is_first and table and table.after_anchor(ids) == [] and (text := read(ids)):
            self._follow_table(table)
            return text
        chain = self._own_chain()
        text = chain.feed(setup.tokens(ids), False)
        if self._at_prompt_end or self._prompt_rest:
            return text and self._without_prompt(chain, text)
        was_idle, self._idle = self._idle, chain.idle()
        if self._idle and table:
            self._follow_table(table)
        elif was_idle and self._idle and is_one and text:
            setup.known[token_id] = text
        return text

    def _follow_table(self, table: TokenTable) -> None:
        self._chain, self._follows, self._idle = None, True, False
        self._follow(table)

    def _own_chain(self) -> Chain:
        if self._chain is None:
            self._chain = (self._setup.anchored if self._follows else self._setup.starting).fork()
            self._follows, held = False, self._leave()
            for link in self._chain.links:
                if held and isinstance(link, Assembler):
                    link.hold(held)
        return self._chain

    def _without_prompt(self, chain: Chain, text: str) -> str:
        if earlier := self._at_prompt_end:
            for then, now in zip(earlier.links, chain.links, strict=True):
                if isinstance(then, Assembler) and isinstance(now, Assembler):
                    then.assume(now.verdict)
            self._at_prompt_end, self._prompt_rest = None, earlier.feed([], final=True)
        if not self._prompt_rest:
            return text
        shared = shared_length(self._prompt_rest, text)
        self._prompt_rest = self._prompt_rest[shared:] if shared == len(text) else ""
        return text[shared:]
