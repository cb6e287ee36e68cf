"""Slices of a text that stay within a number of tokens when they are encoded again.

With room for 8 tokens, take "It rained all day long. We un", which goes on with "packed". The
text's own spans show that the room ends inside a word. A sentence ends 2 tokens earlier, so the
chunk ends there. "It rained all day long." is then counted on its own, since a slice may encode
otherwise than it did in the text. It fits; if not, the search would start from an earlier token.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from isotok._native import Engine
from isotok.arguments import integer, string
from isotok.chunking.breaks import find_break
from isotok.chunking.clusters import LONGEST_CLUSTER, cluster_start
from isotok.encoding import Span
from isotok.errors import InputError
from isotok.guarded_text import GuardedText, excerpt
from isotok.model_inputs.plan import Plan

T = TypeVar("T")

# Tokens this near a block's end may differ from the whole text's: WordPiece gives up on a word
# only after 100 characters.
_MARGIN = 128
# In characters. A block holds many chunks, since the next one takes up the last of them again.
_BLOCK = 1 << 17
# Few words take more tokens.
_LONG_WORD = 16


class _Block:
    """The tokens of `text[start:stop]`, by their spans in the whole text."""

    def __init__(self, start: int, stop: int, spans: Any) -> None:
        self.start, self.stop = start, stop
        # A memoryview gives plain ints, which `bisect` compares far faster than NumPy's.
        flat = np.asarray(np.add(spans, start) if start else spans, np.int64).ravel().data
        self.starts, self.ends = flat[0::2], flat[1::2]
        # Each end of a chunk is asked about three times.
        self._tokens_from: dict[int, int] = {}

    def token_from(self, place: int) -> int:
        """The first token that starts at `place` or later."""
        if (token := self._tokens_from.get(place)) is None:
            token = self._tokens_from[place] = bisect_left(self.starts, place)
        return token

    def token_after(self, place: int) -> int:
        """The first token that ends past `place`."""
        if place <= self.start:
            return 0
        token, ends = self._tokens_from.get(place), self.ends
        if token and token < len(ends) and ends[token - 1] <= place < ends[token]:
            return token
        return bisect_right(ends, place)

    def before(self, token: int) -> int:
        """Where the token before ends. Some spans leave out a space, and some share a character."""
        if not token:
            return self.start
        end, start = self.ends[token - 1], self.starts[token]
        return end if end < start else start


class Cutter:
    """Cuts `text` into slices that encode to at most `max_tokens` ids."""

    def __init__(
        self,
        engine: Engine,
        text: str,
        max_tokens: int,
        add_special_tokens: bool,
        parse_special: bool,
    ) -> None:
        limit = integer("max_tokens", max_tokens, least=0)
        added = engine.count(excerpt(string("text", text), 0, 0), add_special_tokens, False)
        if added > limit:
            raise InputError(
                f"even an empty text takes {added} tokens, which is more than max_tokens={limit}; "
                "raise it, or pass add_special_tokens=False."
            )
        self._engine, self._parse_special = engine, parse_special
        self._text, self._room = text, limit - added
        self._block_size = 5 * self._room + 2 * _MARGIN
        self._block = _Block(0, 0, ())
        self._is_guarded = isinstance(text, GuardedText)

    def truncate(self) -> str:
        return excerpt(self._text, 0, self._fit(0, self._reach_limit(0), 0, at_breaks=False))

    def chunks(self, overlap: int) -> list[str]:
        return [excerpt(self._text, start, end) for start, end in self.spans(overlap)]

    def spans(self, overlap: int) -> list[Span]:
        if overlap >= self._room:
            raise InputError(
                f"a chunk has room for {self._room} tokens of text, which leaves nothing new after "
                f"overlap={overlap}; raise max_tokens or lower the overlap."
            )
        self._block_size = max(8 * self._block_size, _BLOCK)
        spans, start, done = [], 0, 0
        while done < len(self._text):
            first = self._reach_limit(start)
            end = self._fit(start, first, done, at_breaks=True)
            if end > done:
                spans.append((start, end))
                start, done = self._overlap_start(start, first, end, overlap), end
            elif start < done:
                # The overlap leaves no room for the next character, so half of it gives way.
                middle = cluster_start(self._text, (start + done + 1) // 2)
                start = middle if middle > start else done
            else:
                raise InputError(
                    f"the character {self._text[done]!r} at index {done:,} takes "
                    f"{self._on_slice(self._count, done, done + 1)} tokens, but a chunk has room "
                    f"for {self._room}; raise max_tokens."
                )
        return spans

    def _fit(self, start: int, first: int, done: int, at_breaks: bool) -> int:
        """Where the slice from `start`, in token `first`, ends; `done` if nothing more fits."""
        text, block, room = self._text, self._block, self._room
        size = len(block.starts)
        if start == block.start and size <= room:
            return len(text)
        tried: list[int] = []

        def fits(end: int) -> bool:
            if end <= done or end in tried:
                return False
            tried.append(end)
            return self._on_slice(self._count, start, end) <= room

        fresh, last = block.token_after(done), first + room
        if last >= size:
            if fits(len(text)):
                return len(text)
            last = size - 1
        places = []
        for back in _strides(last + 1 - fresh):
            limit = last - back
            if at_breaks:
                new = limit - fresh
                near = far = block.before(limit - new // 4)
                if new < 4 * _LONG_WORD:
                    far = block.before(limit - min(new // 2, _LONG_WORD))
                if near <= done:
                    near = done + 1
                if far <= done:
                    far = done + 1
                if end := find_break(text, block.starts[limit], near, far, False, self._may_break):
                    if fits(end):
                        return end
                    continue  # An earlier break is better than this token's start.
            for place in (block.starts[limit], block.before(limit)):
                places.append(place)
                if fits(end := cluster_start(text, place)):
                    return end
        if start < done:
            return done
        # Not even the first cluster fits, so its code points part.
        places += range(min(start + LONGEST_CLUSTER, len(text)), start, -1)
        return next(filter(fits, places), done)

    def _reach_limit(self, start: int) -> int:
        """Moves the block until it holds all that fits from `start`, and gives the first token."""
        while True:
            block = self._block
            first = block.token_after(start)
            limit = first + self._room
            if block.stop == len(self._text) or (
                limit < len(block.starts) and block.starts[limit] + _MARGIN <= block.stop
            ):
                return first
            if block.start == start < block.stop:
                self._block_size *= 2
            stop = min(start + self._block_size, len(self._text))
            self._block = _Block(start, stop, self._on_slice(self._find_spans, start, stop))

    def _overlap_start(self, start: int, first: int, end: int, overlap: int) -> int:
        text, block, tried = self._text, self._block, start
        if overlap == 0 or end == len(text):
            return end
        stop = block.token_from(end)
        most = min(overlap, stop - first - 1)
        for fewer in _strides(most):
            shared = most - fewer
            token = stop - shared
            near = far = block.starts[token + shared // 2]
            if shared < 2 * _LONG_WORD:
                far = block.starts[token + min(shared - 1, _LONG_WORD)]
            place = find_break(text, block.before(token), near, far, True, self._may_break)
            place = place or cluster_start(text, block.starts[token])
            if tried < place < end:
                if self._on_slice(self._count, place, end) <= overlap:
                    return place
                tried = place
        return end

    def _may_break(self, place: int) -> bool:
        """Only between tokens, so that no control token is cut, and the spans tell what fits."""
        token = self._block.token_from(place)
        if token and self._block.ends[token - 1] > place:
            return False
        return cluster_start(self._text, place) == place

    def _count(self, part: str) -> int:
        return self._engine.count(part, False, self._parse_special)

    def _find_spans(self, part: str) -> Any:
        plan = Plan(False, self._parse_special)
        return self._engine.lay_out((part,), None, plan, 1, True).flat("offset_mapping")

    def _on_slice(self, method: Callable[[str], T], start: int, end: int) -> T:
        text = self._text
        try:
            return method(excerpt(text, start, end) if self._is_guarded else text[start:end])
        except InputError:
            # The same error again, with an index into the whole text.
            self._count(text)
            raise


@lru_cache(maxsize=512)
def _strides(size: int) -> tuple[int, ...]:
    """From 0 to `size` - 1 in growing strides, so that few are tried even if all fail."""
    distances, distance = [], 0
    while distance < size - 1:
        distances.append(distance)
        distance += 1 + distance // 4
    return (*distances, size - 1) if size > 0 else ()
