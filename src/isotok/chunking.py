"""Slices of a text that stay within a number of tokens when they are encoded again.

With room for 3 tokens, take "to be é!" with its accent as a mark: the tokens are "to", " be", " e",
the accent and "!". A cut before the accent would part it from its letter, so the cut moves back.
"to be " is then counted on its own, since a slice may encode otherwise than it did in the text.
It fits; if not, the start of an earlier token would be tried.
"""

from collections.abc import Callable, Iterator
from functools import cache

from isotok import unicode
from isotok.compile.pattern.named_sets import unicode_property
from isotok.encoding import Span
from isotok.errors import InputError
from isotok.guarded_text import excerpt
from isotok.unicode.charset import CharSet, contains, union

# Tokens this near a window's end may differ from the whole text's: WordPiece gives up on a word
# only after 100 characters.
_MARGIN = 128
# How far a cut can move back from the limit and still be between two tokens.
_SPARE_TOKENS = 32
# A longer run of marks is no character that anyone reads, so it may be cut.
_LONGEST_CLUSTER = 32
_FLAG_LETTERS = "".join(map(chr, range(0x1F1E6, 0x1F200)))
_JOINER = "\u200d"


class Cutter:
    """Cuts `text` into slices of at most `room` tokens, by a tokenizer's methods."""

    def __init__(
        self,
        text: str,
        room: int,
        count: Callable[[str], int],
        encode_with_offsets: Callable[[str], tuple[list[int], list[Span]]],
        safe_cut: Callable[[str, int], int | None],
    ) -> None:
        self._text, self._room = text, room
        self._count_text, self._encode, self._safe_cut = count, encode_with_offsets, safe_cut
        self._expected_chars = 4 * room

    def truncate(self) -> str:
        return excerpt(self._text, 0, self._fit(0, 0, 0)[0])

    def chunks(self, overlap: int) -> Iterator[str]:
        if overlap >= self._room:
            raise InputError(
                f"a chunk has room for {self._room} tokens of text, which leaves nothing new after "
                f"overlap={overlap}; raise max_tokens or lower the overlap."
            )
        start = done = 0
        while done < len(self._text):
            end, spans = self._fit(start, done, overlap)
            if end > done:
                yield excerpt(self._text, start, end)
                start, done = self._overlap_start(spans, start, end, overlap), end
            elif start < done:
                # The overlap leaves no room for the next character, so half of it gives way.
                middle = _cluster_start(self._text, (start + done + 1) // 2)
                start = middle if middle > start else done
            else:
                raise InputError(
                    f"the character {self._text[done]!r} at index {done:,} takes "
                    f"{self._count(done, done + 1)} tokens, but a chunk has room for {self._room}; "
                    "raise max_tokens."
                )

    def _fit(self, start: int, done: int, overlap: int) -> tuple[int, list[Span]]:
        """Where the slice from `start` ends (`done` if nothing more fits), and its last spans."""
        spans = self._spans_at_limit(start, overlap + _SPARE_TOKENS)
        if not spans:
            return len(self._text), []
        for end in self._ends(start, done, spans):
            if self._count(start, end) <= self._room:
                return end, spans
        return done, spans

    def _spans_at_limit(self, start: int, wanted: int) -> list[Span]:
        """The spans of the first token without room and of some before it; none if all fit."""
        size = self._expected_chars * 9 // 8 + _MARGIN + 8
        while True:
            stop = min(start + size, len(self._text))
            total = self._count(start, stop)
            spans = []
            if (excess := total - self._room) > 0:
                spans = self._last_spans(start, stop, total, excess + wanted)
                del spans[len(spans) - excess + 1 :]
                if spans[-1][0] + _MARGIN <= stop:
                    self._expected_chars = spans[-1][0] - start
                    return spans
            if stop == len(self._text):
                return spans
            size *= 2

    def _last_spans(self, start: int, stop: int, total: int, wanted: int) -> list[Span]:
        """Spans cost several times what counting does, so they are found only near the end."""
        window = self._text[start:stop]
        guess = len(window) - len(window) * wanted * 5 // (total * 4)
        skipped = (self._safe_cut(window, guess) or 0) if guess > 0 else 0
        spans = self._spans(start + skipped, stop)
        if not skipped:
            return spans
        # Encoded on its own, the rest may begin with other tokens, such as a metaspace.
        return spans[-wanted:] if len(spans) >= wanted + 4 else self._spans(start, stop)

    def _spans(self, start: int, stop: int) -> list[Span]:
        _, spans = self._encode(excerpt(self._text, start, stop))
        return [(start + first, start + last) for first, last in spans]

    def _ends(self, start: int, done: int, spans: list[Span]) -> Iterator[int]:
        """Places past `done` to try, the best first."""
        # Some tokenizers leave the space before a token out of its span.
        places = [
            min(place, spans[-1][0])
            for index in _backwards(len(spans))
            for place in (spans[index][0], spans[index - 1][1] if index else start)
        ]
        whole = (_cluster_start(self._text, place) for place in dict.fromkeys(places))
        yield from (end for end in whole if end > done)
        if start == done:
            # Not even the first cluster fits, so its code points part.
            near = range(min(start + _LONGEST_CLUSTER, len(self._text)), start, -1)
            yield from (end for end in dict.fromkeys([*places, *near]) if end > done)

    def _overlap_start(self, spans: list[Span], start: int, end: int, overlap: int) -> int:
        if overlap == 0:
            return end
        inside = [place for place, _ in spans if start < place < end][-overlap:]
        for index in _backwards(len(inside)):
            place = _cluster_start(self._text, inside[-1 - index])
            if place > start and self._count(place, end) <= overlap:
                return place
        return end

    def _count(self, start: int, end: int) -> int:
        try:
            return self._count_text(excerpt(self._text, start, end))
        except InputError:
            # The same error again, with an index into the whole text.
            self._count_text(self._text)
            raise


def _backwards(size: int) -> Iterator[int]:
    """Indices from the last to 0 in growing strides, so that few are tried even if all fail."""
    distance = 1
    while distance < size:
        yield size - distance
        distance += 1 + distance // 4
    if size:
        yield 0


def _cluster_start(text: str, place: int) -> int:
    """`place`, or the start of the letter with its marks, emoji sequence or CRLF that it is in."""
    for index in range(place, max(place - _LONGEST_CLUSTER, -1), -1):
        if index in (0, len(text)) or not _is_attached(text, index):
            return index
    return place


def _is_attached(text: str, index: int) -> bool:
    before, char = text[index - 1], text[index]
    if char.isascii() or before in "\r\n":
        return before + char == "\r\n"
    if char in _FLAG_LETTERS:
        # Two make a flag.
        earlier = text[max(index - 8 * _LONGEST_CLUSTER, 0) : index]
        return (len(earlier) - len(earlier.rstrip(_FLAG_LETTERS))) % 2 == 1
    return before == _JOINER or contains(_attaching(), ord(char))


@cache
def _attaching() -> CharSet:
    """Marks, joiners, skin tones, the tags of regional flags, and Hangul vowels and finals."""
    classes = unicode.grapheme_classes()
    names = ("extend", "linker", "plain_extend", "zwj", "spacing_mark", "v", "t")
    # Some marks, as in Burmese, start a grapheme of their own.
    marks = unicode_property("oniguruma", "M", bracketed=False) or ()
    return union(marks, *(classes[name] for name in names))
