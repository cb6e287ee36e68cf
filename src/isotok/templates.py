"""What a post-processor does to encoded texts: adds its ids and trims spans."""

from collections.abc import Sequence
from functools import cache

from isotok import spec, unicode
from isotok.spec.byte_alphabet import ALPHABET
from isotok.unicode.charset import ranges

Span = tuple[int, int]


def without_ids(parts: Sequence[spec.TemplatePart]) -> list[spec.TemplatePart]:
    """What is left with `add_special_tokens=False`: the texts, in the template's order."""
    return [part for part in parts if isinstance(part.content, str)]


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
    trimmed = list(spans)
    for index, (leading, trailing) in enumerate(map(_outer_spaces, tokens)):
        start, end = spans[index]
        # The space that the pre-tokenizer put in front is not in the text.
        if leading and not (leading == 1 and trim.add_prefix_space and 0 in (index, start)):
            start = min(start + leading, end)
        if 0 < trailing <= end:
            end = max(end - trailing, start)
        trimmed[index] = start, end
    return trimmed


def _outer_spaces(token: str) -> tuple[int, int]:
    spaces = _spaces()
    return len(token) - len(token.lstrip(spaces)), len(token) - len(token.rstrip(spaces))


@cache
def _spaces() -> str:
    points = (point for span in ranges(unicode.char_set("white_space")) for point in range(*span))
    return ALPHABET[0x20] + "".join(map(chr, points))
