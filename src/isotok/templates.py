"""What a post-processor does to encoded texts: adds its ids and trims spans."""

from collections.abc import Sequence

from isotok import spec, unicode
from isotok.byte_alphabet import ALPHABET
from isotok.unicode.charset import contains

Span = tuple[int, int]


def arrange_ids(
    parts: Sequence[spec.TemplatePart], first: list[int], second: list[int]
) -> list[int]:
    texts = {"A": first, "B": second}
    return [
        token_id
        for part in parts
        for token_id in (part.content if isinstance(part.content, tuple) else texts[part.content])
    ]


def arrange_spans(parts: Sequence[spec.TemplatePart], spans: list[Span]) -> list[Span]:
    """The template's own tokens get the span (0, 0)."""
    return [
        span
        for part in parts
        for span in ([(0, 0)] * len(part.content) if isinstance(part.content, tuple) else spans)
    ]


def trim_spans(trim: spec.TrimOffsets, tokens: Sequence[str], spans: Sequence[Span]) -> list[Span]:
    trimmed = []
    for index, (token, (start, end)) in enumerate(zip(tokens, spans, strict=True)):
        leading, trailing = _count_spaces(token), _count_spaces(token[::-1])
        # The space that the pre-tokenizer put in front is not in the text.
        if not (leading == 1 and trim.add_prefix_space and 0 in (index, start)):
            start = min(start + leading, end)
        trimmed.append((start, max(end - trailing, start) if end >= trailing else end))
    return trimmed


def _count_spaces(token: str) -> int:
    spaces = unicode.char_set("white_space")
    for count, char in enumerate(token):
        if char != ALPHABET[0x20] and not contains(spaces, ord(char)):
            return count
    return len(token)
