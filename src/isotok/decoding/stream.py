"""Decoding one id at a time.

Say the prompt's tokens are "Hi" and the bytes E2 82 of "€". The chain holds those two back.
A push of AC finishes the character and gives "€". A push of "!" instead makes the chain give U+FFFD
and "!". A fork of the chain from the prompt's end shows that the U+FFFD is the prompt's own, so
the push gives only "!".
"""

from collections.abc import Callable, Sequence
from typing import Any

from isotok.decoding.chain import Chain
from isotok.decoding.characters import Assembler
from isotok.decoding.ids import one_row
from isotok.decoding.steps import shared_length
from isotok.errors import InputError


class Stream:
    """Gives the text that follows a prompt as its ids arrive.

    The results of `push` and then `flush`, joined, are what the new ids add to the decoded prompt.
    A character that the prompt begins and the new ids finish counts as new.
    """

    def __init__(
        self,
        chain: Chain,
        tokens: Callable[[Sequence[int]], list[str]],
        prompt_ids: Sequence[int],
        known: dict[int, str],
    ) -> None:
        self._chain: Chain | None = chain
        self._tokens = tokens
        prompt = tokens(prompt_ids)
        chain.feed(prompt, final=False)
        # The chain may hold the prompt's end, and what that reads as can depend on what follows.
        self._at_prompt_end = chain.fork() if prompt else None
        self._prompt_rest = ""
        # An id that finds the chain idle and leaves it so gives the same text every time.
        self._known = known
        self._idle = False

    def push(self, token_id: Any) -> str:
        """The text that is certain after one id or several; empty amid a character."""
        if self._idle and type(token_id) is int and (text := self._known.get(token_id)):
            return text
        if self._chain is None:
            raise InputError("this stream has been flushed; start another to decode more ids.")
        is_one = type(token_id) is int
        ids = (token_id,) if is_one else one_row(token_id)
        if not is_one and type(ids) is list and len(ids) == 1 and type(ids[0]) is int:
            return self.push(ids[0])
        text = self._chain.feed(self._tokens(ids), False)
        if self._at_prompt_end or self._prompt_rest:
            return text and self._without_prompt(self._chain, text)
        was_idle, self._idle = self._idle, self._chain.idle()
        if was_idle and self._idle and is_one and text:
            self._known[token_id] = text
        return text

    def flush(self) -> str:
        """End the stream, and give the text that it still holds."""
        chain, self._chain, self._idle = self._chain, None, False
        return self._without_prompt(chain, chain.feed([], final=True)) if chain else ""

    def _without_prompt(self, chain: Chain, text: str) -> str:
        if earlier := self._at_prompt_end:
            for then, now in zip(earlier.links, chain.links, strict=True):
                if isinstance(then, Assembler) and isinstance(now, Assembler):
                    then.assume(now.verdict)
            self._at_prompt_end, self._prompt_rest = None, earlier.feed([], final=True)
        shared = shared_length(self._prompt_rest, text)
        self._prompt_rest = self._prompt_rest[shared:] if shared == len(text) else ""
        return text[shared:]
