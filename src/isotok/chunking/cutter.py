"""Slices of a text that stay within a number of tokens when they are encoded again.

With room for 8 tokens, take "It rained all day long. We un", which goes on with "packed". The
text's own spans show that the room ends inside a word. A sentence ends 2 tokens earlier, so the
chunk ends there. "It rained all day long." is then counted on its own, since a slice may encode
otherwise than it did in the text. It fits; if not, the search would start from an earlier token.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, get_args

import numpy as np

from isotok.chunking.breaks import Kind, find_breaks
from isotok.chunking.clusters import LONGEST_CLUSTER, cluster_start
from isotok.encoding import Span
from isotok.errors import InputError
from isotok.guarded_text import excerpt

T = TypeVar("T")

# Tokens this near a block's end may differ from the whole text's: WordPiece gives up on a word
# only after 100 characters.
_MARGIN = 128
# In characters. A block holds many chunks, since the next one takes up the last of them again.
_BLOCK = 1 << 17
# Few words take more tokens.
_LONG_WORD = 16
_KINDS: tuple[Kind, ...] = get_args(Kind)


class _Block:
    """The tokens of `text[start:stop]`, by their spans in the whole text."""

    def __init__(self, start: int, stop: int, spans: Any) -> None:
        self.start, self.stop = start, stop
        # A memoryview gives plain ints, which `bisect` compares far faster than NumPy's.
        flat = np.asarray(np.add(spans, start) if start else spans, np.int64).ravel().data
        self.starts, self.ends = flat[0::2], flat[1::2]

    def token_after(self, place: int) -> int:
        return bisect_right(self.ends, place) if place > self.start else 0

    def before(self, token: int) -> int:
        """Where the token before ends. Some spans leave out a space, and some share a character."""
        return min(self.ends[token - 1], self.starts[token]) if token else self.start

    def is_inside_token(self, place: int) -> bool:
        token = bisect_left(self.starts, place)
        return token > 0 and self.ends[token - 1] > place


class Cutter:
    """Cuts `text` into slices of at most `room` tokens, by a tokenizer's methods."""

    def __init__(
        self,
        text: str,
        room: int,
        count: Callable[[str], int],
        find_spans: Callable[[str], Any],
    ) -> None:
        self._text, self._room = text, room
        self._count, self._find_spans = count, find_spans
        self._block_size = 5 * room + 2 * _MARGIN
        self._block = _Block(0, 0, ())

    def truncate(self) -> str:
        return excerpt(self._text, 0, self._fit(0, 0, at_breaks=False))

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
            end = self._fit(start, done, at_breaks=True)
            if end > done:
                spans.append((start, end))
                start, done = self._overlap_start(start, end, overlap), end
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

    def _fit(self, start: int, done: int, at_breaks: bool) -> int:
        """Where the slice from `start` ends; `done` if nothing more fits."""
        first = self._reach_limit(start)
        if start == self._block.start and len(self._block.starts) <= self._room:
            return len(self._text)
        tried = set()
        for end in self._ends(start, done, first, at_breaks):
            if end > done and end not in tried:
                if self._on_slice(self._count, start, end) <= self._room:
                    return end
                tried.add(end)
        return done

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

    def _ends(self, start: int, done: int, first: int, at_breaks: bool) -> Iterator[int]:
        """Places to try, the best first."""
        text, block = self._text, self._block
        fresh, last = block.token_after(done), min(first + self._room, len(block.starts) - 1)
        if last < first + self._room:
            yield len(text)
        places = []
        for back in _strides(last + 1 - fresh):
            limit = last - back
            if at_breaks:
                new = limit - fresh
                near = block.before(limit - new // 4)
                far = block.before(limit - max(new // 4, min(new // 2, _LONG_WORD)))
                if end := self._break(block.starts[limit], max(near, done + 1), max(far, done + 1)):
                    # If it is too long, an earlier break is better than this token's start.
                    yield end
                    continue
            for place in (block.starts[limit], block.before(limit)):
                places.append(place)
                yield cluster_start(text, place)
        if start == done:
            # Not even the first cluster fits, so its code points part.
            yield from places
            yield from range(min(start + LONGEST_CLUSTER, len(text)), start, -1)

    def _overlap_start(self, start: int, end: int, overlap: int) -> int:
        if overlap == 0 or end == len(self._text):
            return end
        block, tried = self._block, start
        stop = bisect_left(block.starts, end)
        most = min(overlap, stop - block.token_after(start) - 1)
        for fewer in _strides(most):
            shared = most - fewer
            token = stop - shared
            near = block.starts[token + shared // 2]
            far = block.starts[token + max(shared // 2, min(shared - 1, _LONG_WORD))]
            place = self._break(block.before(token), near, far, forwards=True)
            place = place or cluster_start(self._text, block.starts[token])
            if tried < place < end:
                if self._on_slice(self._count, place, end) <= overlap:
                    return place
                tried = place
        return end

    def _break(self, origin: int, near: int, far: int, forwards: bool = False) -> int | None:
        """The break closest to `origin`: a sentence or line up to `near`, or a word up to `far`.

        It lies between tokens, so that no control token is cut, and the spans tell what fits.
        """
        text = self._text
        for kind in _KINDS:
            bound = near if kind in ("sentence", "line") else far
            low, high = (origin, bound) if forwards else (bound, origin)
            for place in find_breaks(text, kind, low, high, forwards) if low <= high else ():
                if not self._block.is_inside_token(place) and cluster_start(text, place) == place:
                    return place
        return None

    def _on_slice(self, method: Callable[[str], T], start: int, end: int) -> T:
        try:
            return method(excerpt(self._text, start, end))
        except InputError:
            # The same error again, with an index into the whole text.
            self._count(self._text)
            raise


def _strides(size: int) -> Iterator[int]:
    """From 0 to `size` - 1 in growing strides, so that few are tried even if all fail."""
    distance = 0
    while distance < size - 1:
        yield distance
        distance += 1 + distance // 4
    if size > 0:
        yield size - 1
